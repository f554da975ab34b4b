"""Points on a box."""

from collections.abc import Sequence

import numpy as np

from stppcheck.spec.contract import Bools, Box, EventSequence, Floats


def tensor_points(box: Box, fractions: Floats) -> Floats:
    """Every point (n^D, D) that lies at one of the n `fractions` of the way along each side."""
    axes = [low + (high - low) * fractions for low, high in box]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(box))


def cell_centres(box: Box, side: int) -> Floats:
    return tensor_points(box, (np.arange(side) + 0.5) / side)


def gauss_rule(order: int) -> tuple[Floats, Floats]:
    """Gauss–Legendre nodes and weights on [0, 1]."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, weights / 2


def area(box: Box) -> float:
    return float(np.prod(np.diff(box)))


def inside(box: Box, points: Floats) -> Bools:
    low, high = np.transpose(box)
    return np.asarray(((low <= points) & (points <= high)).all(axis=-1))


def box_around(sequences: Sequence[EventSequence]) -> Box:
    """The smallest box that holds every event; a side of no length is given the length 1."""
    places = np.concatenate([each.locations for each in sequences])
    sides = zip(places.min(axis=0).tolist(), places.max(axis=0).tolist(), strict=True)
    return tuple((low, high) if high > low else (low - 0.5, high + 0.5) for low, high in sides)
