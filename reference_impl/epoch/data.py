"""An epoch's predictions as plain arrays, with one row for each scalar target."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stppcheck.reference_impl.epoch.fields import checked_array, checked_level, settle
from stppcheck.spec.contract import Bools, Floats
from stppcheck.spec.errors import InputError

_RANKS = {
    "targets": 1,
    "mean": 1,
    "variance": 1,
    "predictive_samples": 2,
    "reference_samples": 2,
    "coordinate": 1,
    "log_likelihood": 1,
}


@dataclass(frozen=True)
class EvaluationGrid:
    """The strictly increasing nodes on which CDFs are compared."""

    values: Floats

    def __post_init__(self) -> None:
        settle(self, values=checked_array("the grid", self.values, 1))
        if len(self.values) < 2 or (np.diff(self.values) <= 0).any():
            raise InputError("the grid must have at least 2 nodes, strictly increasing")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, EvaluationGrid) and np.array_equal(self.values, other.values)

    def __hash__(self) -> int:
        return hash(tuple(self.values.tolist()))


@dataclass(frozen=True, eq=False)
class PredictionInterval:
    """Bounds (N,) that claim to hold each target with the probability `level`."""

    level: float
    lower: Floats
    upper: Floats

    def __post_init__(self) -> None:
        lower, upper = checked_array("lower", self.lower, 1), checked_array("upper", self.upper, 1)
        if lower.shape != upper.shape:
            raise InputError(f"lower has {len(lower)} rows, but upper has {len(upper)}")
        if (lower > upper).any():
            raise InputError(f"lower is above upper in row {np.argmax(lower > upper)}")
        settle(self, level=checked_level(self.level), lower=lower, upper=upper)


@dataclass(frozen=True, eq=False)
class EpochPredictionData:
    """N scoring units: the samples are (N, S) and (N, R), and every other array is (N,).

    Arrays are kept as read-only float64 copies. All are finite, except that `log_likelihood` is
    −inf where a target has no density.
    """

    targets: Floats
    mean: Floats
    variance: Floats | None = None
    predictive_samples: Floats | None = None
    reference_samples: Floats | None = None
    intervals: tuple[PredictionInterval, ...] = ()
    coordinate: Floats | None = None
    evaluation_grid: EvaluationGrid | None = None
    log_likelihood: Floats | None = None

    def __post_init__(self) -> None:
        arrays = {
            name: checked_array(name, getattr(self, name), rank, name == "log_likelihood")
            for name, rank in _RANKS.items()
            if name in ("targets", "mean") or self.has(name)
        }
        settle(self, **arrays, intervals=_checked_intervals(self.intervals))
        arrays |= {f"the interval at {each.level}": each.lower for each in self.intervals}
        for name, array in arrays.items():
            if len(array) != len(self.targets):
                raise InputError(f"{name} has {len(array)} rows; targets has {len(self.targets)}")
        if self.variance is not None and (self.variance < 0).any():
            raise InputError(f"variance is negative in row {np.argmax(self.variance < 0)}")
        refuse_bare_grid(self.evaluation_grid)

    def has(self, field: str) -> bool:
        return bool(self.intervals) if field == "intervals" else getattr(self, field) is not None

    def interval(self, level: float) -> PredictionInterval:
        by_level = {each.level: each for each in self.intervals}
        if (wanted := checked_level(level)) not in by_level:
            raise InputError(f"no interval at level {wanted}; the data has {list(by_level)}")
        return by_level[wanted]

    def take(self, rows: Bools) -> "EpochPredictionData":
        return _combined([self], lambda arrays: arrays[0][rows])


def merge_epoch_prediction_data(parts: Iterable[EpochPredictionData]) -> EpochPredictionData:
    """The rows of all the parts, in order. The parts must agree in everything but their rows."""
    listed = list(parts)
    if not listed:
        raise InputError("there must be at least one part to merge")
    first = _layout(listed[0])
    for i, part in enumerate(listed):
        for name, found in _layout(part).items():
            if found != first[name]:
                raise InputError(f"{name} differs: part 0 has {first[name]}, part {i} has {found}")
    return _combined(listed, np.concatenate)


def refuse_bare_grid(grid: object) -> None:
    if not isinstance(grid, EvaluationGrid | None):
        raise TypeError(f"evaluation_grid must be an EvaluationGrid; got {type(grid).__name__}")


def _checked_intervals(intervals: Iterable[Any]) -> tuple[PredictionInterval, ...]:
    listed = list(intervals)
    if not all(isinstance(each, PredictionInterval) for each in listed):
        raise TypeError("each of the intervals must be a PredictionInterval")
    levels = [each.level for each in listed]
    if len(set(levels)) < len(levels):
        raise InputError(f"an interval level is repeated: {levels}")
    return tuple(sorted(listed, key=lambda each: each.level))


def _layout(data: EpochPredictionData) -> dict[str, object]:
    rows = {
        name: f"rows of shape {getattr(data, name).shape[1:]}" if data.has(name) else None
        for name in _RANKS
    }
    levels = [each.level for each in data.intervals]
    return {**rows, "the set of interval levels": levels, "evaluation_grid": data.evaluation_grid}


def _combined(
    parts: Sequence[EpochPredictionData], combine: Callable[[list[Floats]], Floats]
) -> EpochPredictionData:
    """Data whose every array is `combine` of the same array in each part."""
    present = filter(parts[0].has, _RANKS)
    arrays = {name: combine([getattr(each, name) for each in parts]) for name in present}
    intervals = tuple(
        PredictionInterval(
            same[0].level,
            combine([each.lower for each in same]),
            combine([each.upper for each in same]),
        )
        for same in zip(*(each.intervals for each in parts), strict=True)
    )
    return EpochPredictionData(
        **arrays, intervals=intervals, evaluation_grid=parts[0].evaluation_grid
    )
