"""Metrics to watch while any predictive model trains. `docs/epoch.md` is the guide."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from stppcheck.reference_impl.epoch.batch import Batch
from stppcheck.reference_impl.epoch.data import (
    EpochPredictionData,
    EvaluationGrid,
    PredictionInterval,
    merge_epoch_prediction_data,
)
from stppcheck.reference_impl.epoch.loader import evaluate_loader
from stppcheck.reference_impl.epoch.metrics import (
    ContinuousRankedProbabilityScore,
    EpochMetric,
    IntervalCoverage,
    NegativeLogLikelihood,
    PointContinuousRankedProbabilityScore,
    RootMeanSquaredError,
    SampleContinuousRankedProbabilityScore,
    WeightedSpread,
)
from stppcheck.reference_impl.epoch.predictors import (
    CoordinateExtractor,
    GaussianPredictor,
    PosteriorPredictivePredictor,
    ReferenceSamplesExtractor,
)
from stppcheck.reference_impl.epoch.requirements import MetricRequirements, PredictionRequirements
from stppcheck.reference_impl.epoch.suite import (
    BatchMetric,
    BatchMetricSpec,
    MetricSuite,
    Predictor,
    metric_tag,
)

if TYPE_CHECKING:
    from stppcheck.reference_impl.epoch.heads import GaussianHead as GaussianHead
    from stppcheck.reference_impl.epoch.heads import PosteriorPredictive as PosteriorPredictive
    from stppcheck.reference_impl.epoch.next_wait import NextWaitPredictor as NextWaitPredictor

__all__ = [
    "Batch",
    "BatchMetric",
    "BatchMetricSpec",
    "ContinuousRankedProbabilityScore",
    "CoordinateExtractor",
    "EpochMetric",
    "EpochPredictionData",
    "EvaluationGrid",
    "GaussianPredictor",
    "IntervalCoverage",
    "MetricRequirements",
    "MetricSuite",
    "NegativeLogLikelihood",
    "PointContinuousRankedProbabilityScore",
    "PosteriorPredictivePredictor",
    "PredictionInterval",
    "PredictionRequirements",
    "Predictor",
    "ReferenceSamplesExtractor",
    "RootMeanSquaredError",
    "SampleContinuousRankedProbabilityScore",
    "WeightedSpread",
    "evaluate_loader",
    "merge_epoch_prediction_data",
    "metric_tag",
]

# These load on first use: two need torch, and the last brings in the whole evaluation.
_LATE = {"GaussianHead": "heads", "PosteriorPredictive": "heads", "NextWaitPredictor": "next_wait"}


def __getattr__(name: str) -> Any:
    if name not in _LATE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"stppcheck.reference_impl.epoch.{_LATE[name]}"), name)
