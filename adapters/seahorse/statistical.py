"""The statistical presets: NumPy models on a box, in raw units and float64."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stppcheck.adapters.seahorse.formulas import REMEMBERED, Formulas
from stppcheck.adapters.seahorse.next_event import NextEvent
from stppcheck.adapters.seahorse.run import SavedRun, quietly, record
from stppcheck.adapters.seahorse.shortcuts import tabulate_distances_at_once
from stppcheck.adapters.seahorse.temporal import ages_of
from stppcheck.spec.contract import Contexts, EventSequence, Floats


def _corners(model: Any) -> Floats:
    return np.reshape(model.support, (2, 2)).T


@dataclass(frozen=True)
class PoissonEvent(NextEvent):
    """A rate for each phase of a period, and a probability for each cell of a grid.

    `now` is on the calendar: a record's `window_start` is added to its times.
    """

    model: Any
    now: Floats

    def ground(self, tau: Floats) -> Floats:
        return np.asarray(self.model.rates[self.model._phase(self.now[:, None] + tau)])

    def compensator(self, tau: Floats) -> Floats:
        width, rates = self.model._phase_width, self.model.rates
        edges, totals = width * np.arange(len(rates) + 1), width * np.cumsum([0, *rates])
        start = (self.now[:, None] - self.model.phase_origin) % edges[-1]
        cycles, end = np.divmod(start + tau, edges[-1])
        within = np.interp(end, edges, totals) - np.interp(start, edges, totals)
        return np.asarray(cycles * totals[-1] + within)

    def log_density(self, tau: Floats, points: Floats) -> Floats:
        low, high = _corners(self.model)
        cells = ((points - low) / (high - low) * self.model.grid).astype(int)
        cell = np.clip(cells, 0, np.subtract(self.model.grid, 1)) @ [self.model.grid[1], 1]
        return np.asarray(np.log(self.model.probabilities[cell] / self.model._cell_area()))


@dataclass(frozen=True)
class HawkesEvent(NextEvent):
    """λ(τ, s) = μ + Σ_j g(age_j + τ) · f(|s − s_j|), over f's mass in the box if renormalised."""

    kernels: Kernels
    ages: Floats
    parents: Floats
    masses: Floats

    def ground(self, tau: Floats) -> Floats:
        return np.asarray(self._rates(tau).sum(axis=-1))

    def compensator(self, tau: Floats) -> Floats:
        """The likelihood's own rule: one Gauss–Legendre panel over the whole wait."""
        nodes, weights = np.polynomial.legendre.leggauss(self.kernels.order)
        rates = [self.ground(tau * (node + 1) / 2) for node in nodes]
        return np.asarray(tau / 2 * np.tensordot(weights, rates, axes=1))

    def log_density(self, tau: Floats, points: Floats) -> Floats:
        rates = self._rates(tau[:, None])[:, 0]
        x, y = (points[:, :, None, axis] - self.parents[:, None, :, axis] for axis in (0, 1))
        spread = self.kernels.in_space(np.sqrt(x * x + y * y))
        joint = self.kernels.base + np.einsum("rmt,rt->rm", spread, rates[:, 1:] / self.masses)
        return np.asarray(np.log(joint / rates.sum(axis=1, keepdims=True)))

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
        self.area = process.domain.volume

    def masses(self, parents: Floats) -> Floats:
        """(N, 2) → (N,): the share of each parent's kernel that the model finds in the box."""
        from seahorse.models.statistical.hawkes import _rectangular_gaussian_mass

        if self.model.spatial == "gaussian":
            scale = self.model.parameters[-1]
            return np.asarray(_rectangular_gaussian_mass(parents, scale, self.model.support))
        distances = (np.hypot(*(self.rule.nodes - each).T) for each in parents)
        return np.array([self.in_space(each) @ self.rule.weights for each in distances])


class Statistical(Formulas):
    precision = "float64"
    samplers: tuple[str, ...] = ("predict_next",)

    def __init__(self, run: SavedRun) -> None:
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
        prefix = hashlib.sha256(repr(sequence.source.fields).encode())
        for i, event in enumerate(np.column_stack([sequence.times, sequence.locations])):
            prefix.update(event.tobytes())
            if i and prefix.digest() not in self._known:
                history = record(sequence[:i]) | {"t1": sequence.times[i - 1]}
                nll = self.model.next_event_nll(history, event[0], event[1:])
                self._known[prefix.digest()] = -nll
            yield self._known.get(prefix.digest(), np.nan)

    def total_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        with quietly(self.run.device):
            return -np.array([self.model.full_window_nll(record(each)) for each in sequences])


class Poisson(Statistical):
    def clock(self) -> tuple[float, float, float]:
        return 0.0, 0.0, 1 / self.model.rates.mean()

    def next_event(self, contexts: Contexts) -> NextEvent:
        from seahorse.models.statistical.core import calendar_offset

        offsets = np.array([calendar_offset(each.source.fields) for each in contexts.sequences])
        return PoissonEvent(self.model, contexts.events()[0] + offsets[contexts.row])


class Hawkes(Statistical):
    breadth = 256

    def __init__(self, run: SavedRun) -> None:
        super().__init__(run)
        self.kernels = Kernels(self.model)
        tabulate_distances_at_once(self.model)
        if self.model.nll_kind != "exact":
            self.nll_kind = "numerical_quadrature"
        if self.model.spatial != "gaussian":
            # Each place is then the end of a Markov chain, and takes half a second.
            self.samplers = ()

    def clock(self) -> tuple[float, float, float]:
        return 0.0, 0.0, 1 / (self.kernels.base * self.kernels.area)

    def next_event(self, contexts: Contexts) -> NextEvent:
        shape = len(contexts.sequences), contexts.last.max() + 1
        times, parents, masses = np.zeros(shape), np.zeros((*shape, 2)), np.ones(shape)
        for row, each in enumerate(contexts.sequences):
            events = row, slice(len(each))
            times[events], parents[events] = each.times, each.locations
            masses[events] = self.kernels.masses(each.locations)
        ages = ages_of(times, contexts)
        return HawkesEvent(self.kernels, ages, parents[contexts.row], masses[contexts.row])
