"""The events of many contexts in flat arrays, so that no preset loops over contexts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints

# A memory longer than any history.
EVERYTHING = 2**60
# A weight below this share of its start is lost in rounding, and its event is left out.
NEGLIGIBLE = 1e-16


def flatten(
    sequences: Sequence[EventSequence], dimensions: int = 2, marks: Iterable[str] = ()
) -> tuple[Floats, Floats, Ints]:
    """All times (N,) and points (N, W), with the marks of these names, and the lengths (B,)."""
    times = [each.times for each in sequences]
    places = np.concatenate([np.empty((0, dimensions)), *(each.locations for each in sequences)])
    columns = [np.concatenate([[], *(each.marks[name] for each in sequences)]) for name in marks]
    lengths = np.fromiter(map(len, times), np.int64, len(times))
    return np.concatenate([[], *times]), np.column_stack([places, *columns]), lengths


def ranges(starts: Ints, counts: Ints) -> Ints:
    """`counts[k]` consecutive numbers from `starts[k]`, for one k after another."""
    return np.repeat(starts + counts - np.cumsum(counts), counts) + np.arange(counts.sum())


def recur(kept: Floats, added: Floats) -> Floats:
    """x_i = kept_i · x_(i−1) + added_i, for `kept` (N,) and `added` (N, C).

    `kept` is 0 where a new run starts. Each pass doubles the terms summed, until the rest is lost
    in rounding.
    """
    kept, total, shift = kept.copy(), added.copy(), 1
    while kept[shift:].max(initial=0) > NEGLIGIBLE:
        total[shift:] += kept[shift:, None] * total[:-shift]
        kept[shift:] = kept[shift:] * kept[:-shift]
        shift *= 2
    return total


@dataclass(frozen=True)
class Past:
    """R histories: history r is events `first[r]..last[r]` of `times` (N,) and `points` (N, W)."""

    times: Floats
    points: Floats
    first: Ints
    last: Ints

    @classmethod
    def of(
        cls,
        contexts: Contexts,
        memory: int = EVERYTHING,
        dimensions: int = 2,
        marks: Iterable[str] = (),
    ) -> Past:
        """The contexts' histories, or just the latest `memory` events of each."""
        times, points, lengths = flatten(contexts.sequences, dimensions, marks)
        row, last = contexts.row, contexts.last
        first = np.maximum(last + 1 - memory, 0)
        stops = np.zeros_like(lengths)
        np.maximum.at(stops, row, last + 1)
        starts = stops.copy()
        np.minimum.at(starts, row, first)
        used = ranges(np.cumsum(lengths) - lengths + starts, stops - starts)
        shift = (np.cumsum(stops - starts) - stops)[row]
        return cls(times[used], points.take(used, axis=0), first + shift, last + shift)

    def __len__(self) -> int:
        return len(self.last)

    def __getitem__(self, rows: slice | Ints) -> Past:
        return Past(self.times, self.points, self.first[rows], self.last[rows])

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

    def then(self, waits: Floats, points: Floats) -> Past:
        """Each history and one more event, `waits` (R,) after its last, at `points` (R, W)."""
        times = np.column_stack([-self.ages, waits])
        points = np.hstack([self.locations, points[:, None]]).reshape(times.size, points.shape[1])
        last = np.arange(len(self)) * (self.width + 1) + self.width
        return Past(times.ravel(), points, last - 1 - self.last + self.first, last)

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
        """Each history's points, (R, L, W)."""
        return self.points.take(self.index, axis=0)
