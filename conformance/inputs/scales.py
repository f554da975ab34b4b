"""The clock, scales and lengths of the typical data, and histories generated at those scales."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from stppcheck.spec.contract import EventSequence, Floats, Ints
from stppcheck.spec.documents import document
from stppcheck.spec.errors import InputError
from stppcheck.spec.space import Space

INPUTS = document("spec.yaml")["inputs"]
ROUNDING = document("spec.yaml")["rounding"]
STYLES = ("typical", "burst", "dense", "lull", "far")


@dataclass(frozen=True)
class Scales:
    """`gaps`, `points` and `unscored` pool the data; `gap` and `spread` are a mean and deviations.

    `openings` are the data's first events, each in its window. `stride` is a usual move from one
    point to the next. A generated history and wait last up to about `span` and end by `clock`, and
    `step` is the resolution of the preset's clock there.
    """

    space: Space
    openings: list[EventSequence]
    gaps: Floats
    points: Floats
    unscored: dict[str, Floats]
    gap: float
    stride: Floats
    spread: Floats
    longest: int
    span: float
    clock: float
    step: float

    @classmethod
    def of(cls, examples: Sequence[EventSequence], space: Space) -> "Scales":
        usable = [each for each in examples if len(each) > 1]
        if not usable:
            raise InputError("the typical data needs a sequence of at least two events")
        gaps = np.concatenate([np.diff(each.times) for each in usable])
        points = np.concatenate([each.locations[1:] for each in usable])
        unscored = {
            name: np.concatenate([each.marks[name][1:] for each in usable])
            for name in usable[0].marks
        }
        gap, spread = float(gaps.mean()), points.std(axis=0)
        longest = int(np.clip(max(map(len, usable)), *INPUTS["longest_history"]))
        span = (longest + INPUTS["longest_wait"]) * gap
        clock = float(max(abs(each.times[0]) for each in usable) + span)
        spread = np.where(spread > 0, spread, 1.0)
        moves = np.median(np.abs(np.diff(points, axis=0, append=points[:1])), axis=0)
        stride = np.where(moves > 0, 1.5 * moves, spread)
        # Every generated event is scored, and lies in its window.
        openings = [
            replace(
                each[:1],
                window=each.window
                and (min(each.window[0], each.times[0]), max(each.window[1], each.times[0] + span)),
            )
            for each in usable
        ]
        step = float(np.spacing(clock))
        return cls(
            space, openings, gaps, points, unscored, gap, stride, spread, longest, span, clock, step
        )

    @property
    def shortest_wait(self) -> float:
        resolved = min(INPUTS["clock_steps"] * self.step, self.gap / 4)
        return float(max(INPUTS["shortest_wait"] * self.gap, resolved))

    @cached_property
    def _inner_bounds(self) -> tuple[Floats, Floats]:
        low, high = self.space.bounds
        margin = 1e-3 * np.where(np.isfinite(high - low), high - low, self.spread)
        return low + margin, high - margin

    def inside(self, points: Floats) -> Floats:
        """The points, moved to just inside their bounds, or onto the data if outside a polygon."""
        space, moved = self.space, points.clip(*self._inner_bounds)
        if space.classes.any():
            moved = np.where(space.classes > 0, np.floor(points).clip(0, space.classes - 1), moved)
        if space.polygon is not None:
            outside = ~space.contains(moved)
            spare = np.resize(self.points[:, :2], (outside.sum(), 2))
            moved[outside] = np.hstack([spare, moved[outside][:, 2:]])
        return np.asarray(moved)

    def typical_points(self, shape: tuple[int, ...], rng: Generator) -> Floats:
        return self.near(self.points[rng.integers(len(self.points), size=shape)], rng, -3, -1)

    def near(self, points: Floats, rng: Generator, least: float = -3, most: float = 0) -> Floats:
        """The points, moved by between 10^least and 10^most standard deviations of the data.

        With that number as its chance, a category is swapped for any one, however rare.
        """
        space, distance = self.space, 10 ** rng.uniform(least, most, (*points.shape[:-1], 1))
        direction = rng.normal(size=points.shape) * (space.classes == 0)
        direction /= np.linalg.norm(direction, axis=-1, keepdims=True).clip(1e-300)
        farthest = np.where(
            np.arange(space.width) < space.dimensions, np.inf, INPUTS["farthest_mark"]
        )
        moved = points + np.minimum(distance, farthest) * direction * self.spread
        if space.classes.any():
            swapped = (space.classes > 0) & (rng.random(points.shape) < distance)
            moved = np.where(swapped, rng.random(points.shape) * space.classes, moved)
        return self.inside(moved)

    def far(self, points: Floats, rng: Generator) -> Floats:
        return self.near(points, rng, 0.5, np.log10(INPUTS["farthest_location"]))

    def history(self, length: int, style: str, rng: Generator) -> EventSequence:
        """A stretch of the data, bent in one of the `STYLES`."""
        index = (rng.integers(len(self.gaps)) + np.arange(length)) % len(self.gaps)
        gaps, points = self.gaps[index], self.inside(self.points[index])
        recent = slice(-max(length // 8, 2), None)
        if style == "burst":
            gaps[recent] = self.gap * 10 ** rng.uniform(-6, 0, len(gaps[recent]))
            points[recent] = self.near(np.broadcast_to(points[-1], points[recent].shape), rng)
        elif style == "dense":
            # Even the oldest event still matters, so a truncated history shows.
            gaps = gaps * min(1.0, 2 / length)
            # Three sites in turn, so that the density has few enough modes to integrate.
            points = self.near(points[np.arange(length) * 3 // length], rng, -4, -3)
        elif style == "lull":
            gaps[-min(length, 2)] = 0.3 * INPUTS["longest_wait"] * self.gap
        elif style == "far":
            points[-1] = self.far(points[-1], rng)
        gaps, opening = (
            np.maximum(gaps, self.shortest_wait),
            self.openings[rng.integers(len(self.openings))],
        )
        times = opening.times[0] + np.cumsum(gaps) - gaps[0]
        return replace(
            opening,
            times=np.maximum(times, opening.times[0]),
            locations=points,
            marks=self._marks(index),
        )

    def continued(
        self, histories: Iterable[EventSequence], events: int, rng: Generator, near: bool = False
    ) -> list[EventSequence]:
        """Each history and a random future, which with `near` follows it closely."""
        listed = list(histories)
        shape = len(listed), events
        gaps = self.gap * 10 ** rng.uniform(-1.5, -0.5 if near else 1, shape)
        offsets = np.maximum(gaps, self.shortest_wait).cumsum(axis=1)
        index = rng.integers(len(self.gaps), size=shape)
        if near:
            latest = np.array([each.locations[-1:] for each in listed]).repeat(events, axis=1)
            points = self.near(latest, rng, -2, -1)
        else:
            points = self.near(self.points[index], rng, -1, 0.5)
        return [
            EventSequence(
                np.concatenate([each.times, each.times[-1] + offsets[r]]),
                np.concatenate([each.locations, points[r]]),
                {
                    name: np.append(each.marks[name], new)
                    for name, new in self._marks(index[r]).items()
                },
                each.window,
                each.source,
            )
            for r, each in enumerate(listed)
        ]

    def _marks(self, index: Ints) -> dict[str, Floats]:
        return {name: each[index] for name, each in self.unscored.items()}


def affordable(history: EventSequence) -> float:
    """The share of a budget for a history: a simple adapter reads all of it for every point."""
    return float(1 / (1 + len(history) / INPUTS["halving_history"]))
