"""The forecast of the next event for one block of contexts, with what sections share."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.law.cells import Cells
from stppcheck.reference_impl.law.grids import gauss_rule
from stppcheck.reference_impl.law.law import SIZES, Law
from stppcheck.reference_impl.law.mixture import mixture_places
from stppcheck.reference_impl.law.rollout import chain
from stppcheck.reference_impl.law.table import CompensatorTable
from stppcheck.spec.contract import Contexts, Floats, Ints

CELLS = SIZES["cells"]
SINGLE_DRAWS_A_CALL = 2**13


def draws_by_cells(law: Law) -> bool:
    return not law.has("exact_places") and law.has("place_sampler")


def without_slow_sampler(law: Law) -> Law:
    """For scoring. If the adapter says `slow_sampler`, draws are derived where they can be."""
    derived = law.without("sample_next", "sample_space", "rollout")
    is_slow = getattr(law.preset.adapter, "slow_sampler", False)
    return derived if is_slow and derived.has("event_sampler") else law


def exact_places(
    law: Law, contexts: Contexts, tau: Floats, n: int, rng: Generator
) -> tuple[Floats, Floats]:
    """As `sample_space`: places (R, n, D) given the waits (R,), and their log-densities."""
    if law.has("sample_space"):
        return law.preset.sample_space(contexts, tau, n, rng)
    places = mixture_places(law, contexts, tau[:, None], n, rng)[:, 0]
    return places, law.log_place_density(contexts, tau, places).value


def block_size(law: Law, draws: int) -> int:
    """How many contexts a block holds when each needs this many draws."""
    size: int = min(SIZES["blocks"]["contexts"], max(SIZES["blocks"]["draws"] // draws, 1))
    return min(size, SIZES["blocks"]["contexts_by_cells"]) if draws_by_cells(law) else size


@dataclass(frozen=True, eq=False)
class Forecast:
    """`waits` (R,) is where the spatial density is read; the table reaches `horizon` or there."""

    law: Law
    contexts: Contexts
    waits: Floats
    horizon: float

    @cached_property
    def table(self) -> CompensatorTable:
        return CompensatorTable.up_to(self.law, self.contexts, np.maximum(self.waits, self.horizon))

    @cached_property
    def cells(self) -> Cells:
        return self._cells(self.contexts, self.waits, CELLS["conditional"])

    def take(self, rows: Ints) -> Forecast:
        """Some of the rows, in order, with what has been computed for them."""
        if len(rows) == len(self.waits):
            return self
        part = replace(self, contexts=self.contexts.take(rows), waits=self.waits[rows])
        if "table" in vars(self):
            vars(part)["table"] = self.table.take(rows)
        if "cells" in vars(self):
            vars(part)["cells"] = replace(self.cells, mass=self.cells.mass[rows])
        return part

    def sample(self, n: int, rng: Generator, for_scores: bool) -> tuple[Floats, Floats]:
        """Waits (R, n) and points (R, n, W), which are NaN where none can be drawn.

        `for_scores`, a draw of no event gets a place given that an event occurs, and the kit draws
        no marks.
        """
        law, shape = self.law, (len(self.waits), n)
        if law.has("own_sampler"):
            waits, places = law.own_draws(self.contexts, n, rng)
            unplaced = np.isposinf(waits)
        else:
            waits = self.table.quantile(rng.random(shape))
            places = np.full((*shape, law.space.width), np.nan)
            unplaced = np.ones(shape, dtype=bool)
        places[np.isinf(waits)] = np.nan
        unplaced &= np.isfinite(waits) | for_scores
        if unplaced.any() and law.has("compensator") and law.space.width:
            times = np.where(unplaced, waits, np.nan)
            if np.isinf(times).any():
                again = self.table.quantile(rng.random(shape) * self.table.event_chance)
                times = np.where(np.isinf(times), np.where(again > 0, again, np.nan), times)
            if law.has("place_sampler"):
                self._place(times, places[..., : law.space.dimensions], rng)
            if law.has("marks") and law.has("point_sampler") and not for_scores:
                self._mark(times, places, rng)
        return waits, places

    def _place(self, waits: Floats, places: Floats, rng: Generator) -> None:
        """Draws into `places` at each finite one of the waits (R, n)."""
        if draws_by_cells(self.law) and waits.shape[1] > CELLS["wait_nodes"]:
            return self._place_at_nodes(waits, places, rng)
        if not (draws_by_cells(self.law) or self.law.has("sample_space")):
            wanted = np.isfinite(waits)
            drawn = mixture_places(self.law, self.contexts, np.where(wanted, waits, 0.0), 1, rng)
            places[wanted] = drawn[wanted, 0]
            return None
        rows, columns = np.nonzero(np.isfinite(waits))
        limit = block_size(self.law, 1) if draws_by_cells(self.law) else SINGLE_DRAWS_A_CALL
        for part in blocks(len(rows), limit=limit):
            contexts, tau = self.contexts.take(rows[part]), waits[rows[part], columns[part]]
            if draws_by_cells(self.law):
                drawn = self._cells(contexts, tau, CELLS["marginal"]).sample(1, rng)
            else:
                drawn = self.law.preset.sample_space(contexts, tau, 1, rng)[0]
            places[rows[part], columns[part]] = drawn[:, 0]
        return None

    def _mark(self, waits: Floats, points: Floats, rng: Generator) -> None:
        """Draws categories, given the place, into `points` at each finite wait (R, n)."""
        space = self.law.space
        rows, columns = np.nonzero(np.isfinite(waits))
        for part in blocks(len(rows), len(space.categories), SIZES["blocks"]["draws"]):
            index = rows[part], columns[part]
            every = space.with_each_category(points[index][:, : space.dimensions])
            query = self.contexts.take(rows[part]), waits[index], every
            chances = np.exp(self.law.log_mark_density(*query).value).cumsum(axis=1)
            drawn = (chances[:, :-1] < rng.random((len(every), 1)) * chances[:, -1:]).sum(axis=1)
            points[index] = every[np.arange(len(every)), drawn]

    def _place_at_nodes(self, waits: Floats, places: Floats, rng: Generator) -> None:
        """A grid for each draw is too dear. A draw uses that of a nearby Gauss node in F(τ), with
        the node's weight as its chance, so the law of the place is a Gauss rule for the true one.
        """
        nodes, weights = gauss_rule(CELLS["wait_nodes"])
        chance = self.table.event_chance
        cuts = self.table.quantile(np.cumsum(weights)[:-1] * chance)
        node_of_draw = (waits[..., None] > cuts[:, None, :]).sum(axis=2)
        for node, tau in enumerate(self.table.quantile(nodes * chance).T):
            wanted = (node_of_draw == node) & np.isfinite(waits) & np.isfinite(tau)[:, None]
            rows = np.flatnonzero(wanted.any(axis=1))
            if len(rows):
                cells = self._cells(self.contexts.take(rows), tau[rows], CELLS["marginal"])
                places[wanted] = cells.sample(waits.shape[1], rng)[wanted[rows]]

    def _cells(self, contexts: Contexts, tau: Floats, side: int) -> Cells:
        box = self.law.preset.domain
        assert box is not None
        return Cells.of(self.law, contexts, tau, box, side)


@dataclass(frozen=True)
class Sampler:
    """`sample_next` and `rollout` for any model that can draw an event."""

    law: Law

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        forecast = Forecast(self.law, contexts, np.zeros(len(contexts)), 32 * self.law.gap)
        return forecast.sample(n, rng, for_scores=False)

    def rollout(
        self, contexts: Contexts, n: int, horizon: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        if self.law.has("rollout"):
            return self.law.preset.rollout(contexts, n, horizon, rng)
        return chain(self, contexts, n, horizon, rng)
