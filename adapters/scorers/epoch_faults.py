"""Planted faults in the epoch metrics, each with the requirement that must catch it."""

from typing import Any

import numpy as np

from stppcheck.adapters.scorers.epoch import EpochScorer
from stppcheck.adapters.scorers.faults import ScorerFault
from stppcheck.spec.contract import Floats

_SOUND = EpochScorer()


class OpenInterval(ScorerFault):
    """A target on an end of its interval is not covered."""

    caught_by = "epoch-vectors"

    def epoch_coverage(self, targets: Floats, lower: Floats, upper: Floats) -> Any:
        return np.mean((lower < targets) & (targets < upper))


class MeanOfBatches(ScorerFault):
    """Averages the RMSEs of batches of 32."""

    caught_by = "epoch-definition"

    def epoch_rmse(self, targets: Floats, mean: Floats) -> Any:
        batches = [slice(start, start + 32) for start in range(0, len(targets), 32)]
        return np.mean([_SOUND.epoch_rmse(targets[each], mean[each]) for each in batches])


class StopsAtTheGrid(ScorerFault):
    """Whatever lies beyond the grid costs no more than its last node."""

    caught_by = "epoch-beyond-grid"

    def epoch_point_crps(self, targets: Floats, samples: Floats, grid: Floats) -> Any:
        ends = grid[0], np.nextafter(grid[-1], np.inf)
        return _SOUND.epoch_point_crps(targets.clip(*ends), samples.clip(*ends), grid)


class SinglePrecision(ScorerFault):
    """Subtracts in float32, which cannot tell timestamps a minute apart."""

    caught_by = "epoch-shift"

    def epoch_rmse(self, targets: Floats, mean: Floats) -> Any:
        return np.sqrt(np.mean((np.float32(targets) - np.float32(mean)) ** 2))


class DropsZeroDensity(ScorerFault):
    """Leaves out the targets that the model ruled out."""

    caught_by = "epoch-zero-density"

    def epoch_nll(self, log_likelihood: Floats) -> Any:
        return -log_likelihood[np.isfinite(log_likelihood)].mean()


FAULTS = [OpenInterval, MeanOfBatches, StopsAtTheGrid, SinglePrecision, DropsZeroDensity]
