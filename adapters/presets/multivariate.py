"""A Hawkes process whose events have types, each of which excites the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Self, cast

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets.events import NEGLIGIBLE, Past, Watched
from stppcheck.adapters.presets.marks import MAX_CLASS, Categories, nearest_class
from stppcheck.adapters.presets.multivariate_fit import estimate
from stppcheck.adapters.presets.places import choose, log
from stppcheck.adapters.presets.uniform import MAX_LISTED, Uniform, labels
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints
from stppcheck.spec.errors import InputError
from stppcheck.spec.space import Mark


@dataclass
class Multivariate(Uniform):
    """λ_k(t) = rate · p_k + Σ_j branching[k_j, k] · Σ_b w_b β_b exp(−β_b (t − t_j)).

    The type k is the last mark; without a categorical one there is a single type. The β are the
    `decays`, and their `weights` w add up to 1. Places and other marks are as in `Uniform`.
    """

    rate: float = 0.6
    dimensions: int = 0
    marks: Mapping[str, Any] = field(default_factory=lambda: {"type": 3})
    branching: Any = None
    decays: tuple[float, ...] = (2.5,)
    weights: tuple[float, ...] = (1.0,)
    max_decays: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        self._type = next((each for each in self._space.marks[-1:] if each.classes), None)
        self._chances = cast(Categories, self._marks[-1]).chances if self._type else np.ones(1)
        size = len(self._chances)
        if self.branching is None:
            # Each type excites itself and the one before it.
            same = np.diag(np.linspace(0.1, 0.5, size))
            self.branching = same + np.roll(same, -1, axis=1) / 2
        self.branching = np.reshape(self.branching, (size, size))
        self._offspring = self.branching.sum(axis=1)
        self._odds = self.branching / self.rates

    @classmethod
    def with_types(cls, count: int) -> Self:
        """The default process with this many types, each rarer than the one before."""
        chances = np.arange(1, count + 1) ** -1.5
        return cls(marks={"type": count}, fitted={"type": tuple(chances / chances.sum())})

    def declare(self, data: Sequence[EventSequence]) -> None:
        self.branching = None
        super().declare(data)

    def forecast(self, marks: dict[str, Any]) -> dict[str, Any]:
        """`Uniform`'s marks and, last, the one called `type` or else the first categorical one."""
        classes = {name: Mark.declared(name, marks[name]).classes for name in marks}
        name = "type" if classes.get("type") else next(filter(classes.get, marks), None)
        others = {each: value for each, value in super().forecast(marks).items() if each != name}
        if name and classes[name] > MAX_CLASS:
            raise InputError(f"{name} has {classes[name]} classes; multivariate takes {MAX_CLASS}")
        return others | ({name: marks[name]} if name else {})

    def fit(self, train: Sequence[EventSequence], rng: Generator) -> None:
        super().fit(train, rng)
        data = Watched.of(train, self.dimensions, self.marks)
        best = estimate(data, self.types(data.points), self._chances, self.max_decays, rng)
        self.rate, self.branching = float(best.rates.sum()), best.branching
        self.decays, self.weights = tuple(best.decays.tolist()), tuple(best.weights.tolist())
        if self._type:
            self.fitted = {**self.fitted, self._type.name: tuple((best.rates / self.rate).tolist())}
        self.__post_init__()

    @property
    def parameters(self) -> dict[str, float]:
        found = super().parameters
        background = ("rate", *([f"chance of {self._type.name} "] if self._type else []))
        found = {"background " * name.startswith(background) + name: found[name] for name in found}
        for number, (decay, weight) in enumerate(zip(self.decays, self.weights, strict=True), 1):
            found |= {f"decay {number}": decay, f"weight {number}": weight}
        found["most offspring of a type"] = float(self._offspring.max())
        if self._type and self._type.classes <= MAX_LISTED:
            names = labels(self._type)
            for (parent, child), value in np.ndenumerate(self.branching):
                found[f"branching {names[parent]} to {names[child]}"] = float(value)
        return found

    @property
    def rates(self) -> Floats:
        """Each type's background rate, (K,)."""
        return self.rate * self._chances

    @property
    def reach(self) -> float:
        return float(-np.log(NEGLIGIBLE) / min(self.decays))

    def types(self, points: Floats) -> Ints:
        """The type of each point (..., W). One that is no class is given the nearest."""
        column = points[..., -1] if self._type else np.zeros(points.shape[:-1])
        return nearest_class(column, len(self._chances))

    def encode(self, contexts: Contexts) -> Past:
        return self.past(contexts).within(self.reach)

    def advance(self, state: Past, waits: Floats, points: Floats) -> Past:
        return state.then(waits, points).within(self.reach)

    def width(self, state: Past) -> int:
        return state.width

    def to_come(self, state: Past) -> Floats:
        """The expected offspring still to come, by decay and parent: (R, B, L)."""
        fading = np.exp(-np.array(self.decays)[:, None] * state.ages[:, None])
        offspring = self._offspring[self.types(state.locations)]
        return np.asarray(np.array(self.weights)[:, None] * fading * offspring[:, None])

    def log_rate(self, state: Past, tau: Floats) -> Floats:
        rates = self.decays * np.exp(-tau[..., None] * self.decays)
        return log(self.rate + rates @ self.to_come(state).sum(axis=2, keepdims=True))[..., 0]

    def compensator(self, state: Past, tau: Floats) -> Floats:
        spent = -np.expm1(-tau[..., None] * self.decays)
        triggered: Floats = spent @ self.to_come(state).sum(axis=2, keepdims=True)
        return self.rate * tau + triggered[..., 0]

    def log_boost(self, state: Past, tau: Floats, types: Ints) -> Floats:
        """log(λ_k / its background), for the types (R, M) at the waits (R,)."""
        ages = state.ages + tau[:, None]
        terms = zip(self.weights, self.decays, strict=True)
        kernel = reduce(np.add, (weight * decay * np.exp(-decay * ages) for weight, decay in terms))
        cells = len(self._chances) * self.types(state.locations)[..., None] + types[:, None]
        return np.asarray(np.log1p(kernel[:, None] @ self._odds.take(cells))[:, 0])

    def log_marks(self, state: Past, tau: Floats, points: Floats) -> Floats:
        log_background = np.log(self.rate) + super().log_marks(state, tau, points)
        log_intensity = log_background + self.log_boost(state, tau, self.types(points))
        return np.asarray(log_intensity - self.log_rate(state, tau[:, None]))

    def draw_next(self, state: Past, n: int, rng: Generator) -> tuple[Floats, Floats]:
        """The earliest of a background event and each decay's first offspring, if it has one."""
        waits, points = super().draw_next(state, n, rng)
        parents = self.types(state.locations)
        for decay, to_come in zip(self.decays, self.to_come(state).swapaxes(0, 1), strict=True):
            total = to_come.sum(axis=1)
            compensators = rng.standard_exponential(waits.shape)
            won = np.nonzero(compensators < total[:, None] * -np.expm1(-decay * waits))
            waits[won] = -np.log1p(-compensators[won] / total[won[0]]) / decay
            if self._type:
                chosen = parents[won[0], choose(to_come, won[0], rng)]
                kinds, rows = np.unique(chosen, return_inverse=True)
                points[..., -1][won] = choose(self.branching[kinds], rows, rng)
        return waits, points

    def log_likelihood(self, data: Watched) -> Floats:
        """The triggered part of the integral is taken parent by parent."""
        types, targets = self.types(data.points), data.followers
        early, late = (np.exp(-each[:, None] * self.decays) @ self.weights for each in data.ages)
        terms = self._offspring[types] * (late - early)
        state = Past(data.times, data.points, data.first[targets], targets - 1).within(self.reach)
        for part, rows, _ in self._tiles(state, 1):
            at = targets[rows]
            terms[at] += self.log_boost(part, data.times[at] - data.times[at - 1], types[at, None])[
                :, 0
            ]
        return np.asarray(super().log_likelihood(data) + data.sums(terms))
