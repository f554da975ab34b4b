"""The studies. Each is a function that does one job, and the arguments of all its jobs."""

import time

import numpy as np
import power_models as models
from power_ladders import LADDERS

from stppcheck.adapters.faults import faults
from stppcheck.adapters.loader import load_preset
from stppcheck.conformance.engine import Run, run_suite

BIAS, FUTURE = "nll-is-unbiased", "scored-targets-ignore-the-future"
SEEDS = 20
# Whole runs of each sound model: fewer of the costly ones.
SOUND_RUNS = {
    **{"Estimated": 45, "SharedNoise": 45, "NarrowModes": 40, "ScoreAlone": 30},
    **{"poisson": 15, "hawkes": 10, "rmtpp": 5, "windowed": 5, "quadrature": 5},
    **{"toy-temporal": 25, "toy-window": 25, "toy-covariate": 10, "toy-typed": 10},
    **{"toy-magnitudes": 10, "multivariate": 6, "uniform": 4, "toy-line": 4},
    **{"toy-polygon": 2, "toy-marked": 2, "toy-volume": 2},
}
# The loosest declaration of each kind, each with all the others that it can have.
DECLARATIONS = {
    kind: {"nll_kind": kind, "precision": "float32", "expensive": True}
    for kind in ("framework_approx", "exact_ode", "numerical_quadrature")
}


def audit(size, where, expensive, seed):
    """The audit's outcome on a planted excess."""
    preset = load_preset(models.with_excess(size, where, expensive), models.audited_data())
    return Run(preset, seed).check(BIAS).outcome


def audit_cost(seed):
    """The bias of a sound transformer, its error, and the CPU time of both audits."""
    run = Run(load_preset(models.Transformer, models.audited_data()), seed)
    started = time.process_time()
    passed = run.check(BIAS).outcome == run.check(FUTURE).outcome == "pass"
    return run.check(BIAS).measured | {"passed": passed, "seconds": time.process_time() - started}


def smallest_error(title, seed):
    """The outcome of the one check that should see this error."""
    ladder = LADDERS[title]
    return Run(load_preset(ladder.adapter()), seed).check(ladder.requirement).outcome


def false_alarms(name, seed):
    """The messages of whatever kept a sound model from passing."""
    preset = load_preset(getattr(models, name, name))
    if isinstance(preset.adapter, models.Noisy):
        preset.adapter.noise = np.random.default_rng(seed)
    return [str(each) for each in run_suite(preset, seed).results if each.blocks]


def declarations(name, kind):
    """What stops a planted fault under these declarations; if nothing does, its NLL's bias.

    That bias is measured with nothing declared but the fault's own.
    """
    fault = faults(with_torch=True)[name]
    adapter = fault()
    vars(adapter).update(DECLARATIONS[kind])
    run = Run(load_preset(adapter))
    for each in sorted(run.requirements, key=lambda each: each.id != fault.caught_by):
        if each.applies(run.subject.has) and run.check(each.id).blocks:
            return {"stopped_by": each.id}
    plain = Run(load_preset(fault))
    found = (
        plain.check(BIAS).measured | plain.check(FUTURE).measured
        if plain.subject.has("likelihood")
        else {}
    )
    return {
        "stopped_by": None,
        "gain": -found.get("nll_bias", 0.0) - found.get("shift", 0.0),
        "error": found.get("nll_bias_error", 0.0),
    }


def jobs(study):
    """The arguments of each of a study's jobs."""
    if study is declarations:
        return [(name, kind) for kind in DECLARATIONS for name in faults(with_torch=True)]
    return {
        audit: [
            (size, where, expensive, seed)
            for size, expensive in ((0.02, False), (0.05, True))
            for where in models.WHERE
            for seed in range(SEEDS)
        ],
        audit_cost: [(seed,) for seed in range(3)],
        smallest_error: [
            (title, seed) for title, each in LADDERS.items() for seed in range(each.seeds)
        ],
        false_alarms: [(name, seed) for name, runs in SOUND_RUNS.items() for seed in range(runs)],
    }[study]


STUDIES = {
    each.__name__: each for each in (audit, audit_cost, smallest_error, false_alarms, declarations)
}
