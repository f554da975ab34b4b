"""The clock, scales and lengths of the typical data, and histories generated at those scales."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stppcheck.spec.contract import Box, EventSequence, Floats
from stppcheck.spec.documents import document
from stppcheck.spec.errors import InputError

INPUTS = document("spec.yaml")["inputs"]
STYLES = ("typical", "burst", "dense", "lull", "far")


@dataclass(frozen=True)
class Scales:
    """`gaps` and `places` pool the data; `gap` and `spread` are their mean and deviation.

    `stride` is a usual move from one place to the next. A generated history and wait last up to
    about `span` and end by `clock`, and `step` is the resolution of the preset's clock there.
    """

    starts: Floats
    gaps: Floats
    places: Floats
    domain: Box | None
    gap: float
    stride: Floats
    spread: Floats
    longest: int
    span: float
    clock: float
    step: float

    @classmethod
    def of(cls, examples: Sequence[EventSequence], domain: Box | None) -> "Scales":
        usable = [each for each in examples if len(each) > 1]
        if not usable:
            raise InputError("the typical data needs a sequence of at least two events")
        gaps = np.concatenate([np.diff(each.times) for each in usable])
        places = np.concatenate([each.locations[1:] for each in usable])
        starts = np.array([each.times[0] for each in usable])
        gap, spread = float(gaps.mean()), places.std(axis=0)
        longest = int(np.clip(max(map(len, usable)), *INPUTS["longest_history"]))
        span = (longest + INPUTS["longest_wait"]) * gap
        clock = float(np.abs(starts).max() + span)
        spread = np.where(spread > 0, spread, 1.0)
        step = float(np.spacing(clock))
        moves = np.median(np.abs(np.diff(places, axis=0, append=places[:1])), axis=0)
        stride = np.where(moves > 0, 1.5 * moves, spread)
        return cls(starts, gaps, places, domain, gap, stride, spread, longest, span, clock, step)

    @property
    def shortest_wait(self) -> float:
        resolved = min(INPUTS["clock_steps"] * self.step, self.gap / 4)
        return float(max(INPUTS["shortest_wait"] * self.gap, resolved))

    def inside(self, places: Floats) -> Floats:
        """The places, moved to just inside the box if they lie outside it."""
        if self.domain is None:
            return places
        low, high = np.transpose(self.domain)
        margin = 1e-3 * (high - low)
        return np.asarray(np.clip(places, low + margin, high - margin))

    def typical_places(self, n: int, rng: Generator) -> Floats:
        return self.near(rng.choice(self.places, n), rng, -3, -1)

    def near(self, places: Floats, rng: Generator, least: float = -3, most: float = 0) -> Floats:
        """The places, moved by between 10^least and 10^most standard deviations of the data."""
        distance = 10 ** rng.uniform(least, most, (*places.shape[:-1], 1))
        direction = rng.normal(size=places.shape)
        direction /= np.linalg.norm(direction, axis=-1, keepdims=True)
        return self.inside(places + distance * direction * self.spread)

    def far(self, places: Floats, rng: Generator) -> Floats:
        return self.near(places, rng, 0.5, np.log10(INPUTS["farthest_location"]))

    def history(self, length: int, style: str, rng: Generator) -> EventSequence:
        """A stretch of the data, bent in one of the `STYLES`."""
        index = (rng.integers(len(self.gaps)) + np.arange(length)) % len(self.gaps)
        gaps, places = self.gaps[index], self.inside(self.places[index])
        recent = slice(-max(length // 8, 2), None)
        if style == "burst":
            gaps[recent] = self.gap * 10 ** rng.uniform(-6, 0, len(gaps[recent]))
            places[recent] = self.near(np.broadcast_to(places[-1], places[recent].shape), rng)
        elif style == "dense":
            # Even the oldest event still matters, so a truncated history shows.
            gaps = gaps * min(1.0, 2 / length)
            # Three sites in turn, so that the density has few enough modes to integrate.
            places = self.near(places[np.arange(length) * 3 // length], rng, -4, -3)
        elif style == "lull":
            gaps[-min(length, 2)] = 0.3 * INPUTS["longest_wait"] * self.gap
        elif style == "far":
            places[-1] = self.far(places[-1], rng)
        gaps = np.maximum(gaps, self.shortest_wait)
        return EventSequence(rng.choice(self.starts) + np.cumsum(gaps) - gaps[0], places)

    def continued(
        self, history: EventSequence, events: int, rng: Generator, near: bool = False
    ) -> EventSequence:
        """The history and a random future, which with `near` follows it closely."""
        gaps = self.gap * 10 ** rng.uniform(-1.5, -0.5 if near else 1, events)
        gaps = np.maximum(gaps, self.shortest_wait)
        places = self.near(rng.choice(self.places, events), rng, -1, 0.5)
        if near:
            places = self.near(history.locations[[-1] * events], rng, -2, -1)
        times = np.append(history.times, history.times[-1] + np.cumsum(gaps))
        return EventSequence(times, np.vstack([history.locations, places]))


def affordable(history: EventSequence) -> float:
    """The share of a budget for a history: a simple adapter reads all of it for every point."""
    return float(1 / (1 + len(history) / 16) ** 1.2)
