"""The studies. Each is a function that does one job, and the arguments of all its jobs."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from power_ladders import LADDERS

from stppcheck.adapters.faults import faults
from stppcheck.adapters.faults.parts import Noisy, only
from stppcheck.adapters.loader import load_preset
from stppcheck.adapters.scorers import load_scorer
from stppcheck.conformance.engine import Run, run_suite
from stppcheck.conformance.judges.statistics import Evidence, strongest
from stppcheck.spec.requirement import requirements

LADDER_SEEDS = {"statistical": 20, "exact": 3}
# Whole runs of each sound preset: fewer of the costly ones.
SOUND_RUNS = {
    **{"poisson": 30, "hawkes": 30, "rmtpp": 30, "sampler": 30, "windowed": 25, "quadrature": 25},
    **{"etas": 14, "wave": 10, "ode": 4, "flow": 2},
}
P_VALUE_SEEDS = 1000
P_VALUE_PRESETS = "poisson", "hawkes", "rmtpp"
# The effort of the two studies that would not fit their time at the standard one.
LOW_EFFORT = "quick"
TARGET_MEGABYTES = 1000
TARGET_SECONDS = {"hawkes": 10, "loop_hawkes": 30, "flow": 120}


@only("log_prob")
class Estimated(Noisy):
    """A sound Monte Carlo score, for the one check that needs an approximate likelihood."""

    nll_kind = "framework_approx"

    def score(self, state, waits, places):
        return self.noise.normal(super().score(state, waits, places), 0.02)


def smallest_error(title, size, seed):
    """The outcome of the one check that should see this error."""
    ladder = LADDERS[title]
    return Run(load_preset(ladder.adapter(size)), seed).result(ladder.requirement).outcome


def false_alarms(preset, seed):
    """The messages of whatever kept a sound preset from passing."""
    return [str(each) for each in run_suite(load_preset(preset), seed).results if each.blocks]


def p_values(seed):
    """By statistical requirement, the p-value that its verdict rests on."""
    preset = P_VALUE_PRESETS[seed % len(P_VALUE_PRESETS)]
    estimated = load_preset(Estimated)
    estimated.adapter.noise = np.random.default_rng(seed)
    found = {}
    for subject in (estimated, load_preset(preset), load_scorer("reference")):
        run = Run(subject, seed, LOW_EFFORT)
        for each in run.requirements:
            if each.method == "statistical" and (parts := run.result(each.id).p_values):
                found[each.id] = strongest(Evidence(p, "") for p in parts.values()).p
    return found


def cost(adapter):
    """The whole command outside the checkout, start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(Path(__file__).with_name("loop_hawkes.py"), folder)
        started = time.perf_counter()
        command = [sys.executable, "-m", "pytest", "conformance", "--adapter", adapter]
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    return {
        "passed": status == 0,
        "seconds": time.perf_counter() - started,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "megabytes": usage.ru_maxrss / 1024,
    }


def matrix(name):
    """Each requirement's outcome on a fault: its own at the standard effort, the rest at less."""
    fault = faults(with_torch=True)[name]
    outcomes = {
        each.id: each.outcome for each in run_suite(load_preset(fault), 0, LOW_EFFORT).results
    }
    return outcomes | {fault.caught_by: Run(load_preset(fault)).result(fault.caught_by).outcome}


def ladder_seeds(ladder):
    return LADDER_SEEDS[requirements()[ladder.requirement].method]


def jobs(study):
    """The arguments of each of a study's jobs."""
    if study is matrix:
        return [(name,) for name in faults(with_torch=True)]
    return {
        cost: [(adapter,) for adapter in TARGET_SECONDS],
        smallest_error: [
            (title, size, seed)
            for title, ladder in LADDERS.items()
            for size in ladder.sizes
            for seed in range(ladder_seeds(ladder))
        ],
        false_alarms: [(name, seed) for name, runs in SOUND_RUNS.items() for seed in range(runs)],
        p_values: [(seed,) for seed in range(P_VALUE_SEEDS)],
    }[study]


STUDIES = {each.__name__: each for each in (cost, smallest_error, false_alarms, p_values, matrix)}
