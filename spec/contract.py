"""The adapter contract: the data that an adapter is given, and the methods it may have.

Everything is in raw data units. `docs/adapters.md` is the guide.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Box = tuple[tuple[float, float], ...]
NllKind = Literal["exact", "exact_ode", "numerical_quadrature", "framework_approx"]
Precision = Literal["float64", "float32"]

METHODS = (
    "log_prob",
    "total_log_prob",
    "ground_intensity",
    "cumulative_hazard",
    "spatial_log_density",
    "intensity_grid",
    "sample_next",
    "sample_space",
    "rollout",
    "save",
    "load",
)


@dataclass(frozen=True, eq=False)
class EventSequence:
    """Events in time order: `times` (n,) and `locations` (n, D), both float64."""

    times: Floats
    locations: Floats

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, events: slice) -> EventSequence:
        return EventSequence(self.times[events], self.locations[events])

    def copy(self) -> EventSequence:
        return EventSequence(self.times.copy(), self.locations.copy())

    def then(self, wait: float, location: Floats) -> EventSequence:
        """This sequence and one more event, `wait` after its last."""
        times = np.concatenate((self.times, self.times[-1:] + wait))
        return EventSequence(times, np.concatenate((self.locations, location[None])))


@dataclass(frozen=True, eq=False)
class Contexts:
    """R histories: context r is events `0..last[r]` of `sequences[row[r]]`.

    A sequence may run on past `last[r]`; those events are the future and must not be used.
    """

    sequences: Sequence[EventSequence]
    row: Ints
    last: Ints

    @classmethod
    def of(cls, histories: Iterable[EventSequence]) -> Contexts:
        """One context for each history, ending at its last event."""
        sequences = list(histories)
        last = np.array([len(each) - 1 for each in sequences], dtype=np.int64)
        return cls(sequences, np.arange(len(sequences)), last)

    @classmethod
    def repeated(cls, history: EventSequence, count: int) -> Contexts:
        """One history, in `count` rows."""
        return cls([history], np.zeros(count, dtype=np.int64), np.full(count, len(history) - 1))

    @classmethod
    def before_targets(cls, sequences: Sequence[EventSequence], first: int = 1) -> Contexts:
        """The context of every event from index `first` on, by sequence and then by target."""
        counts = np.array([max(len(each) - first, 0) for each in sequences], dtype=np.int64)
        row = np.repeat(np.arange(len(sequences)), counts)
        last = np.arange(len(row)) - (np.cumsum(counts) - counts)[row] + first - 1
        return cls(sequences, row, last)

    def __len__(self) -> int:
        return len(self.row)

    def __iter__(self) -> Iterator[EventSequence]:
        for row, last in zip(self.row.tolist(), self.last.tolist(), strict=True):
            yield self.sequences[row][: last + 1]

    def take(self, rows: Any) -> Contexts:
        """The contexts at these indices (or slice, or mask), with only the sequences they use."""
        used, row = np.unique(self.row[rows], return_inverse=True)
        return Contexts([self.sequences[each] for each in used], row, self.last[rows])

    def events(self, offset: int = 0) -> tuple[Floats, Floats]:
        """Times (R,) and locations (R, D) of event `last + offset`; offset 1 is the target."""
        lengths = np.array([len(each) for each in self.sequences])
        index = (np.cumsum(lengths) - lengths)[self.row] + self.last + offset
        times = np.concatenate([each.times for each in self.sequences])
        locations = np.concatenate([each.locations for each in self.sequences])
        return times[index], locations[index]

    def targets(self) -> tuple[Floats, Floats]:
        """Observed waits (R,) and locations (R, D) of the events that follow the contexts."""
        times, locations = self.events(1)
        return times - self.events(0)[0], locations
