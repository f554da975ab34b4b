"""Data for an adapter that declares none."""

import numpy as np
from numpy.random import Generator

from stppcheck.spec.contract import EventSequence, Floats
from stppcheck.spec.space import PLANE, Space


def unit_examples(space: Space = PLANE) -> list[EventSequence]:
    """The default typical data, packed: unit rate, and uniform on the space.

    A column without two ends spans one unit, from the end that it has or else from 0.
    """
    rng = np.random.default_rng(0)
    return [
        EventSequence(
            np.cumsum(rng.exponential(size=n)),
            _uniform(space, n, rng),
            {each.name: rng.integers(2, size=n) for each in space.unscored},
        )
        for n in (30, 45, 60, 80, 130, 160)
    ]


def _uniform(space: Space, n: int, rng: Generator) -> Floats:
    low, high = space.bounds
    low = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high - 1, 0))
    high = np.where(np.isfinite(high), high, low + 1)
    points = np.empty((0, space.width))
    while len(points) < n:
        more = rng.uniform(low, high, (n, space.width))
        more = np.where(space.classes > 0, np.floor(more), more)
        points = np.vstack([points, more[space.contains(more)]])
    return points[:n]
