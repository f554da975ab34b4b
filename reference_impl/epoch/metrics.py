"""The metrics of `spec/metrics/epoch.yaml`. The spec says which fields each one needs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol

import numpy as np

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.epoch.crps import crps_against_draws, to_cell_middles
from stppcheck.reference_impl.epoch.data import EpochPredictionData
from stppcheck.reference_impl.epoch.fields import checked_level, settle
from stppcheck.reference_impl.epoch.requirements import MetricRequirements
from stppcheck.reference_impl.scoring import crps_empirical
from stppcheck.spec.errors import InputError
from stppcheck.spec.metric import metrics


class EpochMetric(Protocol):
    """Anything with these three members is a metric; it need not inherit from anything."""

    @property
    def name(self) -> str: ...

    @property
    def requirements(self) -> MetricRequirements: ...

    def __call__(self, data: EpochPredictionData, /) -> float: ...


class _Specified(ABC):
    spec_id: ClassVar[str]

    @property
    def requirements(self) -> MetricRequirements:
        flags: dict[str, Any] = {name: True for name in self._needs() if name != "intervals"}
        return MetricRequirements(**flags)

    def __call__(self, data: EpochPredictionData, /) -> float:
        if absent := [name for name in self._needs() if not data.has(name)]:
            raise InputError(f"{type(self).__name__} needs {' and '.join(absent)} in the data")
        return float(self._value(data))

    def _needs(self) -> tuple[str, ...]:
        [fields] = metrics()[self.spec_id].needs.alternatives
        return fields

    @abstractmethod
    def _value(self, data: Any) -> Any:
        """The metric of data that is known to have the fields needed."""


@dataclass(frozen=True)
class AtLevel(_Specified):
    """A metric of the prediction interval at one level."""

    level: float = metrics()["epoch_coverage"].parameters["level"]
    name: str = ""

    def __post_init__(self) -> None:
        settle(self, level=checked_level(self.level))

    @property
    def requirements(self) -> MetricRequirements:
        return replace(super().requirements, interval_levels=frozenset([self.level]))


@dataclass(frozen=True)
class RootMeanSquaredError(_Specified):
    """sqrt(mean (y − m)²)."""

    spec_id = "epoch_rmse"
    name: str = "rmse"

    def _value(self, data: Any) -> Any:
        errors = data.targets - data.mean
        scale = np.abs(errors).max() or 1.0  # so that no square overflows or vanishes
        return scale * np.sqrt(np.mean((errors / scale) ** 2))


@dataclass(frozen=True)
class NegativeLogLikelihood(_Specified):
    """−mean log p(y), in nats; +inf if any target has no density."""

    spec_id = "epoch_nll"
    name: str = "nll"

    def _value(self, data: Any) -> Any:
        return -np.mean(data.log_likelihood)


@dataclass(frozen=True)
class IntervalCoverage(AtLevel):
    """The share of targets with L ≤ y ≤ U."""

    spec_id = "epoch_coverage"
    name: str = "coverage"

    def _value(self, data: Any) -> Any:
        interval = data.interval(self.level)
        return np.mean((interval.lower <= data.targets) & (data.targets <= interval.upper))


@dataclass(frozen=True)
class WeightedSpread(AtLevel):
    """Σ_{i=2..N−1} (w_i + w_{i+1})/2 · (c_i − c_1) / (c_N − c_1)², for width w at coordinate c."""

    spec_id = "epoch_wsu"
    name: str = "wsu"

    def _value(self, data: Any) -> Any:
        interval, order = data.interval(self.level), np.argsort(data.coordinate)
        c, w = data.coordinate[order], (interval.upper - interval.lower)[order]
        if len(c) < 3:
            raise InputError(f"{self.name} needs at least three scoring units; got {len(c)}")
        if len(tied := c[1:][np.diff(c) == 0]):
            raise InputError(f"{self.name} needs distinct coordinates; {tied[0]} is tied")
        span = c[-1] - c[0]
        return (w[1:-1] + w[2:]) / 2 @ ((c[1:-1] - c[0]) / span) / span


@dataclass(frozen=True)
class SampleContinuousRankedProbabilityScore(_Specified):
    """The mean CRPS of each unit's draws against its target, with no grid."""

    spec_id = "epoch_sample_crps"
    name: str = "sample_crps"

    def _value(self, data: Any) -> Any:
        return np.mean(crps_empirical(data.predictive_samples, data.targets))


@dataclass(frozen=True)
class PointContinuousRankedProbabilityScore(_Specified):
    """The mean of ∫ (F(z) − 1{z ≥ y})² dz: by the trapezoid rule on the grid, exactly beyond it."""

    spec_id = "epoch_point_crps"
    name: str = "point_crps"

    def _value(self, data: Any) -> Any:
        return _mean_on_grid(crps_empirical, data, data.targets)


@dataclass(frozen=True)
class ContinuousRankedProbabilityScore(_Specified):
    """`point_crps` averaged over the reference draws as targets. It is not 0 where they agree."""

    spec_id = "epoch_crps"
    name: str = "crps"

    def _value(self, data: Any) -> Any:
        return _mean_on_grid(crps_against_draws, data, data.reference_samples)


def _mean_on_grid(score: Any, data: Any, outcomes: Any) -> Any:
    draws, grid = data.predictive_samples, data.evaluation_grid.values
    scores = [
        score(to_cell_middles(draws[rows], grid), to_cell_middles(outcomes[rows], grid))
        for rows in blocks(*draws.shape)
    ]
    return np.mean(np.concatenate(scores))
