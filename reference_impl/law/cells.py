"""A spatial density that is constant on each cell of a box."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.law.grids import cell_rule, cells_a_side, inside
from stppcheck.reference_impl.law.law import Law, checked
from stppcheck.spec.contract import Box, Contexts, Floats, Ints
from stppcheck.spec.space import PLANE, Space


@dataclass(frozen=True, eq=False)
class Cells:
    """`mass` (R, side^D) is each cell's size times the density at its centre."""

    box: Box
    side: int
    mass: Floats
    space: Space = PLANE

    @classmethod
    def of(cls, law: Law, contexts: Contexts, tau: Floats, box: Box, side: int) -> Cells:
        space, side = law.space.of_places, cells_a_side(side, len(box))
        centres, sizes = cell_rule(space, box, side)
        inner, density = sizes > 0, np.zeros((len(tau), len(centres)))
        places = np.broadcast_to(centres[inner], (len(tau), inner.sum(), len(box)))
        log_density = law.log_place_density(contexts, tau, places).value
        density[:, inner] = np.exp(checked("spatial_log_density", log_density))
        return cls(box, side, density * sizes, space)

    def mass_at(self, places: Floats) -> Floats:
        """The mass (R, n) of the cell that holds each place (R, n, D), and 0 outside the box."""
        low, high = np.transpose(self.box)
        steps = np.nan_to_num((places - low) / (high - low) * self.side).clip(0, self.side - 1)
        cell = steps.astype(int) @ self._strides
        return np.take_along_axis(self.mass, cell, axis=1) * inside(self.box, places)

    def sample(self, n: int, rng: Generator) -> Floats:
        """Places (R, n, D). They are NaN in a row that has no mass."""
        totals = np.cumsum(self.mass, axis=1)
        levels = rng.random((len(totals), n)) * totals[:, -1:]
        cell: Ints = np.array(
            [
                np.searchsorted(row[:-1], each, "right")
                for row, each in zip(totals, levels, strict=True)
            ]
        )
        corner = cell[..., None] // self._strides % self.side
        low, high = np.transpose(self.box)
        places = low + (corner + rng.random(corner.shape)) * (high - low) / self.side
        if self.space.polygon is not None:
            outside = ~self.space.contains(places)
            places[outside] = cell_rule(self.space, self.box, self.side)[0][cell[outside]]
        return np.where(totals[:, -1:, None] > 0, places, np.nan)

    @property
    def _strides(self) -> Ints:
        return self.side ** np.arange(len(self.box))[::-1]
