"""Points on a box."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from stppcheck.reference_impl.batches import blocks, spread
from stppcheck.reference_impl.law.queries import POINTS_A_CALL
from stppcheck.spec.contract import Bools, Box, Contexts, EventSequence, Floats
from stppcheck.spec.space import Space

Intensity = Callable[[Contexts, Floats, Floats], Floats]
_ORDERS = (6, 9, 12, 16, 24, 32, 48, 64, 96, 128, 192)


def tensor_points(box: Box, fractions: Floats) -> Floats:
    """Every point (n^D, D) that lies at one of the n `fractions` of the way along each side."""
    axes = [low + (high - low) * fractions for low, high in box]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(box))


def cell_centres(box: Box, side: int) -> Floats:
    return tensor_points(box, (np.arange(side) + 0.5) / side)


def cells_a_side(side: int, dimensions: int) -> int:
    """A volume gets about as many cells in all as a square with this many a side."""
    return side if dimensions < 3 else round(side ** (2 / 3))


@lru_cache(maxsize=8)
def cell_rule(space: Space, box: Box, side: int) -> tuple[Floats, Floats]:
    """A point (side^D, D) of each cell of the box, and the size of the cell's part of the domain.

    The point is the centre, unless a polygon's edge crosses the cell.
    """
    points = cell_centres(box, side)
    sizes = space.contains(points) * area(box) / len(points)
    if space.polygon is not None:
        import shapely

        half = np.diff(box)[:, 0] / side / 2
        cells = np.asarray(shapely.box(*(points - half).T, *(points + half).T))
        crossed = np.flatnonzero(shapely.overlaps(space.polygon, cells))
        parts = shapely.intersection(space.polygon, cells[crossed])
        points[crossed] = shapely.get_coordinates(shapely.point_on_surface(parts))
        sizes[crossed] = shapely.area(parts)
    return points, sizes


def gauss_rule(order: int) -> tuple[Floats, Floats]:
    """Gauss–Legendre nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, weights / 2


@dataclass(frozen=True)
class BoxRule:
    """A Gauss rule on a box, and its relative error."""

    box: Box
    order: int
    error: float = 0.0

    @classmethod
    def chosen(cls, intensity: Intensity, contexts: Contexts, box: Box, aim: float) -> "BoxRule":
        """The first rule that every finer one confirms, on some of these contexts.

        Where none does, as for a histogram, it is the first that is nearly as good as the best.
        """
        contexts = contexts.take(spread(len(contexts), 32))
        # Soon after an event, where a triggering kernel is at its sharpest.
        tau = contexts.targets()[0] / 4
        rules = [cls(box, order) for order in _ORDERS]
        values = np.array([each.integral(intensity, contexts, tau) for each in rules])
        values /= np.where(values.any(axis=0), values.max(axis=0), 1)
        errors = np.array(
            [np.abs(values[i + 1 :] - each).max() for i, each in enumerate(values[:-1])]
        )
        best = int(np.argmax(errors <= max(aim, 3 * errors.min())))
        return replace(rules[best], error=errors[best])

    def integral(self, intensity: Intensity, contexts: Contexts, tau: Floats) -> Floats:
        nodes, weights = gauss_rule(self.order)
        points = tensor_points(self.box, nodes)
        weights = area(self.box) * tensor_points(((0, 1),) * len(self.box), weights).prod(axis=1)
        totals = np.empty(len(tau))
        for rows in blocks(len(tau), len(points), POINTS_A_CALL):
            each = np.broadcast_to(points, (len(tau[rows]), *points.shape))
            totals[rows] = intensity(contexts.take(rows), tau[rows], each) @ weights
        return totals


def area(box: Box) -> float:
    return float(np.prod(np.diff(box)))


def inside(box: Box, points: Floats) -> Bools:
    low, high = np.transpose(box)
    return np.asarray(((low <= points) & (points <= high)).all(axis=-1))


def box_around(sequences: Sequence[EventSequence], dimensions: int) -> Box:
    """The smallest box that holds every place; a side of no length is given the length 1."""
    places = np.concatenate([each.locations[:, :dimensions] for each in sequences])
    sides = zip(places.min(axis=0).tolist(), places.max(axis=0).tolist(), strict=True)
    return tuple((low, high) if high > low else (low - 0.5, high + 0.5) for low, high in sides)
