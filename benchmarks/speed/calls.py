"""The jobs that are done from Python, without the start-up of a process.

To add one, write a function of `(rng, *sizes)` that returns our call and the peers' calls by
name, and put one `@job` on it for each size. The calls take no arguments and return numbers.
An earlier release runs this file too, so it keeps to public names.
"""

import json
import sys
import time
from collections.abc import Callable
from contextlib import chdir, redirect_stdout
from dataclasses import asdict, dataclass
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import mkdtemp
from types import SimpleNamespace

import numpy as np
from inputs import need
from rows import OURS, Row, is_chosen

import stppcheck

WORK = Path.cwd().parent
JOBS = []
# Some peers compile for seconds when imported, so each is imported by its first call.
seahorse, properscoring, scoringrules, stats = (
    partial(import_module, name)
    for name in ("seahorse.evaluation.v1.scoring", "properscoring", "scoringrules", "scipy.stats")
)


@dataclass(frozen=True)
class Job:
    """`tolerance` is a share of the top value. A job that `counts` returns its own cost."""

    title: str
    prepare: Callable
    tolerance: float = 1e-9
    once: bool = False
    counts: bool = False
    released: bool = True
    full: bool = False


def job(name, *sizes, **options):
    def register(prepare):
        shape = " × ".join(f"{each:,}" for each in sizes if isinstance(each, int))
        title = ", ".join(filter(None, [name, shape]))
        JOBS.append(Job(title, lambda rng: prepare(rng, *sizes), **options))
        return prepare

    return register


def made(name):
    need(WORK, f"../{name}")
    return WORK / name


@job("Energy score", 20_000, 8, 2)
@job("Energy score", 1_000, 50, 20)
@job("Energy score", 400, 200, 2)
def energy_score(rng, rows, draws, dimension):
    x, y = rng.normal(size=(rows, draws, dimension)), rng.normal(size=(rows, dimension))
    return lambda: stppcheck.energy_score(x, y), {
        "Seahorse": lambda: seahorse().energy_score_fair(x, y),
        "scoringrules": lambda: scoringrules().es_ensemble(y, x, estimator="fair", backend="numba"),
    }


@job("Fair CRPS", 1_000, 5_000)
@job("Fair CRPS", 100_000, 8)
@job("Fair CRPS", 20_000, 170)
def crps_fair(rng, rows, draws):
    x, y = rng.exponential(size=(rows, draws)), rng.exponential(size=rows)

    @cache
    def correction():
        """properscoring has the K² estimator only. Making it fair is not charged to it."""
        to_outcome = np.abs(x - y[:, None]).mean(axis=1)
        return (to_outcome - properscoring().crps_ensemble(y, x)) / (draws - 1)

    return lambda: stppcheck.crps_fair(x, y), {
        "Seahorse": lambda: seahorse().crps_fair_censored(x, y, np.inf),
        "properscoring": lambda: properscoring().crps_ensemble(y, x) - correction(),
        # Its estimator "fair" gives the same values in O(K²).
        "scoringrules": lambda: scoringrules().crps_ensemble(
            y, x, estimator="pwm", backend="numba"
        ),
    }


@job("Grid CRPS", 41_000, 64)
@job("Grid CRPS", 4_100, 1_024)
def crps_grid(rng, rows, nodes):
    grid, rates = 4 * np.linspace(0, 1, nodes) ** 2, rng.uniform(1, 20, rows)
    cdf, y = -np.expm1(-np.outer(rates, grid)), rng.exponential(1 / rates)
    return lambda: stppcheck.crps_grid(cdf, grid, y, 1.0), {
        "Seahorse": lambda: seahorse().crps_from_cdf_grid(cdf, grid, y, 1.0)
    }


@job("Rank PIT", 1_000, 5_000)
@job("Rank PIT", 410_000, 8)
@job("Rank PIT", 41_000, 200)
def rank_pit(rng, rows, draws):
    x, y = rng.exponential(size=(rows, draws)), rng.exponential(size=rows)
    return lambda: stppcheck.rank_pit(x, y, np.random.default_rng(0)), {
        "Seahorse": lambda: seahorse().randomized_rank_pit(x, y, np.random.default_rng(0))
    }


@job("Paired bootstrap", 1_000, 25, tolerance=0.05)
@job("Paired bootstrap", 10, 410, tolerance=0.05)
def paired_bootstrap(rng, sequences, targets):
    """SciPy gets per-sequence sums. Its percentile interval differs a little from ours."""
    sequence = np.repeat(np.arange(sequences), targets)
    a, b = 1 + rng.exponential(size=len(sequence)), rng.exponential(size=len(sequence))

    def ours():
        found = stppcheck.paired_comparison(a, b, sequence, rng)
        return found.low, found.high

    def scipy():
        return (
            stats()
            .bootstrap(
                (np.bincount(sequence, a - b), np.bincount(sequence)),
                lambda totals, sizes, axis: totals.sum(axis) / sizes.sum(axis),
                paired=True,
                n_resamples=5_000,
                method="percentile",
                rng=rng,
            )
            .confidence_interval
        )

    return ours, {"SciPy": scipy}


@job("Epoch `crps`", "Continuous", 20_000, 64)
@job("Epoch `point_crps`", "PointContinuous", 20_000, 64)
@job("Epoch `sample_crps`", "SampleContinuous", 20_000, 64)
def epoch_metric(rng, kind, units, draws):
    arrays = {"targets": rng.normal(size=units), "mean": np.zeros(units)}
    for name in "predictive_samples", "reference_samples":
        arrays[name] = rng.normal(size=(units, draws))

    def call_of(library):
        grid = library.EvaluationGrid(np.linspace(-8, 8, 201))
        data = library.EpochPredictionData(**arrays, evaluation_grid=grid)
        return lambda: getattr(library, f"{kind}RankedProbabilityScore")()(data)

    # It needs Python 3.12.
    peers = {"stagereg": call_of(import_module("stagereg.core"))} if find_spec("stagereg") else {}
    return call_of(stppcheck.epoch), peers


@job("`load_sequences`, a dated CSV of a million rows", once=True)
def reading(rng):
    import pandas

    path = made("million.csv")
    stppcheck.load_sequences(made("catalogue.csv"))
    return lambda: sum(map(len, stppcheck.load_sequences(path))), {
        "pandas": lambda: len(pandas.read_csv(path, parse_dates=["time"]))
    }


@job("`evaluate(hawkes)`, 10 × 411", "10x411.jsonl", once=True)
@job("`evaluate(hawkes)`, 40 × 120", "40x120.jsonl", once=True)
def evaluation(rng, name):
    test, train = made(name), made("train.jsonl")

    def call(**options):
        result = stppcheck.evaluate("hawkes", test, train, truth="wave", **options)
        return result.summary["nll"]["nll_defined_mean"]

    stppcheck.evaluate("poisson", test, c=1, max_seqs=1, profile="core")
    stppcheck.energy_score(np.zeros((1, 2, 2)), np.zeros((1, 2)))
    return call, {}


@job("`check(poisson)`", once=True)
def checking(rng):
    return lambda: stppcheck.check("poisson").passed, {}


@job("`validate()` and `compare()`, two results of 4,100 targets")
def judging(rng):
    test, train = made("10x411.jsonl"), made("train.jsonl")
    for name in "poisson", "wave":
        stppcheck.evaluate(name, test, train, f"results/{name}", sections="nll")

    def call():
        stppcheck.validate("results")
        stppcheck.compare("results")

    return call, {}


EASYTPP = {"tolerance": 1e-5, "once": True, "released": False}


@job("`evaluate(easytpp:THP)` with predictions, 300 × 16", "THP", **EASYTPP)
@job("`evaluate(easytpp:NHP)` with predictions, 300 × 16", "NHP", **EASYTPP)
def beside_easytpp(rng, model):
    from easytpp_peer import contenders

    return contenders(rng, model, 300)


VALUES = "Values of the compensator a target, for the exact CRPS"


@job(f"{VALUES}: Weibull", lambda tau: (8 * tau) ** 0.6, counts=True)
@job(f"{VALUES}: Omori", lambda tau: 3 * tau + 0.3 * np.log1p(tau / 1e-4), counts=True)
@job(f"{VALUES}: Hawkes", lambda tau: 5 * tau - 2 * np.expm1(-8 * tau), counts=True)
def compensator_values(rng, compensator):
    sizes = []

    def cumulative_hazard(contexts, tau):
        sizes.append(tau.size)
        return compensator(tau)

    def call():
        adapter, test = SimpleNamespace(cumulative_hazard=cumulative_hazard), made("10x411.jsonl")
        result = stppcheck.evaluate(adapter, test, test, sections="temporal")
        return sum(sizes) / len(result.per_context["crps_exact"])

    return call, {}


def timed(call, once):
    """The result and least CPU seconds of 2 to 20 calls, which stop once the repeats take 0.3 s."""
    seconds = []
    while len(seconds) < 2 - once or (not once and len(seconds) < 20 and sum(seconds[1:]) < 0.3):
        started = time.process_time()
        result = call()
        seconds.append(time.process_time() - started)
    return np.asarray(result, dtype=float), min(seconds)


def measured(job, program):
    ours, peers = job.prepare(np.random.default_rng(0))
    expected, seconds = timed(ours, job.once or job.counts)
    row = Row(job.title, {program: float(expected) if job.counts else seconds}, counts=job.counts)
    for name, call in peers.items() if program == OURS else ():
        found, row.costs[name] = timed(call, job.once)
        row.agrees &= bool(np.abs(found - expected).max() <= job.tolerance * np.abs(expected).max())
    return row


if __name__ == "__main__":
    program, full, *words = sys.argv[1:]
    for each in JOBS:
        if is_chosen(each, words, json.loads(full)) and (each.released or program == OURS):
            with chdir(mkdtemp(dir=Path.cwd())), redirect_stdout(sys.stderr):
                row = measured(each, program)
            print(json.dumps(asdict(row)), flush=True)
