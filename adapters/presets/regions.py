"""Places spread evenly: over a polygon, or over the data's range where no region is recorded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import shapely
from numpy.random import Generator

from stppcheck.adapters.presets.places import Distribution, choose
from stppcheck.spec.contract import EventSequence, Floats, Ints
from stppcheck.spec.errors import InputError

# A plateau's tails fall as distance^-(1 + TAIL): slowly, but with a finite variance.
TAIL = 3


def recorded_region(data: Sequence[EventSequence]) -> Any:
    """The GeoJSON region that all the sequences record, or None if they record none."""
    region = data[0].source.region
    for each in data:
        if each.source.region != region:
            raise InputError(
                f"{each.source.name} and {data[0].source.name} do not record the same region"
            )
    return region


class UniformPolygon(Distribution):
    """On a shapely polygon, which may have holes and several parts. Its edge belongs to it."""

    def __init__(self, polygon: Any) -> None:
        self.polygon = polygon
        triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(polygon))
        self.corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
        self.areas = shapely.area(triangles)

    def log_density(self, points: Floats) -> Floats:
        shapely.prepare(self.polygon)
        inside = shapely.intersects_xy(self.polygon, points[..., 0], points[..., 1])
        return np.where(inside, -np.log(self.polygon.area), -np.inf)

    def draw(self, rows: Ints, rng: Generator) -> Floats:
        corners = self.corners[choose(self.areas[None], np.zeros_like(rows), rng)]
        return np.asarray((rng.dirichlet(np.ones(3), len(rows))[:, None] @ corners)[:, 0])


@dataclass
class Plateau(Distribution):
    """On each axis, flat from `low` to `high`, and falling away beyond: never zero.

    Each side is (low, high, spill). A tail holds as much mass as a flat stretch `spill` long.
    """

    sides: tuple[tuple[float, ...], ...]

    @classmethod
    def around(cls, points: Floats) -> Self:
        """For n points (n, D). Each tail holds 1 / (n + 1), the chance of a new extreme."""
        low, high = points.min(axis=0), points.max(axis=0)
        spill = np.where(high > low, (high - low) / max(len(points) - 1, 1), 1)
        return cls(tuple(zip(low.tolist(), high.tolist(), spill.tolist(), strict=True)))

    def log_density(self, points: Floats) -> Floats:
        total = np.zeros(points.shape[:-1])
        for axis, (low, high, spill) in enumerate(self.sides):
            beyond = np.maximum(low - points[..., axis], points[..., axis] - high).clip(0)
            total -= (1 + TAIL) * np.log1p(beyond / (TAIL * spill)) + np.log(high - low + 2 * spill)
        return total

    def draw(self, rows: Ints, rng: Generator) -> Floats:
        low, high, spill = np.reshape(self.sides, (-1, 3)).T
        flat = rng.uniform(low - spill, high + spill, (len(rows), len(low)))
        edge = flat.clip(low, high)
        return np.asarray(edge + np.sign(flat - edge) * TAIL * spill * rng.pareto(TAIL, flat.shape))
