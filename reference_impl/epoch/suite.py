"""The metrics of a run, and what they need. All that can be refused is refused at construction."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from stppcheck.reference_impl.epoch.batch import Batch
from stppcheck.reference_impl.epoch.data import (
    EpochPredictionData,
    EvaluationGrid,
    refuse_bare_grid,
)
from stppcheck.reference_impl.epoch.fields import settle
from stppcheck.reference_impl.epoch.metrics import AtLevel, EpochMetric
from stppcheck.reference_impl.epoch.requirements import MetricRequirements, PredictionRequirements
from stppcheck.spec.errors import InputError

LOSS = "loss"

# (model, inputs, targets, sample_weight, key, training) -> one number
BatchMetric = Callable[[Any, Any, Any, Any, Any, bool], Any]
# (model, batch, requirements, key) -> the batch's rows, or None if it has nothing to score
Predictor = Callable[[Any, Batch, PredictionRequirements, Any], EpochPredictionData | None]


@dataclass(frozen=True)
class BatchMetricSpec:
    """`reduce` gets each batch's value. By default they are averaged by their scoring units."""

    name: str
    metric: BatchMetric
    reduce: Callable[[Sequence[float]], float] | None = None


@dataclass(frozen=True)
class MetricSuite:
    """A metric that is listed at several levels is named by them: coverage_0.5, coverage_0.9."""

    batch: tuple[BatchMetricSpec, ...] = ()
    epoch: tuple[EpochMetric, ...] = ()
    predictor: Predictor | None = None
    predictive_sample_count: int | None = None
    evaluation_grid: EvaluationGrid | None = None

    def __post_init__(self) -> None:
        settle(self, batch=tuple(self.batch), epoch=_named_by_level(tuple(self.epoch)))
        for each in self.epoch:
            if not (callable(each) and isinstance(each.requirements, MetricRequirements)):
                raise TypeError(f"{each!r} must be a callable instance with MetricRequirements")
        _check_names([each.name for each in self.batch] + [each.name for each in self.epoch])
        refuse_bare_grid(self.evaluation_grid)
        count = self.predictive_sample_count
        if count is not None and not (np.issubdtype(type(count), np.integer) and count > 0):
            raise InputError(f"predictive_sample_count must be a positive integer; got {count!r}")
        self._check_provided()

    @property
    def metric_requirements(self) -> MetricRequirements:
        each = (metric.requirements for metric in self.epoch)
        return reduce(MetricRequirements.union, each, MetricRequirements())

    @property
    def prediction_requirements(self) -> PredictionRequirements:
        return PredictionRequirements(
            self.metric_requirements, self.predictive_sample_count, self.evaluation_grid
        )

    def _check_provided(self) -> None:
        if self.epoch and self.predictor is None:
            raise InputError("epoch metrics need a predictor, such as GaussianPredictor()")
        providers = {
            "predictive_samples": (self, "predictive_sample_count"),
            "evaluation_grid": (self, "evaluation_grid"),
            "coordinate": (self.predictor, "coordinate_extractor"),
            "reference_samples": (self.predictor, "reference_samples_extractor"),
        }
        for field, (owner, setting) in providers.items():
            users = [each.name for each in self.epoch if getattr(each.requirements, field)]
            # A predictor of the user's own may provide a field without any extractor.
            if users and getattr(owner, setting, True) is None:
                raise InputError(
                    f"{users[0]} needs {field}: give {type(owner).__name__} a {setting}"
                )


def metric_tag(stage: str, split: str, metric: str) -> str:
    """`stage/split/metric`."""
    return "/".join(map(_checked_name, (stage, split, metric)))


def _checked_name(name: object) -> str:
    if not isinstance(name, str) or not name.strip() or "/" in name:
        raise InputError(f"a name must be text that is not empty and has no '/'; got {name!r}")
    return name


def _check_names(names: list[str]) -> None:
    if LOSS in names:
        raise InputError(f"the name {LOSS!r} is reserved for the loss")
    for name, count in Counter(map(_checked_name, names)).items():
        if count > 1:
            raise InputError(f"the name {name!r} is repeated; give each metric its own, with name=")


def _named_by_level(epoch: tuple[EpochMetric, ...]) -> tuple[EpochMetric, ...]:
    unnamed = [each for each in epoch if isinstance(each, AtLevel) and each.name == type(each).name]
    counts = Counter(each.name for each in unnamed)
    return tuple(
        replace(each, name=f"{each.name}_{each.level}")
        if isinstance(each, AtLevel) and counts[each.name] > 1
        else each
        for each in epoch
    )
