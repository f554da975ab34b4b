"""The events of many contexts in flat arrays, so that no preset loops over contexts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stppcheck.spec.contract import Bools, Contexts, EventSequence, Floats, Ints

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
    shifts: Ints = starts + counts - np.cumsum(counts)
    return shifts.repeat(counts) + np.arange(int(counts.sum()))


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


@dataclass(frozen=True)
class Watched:
    """The N events of B sequences, each of which was watched from `start` to `end` (B,).

    Event i belongs to sequence `owner[i]`, which begins with event `first[i]`.
    """

    times: Floats
    points: Floats
    owner: Ints
    first: Ints
    scored: Bools
    start: Floats
    end: Floats

    @classmethod
    def of(
        cls,
        sequences: Sequence[EventSequence],
        dimensions: int,
        marks: Iterable[str],
        windows: bool = True,
    ) -> Watched:
        """Over each window, or without one from just after the first event to the last."""
        times, points, lengths = flatten(sequences, dimensions, marks)
        stops, padded = np.cumsum(lengths), np.append(times, 0)
        start, end = np.where(lengths, padded[[stops - lengths, stops - 1]], 0)
        given = np.array([windows and bool(each.window) for each in sequences], dtype=bool)
        spans = [each.window for each in sequences if windows and each.window]
        start[given], end[given] = np.reshape(spans, (-1, 2)).T
        owner = np.repeat(np.arange(len(lengths)), lengths)
        first = (stops - lengths)[owner]
        scored = np.where(given[owner], times >= start[owner], np.arange(len(times)) > first)
        return cls(times, points, owner, first, scored, start, end)

    @property
    def duration(self) -> float:
        return float((self.end - self.start).sum())

    @property
    def rate(self) -> float:
        """Scored events in a unit of watched time."""
        return float(self.scored.sum() / self.duration)

    @cached_property
    def ages(self) -> tuple[Floats, Floats]:
        """Each event's age as the watch begins (0 if it came later), and as it ends."""
        return (self.start[self.owner] - self.times).clip(0), self.end[self.owner] - self.times

    @cached_property
    def followers(self) -> Ints:
        """The scored events that have a history."""
        return np.flatnonzero(self.scored & (np.arange(len(self.times)) > self.first))

    def sums(self, terms: Floats) -> Floats:
        """Terms (N,) added up by sequence."""
        return np.bincount(self.owner, terms, len(self.start)).astype(np.float64)
