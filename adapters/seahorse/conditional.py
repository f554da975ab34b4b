"""The contract's methods on contexts, for any family that can state its next event's law."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.seahorse.law import Law
from stppcheck.adapters.seahorse.run import array, seeded
from stppcheck.adapters.seahorse.trained import Forward
from stppcheck.reference_impl.batches import blocks
from stppcheck.spec.contract import Bools, Contexts, Floats

# Numbers in the largest array of one piece of work.
TILE = 1 << 20
# A compensator that gets this far leaves no chance of there being no event.
CERTAIN = 30.0
# Events that a slow family remembers between calls, by their content and their history.
REMEMBERED = 200_000


class Conditional(Forward, ABC):
    """`breadth` is how many numbers the law works through for each wait, point or draw."""

    breadth = 16
    spatial_sampler = "exact"
    # False where the model's `intensity` is too slow to call, and is only rate × density.
    own_intensity = True

    @abstractmethod
    def law(self, contexts: Contexts) -> Law:
        """The law after each context. Its sequences end at their last context."""

    def dies_out(self) -> bool:
        """Whether the compensator levels off after some example: only the weights can tell."""
        contexts = Contexts.before_targets(self.examples[:2], self.min_history)
        with np.errstate(all="ignore"):
            waits = self.law(contexts).waits(np.full((len(contexts), 1), CERTAIN))
        return bool(np.isinf(waits).any())

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        rate = np.empty(tau.shape)
        for law, tile in self._tiles(contexts, tau.shape[1]):
            rate[tile] = law.rate(tau[tile] / self.units.duration)
        return rate / self.units.duration

    def cumulative_hazard(self, contexts: Contexts, tau: Floats) -> Floats:
        hazard = np.empty(tau.shape)
        for law, tile in self._tiles(contexts, tau.shape[1]):
            hazard[tile] = law.hazard(tau[tile] / self.units.duration)
        return hazard

    def spatial_log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        density = np.empty(points.shape[:2])
        for law, tile in self._tiles(contexts, points.shape[1]):
            wait = tau[tile[0]] / self.units.duration
            density[tile] = law.log_density(wait, self.units.native(points[tile]))
        return np.where(self._outside(points), -np.inf, density - np.log(self.units.area))

    def intensity_grid(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        """The model's own `intensity`, which shares no code with its likelihood or our laws."""
        if not self.own_intensity:
            density = np.exp(self.spatial_log_density(contexts, tau, points))
            return self.ground_intensity(contexts, tau[:, None]) * density
        run, intensity = self.run, np.empty(points.shape[:2])
        states, events = self.model.state_model, self.model.event_model
        encode = getattr(states, "encode_sampling_history", states.encode_history)
        for row, history in enumerate(contexts):
            time = (history.times[-1] + tau[row] - run.units.epoch) / run.units.duration
            with seeded(run.device):
                state = encode(**run.batch([history]))
                for part in blocks(points.shape[1], len(history), TILE):
                    places = run.tensor(run.units.native(points[row, part]))
                    times = run.tensor(np.full((len(places), 1), time))
                    values = events.intensity(
                        state=state, query_times=times, query_locations=places
                    )
                    intensity[row, part] = array(values)
        return intensity / self.units.volume

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        waits, places = np.empty((len(contexts), n)), np.empty((len(contexts), n, 2))
        for law, tile in self._tiles(contexts, n):
            waits[tile], places[tile] = _draw(law, waits[tile].shape, rng)
        return waits * self.units.duration, self.units.raw(places)

    def sample_space(
        self, contexts: Contexts, tau: Floats, n: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        places, density = np.empty((len(contexts), n, 2)), np.empty((len(contexts), n))
        for law, tile in self._tiles(contexts, n):
            wait = tau[tile[0]] / self.units.duration
            places[tile], density[tile] = law.tracked_places(wait, density[tile].shape[1], rng)
        return self.units.raw(places), density - np.log(self.units.area)

    def rollout(
        self, contexts: Contexts, n: int, horizon: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        waits = np.full((len(contexts), n, horizon), np.inf)
        places = np.full((*waits.shape, 2), np.nan)
        for law, tile in self._tiles(contexts, n, copies=True):
            row, path = np.indices(waits[tile].shape[:2]).reshape(2, -1)
            law = law.take(row)
            for step in range(horizon):
                wait, place = (each[:, 0] for each in _draw(law, (len(row), 1), rng))
                waits[tile][row, path, step], places[tile][row, path, step] = wait, place
                going = np.isfinite(wait)
                if step + 1 == horizon or not going.any():
                    break
                row, path = row[going], path[going]
                law = (law if going.all() else law.take(going)).then(wait[going], place[going])
        return waits * self.units.duration, self.units.raw(places)

    def _tiles(
        self, contexts: Contexts, columns: int, copies: bool = False
    ) -> Iterator[tuple[Law, tuple[slice, slice]]]:
        """Pieces of a (contexts, columns) array, each with the law of its rows.

        With `copies`, there must be room for a copy of the history in every cell.
        """
        history = max(int(contexts.last.max(initial=0)) + 1, self.breadth)
        # A power of two, so that a piece of a grid is a grid.
        cells = TILE >> int(history if copies else self.breadth).bit_length()
        for block in blocks(len(contexts), history, TILE):
            law = self.law(_without_future(contexts.take(block)))
            for part in blocks(block.stop - block.start, columns, max(cells, 1)):
                rows, piece = (
                    slice(block.start + part.start, block.start + part.stop),
                    law.take(part),
                )
                for each in blocks(columns, 1, max(cells, 1)):
                    yield piece, (rows, each)

    def _outside(self, points: Floats) -> Bools:
        if self.domain is None:
            return np.zeros(points.shape[:2], dtype=bool)
        low, high = np.transpose(self.domain)
        # The model keeps its box rounded, so the data that defined it may lie just outside.
        slack = 2 * np.finfo(self.precision).eps * np.maximum(abs(low), abs(high))
        return np.asarray(((points < low - slack) | (points > high + slack)).any(axis=-1))


def _without_future(contexts: Contexts) -> Contexts:
    last = np.zeros(len(contexts.sequences), dtype=np.int64)
    np.maximum.at(last, contexts.row, contexts.last)
    needed = Contexts(contexts.sequences, np.arange(len(last)), last)
    return Contexts(list(needed), contexts.row, contexts.last)


def _draw(law: Law, shape: Any, rng: Generator) -> tuple[Floats, Floats]:
    waits = law.waits(rng.standard_exponential(shape))
    never = np.isinf(waits)
    places = law.places(np.where(never, 0.0, waits), 1, rng)[:, :, 0]
    places[never] = np.nan
    return waits, places
