"""Planted faults: a scoring function with one mistake, and the requirement that must catch it.

Run one as `pytest conformance --scorer stppcheck.adapters.scorers.faults:SelfPairs`.
"""

from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.scoring import (
    crps_empirical,
    crps_fair,
    crps_grid,
    energy_score,
    rank_pit,
)
from stppcheck.spec.contract import Floats


class ScorerFault:
    caught_by: ClassVar[str]


class MeanOfRows(ScorerFault):
    """Returns the mean score, and not one a row."""

    caught_by = "scorer-wiring"

    def crps_empirical(self, samples: Floats, observed: Floats) -> Any:
        return crps_empirical(samples, observed).mean()


class SelfPairs(ScorerFault):
    """The spread term pairs each draw with itself, so the score depends on K."""

    caught_by = "scorer-bias"

    def crps_fair(self, samples: Floats, observed: Floats, threshold: float = np.inf) -> Floats:
        return crps_empirical(np.minimum(samples, threshold), np.minimum(observed, threshold))


class DoubledScore(ScorerFault):
    """Twice the usual definition."""

    caught_by = "scorer-vectors"

    def energy_score(self, samples: Floats, observed: Floats) -> Floats:
        return 2 * energy_score(samples, observed)


class DoubledSpread(ScorerFault):
    """The spread term lacks its factor 1/2, which rewards wide forecasts."""

    caught_by = "scorer-proper"

    def energy_score(self, samples: Floats, observed: Floats) -> Any:
        misses = np.linalg.norm(samples - observed[:, None], axis=-1)
        return 2 * energy_score(samples, observed) - np.nanmean(misses, axis=1)


class BlindToDependence(ScorerFault):
    """The sum of each coordinate's CRPS cannot tell the true law from a shuffled one."""

    caught_by = "scorer-proper"

    def energy_score(self, samples: Floats, observed: Floats) -> Any:
        return np.sum(list(map(crps_fair, np.moveaxis(samples, -1, 0), observed.T)), axis=0)


class FewQuantiles(ScorerFault):
    """A long ensemble is reduced to nine quantiles."""

    caught_by = "scorer-closed-forms"

    def crps_empirical(self, samples: Floats, observed: Floats) -> Floats:
        if samples.shape[1] > 9:
            samples = np.nanquantile(samples, np.arange(1, 10) / 10, axis=1).T
        return crps_empirical(samples, observed)


class Subsampled(ScorerFault):
    """Only the first 1,000 draws are used."""

    caught_by = "scorer-definition"

    def energy_score(self, samples: Floats, observed: Floats) -> Floats:
        return energy_score(samples[:, :1000], observed)


class GridTruncated(ScorerFault):
    """The integral stops at the last node."""

    caught_by = "scorer-grid-reach"

    def crps_grid(self, cdf: Floats, grid: Floats, observed: Floats, threshold: float) -> Floats:
        return crps_grid(cdf, grid, observed, min(threshold, grid[-1]))


class StepAtNode(ScorerFault):
    """The observation moves to the next node, so its cell is not split."""

    caught_by = "scorer-exponential-grid"

    def crps_grid(self, cdf: Floats, grid: Floats, observed: Floats, threshold: float) -> Floats:
        return crps_grid(cdf, grid, grid[np.searchsorted(grid[:-1], observed)], threshold)


class ObservationUncensored(ScorerFault):
    """The draws are cut at the threshold, and the observation is not."""

    caught_by = "scorer-censoring"

    def crps_fair(self, samples: Floats, observed: Floats, threshold: float = np.inf) -> Floats:
        return crps_fair(np.minimum(samples, threshold), observed)


class DistinctDraws(ScorerFault):
    """Equal draws count once."""

    caught_by = "scorer-ties"

    def crps_empirical(self, samples: Floats, observed: Floats) -> Floats:
        repeated = np.diff(np.sort(samples), prepend=np.nan) == 0
        return crps_empirical(np.where(repeated, np.nan, np.sort(samples)), observed)


class TiesBelow(ScorerFault):
    """A draw that equals the observation always counts as below it."""

    caught_by = "scorer-pit-uniform"

    def rank_pit(self, samples: Floats, observed: Floats, rng: Generator) -> Floats:
        return rank_pit(samples, np.nextafter(observed, np.inf), rng)


class PitLattice(ScorerFault):
    """The PIT is the share of draws below the observation."""

    caught_by = "scorer-pit-uniform"

    def rank_pit(self, samples: Floats, observed: Floats, rng: Generator) -> Any:
        return (samples < observed[:, None]).sum(axis=1) / (~np.isnan(samples)).sum(axis=1)


class FixedSeed(ScorerFault):
    """Every call uses the same random numbers."""

    caught_by = "scorer-pit-seeded"

    def rank_pit(self, samples: Floats, observed: Floats, rng: Generator) -> Floats:
        return rank_pit(samples, observed, np.random.default_rng(0))


class InvalidCounted(ScorerFault):
    """A NaN draw is below nothing, yet counts towards K."""

    caught_by = "scorer-invalid-draws"

    def rank_pit(self, samples: Floats, observed: Floats, rng: Generator) -> Floats:
        return rank_pit(np.where(np.isnan(samples), np.inf, samples), observed, rng)


class InfiniteDropped(ScorerFault):
    """A draw of +inf is taken for an invalid one."""

    caught_by = "scorer-infinite-draws"

    def crps_fair(self, samples: Floats, observed: Floats, threshold: float = np.inf) -> Floats:
        return crps_fair(np.where(np.isfinite(samples), samples, np.nan), observed, threshold)


class UndefinedAsZero(ScorerFault):
    """A row without a score gets the best one."""

    caught_by = "scorer-undefined-rows"

    def energy_score(self, samples: Floats, observed: Floats) -> Floats:
        return np.nan_to_num(energy_score(samples, observed))


class Float32Clock(ScorerFault):
    """Times are compared in float32, so Unix seconds tie."""

    caught_by = "scorer-shift"

    def rank_pit(self, samples: Floats, observed: Floats, rng: Generator) -> Floats:
        return rank_pit(samples.astype(np.float32), observed.astype(np.float32), rng)


class Uncentred(ScorerFault):
    """The spread term is a weighted sum of the raw draws."""

    caught_by = "scorer-centred"

    def crps_empirical(self, samples: Floats, observed: Floats) -> Any:
        size = samples.shape[1]
        spread = np.sort(samples) @ np.arange(1 - size, size, 2) / size**2
        return np.abs(samples - observed[:, None]).mean(axis=1) - spread


class SilentBroadcast(ScorerFault):
    """With a column of observations, every forecast is scored against every outcome."""

    caught_by = "scorer-shapes"

    def crps_empirical(self, samples: Floats, observed: Floats) -> Any:
        outcomes = np.atleast_2d(observed + np.zeros(len(samples)))
        return np.mean([crps_empirical(samples, each) for each in outcomes], axis=0)


class CensorsInPlace(ScorerFault):
    """The caller's draws are overwritten."""

    caught_by = "scorer-keeps-arguments"

    def crps_fair(self, samples: Floats, observed: Floats, threshold: float = np.inf) -> Floats:
        return crps_fair(np.minimum(samples, threshold, out=samples), observed, threshold)


FAULTS = ScorerFault.__subclasses__()
