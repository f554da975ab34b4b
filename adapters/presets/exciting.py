"""What self-exciting presets share: a background, and offspring of every earlier event."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets.events import EVERYTHING, NEGLIGIBLE, Past
from stppcheck.adapters.presets.places import (
    Distribution,
    Gaussians,
    Superposition,
    choose,
    inside,
    log,
)
from stppcheck.adapters.presets.process import Process
from stppcheck.reference_impl.batches import blocks
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints


class SelfExciting(Process[Past]):
    """λ(t, s) = rate · background(s) + Σ_j kernel(t − t_j) · scatter(s | s_j, t − t_j).

    The kernel never rises with age, and is zero beyond `reach`. The sum is over the latest
    `memory` events.
    """

    rate: float
    memory = EVERYTHING

    @property
    @abstractmethod
    def reach(self) -> float: ...

    @abstractmethod
    def log_kernel(self, ages: Floats) -> Floats:
        """The log of the rate at which an event of this age has offspring."""

    @abstractmethod
    def kernel_mass(self, ages: Floats, spans: Floats) -> Floats:
        """The kernel's integral from `ages` to `ages + spans`."""

    @abstractmethod
    def kernel_span(self, ages: Floats, masses: Floats) -> Floats:
        """The inverse of `kernel_mass`: the span from `ages` that holds each mass."""

    @abstractmethod
    def background(self) -> Distribution: ...

    @abstractmethod
    def scatter(self, log_weights: Floats, parents: Floats, ages: Floats) -> Gaussians:
        """Where the offspring of `parents` (R, L, D) of these ages (R, L) fall."""

    def encode(self, contexts: Contexts) -> Past:
        return self.past(contexts, self.memory).within(self.reach)

    def advance(self, state: Past, waits: Floats, places: Floats) -> Past:
        return state.then(waits, places).latest(self.memory).within(self.reach)

    def width(self, state: Past) -> int:
        return state.width

    def offspring(self, parents: Floats, ages: Floats) -> Gaussians:
        """The triggered part of the intensity: each parent's weight is its rate of offspring."""
        return self.scatter(self._log_kernel_in_reach(ages), parents, np.minimum(ages, self.reach))

    def triggered_rate(self, state: Past, tau: Floats) -> Floats:
        """The part of the ground intensity that is due to the history, (R, G)."""
        return self._plane_rate(state.ages[:, None] + tau[..., None])

    def triggered_compensator(self, state: Past, tau: Floats) -> Floats:
        """The integral of `triggered_rate`, (R, G)."""
        return np.asarray(self._mass_in_reach(state.ages[:, None], tau[..., None]).sum(axis=-1))

    def log_rate(self, state: Past, tau: Floats) -> Floats:
        return log(self.rate + self.triggered_rate(state, tau))

    def compensator(self, state: Past, tau: Floats) -> Floats:
        return self.rate * tau + self.triggered_compensator(state, tau)

    def places(self, state: Past, tau: Floats) -> Superposition:
        offspring = self.offspring(state.locations, state.ages + tau[:, None])
        return Superposition(self.rate, self.background(), offspring)

    def draw_next(self, state: Past, n: int, rng: Generator) -> tuple[Floats, Floats]:
        """The earliest of a background event and the history's offspring in the domain.

        Offspring are drawn span by span, each span expecting at most two, until every draw
        has an event before the span's end.
        """
        waits = rng.exponential(1 / self.rate, (len(state), n))
        places = self.background().draw(np.zeros(waits.size, dtype=np.int64), rng)
        flat, clock = waits.reshape(-1), np.zeros(len(state))
        while len(active := np.flatnonzero(waits.max(axis=1) > clock)):
            ages = state.ages[active] + clock[active, None]
            spans = 2 / (self.rate + self._plane_rate(ages))
            rows, columns = np.nonzero(waits[active] > clock[active, None])
            owner, parent, delays = self._births(ages, spans, rows, rng)
            rows, columns = rows[owner], columns[owner]
            born = self._scatter_one(
                state.locations[active[rows], parent], ages[rows, parent] + delays, rng
            )
            draws, times = active[rows] * n + columns, clock[active[rows]] + delays
            if self.domain is not None:
                times[~inside(self.domain, born)] = np.inf
            np.minimum.at(flat, draws, times)
            won = np.flatnonzero(flat[draws] == times)
            places[draws[won]] = born[won]
            clock[active] += spans
        return waits, places.reshape(len(state), n, self.dimensions)

    def total_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        """Σ_i log λ(t_i, s_i), summed lag by lag, less the window's integral, parent by parent."""
        whole = self.past(Contexts.of(sequences))
        owner = np.repeat(np.arange(len(whole)), whole.last + 1 - whole.first)
        events = np.arange(len(owner))
        alone = Past(whole.times, whole.points, events, events)
        active = whole.times[np.minimum(whole.last[owner], events + self.memory)] - whole.times
        terms = np.empty(len(events))
        for part in blocks(len(events), 16):
            first = whole.first[owner[part]]
            log_joint = self._log_joint_by_lag(whole, events[part], first)
            triggered = self.triggered_compensator(alone[part], active[part, None])[:, 0]
            terms[part] = np.where(events[part] > first, log_joint, 0) - triggered
        durations = whole.times[whole.last] - whole.times[whole.first]
        return np.bincount(owner, terms) - self.rate * durations

    def _log_joint_by_lag(self, whole: Past, events: Ints, first: Ints) -> Floats:
        times, points = whole.times[events], whole.points[events, None]
        total: Floats = log(self.rate) + self.background().log_density(points)[:, 0]
        rows, lag = np.flatnonzero(events > first), 1
        while len(rows) and lag <= self.memory:
            parents = events[rows] - lag
            ages = times[rows] - whole.times[parents]
            law = self.offspring(whole.points[parents, None], ages[:, None])
            term = law.log_mass + law.log_density(points[rows])[:, 0]
            total[rows] = np.logaddexp(total[rows], term)
            rows, lag = rows[(parents > first[rows]) & (ages <= self.reach)], lag + 1
        return total

    def _births(
        self, ages: Floats, spans: Floats, rows: Ints, rng: Generator
    ) -> tuple[Ints, Ints, Floats]:
        """Offspring within the span of each of `rows`: its position in `rows`, parent and delay."""
        masses = self._mass_in_reach(ages, spans[:, None])
        owner = np.repeat(np.arange(len(rows)), rng.poisson(masses.sum(axis=1)[rows]))
        chosen = rows[owner], choose(masses, rows[owner], rng)
        shares = 1 - rng.random(len(owner))
        return owner, chosen[1], self.kernel_span(ages[chosen], shares * masses[chosen])

    def _scatter_one(self, parents: Floats, ages: Floats, rng: Generator) -> Floats:
        law = self.scatter(np.zeros((len(ages), 1)), parents[:, None], ages[:, None])
        return law.centres[:, 0] + law.spreads * law.offsets(len(ages), rng)

    def _log_kernel_in_reach(self, ages: Floats) -> Floats:
        return np.where(ages <= self.reach, self.log_kernel(ages), -np.inf)

    def _plane_rate(self, ages: Floats) -> Floats:
        kernel = np.exp(self.log_kernel(np.minimum(ages, self.reach)))
        return np.asarray(kernel.sum(axis=-1, where=ages <= self.reach))

    def _mass_in_reach(self, ages: Floats, spans: Floats) -> Floats:
        ages = np.minimum(ages, self.reach)
        return self.kernel_mass(ages, np.minimum(spans, self.reach - ages))


class ExponentialKernel(SelfExciting):
    """kernel(age) = branching · decay · exp(−decay · age)."""

    branching: float
    decay: float

    @property
    def reach(self) -> float:
        return float(-np.log(NEGLIGIBLE) / self.decay)

    def log_kernel(self, ages: Floats) -> Floats:
        return log(self.branching * self.decay) - self.decay * ages

    def kernel_mass(self, ages: Floats, spans: Floats) -> Floats:
        return self.branching * np.exp(-self.decay * ages) * -np.expm1(-self.decay * spans)

    def kernel_span(self, ages: Floats, masses: Floats) -> Floats:
        return -np.log1p(-masses * np.exp(self.decay * ages) / self.branching) / self.decay
