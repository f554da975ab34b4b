"""Intensities, compensators and densities after any history, in raw units."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator

import numpy as np

from stppcheck.adapters.seahorse.next_event import NextEvent
from stppcheck.adapters.seahorse.run import array
from stppcheck.adapters.seahorse.trained import Forward
from stppcheck.reference_impl.batches import blocks
from stppcheck.spec.contract import Bools, Contexts, Floats

# Numbers in the largest array of one piece of work.
TILE = 1 << 20
# Events that a slow family remembers between calls, by their content and their history.
REMEMBERED = 200_000


class OwnIntensity(Forward):
    """A family whose `intensity` method shares no code with its likelihood or our formulas."""

    query_shape: tuple[int, ...] = (-1, 1)

    def intensity_grid(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        run, intensity = self.run, np.empty(points.shape[:2])
        for row, history in enumerate(contexts):
            time = (history.times[-1] + tau[row] - run.units.epoch) / run.units.duration
            state = self.model.state_model.encode_sampling_history(**run.batch([history]))
            for part in blocks(points.shape[1], len(history), TILE):
                places = run.tensor(run.units.native(points[row, part]))
                times = run.tensor(np.full(len(places), time).reshape(self.query_shape))
                values = self.model.event_model.intensity(
                    state=state, query_times=times, query_locations=places
                )
                intensity[row, part] = array(values)
        return intensity / self.units.volume


class Formulas(Forward, ABC):
    """A family whose formulas are written out here, on its own networks and parameters.

    They are a second route to its likelihood, and let each sequence be encoded once. `breadth` is
    how many numbers they work through for each wait or point.
    """

    breadth = 16
    # Whether the density of the place is a mixture of Gaussians.
    gaussian = False

    @abstractmethod
    def next_event(self, contexts: Contexts) -> NextEvent:
        """After each context. The sequences end at their last context."""

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        ground = np.empty(tau.shape)
        for event, tile in self._tiles(contexts, tau.shape[1]):
            ground[tile] = event.ground(tau[tile] / self.units.duration)
        return ground / self.units.duration

    def cumulative_hazard(self, contexts: Contexts, tau: Floats) -> Floats:
        compensator = np.empty(tau.shape)
        for event, tile in self._tiles(contexts, tau.shape[1]):
            compensator[tile] = event.compensator(tau[tile] / self.units.duration)
        return compensator

    def spatial_log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        density = np.empty(points.shape[:2])
        for event, tile in self._tiles(contexts, points.shape[1]):
            wait = tau[tile[0]] / self.units.duration
            density[tile] = event.log_density(wait, self.units.native(points[tile]))
        return np.where(self._outside(points), -np.inf, density - np.log(self.units.area))

    @property
    def place_mixture(self) -> Callable[..., tuple[Floats, Floats, Floats]] | None:
        return self._mixture if self.gaussian else None

    def _mixture(self, contexts: Contexts, tau: Floats) -> tuple[Floats, Floats, Floats]:
        log_weights, means, scales = self._after(contexts).mixture(tau / self.units.duration)
        return log_weights, self.units.raw(means), scales * self.units.extent

    def _after(self, contexts: Contexts) -> NextEvent:
        last = np.zeros(len(contexts.sequences), dtype=np.int64)
        np.maximum.at(last, contexts.row, contexts.last)
        needed = Contexts(contexts.sequences, np.arange(len(last)), last)
        return self.next_event(Contexts(list(needed), contexts.row, contexts.last))

    def _tiles(
        self, contexts: Contexts, columns: int
    ) -> Iterator[tuple[NextEvent, tuple[slice, slice]]]:
        """Pieces of a (contexts, columns) array, each with the next event of its rows."""
        history = max(int(contexts.last.max(initial=0)) + 1, self.breadth)
        # A power of two, so that a piece of a grid is a grid.
        cells = max(TILE >> int(self.breadth).bit_length(), 1)
        for block in blocks(len(contexts), history, TILE):
            event = self._after(contexts.take(block))
            for part in blocks(block.stop - block.start, columns, cells):
                rows = slice(block.start + part.start, block.start + part.stop)
                piece = event.take(part)
                yield from ((piece, (rows, each)) for each in blocks(columns, 1, cells))

    def _outside(self, points: Floats) -> Bools:
        if self.domain is None:
            return np.zeros(points.shape[:2], dtype=bool)
        low, high = np.transpose(self.domain)
        # The model keeps its box rounded, so the data that defined it may lie just outside.
        slack = 2 * np.finfo(self.precision).eps * np.maximum(abs(low), abs(high))
        return np.asarray(((points < low - slack) | (points > high + slack)).any(axis=-1))
