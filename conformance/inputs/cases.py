"""Generated inputs for the identities: a few histories, each with candidate next events."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from stppcheck.conformance.inputs.scales import Scales
from stppcheck.reference_impl.law.estimate import Estimate
from stppcheck.reference_impl.law.law import OfPoints
from stppcheck.spec.contract import Contexts, EventSequence, Floats

SHOWN_EVENTS = 3


@dataclass(frozen=True, eq=False)
class Case:
    """R contexts, each with G candidates: `waits` (R, G) and `points` (R, G, W).

    `variant` seeds whatever a check adds, so that a case always behaves in one way.
    """

    contexts: Contexts
    waits: Floats
    points: Floats
    variant: int = 0

    @classmethod
    def around(
        cls,
        histories: Sequence[EventSequence],
        scales: Scales,
        rng: Generator,
        columns: int,
        waits: tuple[float, float],
    ) -> "Case":
        """Waits cover their range in log steps; points are near, typical and far in turn."""
        low, high = np.log(waits)
        shape = len(histories), columns
        spaced = np.exp(low + (high - low) * (np.arange(columns) + rng.random(shape)) / columns)
        spaced[:, 0] = np.clip(rng.choice(scales.gaps, len(histories)), *np.exp([low, high]))
        spaced[0, 1:][-1:] = np.exp(high)
        contexts = Contexts.of(histories)
        ends, latest = (each[:, None] for each in contexts.events())
        latest = latest.repeat(columns, axis=1)
        earlier = [each.locations[rng.integers(len(each), size=columns)] for each in histories]
        options = [
            scales.near(latest, rng),
            scales.near(np.array(earlier), rng),
            scales.typical_points(shape, rng),
            scales.far(latest, rng),
        ]
        kind = (np.arange(columns) + rng.integers(4, size=(len(histories), 1))) % 4
        points = np.choose(kind[..., None], options)
        # Waits that the clock holds exactly, so that a target's time and its wait say the same.
        exact = (ends + np.hstack([spaced[:, :1], rng.permuted(spaced[:, 1:], axis=1)])) - ends
        return cls(contexts, exact, points, int(rng.integers(2**31)))

    @cached_property
    def key(self) -> Hashable:
        """The same for two cases with the same histories, candidates and variant."""
        events = [part for each in self.contexts for part in (each.times, each.locations)]
        return self.variant, *(each.tobytes() for each in (*events, self.waits, self.points))

    def rng(self, part: int = 0) -> Generator:
        return np.random.default_rng([self.variant, part])

    def rows(self, index: Any) -> "Case":
        return Case(self.contexts.take(index), self.waits[index], self.points[index], self.variant)

    def columns(self, count: int) -> "Case":
        return replace(self, waits=self.waits[:, :count], points=self.points[:, :count])

    def at_one_wait(self) -> "Case":
        """One wait for all of a row's points: one of the data's, or in odd rows any."""
        rows, columns = self.waits.shape
        chosen = self.waits[np.arange(rows), -(np.arange(rows) % 2)]
        return replace(self, waits=np.repeat(chosen[:, None], columns, axis=1))

    def one_event_earlier(self) -> "Case":
        """The same candidates, as seen by a model that has not read the latest event."""
        earlier = replace(self.contexts, last=self.contexts.last - 1)
        return replace(self, contexts=earlier, waits=self.waits + earlier.targets()[0][:, None])

    def describe(self, row: int, column: int | None = None, point: bool = True) -> str:
        words = describe(list(self.contexts)[row])
        if column is not None:
            words += f", wait {_shown(self.waits[row, column])}"
            words += f", point {describe_point(self.points[row, column])}" * (
                point and self.points.size > 0
            )
        return words

    def pairs(self) -> tuple[Contexts, Floats, Floats]:
        """One row for each candidate, as the methods of points take them."""
        rows = np.repeat(np.arange(len(self.contexts)), self.waits.shape[1])
        points = self.points.reshape(len(rows), 1, self.points.shape[2])
        return self.contexts.take(rows), self.waits.ravel(), points

    def at_candidates(self, function: OfPoints) -> Estimate:
        return function(*self.pairs()).reshape(*self.waits.shape)

    def with_sequences(self, sequences: Sequence[EventSequence]) -> "Case":
        return replace(self, contexts=replace(self.contexts, sequences=sequences))

    def jittered(self, scales: Scales, relative_step: float, rng: Generator) -> "Case":
        """The case with every time and continuous number moved by one rounding step."""

        def moved(values: Floats, step: Any) -> Floats:
            return np.asarray(values + step * rng.choice([-1.0, 1.0], values.shape))

        time_step, is_continuous = scales.step, scales.space.classes == 0
        place_step = relative_step * np.abs(self.contexts.events()[1]).max(axis=0) * is_continuous
        sequences = [
            each.with_events(moved(each.times, time_step), moved(each.locations, place_step))
            for each in self.contexts.sequences
        ]
        return replace(
            self.with_sequences(sequences),
            waits=np.where(self.waits > time_step, moved(self.waits, time_step), self.waits),
            points=self.points + moved(0 * place_step, place_step),
        )


def _shown(value: float, digits: int = 7) -> str:
    return str(float(f"{value + 0.0:.{digits}g}"))


def describe_point(point: Floats) -> str:
    return "(" + ", ".join(map(_shown, point)) + ")"


def describe(history: EventSequence) -> str:
    """The history, or the end of a long one."""
    events = [
        f"({_shown(time, 14)}, {describe_point(point)})" if len(point) else _shown(time, 14)
        for time, point in zip(
            history.times[-SHOWN_EVENTS:], history.locations[-SHOWN_EVENTS:], strict=True
        )
    ]
    if len(history) <= SHOWN_EVENTS:
        return f"history [{', '.join(events)}]"
    return f"history of {len(history)} events [..., {', '.join(events[1:])}]"
