"""The events of many contexts in flat arrays, so that no preset loops over contexts."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stppcheck.spec.contract import Contexts, Floats, Ints

# A memory longer than any history.
EVERYTHING = 2**60


@dataclass(frozen=True)
class Past:
    """R histories: history r is events `first[r]..last[r]` of `times` (N,) and `places` (N, 2)."""

    times: Floats
    places: Floats
    first: Ints
    last: Ints

    @classmethod
    def of(cls, contexts: Contexts, memory: int = EVERYTHING) -> Past:
        """The contexts' histories, or just the latest `memory` events of each."""
        row, last = contexts.row, contexts.last
        first = np.maximum(last + 1 - memory, 0)
        stops = np.zeros(len(contexts.sequences), dtype=np.int64)
        np.maximum.at(stops, row, last + 1)
        starts = stops.copy()
        np.minimum.at(starts, row, first)
        used = list(
            zip(contexts.sequences, map(slice, starts.tolist(), stops.tolist()), strict=True)
        )
        shift = (np.cumsum(stops - starts) - stops)[row]
        return cls(
            np.concatenate([np.empty(0), *(each.times[part] for each, part in used)]),
            np.concatenate([np.empty((0, 2)), *(each.locations[part] for each, part in used)]),
            first + shift,
            last + shift,
        )

    def __len__(self) -> int:
        return len(self.last)

    def __getitem__(self, rows: slice | Ints) -> Past:
        return Past(self.times, self.places, self.first[rows], self.last[rows])

    def latest(self, memory: int) -> Past:
        return replace(self, first=np.maximum(self.first, self.last + 1 - memory))

    def within(self, reach: float) -> Past:
        """Without the events that came more than `reach` before the last, by bisection."""
        low, high, now = self.first, self.last, self.times[self.last]
        for _ in range(self.width.bit_length()):
            middle = (low + high) // 2
            is_old = now - self.times[middle] > reach
            low, high = np.where(is_old, middle + 1, low), np.where(is_old, high, middle)
        return replace(self, first=low)

    def then(self, waits: Floats, places: Floats) -> Past:
        """Each history and one more event, `waits` (R,) after its last, at `places` (R, 2)."""
        times = np.column_stack([-self.ages, waits])
        places = np.concatenate([self.locations, places[:, None]], axis=1)
        last = np.arange(len(self)) * (self.width + 1) + self.width
        return Past(times.ravel(), places.reshape(-1, 2), last - 1 - self.last + self.first, last)

    @cached_property
    def width(self) -> int:
        """L, the length of the longest history."""
        return int((self.last - self.first).max(initial=0)) + 1

    @cached_property
    def index(self) -> Ints:
        """Each history's events (R, L), oldest first. A short one is padded with its first."""
        index = self.last[:, None] + np.arange(1 - self.width, 1)
        return np.asarray(np.maximum(index, self.first[:, None]))

    @cached_property
    def ages(self) -> Floats:
        """How long before the last event each one came, (R, L). Padding is infinitely old."""
        ages: Floats = self.times[self.last, None] - self.times.take(self.index)
        ages[np.arange(self.width)[::-1] > (self.last - self.first)[:, None]] = np.inf
        return ages

    @cached_property
    def locations(self) -> Floats:
        """(R, L, 2)."""
        return self.places.take(self.index, axis=0)
