"""The adapter contract: the data that an adapter is given, and the methods it may have.

Everything is in raw data units. `docs/adapters.md` is the guide.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Box = tuple[tuple[float, float], ...]
NllKind = Literal["exact", "exact_ode", "numerical_quadrature", "framework_approx"]
Precision = Literal["float64", "float32"]


@dataclass(frozen=True)
class Signature:
    """A method's arguments and results, each with the axes of its array if it is one.

    There are B sequences or R contexts, with G waits, M points or n draws each, H steps in a
    rollout, D coordinates in a place, and W numbers in a point: its coordinates and marks.
    """

    arguments: Mapping[str, str]
    results: Mapping[str, str]

    @property
    def draws(self) -> bool:
        return "rng" in self.arguments


_SEQUENCES = {"sequences": "B"}
_AT_WAITS = {"contexts": "R", "tau": "RG"}
_AT_WAIT = {"contexts": "R", "tau": "R"}
SIGNATURES = {
    "log_prob": Signature(_SEQUENCES, {"scores": "n"}),  # for each sequence, of n events
    "total_log_prob": Signature(_SEQUENCES, {"totals": "B"}),
    "window_log_prob": Signature(_SEQUENCES, {"totals": "B"}),
    "ground_intensity": Signature(_AT_WAITS, {"intensities": "RG"}),
    "cumulative_hazard": Signature(_AT_WAITS, {"compensators": "RG"}),
    "spatial_log_density": Signature(_AT_WAIT | {"points": "RMD"}, {"log-densities": "RM"}),
    "mark_log_density": Signature(_AT_WAIT | {"points": "RMW"}, {"log-densities": "RM"}),
    "intensity_grid": Signature(_AT_WAIT | {"points": "RMW"}, {"intensities": "RM"}),
    "sample_next": Signature(
        {"contexts": "R", "n": "", "rng": ""}, {"waits": "Rn", "points": "RnW"}
    ),
    "sample_space": Signature(
        _AT_WAIT | {"n": "", "rng": ""}, {"locations": "RnD", "log-densities": "Rn"}
    ),
    "rollout": Signature(
        {"contexts": "R", "n": "", "H": "", "rng": ""}, {"waits": "RnH", "points": "RnHW"}
    ),
}
# These mean nothing in a space without such columns.
ABOUT = {"spatial_log_density": "places", "sample_space": "places", "mark_log_density": "marks"}
METHODS = (*SIGNATURES, "save", "load")


@dataclass(frozen=True)
class Source:
    """Where a sequence was read, and what its catalogue covers.

    `name` is for messages, such as "test.jsonl, line 3". `region` is a GeoJSON geometry in the
    units of the locations. `cuts` holds the least value that was kept of a mark, by its name.
    `fields` holds the other keys of its record that have a text or a number.
    """

    name: str = ""
    region: Mapping[str, Any] | None = None
    cuts: Mapping[str, float] = field(default_factory=dict)
    fields: Mapping[str, Any] = field(default_factory=dict)


@dataclass(eq=False)
class EventSequence:
    """Events in time order: `times` (n,) and `locations` (n, D) in float64, and `marks` (n,).

    `window` is the span (t0, t1) that was watched. Events before t0 are history: they condition,
    and are not scored.
    """

    times: Floats
    locations: Floats
    marks: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    window: tuple[float, float] | None = None
    source: Source = Source()

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, events: slice | Ints | Bools) -> EventSequence:
        marks = self.marks and {name: each[events] for name, each in self.marks.items()}
        times, locations = self.times[events], self.locations[events]
        return EventSequence(times, locations, marks, self.window, self.source)

    @property
    def before_window(self) -> int:
        """How many of the events are history alone."""
        return int(np.searchsorted(self.times, self.window[0])) if self.window else 0

    def copy(self) -> EventSequence:
        marks = {name: each.copy() for name, each in self.marks.items()}
        return EventSequence(
            self.times.copy(), self.locations.copy(), marks, self.window, self.source
        )

    def with_events(self, times: Floats, locations: Floats) -> EventSequence:
        """Other times and locations in this window. Further events repeat the last one's marks."""
        if not self.marks:
            return EventSequence(times, locations, self.marks, self.window, self.source)
        index = np.arange(len(times))
        marks = {name: each.take(index, mode="clip") for name, each in self.marks.items()}
        return EventSequence(times, locations, marks, self.window, self.source)

    def then(self, wait: float, location: Floats) -> EventSequence:
        """This sequence and one more event, `wait` after its last."""
        times = np.concatenate((self.times, self.times[-1:] + wait))
        return self.with_events(times, np.concatenate((self.locations, location[None])))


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
        """The context of every scored event from index `first` on, by sequence and target."""
        firsts = np.array([max(first, each.before_window) for each in sequences], dtype=np.int64)
        counts = (np.array([len(each) for each in sequences], dtype=np.int64) - firsts).clip(0)
        row = np.repeat(np.arange(len(sequences)), counts)
        last = np.arange(len(row)) - (np.cumsum(counts) - counts - firsts)[row] - 1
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
