"""Densities that are constant on the leaves of k-d trees, and so as fine as the data is dense."""

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
from numpy.random import Generator

from stppcheck.spec.contract import Floats, Ints


class Trees:
    """One balanced tree for each of T sets of 2^k points (T, 2^k, D). Each leaf holds two points.

    The leaves tile the box that is one unit wider than the points. A draw takes one of a tree's
    points, and is uniform on that part of the point's leaf which is within `reach` of it.
    """

    def __init__(self, points: Floats) -> None:
        count, size, d = points.shape
        self.depth = max(size.bit_length() - 2, 0)
        self.box = np.array([points.min(axis=(0, 1)) - 1, points.max(axis=(0, 1)) + 1])
        self.low, self.high = (np.tile(each, (count, 1)) for each in self.box)
        self.cuts: list[Floats] = []
        for level in range(self.depth):
            axis, nodes = level % d, points.reshape(len(self.low), -1, d)
            points = np.take_along_axis(nodes, np.argsort(nodes[..., axis], axis=1)[..., None], 1)
            half, low, high = points.shape[1] // 2, self.low[:, axis], self.high[:, axis]
            # Points that coincide must not leave a leaf without volume.
            margin = 1e-3 * (high - low)
            cut = (
                points[:, half - 1 : half + 1, axis].mean(axis=1).clip(low + margin, high - margin)
            )
            self.low, self.high = np.repeat(self.low, 2, axis=0), np.repeat(self.high, 2, axis=0)
            self.high[::2, axis] = self.low[1::2, axis] = cut
            self.cuts.append(cut)
        self.points = points.reshape(len(self.low), -1, d).clip(
            self.low[:, None], self.high[:, None]
        )

    def draw(self, tree: Ints, reach: float, rng: Generator) -> Floats:
        leaf = tree * 2**self.depth + rng.integers(2**self.depth, size=len(tree))
        low, high = self._around(leaf, reach)
        own = np.arange(len(leaf)), rng.integers(self.points.shape[1], size=len(leaf))
        return np.asarray(rng.uniform(low[own], high[own]))

    def densities(self, tree: Ints, z: Floats, reaches: Sequence[float]) -> Iterator[Floats]:
        leaf = tree
        for level, cuts in enumerate(self.cuts):
            leaf = 2 * leaf + (z[:, level % z.shape[1]] >= cuts[leaf])
        for reach in reaches:
            low, high = self._around(leaf, reach)
            heights = np.where((low <= z[:, None]) & (z[:, None] <= high), 1 / (high - low), 0.0)
            yield reduce(np.multiply, heights.T).mean(axis=0) / 2**self.depth

    def _around(self, leaf: Ints, reach: float) -> tuple[Floats, Floats]:
        points = self.points[leaf]
        return np.maximum(self.low[leaf, None], points - reach), np.minimum(
            self.high[leaf, None], points + reach
        )
