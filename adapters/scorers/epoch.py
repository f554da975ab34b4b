"""The epoch metrics as a scorer's functions, each of which returns one number."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from stppcheck.reference_impl.epoch import data, metrics
from stppcheck.spec.contract import Floats


class EpochScorer:
    """`library` is any namespace with the class names of `stppcheck.epoch`; by default, its own."""

    library: Any = SimpleNamespace(**vars(data) | vars(metrics))

    def epoch_rmse(self, targets: Floats, mean: Floats) -> Any:
        return self.library.RootMeanSquaredError()(self._data(targets, mean=mean))

    def epoch_nll(self, log_likelihood: Floats) -> Any:
        rows = self._data(np.zeros(len(log_likelihood)), log_likelihood=log_likelihood)
        return self.library.NegativeLogLikelihood()(rows)

    def epoch_coverage(self, targets: Floats, lower: Floats, upper: Floats) -> Any:
        metric = self.library.IntervalCoverage()
        interval = self.library.PredictionInterval(metric.level, lower, upper)
        return metric(self._data(targets, intervals=(interval,)))

    def epoch_wsu(self, coordinate: Floats, lower: Floats, upper: Floats) -> Any:
        metric = self.library.WeightedSpread()
        interval = self.library.PredictionInterval(metric.level, lower, upper)
        return metric(self._data(lower, intervals=(interval,), coordinate=coordinate))

    def epoch_point_crps(self, targets: Floats, samples: Floats, grid: Floats) -> Any:
        nodes = self.library.EvaluationGrid(grid)
        rows = self._data(targets, predictive_samples=samples, evaluation_grid=nodes)
        return self.library.PointContinuousRankedProbabilityScore()(rows)

    def epoch_crps(self, samples: Floats, reference: Floats, grid: Floats) -> Any:
        rows = self._data(
            np.zeros(len(samples)),
            predictive_samples=samples,
            reference_samples=reference,
            evaluation_grid=self.library.EvaluationGrid(grid),
        )
        return self.library.ContinuousRankedProbabilityScore()(rows)

    def epoch_sample_crps(self, targets: Floats, samples: Floats) -> Any:
        rows = self._data(targets, predictive_samples=samples)
        return self.library.SampleContinuousRankedProbabilityScore()(rows)

    def _data(self, targets: Floats, **fields: Any) -> Any:
        return self.library.EpochPredictionData(targets, **{"mean": targets} | fields)
