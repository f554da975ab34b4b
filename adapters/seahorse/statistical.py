"""The statistical presets: NumPy models on a box, in raw units and float64."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.seahorse.clocks import ages_of
from stppcheck.adapters.seahorse.conditional import REMEMBERED, Conditional
from stppcheck.adapters.seahorse.law import Law, choose, prepend
from stppcheck.adapters.seahorse.run import Run, quietly
from stppcheck.adapters.seahorse.shortcuts import tabulate_distances_at_once
from stppcheck.spec.contract import Contexts, EventSequence, Floats


def observed(sequence: EventSequence) -> dict[str, Any]:
    """The sequence in the shortest observation window that holds its events strictly."""
    start, end = np.nextafter(sequence.times[[0, -1]], [-np.inf, np.inf])
    return {**vars(sequence), "t0": start, "t1": end}


def _corners(model: Any) -> Floats:
    return np.reshape(model.support, (2, 2)).T


@dataclass(frozen=True)
class PoissonLaw(Law):
    """A rate for each phase of a period, and a probability for each cell of a grid."""

    model: Any
    now: Floats

    def rate(self, tau: Floats) -> Floats:
        return np.asarray(self.model.rates[self.model._phase(self.now[:, None] + tau)])

    def hazard(self, tau: Floats) -> Floats:
        edges, totals, start = self._cycle()
        return _periodic(start + tau, edges, totals) - _periodic(start, edges, totals)

    def waits(self, levels: Floats) -> Floats:
        edges, totals, start = self._cycle()
        return _periodic(_periodic(start, edges, totals) + levels, totals, edges) - start

    def log_density(self, tau: Floats, points: Floats) -> Floats:
        low, high = _corners(self.model)
        cells = ((points - low) / (high - low) * self.model.grid).astype(int)
        cell = np.clip(cells, 0, np.subtract(self.model.grid, 1)) @ [self.model.grid[1], 1]
        return np.asarray(np.log(self.model.probabilities[cell] / self.model._cell_area()))

    def places(self, tau: Floats, n: int, rng: Generator) -> Floats:
        low, high = _corners(self.model)
        cell = choose(self.model.probabilities, tau.size * n, rng).reshape(*tau.shape, n)
        cells = np.stack(np.divmod(cell, self.model.grid[1]), axis=-1)
        return np.asarray(low + (high - low) * (cells + rng.random(cells.shape)) / self.model.grid)

    def then(self, waits: Floats, places: Floats) -> Self:
        return replace(self, now=self.now + waits)

    def _cycle(self) -> tuple[Floats, Floats, Floats]:
        """The phases' edges, the rate's integral up to each, and where `now` is among them."""
        width, rates = self.model._phase_width, self.model.rates
        edges = width * np.arange(len(rates) + 1)
        start = (self.now[:, None] - self.model.phase_origin) % edges[-1]
        return edges, width * np.cumsum([0, *rates]), start


def _periodic(x: Floats, knots: Floats, values: Floats) -> Floats:
    cycles, rest = np.divmod(x, knots[-1])
    return np.asarray(cycles * values[-1] + np.interp(rest, knots, values))


@dataclass(frozen=True)
class HawkesLaw(Law):
    """λ(τ, s) = μ + Σ_j g(age_j + τ) · f(|s − s_j|) · boost_j, with f's `masses` in the box."""

    kernels: Kernels
    ages: Floats
    parents: Floats
    masses: Floats

    def rate(self, tau: Floats) -> Floats:
        return np.asarray(self._rates(tau).sum(axis=-1))

    def hazard(self, tau: Floats) -> Floats:
        """The likelihood's own rule: one Gauss–Legendre panel over the whole wait."""
        nodes, weights = np.polynomial.legendre.leggauss(self.kernels.order)
        rates = [self.rate(tau * (node + 1) / 2) for node in nodes]
        return np.asarray(tau / 2 * np.tensordot(weights, rates, axes=1))

    def log_density(self, tau: Floats, points: Floats) -> Floats:
        rates = self._rates(tau[:, None])[:, 0]
        x, y = (points[:, :, None, axis] - self.parents[:, None, :, axis] for axis in (0, 1))
        spread = self.kernels.in_space(np.sqrt(x * x + y * y))
        joint = self.kernels.base + np.einsum("rmt,rt->rm", spread, rates[:, 1:] / self.masses)
        return np.asarray(np.log(joint / rates.sum(axis=1, keepdims=True)))

    def places(self, tau: Floats, n: int, rng: Generator) -> Floats:
        low, high = self.kernels.corners
        parent = choose(self._rates(tau), n, rng) - 1
        places, pending = rng.uniform(low, high, (*parent.shape, 2)), np.nonzero(parent >= 0)
        while len(pending[0]):
            centres = self.parents[pending[0], parent[pending]]
            places[pending] = drawn = centres + self.kernels.displacements(centres, rng)
            outside = ((drawn < low) | (drawn > high)).any(axis=1)
            pending = tuple(each[outside] for each in pending)
        return places

    def then(self, waits: Floats, places: Floats) -> Self:
        ages, parents = prepend(0.0, self.ages + waits[:, None]), prepend(places, self.parents)
        masses = prepend(self.kernels.masses(places), self.masses)
        return replace(self, ages=ages, parents=parents, masses=masses)

    def _rates(self, tau: Floats) -> Floats:
        """(R, G, 1 + T): the background's rate in the box, and each past event's."""
        triggered = self.kernels.in_time(self.ages[:, None] + tau[:, :, None])
        if not self.kernels.renormalised:
            triggered *= self.masses[:, None]
        return np.dstack([np.full(tau.shape, self.kernels.base * self.kernels.area), triggered])


class Kernels:
    """The parts of a fitted Hawkes model, built by the model itself."""

    def __init__(self, model: Any) -> None:
        source = model._source_model()
        process = source(model.parameters, rng=0)
        self.model, self.rule = model, process._quadrature
        self.in_time, self.in_space = process.temporal, process.spatial
        self.base, self.renormalised = float(model.parameters[0]), source.components.renormalises
        self.order = model._likelihood(source).order
        self.corners, self.area = _corners(model), process.domain.volume

    def masses(self, parents: Floats) -> Floats:
        """(N, 2) → (N,): the share of each parent's kernel that the model finds in the box."""
        from seahorse.models.statistical.hawkes import _rectangular_gaussian_mass

        if self.model.spatial == "gaussian":
            scale = self.model.parameters[-1]
            return np.asarray(_rectangular_gaussian_mass(parents, scale, self.model.support))
        distances = (np.hypot(*(self.rule.nodes - each).T) for each in parents)
        return np.array([self.in_space(each) @ self.rule.weights for each in distances])

    def displacements(self, parents: Floats, rng: Generator) -> Floats:
        """Draws from the spatial kernel, no longer than the way to the box's farthest corner."""
        reach = (abs(self.corners[:, None] - parents).max(axis=0) ** 2).sum(axis=1)
        shares, angles = rng.random(len(parents)), rng.uniform(0, 2 * np.pi, len(parents))
        if self.model.spatial == "gaussian":
            width = 2 * self.model.parameters[-1] ** 2
            squares = -width * np.log1p(shares * np.expm1(-reach / width))
        else:
            width, tail = self.model.parameters[-2] ** 2, self.model.parameters[-1] - 1
            within = np.expm1(-tail * np.log1p(reach / width))
            squares = width * np.expm1(-np.log1p(shares * within) / tail)
        return np.asarray((np.sqrt(squares) * [np.cos(angles), np.sin(angles)]).T)


class Statistical(Conditional):
    precision = "float64"
    own_intensity = False

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.domain = self.units.box(*_corners(self.model))
        self._known: dict[bytes, float] = {}

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        with quietly(self.run.device):
            return [np.fromiter(self._scores(each), dtype=float) for each in sequences]

    def _scores(self, sequence: EventSequence) -> Iterator[float]:
        """The model scores one event a call, and is not asked twice about the same events."""
        if len(self._known) > REMEMBERED:
            self._known.clear()
        prefix = hashlib.sha256()
        for i, event in enumerate(np.column_stack([sequence.times, sequence.locations])):
            prefix.update(event.tobytes())
            if i and prefix.digest() not in self._known:
                history = {**vars(sequence[:i]), "t0": sequence.times[0]}
                nll = self.model.next_event_nll(history, event[0], event[1:])
                self._known[prefix.digest()] = -nll
            yield self._known.get(prefix.digest(), np.nan)

    def total_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        with quietly(self.run.device):
            return -np.array([self.model.full_window_nll(observed(each)) for each in sequences])


class Poisson(Statistical):
    def clock(self) -> tuple[float, float, float]:
        return 0.0, 0.0, 1 / self.model.rates.mean()

    def law(self, contexts: Contexts) -> Law:
        return PoissonLaw(self.model, contexts.events()[0])


class Hawkes(Statistical):
    breadth = 256

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.kernels = Kernels(self.model)
        tabulate_distances_at_once(self.model)
        if self.model.nll_kind != "exact":
            self.nll_kind = "numerical_quadrature"

    def clock(self) -> tuple[float, float, float]:
        return 0.0, 0.0, 1 / (self.kernels.base * self.kernels.area)

    def law(self, contexts: Contexts) -> Law:
        shape = len(contexts.sequences), contexts.last.max() + 1
        times, parents, masses = np.zeros(shape), np.zeros((*shape, 2)), np.ones(shape)
        for row, each in enumerate(contexts.sequences):
            events = row, slice(len(each))
            times[events], parents[events] = each.times, each.locations
            masses[events] = self.kernels.masses(each.locations)
        ages = ages_of(times, contexts)
        return HawkesLaw(self.kernels, ages, parents[contexts.row], masses[contexts.row])
