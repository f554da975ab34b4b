"""The baseline that knows nothing: Poisson, constant in time and over the region."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets.events import Past, Watched
from stppcheck.adapters.presets.magnitudes import GutenbergRichter
from stppcheck.adapters.presets.marks import Categories, declarations
from stppcheck.adapters.presets.places import Distribution, UniformBox
from stppcheck.adapters.presets.process import Process
from stppcheck.adapters.presets.regions import Plateau, UniformPolygon, recorded_region
from stppcheck.spec.contract import Contexts, EventSequence, Floats
from stppcheck.spec.errors import InputError
from stppcheck.spec.space import Mark, Space

# With more classes than this, `parameters` does not list them one by one.
MAX_LISTED = 10
UNIT_SIDE = 0.0, 1.0, 0.01


@dataclass
class Uniform(Process[Past]):
    """λ(t, s, m) = rate · f(s) · Π_k p_k(m_k).

    f is uniform on the `domain`, or without one a plateau with these `sides`. `fitted` holds each
    mark's chances, or the arguments of its `GutenbergRichter` law, or its own plateau's side.
    """

    rate: float = 1.0
    dimensions: int = 2
    domain: Any = None
    marks: Mapping[str, Any] = field(default_factory=dict)
    sides: tuple[tuple[float, ...], ...] = ()
    fitted: Mapping[str, tuple[float, ...]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._space = space = Space.declared(self.dimensions, self.domain, self.marks)
        self._places: Distribution = Plateau(self.sides or (UNIT_SIDE,) * self.dimensions)
        if space.box:
            self._places = UniformPolygon(space.polygon) if space.polygon else UniformBox(space.box)
        self._marks = [_distribution(each, self.fitted.get(each.name)) for each in space.marks]

    def declare(self, data: Sequence[EventSequence]) -> None:
        """Takes the data's dimensions, region and marks; of a catalogue, the magnitude alone."""
        if not any(map(len, data)):
            raise InputError("fitting needs at least one event")
        self.dimensions = next(each for each in data if len(each)).locations.shape[1]
        self.domain = recorded_region(data) if self.dimensions == 2 else None
        self.marks, self.sides, self.fitted = self.forecast(declarations(data)), (), {}
        self.__post_init__()

    def forecast(self, marks: dict[str, Any]) -> dict[str, Any]:
        """Which of the data's marks the model forecasts."""
        return {"magnitude": marks["magnitude"]} if "magnitude" in marks else marks

    def fit(self, train: Sequence[EventSequence], rng: Generator) -> None:
        data = Watched.of(train, self.dimensions, self.marks)
        if not (data.scored.any() and data.duration > 0):
            raise InputError("fitting needs a sequence of two events, or a window that holds one")
        self.rate = data.rate
        places, marks = np.hsplit(data.points, [self.dimensions])
        self.sides = () if self.domain else Plateau.around(places).sides
        self.fitted = {
            mark.name: _estimate(mark, values[data.scored], train)
            for mark, values in zip(self._space.marks, marks.T, strict=True)
        }
        self.__post_init__()

    @property
    def parameters(self) -> dict[str, float]:
        found = {"rate": self.rate}
        if self._space.polygon:
            found["area"] = self._space.polygon.area
        for mark, each in zip(self._space.marks, self._marks, strict=True):
            if isinstance(each, GutenbergRichter):
                found |= {f"b of {mark.name}": each.b, f"cut of {mark.name}": each.cut}
            elif isinstance(each, Categories) and mark.classes <= MAX_LISTED:
                for label, chance in zip(labels(mark), each.chances.tolist(), strict=True):
                    found[f"chance of {mark.name} {label}"] = chance
        return found

    def encode(self, contexts: Contexts) -> Past:
        return self.past(contexts, memory=1)

    def advance(self, state: Past, waits: Floats, points: Floats) -> Past:
        return state

    def width(self, state: Past) -> int:
        return 1

    def log_rate(self, state: Past, tau: Floats) -> Floats:
        return np.full(tau.shape, np.log(self.rate))

    def compensator(self, state: Past, tau: Floats) -> Floats:
        return self.rate * tau

    def places(self, state: Past, tau: Floats) -> Distribution:
        return self._places

    def log_marks(self, state: Past, tau: Floats, points: Floats) -> Floats:
        return self._log_marks(points)

    def draw_next(self, state: Past, n: int, rng: Generator) -> tuple[Floats, Floats]:
        waits = rng.exponential(1 / self.rate, (len(state), n))
        rows = np.zeros(waits.size, dtype=np.int64)
        points = np.hstack([each.draw(rows, rng) for each in (self._places, *self._marks)])
        return waits, points.reshape(len(state), n, self.columns)

    def window_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        return self.log_likelihood(Watched.of(sequences, self.dimensions, self.marks))

    def total_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        data = Watched.of(sequences, self.dimensions, self.marks, windows=False)
        return self.log_likelihood(data)

    def log_likelihood(self, data: Watched) -> Floats:
        """Σ log λ − ∫ λ for each sequence."""
        points = data.points[None]
        log_density = self._places.log_density(points[..., : self.dimensions])
        log_joint = np.log(self.rate) + (log_density + self._log_marks(points))[0]
        return data.sums(np.where(data.scored, log_joint, 0)) - self.rate * (data.end - data.start)

    def _log_marks(self, points: Floats) -> Floats:
        total = np.zeros(points.shape[:2])
        for column, each in enumerate(self._marks, self.dimensions):
            total += each.log_density(points[..., column, None])
        return total


def labels(mark: Mark) -> Sequence[object]:
    return mark.labels or range(mark.classes)


def _distribution(mark: Mark, fitted: tuple[float, ...] | None) -> Distribution:
    if mark.classes:
        return Categories(np.array(fitted or [1 / mark.classes] * mark.classes))
    if mark.high < np.inf:
        if mark.low == -np.inf:
            raise InputError(f"the mark {mark.name} has an upper end, and so needs a lower one")
        return UniformBox(((mark.low, mark.high),))
    if mark.low > -np.inf or (fitted and mark.name == "magnitude"):
        return GutenbergRichter(*fitted or (1.0, mark.low))
    return Plateau((fitted or UNIT_SIDE,))


def _estimate(mark: Mark, values: Floats, train: Sequence[EventSequence]) -> tuple[float, ...]:
    if mark.classes:
        counts = np.bincount(values.astype(np.int64), minlength=mark.classes)
        # As Good and Turing reckon, classes that were seen once tell how much is yet unseen.
        unseen = 1 + (counts == 1).sum()
        return tuple(((counts + unseen / mark.classes) / (counts.sum() + unseen)).tolist())
    law = GutenbergRichter.fitted(train) if mark.name == "magnitude" else None
    if law and law.interval == mark.declaration:
        return astuple(law)
    if mark.low > -np.inf:
        return 1 / float(np.log(10) * (np.mean(values - mark.low) or 1)), mark.low
    return () if mark.name == "magnitude" else Plateau.around(values[:, None]).sides[0]
