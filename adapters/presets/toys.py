"""One small sound model for each kind of event."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely
from numpy.random import Generator

from stppcheck.adapters.presets.events import Watched, recur
from stppcheck.adapters.presets.fitting import Components
from stppcheck.adapters.presets.hawkes import GivenHawkes
from stppcheck.adapters.presets.marks import nearest_class
from stppcheck.adapters.presets.multivariate import Multivariate
from stppcheck.adapters.presets.places import Distribution, UniformBox, choose, log
from stppcheck.adapters.presets.process import simulate
from stppcheck.adapters.presets.recurrent import Recurrent
from stppcheck.adapters.presets.regions import UniformPolygon
from stppcheck.spec.contract import EventSequence, Floats, Ints

# From up to four standardised numbers of an event to two of the state.
MIXING = np.array([[1.0, 0.0], [0.0, 1.0], [0.5, -0.4], [-0.3, 0.6]])
CUT = 2.5
# A U with a hole in its base, and a small island off its side.
LAND = shapely.from_wkt(
    "MULTIPOLYGON (((400 -90, 460 -88, 458 -50, 444 -52, 440 -72, 418 -70, 412 -48, 402 -54,"
    " 400 -90), (420 -84, 436 -83, 430 -77, 420 -84)), ((466 -70, 474 -68, 469 -60, 466 -70)))"
)


@dataclass
class Temporal(Recurrent):
    """Times alone: λ(τ) = tail / (s + τ), with s = (tail − 1) · time_scale · exp(−level)."""

    time_scale: float = 45.0
    centre: tuple[float, ...] = ()
    extent: tuple[float, ...] = ()
    tail: float = 4.0

    dimensions = 0

    @cached_property
    def examples(self) -> list[EventSequence]:
        """Drawn from the class in this module, so that a subclass with a fault has sound ones."""
        sound = next(each for each in type(self).__mro__ if each.__module__ == __name__)
        return simulate(sound(), self.centre)

    def features(self, waits: Floats, points: Floats) -> Floats:
        standard = (points - self.centre) / self.extent
        return np.column_stack([self.squash(waits), np.tanh(standard @ MIXING[: len(self.centre)])])

    def wait_scale(self, state: Floats) -> Floats:
        """s, (R, 1)."""
        return (self.tail - 1) * self.time_scale * np.exp(-self.level(state))

    def log_rate(self, state: Floats, tau: Floats) -> Floats:
        return np.log(self.tail / (self.wait_scale(state) + tau))

    def compensator(self, state: Floats, tau: Floats) -> Floats:
        return self.tail * np.log1p(tau / self.wait_scale(state))

    def invert_compensator(self, state: Floats, compensators: Floats) -> Floats:
        return self.wait_scale(state) * np.expm1(compensators / self.tail)

    def places(self, state: Floats, tau: Floats) -> Distribution:
        return super().places(state, tau) if self.dimensions else UniformBox(())

    def drive(self, state: Floats, tau: Floats, places: Floats) -> Floats:
        """What moves the marks, for waits (R, M or 1) and places (R, M, D): (R, M or 1)."""
        drive = self.level(state) + self.squash(tau)
        if self.dimensions:
            drive = drive + np.tanh((places[..., 0] - self.centre[0]) / self.extent[0])
        return np.asarray(drive)


@dataclass
class Typed(Temporal):
    """Type k has the logit drive · cos(2k) − rarity · k."""

    centre: tuple[float, ...] = (1.0,)
    extent: tuple[float, ...] = (2.0,)
    rarity: float = 0.5

    marks = {"type": 5}

    def logits(self, drive: Floats) -> Floats:
        """(R, M) to (K, R, M)."""
        types = np.arange(self.marks["type"])[:, None, None]
        return np.asarray(drive * np.cos(2 * types) - self.rarity * types)

    def chances(self, drive: Floats) -> Floats:
        weights = np.exp(self.logits(drive))
        return np.asarray(weights / weights.sum(axis=0))

    def log_marks(self, state: Floats, tau: Floats, points: Floats) -> Floats:
        chances = self.chances(self.drive(state, tau[:, None], points))
        values = points[..., self.dimensions]
        types = nearest_class(values, len(chances))
        return log(np.take_along_axis(chances, types[None], axis=0)[0] * (types == values))

    def draw_types(self, drive: Floats, rng: Generator) -> Ints:
        chances = self.chances(drive).reshape(-1, drive.size).T
        return choose(chances, np.arange(drive.size), rng).reshape(drive.shape)

    def draw_next(self, state: Floats, n: int, rng: Generator) -> tuple[Floats, Floats]:
        waits, places = super().draw_next(state, n, rng)
        return waits, np.dstack([places, self.draw_types(self.drive(state, waits, places), rng)])


@dataclass
class Magnitudes(Temporal):
    """The magnitude is exponential above `CUT`, with the scale 0.43 · exp(0.2 · drive)."""

    centre: tuple[float, ...] = (3.0,)
    extent: tuple[float, ...] = (0.5,)

    marks = {"magnitude": (CUT, np.inf)}

    def scale(self, drive: Floats) -> Floats:
        return 0.43 * np.exp(0.2 * drive)

    def log_magnitudes(self, drive: Floats, magnitudes: Floats) -> Floats:
        scale = self.scale(drive)
        return np.where(magnitudes >= CUT, (CUT - magnitudes) / scale - np.log(scale), -np.inf)

    def draw_magnitudes(self, drive: Floats, rng: Generator) -> Floats:
        return CUT + rng.exponential(self.scale(drive))

    def log_marks(self, state: Floats, tau: Floats, points: Floats) -> Floats:
        drive = self.magnitude_drive(state, tau[:, None], points)
        return super().log_marks(state, tau, points) + self.log_magnitudes(drive, points[..., -1])

    def draw_next(self, state: Floats, n: int, rng: Generator) -> tuple[Floats, Floats]:
        waits, points = super().draw_next(state, n, rng)
        magnitudes = self.draw_magnitudes(self.magnitude_drive(state, waits, points), rng)
        return waits, np.dstack([points, magnitudes])

    def magnitude_drive(self, state: Floats, tau: Floats, points: Floats) -> Floats:
        return self.drive(state, tau, points)


@dataclass
class Marked(Magnitudes, Typed):
    """A place, a type given the place, and a magnitude given both."""

    centre: tuple[float, ...] = (2e3, 3e3, 1.0, 3.0)
    extent: tuple[float, ...] = (30.0, 15.0, 2.0, 0.5)

    dimensions = 2
    marks = {"type": 3, "magnitude": (CUT, np.inf)}

    def magnitude_drive(self, state: Floats, tau: Floats, points: Floats) -> Floats:
        return self.drive(state, tau, points) + np.tanh(points[..., 2] - 1)


@dataclass
class Covariate(Temporal):
    """Each event's depth moves the state, and is not forecast. So there are no rollouts."""

    centre: tuple[float, ...] = (12.0,)
    extent: tuple[float, ...] = (5.0,)

    unscored_marks = ("depth",)
    rollout = None  # type: ignore[assignment]

    @cached_property
    def examples(self) -> list[EventSequence]:
        rng = np.random.default_rng(0)
        return [
            replace(each, marks={"depth": rng.gamma(6, 2, len(each))})
            for each in Temporal().examples
        ]


@dataclass
class Tilted(Distribution):
    """(1 + slopes · (s − centre)) / area: the centre is the centroid, so the mass is 1.

    `slopes` (R, 2) keep the numerator between 0 and 2.
    """

    flat: UniformPolygon
    centre: tuple[float, ...]
    slopes: Floats

    def heights(self, rows: Ints | slice, points: Floats) -> Floats:
        return 1 + ((points - self.centre) @ self.slopes[rows, :, None])[..., 0]

    def log_density(self, points: Floats) -> Floats:
        return self.flat.log_density(points) + log(self.heights(slice(None), points).clip(0, 2))

    def draw(self, rows: Ints, rng: Generator) -> Floats:
        places, pending = np.empty((len(rows), 2)), np.arange(len(rows))
        while len(pending):
            places[pending] = self.flat.draw(pending, rng)
            heights = self.heights(rows[pending], places[pending, None])[:, 0]
            pending = pending[rng.uniform(0, 2, len(pending)) > heights]
        return places


@dataclass
class Polygon(Temporal):
    """Places on `LAND`, with a density whose slope follows the state and the wait."""

    centre: tuple[float, ...] = LAND.centroid.coords[0]
    extent: tuple[float, ...] = (45.0, 25.0)

    dimensions = 2
    domain = LAND

    @cached_property
    def flat(self) -> UniformPolygon:
        return UniformPolygon(LAND)

    def places(self, state: Floats, tau: Floats) -> Tilted:
        slopes = np.tanh(2 * state[:, 1:] + self.squash(tau)[:, None]) * 0.45 / self.extent
        return Tilted(self.flat, self.centre, slopes)


@dataclass
class Line(GivenHawkes):
    """A Hawkes process along a road."""

    spread: tuple[float, ...] = (12.0,)
    components: Components = ((0.7, 300.0, 80.0), (0.3, 650.0, 30.0))

    dimensions = 1

    @cached_property
    def examples(self) -> list[EventSequence]:
        return simulate(Line(), [300.0])


@dataclass
class Volume(GivenHawkes):
    """A Hawkes process with depth."""

    spread: tuple[float, ...] = (4.0, 6.0, 1.0)
    components: Components = ((1.0, -50.0, 120.0, 10.0, 15.0, 20.0, 3.0),)

    dimensions = 3

    @cached_property
    def examples(self) -> list[EventSequence]:
        return simulate(Volume(), self.components[0][1:4])


@dataclass
class Window:
    """The textbook likelihood of λ(t) = rate + Σ_j branching · decay · exp(−decay (t − t_j))."""

    rate: float = 0.02
    branching: float = 0.6
    decay: float = 0.1

    dimensions = 0

    @cached_property
    def examples(self) -> list[EventSequence]:
        drawn = Multivariate(self.rate, marks={}, branching=self.branching, decays=(self.decay,))
        return simulate(drawn, [])

    def excitations(self, data: Watched) -> Floats:
        """Σ_j exp(−decay (t_i − t_j)) over the events before each, by Ogata's recursion: (N,)."""
        waits = np.diff(data.times, prepend=0)
        waits[data.first] = np.inf
        kept = np.exp(-self.decay * waits)
        return recur(kept, kept[:, None])[:, 0]

    def log_intensities(self, data: Watched) -> Floats:
        return np.log(self.rate + self.branching * self.decay * self.excitations(data))

    def compensator(self, data: Watched) -> Floats:
        """Over each window, (B,)."""
        early, late = np.exp(-self.decay * np.array(data.ages))
        return self.rate * (data.end - data.start) + self.branching * data.sums(early - late)

    def window_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        data = Watched.of(sequences, 0, ())
        return data.sums(self.log_intensities(data) * data.scored) - self.compensator(data)
