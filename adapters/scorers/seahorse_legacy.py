"""The metrics of `seahorse evaluate metrics`: temporal_pit, temporal_crps, spatial_energy_score."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.random import Generator
from seahorse.evaluation.metrics import predictive

from stppcheck.spec.contract import Floats


class SeahorseLegacy:
    def rank_pit(self, samples: Floats, observed: Floats, rng: Generator) -> Any:
        """Seahorse reports this PIT's distance from the continuous uniform law."""
        return _of_times(predictive.TemporalPIT(), samples, observed)

    def crps_empirical(self, samples: Floats, observed: Floats) -> Any:
        return _of_times(predictive.TemporalCRPS(), samples, observed)

    def energy_score(self, samples: Floats, observed: Floats) -> Any:
        """Its spread term pairs different draws, so the fair score is the entry that applies."""
        metric = predictive.SpatialEnergyScore()
        return _per_event(metric, next_times=samples, next_locs=samples, true_next_locs=observed)


def _of_times(metric: Any, samples: Floats, observed: Floats) -> Any:
    # The metrics take times after the end of a history, so no history may end after a value.
    end = np.fmin.reduce(np.column_stack([samples, observed]), axis=1, initial=0.0)
    return _per_event(metric, next_times=samples, true_next_times=observed, history_end_times=end)


def _per_event(metric: Any, **arrays: Floats) -> Any:
    samples = SimpleNamespace(sampling_backend="given", **arrays)
    return metric.compute(SimpleNamespace(samples_predictive=samples)).per_event
