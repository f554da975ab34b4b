"""What metrics ask of a predictor."""

from dataclasses import dataclass, fields

from stppcheck.reference_impl.epoch.data import EvaluationGrid
from stppcheck.reference_impl.epoch.fields import checked_level, settle


@dataclass(frozen=True)
class MetricRequirements:
    """The fields of the prediction data that a metric reads, beyond the targets and the mean."""

    variance: bool = False
    predictive_samples: bool = False
    reference_samples: bool = False
    interval_levels: frozenset[float] = frozenset()
    coordinate: bool = False
    evaluation_grid: bool = False
    log_likelihood: bool = False

    def __post_init__(self) -> None:
        settle(self, interval_levels=frozenset(map(checked_level, self.interval_levels)))

    def union(self, other: "MetricRequirements") -> "MetricRequirements":
        names = [each.name for each in fields(self)]
        return MetricRequirements(**{n: getattr(self, n) | getattr(other, n) for n in names})


@dataclass(frozen=True)
class PredictionRequirements:
    """All that a suite needs from each batch."""

    fields: MetricRequirements
    predictive_sample_count: int | None = None
    evaluation_grid: EvaluationGrid | None = None
