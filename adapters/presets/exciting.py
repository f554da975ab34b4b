"""What self-exciting presets share: a background, and offspring of every earlier event."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from stppcheck.adapters.presets.events import EVERYTHING, NEGLIGIBLE, Past
from stppcheck.adapters.presets.places import (
    Distribution,
    Gaussians,
    Superposition,
    log,
)
from stppcheck.adapters.presets.process import Process
from stppcheck.reference_impl.batches import blocks
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints

_LAGS_AT_ONCE = 24


class SelfExciting(Process[Past]):
    """λ(t, s) = rate · background(s) + Σ_j kernel(t − t_j) · scatter(s | s_j, t − t_j).

    kernel(age) = branching · decay · exp(−decay · age), and zero beyond `reach`. The sum is over
    the latest `memory` events.
    """

    rate: float
    branching: float
    decay: float
    memory = EVERYTHING

    @abstractmethod
    def background(self) -> Distribution: ...

    @abstractmethod
    def scatter(self, log_weights: Floats, parents: Floats, ages: Floats) -> Gaussians:
        """Where the offspring of `parents` (R, L, D) of these ages (R, L) fall."""

    @abstractmethod
    def triggered_rate(self, state: Past, tau: Floats) -> Floats:
        """The part of the ground intensity that is due to the history, (R, G)."""

    @abstractmethod
    def triggered_compensator(self, state: Past, tau: Floats) -> Floats:
        """The integral of `triggered_rate`, (R, G)."""

    @property
    def reach(self) -> float:
        return float(-np.log(NEGLIGIBLE) / self.decay)

    def log_kernel(self, ages: Floats) -> Floats:
        """The log of the rate at which an event of this age has offspring."""
        return np.where(
            ages <= self.reach, log(self.branching * self.decay) - self.decay * ages, -np.inf
        )

    def encode(self, contexts: Contexts) -> Past:
        return self.past(contexts, self.memory).within(self.reach)

    def advance(self, state: Past, waits: Floats, places: Floats) -> Past:
        return state.then(waits, places).latest(self.memory).within(self.reach)

    def width(self, state: Past) -> int:
        return state.width

    def offspring(self, parents: Floats, ages: Floats) -> Gaussians:
        """The triggered part of the intensity: each parent's weight is its rate of offspring."""
        return self.scatter(self.log_kernel(ages), parents, np.minimum(ages, self.reach))

    def log_rate(self, state: Past, tau: Floats) -> Floats:
        return log(self.rate + self.triggered_rate(state, tau))

    def compensator(self, state: Past, tau: Floats) -> Floats:
        return self.rate * tau + self.triggered_compensator(state, tau)

    def places(self, state: Past, tau: Floats) -> Superposition:
        offspring = self.offspring(state.locations, state.ages + tau[:, None])
        return Superposition(self.rate, self.background(), offspring)

    def total_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        """Σ_i log λ(t_i, s_i), summed lag by lag, less the window's integral, parent by parent."""
        whole = self.past(Contexts.of(sequences))
        owner = np.repeat(np.arange(len(whole)), whole.last + 1 - whole.first)
        events = np.arange(len(owner))
        alone = Past(whole.times, whole.points, events, events)
        active = whole.times[np.minimum(whole.last[owner], events + self.memory)] - whole.times
        terms = np.empty(len(events))
        for part in blocks(len(events), _LAGS_AT_ONCE):
            first = whole.first[owner[part]]
            log_joint = self._log_joint_by_lag(whole, events[part], first)
            triggered = self.triggered_compensator(alone[part], active[part, None])[:, 0]
            terms[part] = np.where(events[part] > first, log_joint, 0) - triggered
        durations = whole.times[whole.last] - whole.times[whole.first]
        return np.bincount(owner, terms) - self.rate * durations

    def _log_joint_by_lag(self, whole: Past, events: Ints, first: Ints) -> Floats:
        times, points = whole.times[events], whole.points[events, None]
        total: Floats = log(self.rate) + self.background().log_density(points)[:, 0]
        rows, lags = np.flatnonzero(events > first), np.arange(1, _LAGS_AT_ONCE + 1)
        while len(rows) and lags[0] <= self.memory:
            parents, oldest = events[rows, None] - lags, first[rows, None]
            exists = (parents >= oldest) & (lags <= self.memory)
            parents = np.maximum(parents, oldest)
            ages = np.where(exists, times[rows, None] - whole.times.take(parents), np.inf)
            law = self.offspring(whole.points.take(parents, axis=0), ages)
            term = law.log_mass + law.log_density(points[rows])[:, 0]
            total[rows] = np.logaddexp(total[rows], term)
            rows, lags = rows[ages[:, -1] <= self.reach], lags + _LAGS_AT_ONCE
        return total
