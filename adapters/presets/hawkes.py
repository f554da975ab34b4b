"""A Hawkes process: exponential in time, Gaussian in space, on a Gaussian-mixture background."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets import fitting
from stppcheck.adapters.presets.events import Past
from stppcheck.adapters.presets.exciting import SelfExciting
from stppcheck.adapters.presets.places import Gaussians, choose, log
from stppcheck.spec.contract import EventSequence, Floats, Ints

# Fitting looks this many events back for a parent, and keeps 1 / decay well inside that range.
MAX_LAG = 200
MAX_MEMORY_IN_GAPS = 20
MAX_BRANCHING = 0.99


@dataclass
class GivenHawkes(SelfExciting):
    """The process at given parameters. The defaults suit unit rate on the unit square."""

    rate: float = 0.4
    branching: float = 0.6
    decay: float = 2.5
    spread: tuple[float, ...] = (0.08, 0.12)
    components: fitting.Components = fitting.UNIT_SQUARE

    def background(self) -> Gaussians:
        return fitting.mixture(self.components)

    def scatter(self, log_weights: Floats, parents: Floats, ages: Floats) -> Gaussians:
        return Gaussians(log_weights, parents, np.array(self.spread))

    def excitation(self, state: Past) -> Floats:
        """The history's expected number of offspring still to come, (R, 1)."""
        return np.asarray(self.branching * np.exp(-self.decay * state.ages).sum(1, keepdims=True))

    def triggered_rate(self, state: Past, tau: Floats) -> Floats:
        return self.excitation(state) * self.decay * np.exp(-self.decay * tau)

    def triggered_compensator(self, state: Past, tau: Floats) -> Floats:
        return self.excitation(state) * -np.expm1(-self.decay * tau)

    def draw_waits(self, state: Past, n: int, rng: Generator) -> Floats:
        return self.first_arrivals(self.excitation(state), n, rng)

    def first_arrivals(self, excitation: Floats, n: int, rng: Generator) -> Floats:
        """The earlier of the first background event and the first offspring, which may not come."""
        background, compensators = rng.standard_exponential((2, len(excitation), n))
        with np.errstate(divide="ignore"):
            offspring = -np.log1p(-np.minimum(compensators / excitation, 1)) / self.decay
        return np.asarray(np.minimum(background / self.rate, offspring))

    def draw_places(self, state: Past, waits: Floats, rng: Generator) -> Floats:
        """All parents fade alike, so only the background's share depends on the wait."""
        count, n = waits.shape
        share = self.rate / (self.rate + self.triggered_rate(state, waits))
        law = self.places(state, np.zeros(count))
        places = law.draw_given(np.repeat(np.arange(count), n), share.ravel(), rng)
        return places.reshape(count, n, self.dimensions)

    def draw_next(self, state: Past, n: int, rng: Generator) -> tuple[Floats, Floats]:
        waits = self.draw_waits(state, n, rng)
        return waits, self.draw_places(state, waits, rng)


@dataclass
class Hawkes(GivenHawkes):
    """The baseline: it can be fitted, and it rolls out without re-reading the history."""

    @property
    def parameters(self) -> dict[str, float]:
        found = {"rate": self.rate, "branching": self.branching, "decay": self.decay}
        spreads = {f"spread {axis}": each for axis, each in zip("xy", self.spread, strict=True)}
        return found | spreads | {"components": len(self.components)}

    def draw_path(self, state: Past, horizon: int, rng: Generator) -> tuple[Floats, Floats]:
        _, distinct, origin = np.unique(state.last, return_index=True, return_inverse=True)
        history, count = state[distinct], len(state)
        inherited = self.offspring(history.locations, history.ages)
        waits, places = np.empty((count, horizon)), np.empty((count, horizon, self.dimensions))
        # Offspring still to come: of the history as a whole, then of each new event.
        to_come = np.column_stack([self.excitation(history)[origin], np.zeros((count, horizon))])
        for step in range(horizon):
            sources = to_come[:, : step + 1]
            waits[:, step, None] = self.first_arrivals(sources.sum(axis=1, keepdims=True), 1, rng)
            sources *= np.exp(-self.decay * waits[:, step, None])
            rates = np.column_stack([np.full(count, self.rate), self.decay * sources])
            source = choose(rates, np.arange(count), rng)
            fresh, old, new = map(np.flatnonzero, (source == 0, source == 1, source > 1))
            places[fresh, step] = self.background().draw(np.zeros_like(fresh), rng)
            places[old, step] = inherited.draw(origin[old], rng)
            places[new, step] = rng.normal(places[new, source[new] - 2], self.spread)
            to_come[:, step + 1] = self.branching
        return waits, places

    def fit(self, train: Sequence[EventSequence], rng: Generator) -> None:
        data = fitting.Training.of(train, rng)
        pairs, mean_rate = _Pairs.of(data), data.whole.rate
        self.rate, self.branching, self.decay = mean_rate / 2, 0.5, mean_rate
        self.spread = tuple((data.spread / 5).tolist())
        self.components, previous = data.first_mixture(rng), -np.inf
        for _ in range(fitting.MAX_STEPS):
            log_likelihood = self._improve(data, pairs)
            if abs(log_likelihood - previous) < fitting.CONVERGED:
                break
            previous = log_likelihood

    def _improve(self, data: fitting.Training, pairs: "_Pairs") -> float:
        """One step of expectation-maximisation. Returns the log-likelihood an event before it."""
        terms, log_background = data.log_terms(self.components)
        spread = np.array(self.spread)
        # Each candidate parent's intensity at its target, as a multiple of the background's.
        log_odds = log(self.branching * self.decay) - self.decay * pairs.ages
        log_odds -= (0.5 / spread**2) @ pairs.squares
        log_odds -= (log_background + np.log(2 * np.pi * spread.prod() * self.rate))[pairs.target]
        odds = np.exp(np.clip(log_odds, -80, 600))
        background = 1 / (1 + np.bincount(pairs.target, odds))
        parent = odds * background[pairs.target]

        whole = data.whole
        (early, late), count = whole.ages, int(whole.scored.sum())
        at_start, at_end = np.exp(-self.decay * early), np.exp(-self.decay * late)
        exposure = float((at_start - at_end).sum())
        compensator = self.rate * whole.duration + self.branching * exposure
        log_joint = log(self.rate) + log_background - log(background)

        # A window's first event has no parent, and so is background.
        founders = count - len(whole.followers)
        scale, children = len(whole.followers) / len(background), float(parent.sum())
        self.rate = float(founders + scale * background.sum()) / whole.duration
        self.components = data.best_mixture(np.exp(terms - log_background) * background)
        self.spread = tuple(data.floored(pairs.squares @ parent / children).tolist())
        self.branching = min(scale * children / exposure, MAX_BRANCHING)
        delay = parent @ pairs.ages + self.branching * (late @ at_end - early @ at_start) / scale
        self.decay = max(children / float(delay), whole.rate / MAX_MEMORY_IN_GAPS)
        return float(log_joint.mean() - compensator / count)


@dataclass(frozen=True)
class _Pairs:
    """Each training target with each candidate parent: ages (P,), squared offsets (2, P)."""

    target: Ints
    ages: Floats
    squares: Floats

    @classmethod
    def of(cls, data: fitting.Training) -> "_Pairs":
        past = data.past.latest(MAX_LAG)
        target, column = np.nonzero(np.isfinite(past.ages))
        offsets = data.places[target] - past.points[past.index[target, column]]
        ages = past.ages[target, column] + data.waits[target]
        return cls(target, ages, np.ascontiguousarray(offsets.T**2))
