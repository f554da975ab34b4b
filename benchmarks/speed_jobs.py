"""The rows of speed.py.

To add one, write a function of `(rng, *sizes)` that returns our call and the peers' calls by
name, and put one `@job` on it for each size. The calls take no arguments and return numbers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import properscoring
import scoringrules
from scipy import stats
from seahorse.evaluation.likelihood import _joint_sample_kde_next_event_nll
from seahorse.evaluation.v1 import scoring as seahorse

import stppcheck
from stppcheck.reference_impl.evaluation.intensity import recovery
from stppcheck.reference_impl.evaluation.samples import kde_nll
from stppcheck.reference_impl.law.law import Law
from stppcheck.reference_impl.law.table import CompensatorTable
from stppcheck.reference_impl.preset import Preset
from stppcheck.spec.contract import Contexts, EventSequence

JOBS = []


@dataclass(frozen=True)
class Job:
    """`target` is a speed-up over the fastest peer. `tolerance` is a share of the top value."""

    title: str
    prepare: Callable
    target: float | None
    tolerance: float


def job(name, *sizes, target=None, tolerance=1e-9):
    def register(prepare):
        title = f"{name}, {' × '.join(f'{size:,}' for size in sizes)}"
        JOBS.append(Job(title, lambda rng: prepare(rng, *sizes), target, tolerance))
        return prepare

    return register


@job("Energy score", 41_000, 8, 2, target=2)
@job("Energy score", 2_000, 50, 20, target=10)
@job("Energy score", 4_100, 200, 2, target=30)
def energy_score(rng, rows, draws, dimension):
    x, y = rng.normal(size=(rows, draws, dimension)), rng.normal(size=(rows, dimension))
    return lambda: stppcheck.energy_score(x, y), {
        "Seahorse": lambda: seahorse.energy_score_fair(x, y),
        "scoringrules": lambda: scoringrules.es_ensemble(y, x, estimator="fair", backend="numba"),
    }


@job("Fair CRPS", 1_000, 5_000, target=2)
@job("Fair CRPS", 410_000, 8, target=2)
@job("Fair CRPS", 41_000, 200, target=2)
def crps_fair(rng, rows, draws):
    x, y = rng.exponential(size=(rows, draws)), rng.exponential(size=rows)
    # properscoring has the K² estimator only. The term that makes it fair is not charged to it.
    correction = (np.abs(x - y[:, None]).mean(axis=1) - properscoring.crps_ensemble(y, x)) / (
        draws - 1
    )
    return lambda: stppcheck.crps_fair(x, y), {
        "Seahorse": lambda: seahorse.crps_fair_censored(x, y, np.inf),
        "properscoring": lambda: properscoring.crps_ensemble(y, x) - correction,
        # Its estimator "fair" gives the same values in O(K²).
        "scoringrules": lambda: scoringrules.crps_ensemble(y, x, estimator="pwm", backend="numba"),
    }


@job("Grid CRPS", 41_000, 64, target=2)
@job("Grid CRPS", 4_100, 1_024, target=10)
def crps_grid(rng, rows, nodes):
    grid, rates = 4 * np.linspace(0, 1, nodes) ** 2, rng.uniform(1, 20, rows)
    cdf, y = -np.expm1(-np.outer(rates, grid)), rng.exponential(1 / rates)
    return lambda: stppcheck.crps_grid(cdf, grid, y, 1.0), {
        "Seahorse": lambda: seahorse.crps_from_cdf_grid(cdf, grid, y, 1.0)
    }


@job("Rank PIT", 1_000, 5_000, target=2)
@job("Rank PIT", 410_000, 8, target=2)
@job("Rank PIT", 41_000, 200, target=2)
@job("Rank PIT", 4_100, 200, target=2)
def rank_pit(rng, rows, draws):
    x, y = rng.exponential(size=(rows, draws)), rng.exponential(size=rows)
    return lambda: stppcheck.rank_pit(x, y, np.random.default_rng(0)), {
        "Seahorse": lambda: seahorse.randomized_rank_pit(x, y, np.random.default_rng(0))
    }


@job("Paired bootstrap", 1_000, 25, target=2, tolerance=0.05)
@job("Paired bootstrap", 10, 410, target=2, tolerance=0.05)
def paired_bootstrap(rng, sequences, targets):
    """SciPy gets per-sequence sums. Its percentile interval differs a little from ours."""
    sequence = np.repeat(np.arange(sequences), targets)
    a, b = 1 + rng.exponential(size=len(sequence)), rng.exponential(size=len(sequence))

    def ours():
        found = stppcheck.paired_comparison(a, b, sequence, rng)
        return found.low, found.high

    def scipy():
        return stats.bootstrap(
            (np.bincount(sequence, a - b), np.bincount(sequence)),
            lambda totals, sizes, axis: totals.sum(axis) / sizes.sum(axis),
            paired=True,
            n_resamples=5_000,
            method="percentile",
            rng=rng,
        ).confidence_interval

    return ours, {"SciPy": scipy}


@job("Sample KDE", 4_100, 200, target=2)
def sample_kde(rng, rows, draws):
    # Observations stay near the draws, since Seahorse puts a floor under the density.
    waits, places = rng.lognormal(size=(rows, draws)), rng.normal(size=(rows, draws, 2))
    y, s = rng.uniform(0.5, 2, rows), rng.uniform(-1, 1, (rows, 2))

    def peer():
        return [
            _joint_sample_kde_next_event_nll(
                next_times=waits[i],
                next_locs=places[i],
                true_next_time=y[i],
                true_next_loc=s[i],
                history_end_time=0.0,
            )
            for i in range(rows)
        ]

    return lambda: kde_nll(waits, places, y, s), {"Seahorse, on SciPy": peer}


@job("CompensatorTable inversion", 4_100, 200, target=2, tolerance=1e-4)
def hazard_inversion(rng, rows, draws):
    """Each side tabulates a Hawkes Λ in its own way, and inverts it at the same areas."""
    times = rng.exponential(0.1, rows + 1).cumsum()
    sequences = [EventSequence(times, rng.random((rows + 1, 2)))]
    contexts, excess, end = Contexts.before_targets(sequences), rng.exponential(2, rows), 4.0

    def cumulative_hazard(contexts, tau):
        return 5 * tau - excess[contexts.last, None] * np.expm1(-8 * tau)

    model = Law(Preset(SimpleNamespace(cumulative_hazard=cumulative_hazard)), sequences)

    def ours():
        levels = -np.expm1(-np.random.default_rng(0).exponential(size=(rows, draws)))
        return CompensatorTable.up_to(model, contexts, np.full(rows, end)).quantile(levels)

    def peer():
        grid = seahorse.tau_grid_quadratic(end, 1_024)
        table = cumulative_hazard(contexts, grid)
        return seahorse.sample_from_cumhazard_grid(table, grid, draws, np.random.default_rng(0))[0]

    return ours, {"Seahorse": peer}


@job("Intensity recovery", 50, 1_024, target=2)
def intensity_recovery(rng, slices, points):
    """One sequence's statistics, from the model's and the true intensity."""
    true = rng.lognormal(size=(slices, points))
    model = true * rng.lognormal(size=true.shape)

    def ours():
        found = recovery(model, true)
        return [
            found[key] for key in ("slice_pearson_mean", "pooled_pearson", "spearman", "log_rmse")
        ]

    def peer():
        return [
            np.mean(list(map(seahorse.pearson, model, true))),
            seahorse.pearson(model, true),
            seahorse.spearman(model, true),
            np.sqrt(np.mean((np.log(model) - np.log(true)) ** 2)),
        ]

    return ours, {"Seahorse": peer}
