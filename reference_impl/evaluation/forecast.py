"""The forecast of the next event for one block of contexts, with what sections share."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.evaluation.capabilities import SPEC
from stppcheck.reference_impl.evaluation.cells import Cells
from stppcheck.reference_impl.evaluation.grids import gauss_rule
from stppcheck.reference_impl.evaluation.hazard import Hazard
from stppcheck.reference_impl.evaluation.model import Model
from stppcheck.reference_impl.rollout import chain
from stppcheck.spec.contract import Contexts, Floats, Ints

CELLS = SPEC["cells"]
SINGLE_DRAWS_A_CALL = 2**13


def draws_by_cells(model: Model) -> bool:
    return not model.has("sample_space") and model.has("place_sampler")


def block_size(model: Model, draws: int) -> int:
    """How many contexts a block holds when each needs this many draws."""
    size: int = min(SPEC["blocks"]["contexts"], max(SPEC["blocks"]["draws"] // draws, 1))
    return min(size, SPEC["blocks"]["contexts_by_cells"]) if draws_by_cells(model) else size


@dataclass(frozen=True, eq=False)
class Forecast:
    """`waits` (R,) is where the spatial density is read; the hazard reaches `horizon` or there."""

    model: Model
    contexts: Contexts
    waits: Floats
    horizon: float

    @cached_property
    def hazard(self) -> Hazard:
        return Hazard.up_to(self.model, self.contexts, np.maximum(self.waits, self.horizon))

    @cached_property
    def cells(self) -> Cells:
        return self._cells(self.contexts, self.waits, CELLS["conditional"])

    def take(self, rows: Ints) -> Forecast:
        """Some of the rows, in order, with what has been computed for them."""
        if len(rows) == len(self.waits):
            return self
        part = replace(self, contexts=self.contexts.take(rows), waits=self.waits[rows])
        if "hazard" in vars(self):
            vars(part)["hazard"] = self.hazard.take(rows)
        if "cells" in vars(self):
            vars(part)["cells"] = replace(self.cells, mass=self.cells.mass[rows])
        return part

    def sample(self, n: int, rng: Generator, place_every_draw: bool) -> tuple[Floats, Floats]:
        """Waits (R, n) and places (R, n, D), which are NaN where none can be drawn.

        With `place_every_draw`, a draw of no event gets a place given that an event occurs.
        """
        model, shape = self.model, (len(self.waits), n)
        if model.has("own_sampler"):
            waits, places = _own_draws(model, self.contexts, n, rng)
            unplaced = np.isposinf(waits)
        else:
            waits = self.hazard.quantile(rng.random(shape))
            places = np.full((*shape, self.contexts.sequences[0].locations.shape[1]), np.nan)
            unplaced = np.ones(shape, dtype=bool)
        places[np.isinf(waits)] = np.nan
        unplaced &= np.isfinite(waits) | place_every_draw
        if unplaced.any() and model.has("hazard") and model.has("place_sampler"):
            times = np.where(unplaced, waits, np.nan)
            if np.isinf(times).any():
                again = self.hazard.quantile(rng.random(shape) * self.hazard.event_chance)
                times = np.where(np.isinf(times), np.where(again > 0, again, np.nan), times)
            self._place(times, places, rng)
        return waits, places

    def _place(self, waits: Floats, places: Floats, rng: Generator) -> None:
        """Draws into `places` at each finite one of the waits (R, n)."""
        if draws_by_cells(self.model) and waits.shape[1] > CELLS["wait_nodes"]:
            return self._place_at_nodes(waits, places, rng)
        rows, columns = np.nonzero(np.isfinite(waits))
        limit = block_size(self.model, 1) if draws_by_cells(self.model) else SINGLE_DRAWS_A_CALL
        for part in blocks(len(rows), limit=limit):
            contexts, tau = self.contexts.take(rows[part]), waits[rows[part], columns[part]]
            if draws_by_cells(self.model):
                drawn = self._cells(contexts, tau, CELLS["marginal"]).sample(1, rng)
            else:
                drawn = self.model.preset.sample_space(contexts, tau, 1, rng)[0]
            places[rows[part], columns[part]] = drawn[:, 0]
        return None

    def _place_at_nodes(self, waits: Floats, places: Floats, rng: Generator) -> None:
        """A grid for each draw is too dear. A draw uses that of a nearby Gauss node in F(τ), with
        the node's weight as its chance, so the law of the place is a Gauss rule for the true one.
        """
        nodes, weights = gauss_rule(CELLS["wait_nodes"])
        chance = self.hazard.event_chance
        cuts = self.hazard.quantile(np.cumsum(weights)[:-1] * chance)
        node_of_draw = (waits[..., None] > cuts[:, None, :]).sum(axis=2)
        for node, tau in enumerate(self.hazard.quantile(nodes * chance).T):
            wanted = (node_of_draw == node) & np.isfinite(waits) & np.isfinite(tau)[:, None]
            rows = np.flatnonzero(wanted.any(axis=1))
            if len(rows):
                cells = self._cells(self.contexts.take(rows), tau[rows], CELLS["marginal"])
                places[wanted] = cells.sample(waits.shape[1], rng)[wanted[rows]]

    def _cells(self, contexts: Contexts, tau: Floats, side: int) -> Cells:
        box = self.model.preset.domain
        assert box is not None
        return Cells.of(self.model, contexts, tau, box, side)


@dataclass(frozen=True)
class Sampler:
    """`sample_next` and `rollout` for any model that can draw an event."""

    model: Model

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        forecast = Forecast(
            self.model, contexts, np.zeros(len(contexts)), 32 * self.model.typical_wait
        )
        return forecast.sample(n, rng, place_every_draw=False)

    def rollout(
        self, contexts: Contexts, n: int, horizon: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        if self.model.has("rollout"):
            return self.model.preset.rollout(contexts, n, horizon, rng)
        return chain(self, contexts, n, horizon, rng)


def _own_draws(model: Model, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
    if model.has("sample_next"):
        return model.preset.sample_next(contexts, n, rng)
    waits, places = model.preset.rollout(contexts, n, 1, rng)
    return waits[:, :, 0], places[:, :, 0]
