"""Adaptive integration of a density in a few dimensions, with an error estimate.

Space is cut into cells, finer wherever the density is high and uneven. The estimate takes fresh
random points in every cell, so it is unbiased and its standard error comes from their scatter.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.bounds import lower_bound
from stppcheck.spec.contract import Bools, Floats, Ints


class Partition:
    """A grid of cells, halved any number of times. A cut cell's halves are `child` and the next."""

    def __init__(self, edges: Sequence[Floats]) -> None:
        self.edges = edges
        self.low, self.high = (
            np.stack(np.meshgrid(*(each[part] for each in edges), indexing="ij"), -1).reshape(
                -1, len(edges)
            )
            for part in (slice(-1), slice(1, None))
        )
        self.roots = len(self.low)
        self.volume = np.prod(self.high - self.low, axis=1)
        self.child, self.axis = np.zeros((2, self.roots), dtype=np.int64)

    def locate(self, z: Floats) -> Ints:
        index = [
            np.searchsorted(each[1:-1], z[:, k], side="right") for k, each in enumerate(self.edges)
        ]
        return self.descend(np.ravel_multi_index(index, [len(each) - 1 for each in self.edges]), z)

    def descend(self, cells: Ints, z: Floats) -> Ints:
        """The uncut cell of each point, starting from a cell that holds it."""
        cells = np.array(cells)
        moving = np.flatnonzero(self.child[cells])
        while len(moving):
            lower, axis = self.child[cells[moving]], self.axis[cells[moving]]
            cells[moving] = lower + (z[moving, axis] >= self.high[lower, axis])
            moving = moving[self.child[cells[moving]] > 0]
        return cells

    def halve(self, cells: Ints, axes: Bools) -> Ints:
        """Cuts each cell across each of its marked axes (n, d), and returns the new cells."""
        for k in range(axes.shape[1]):
            cut, marks = cells[axes[:, k]], axes[axes[:, k]]
            low, high = np.repeat(self.low[cut], 2, axis=0), np.repeat(self.high[cut], 2, axis=0)
            high[::2, k] = low[1::2, k] = (low[::2, k] + high[::2, k]) / 2
            new = len(self.low) + np.arange(len(low))
            self.child[cut], self.axis[cut] = new[::2], k
            self.low, self.high = np.vstack([self.low, low]), np.vstack([self.high, high])
            self.volume = np.append(self.volume, np.prod(high - low, axis=1))
            self.child, self.axis = (np.append(each, 0 * new) for each in (self.child, self.axis))
            cells = np.append(cells[~axes[:, k]], new)
            axes = np.vstack([axes[~axes[:, k]], np.repeat(marks, 2, axis=0)])
        return cells

    def random_points(self, cells: Ints, rng: Generator) -> Floats:
        low, high = self.low.take(cells, axis=0), self.high.take(cells, axis=0)
        return np.asarray(low + (high - low) * rng.random(low.shape))


@dataclass(frozen=True)
class Masses:
    """The mass and its variance in each of the boxes from `low` to `high`.

    `variance` comes from the scatter of the points. `cautious` adds to it where they all missed
    what is known to be in the cell. `left_out` bounds the share of the mass in cells that were too
    light to sample. The `points` that were taken have `weights` that add up to the mass.
    """

    low: Floats
    high: Floats
    mass: Floats
    variance: Floats
    cautious: Floats
    left_out: float
    cells: Ints
    points: Floats
    weights: Floats


@dataclass(frozen=True)
class Terms:
    """Independent terms whose means add up to the mass, each from one `cell` of some `Masses`."""

    values: Floats
    guesses: Floats
    cell: Ints

    def least(self, chosen: Bools, alpha: float) -> float:
        return lower_bound(self.values[chosen], self.guesses[chosen], alpha)


class Cubature:
    """`log_density` maps (n, d) points to (n,). `hints` are points where its mass may lie."""

    def __init__(
        self,
        log_density: Callable[[Floats], Floats],
        edges: Sequence[Floats],
        hints: Floats,
        rng: Generator,
    ) -> None:
        self.log_density, self.cells, self.rng = log_density, Partition(edges), rng
        self.points, self.values = np.empty((0, len(edges))), np.empty(0)
        self.homes = np.empty(0, dtype=np.int64)
        self._explored = np.zeros(self.cells.roots, dtype=bool)
        self._evaluate(hints)

    def refine(self, share: float, limit: int) -> bool:
        """Cuts cells until none is in doubt by `share` of the mass; False at `limit` points."""
        while len(self.points) < limit:
            most, least, best = self.bounds()
            uneven = most - 0.9 * least > share
            unexplored = np.flatnonzero((most[: self.cells.roots] > share / 300) & ~self._explored)
            self._explored[unexplored] = True
            cells = np.union1d(np.flatnonzero(uneven), unexplored)
            if not len(cells):
                return True
            change = self._probe(cells, best[cells])[uneven[cells]]
            steep = change >= change.max(axis=1, keepdims=True, initial=0) / 2
            new = self.cells.halve(cells[uneven[cells]], steep)
            self.homes = self.cells.descend(self.homes, self.points)
            self._evaluate(self.cells.random_points(new, self.rng))
        return False

    def bounds(self) -> tuple[Floats, Floats, Ints]:
        """By cell: its share of the mass at its top and bottom known density; its best point."""
        count = len(self.cells.volume)
        highest, lowest = np.full(count, -np.inf), np.full(count, np.inf)
        np.maximum.at(highest, self.homes, self.values)
        np.minimum.at(lowest, self.homes, self.values)
        lowest[np.bincount(self.homes, minlength=count) < 2] = -np.inf
        best = np.zeros(count, dtype=np.int64)
        tops = np.flatnonzero(self.values == highest[self.homes])
        best[self.homes[tops]] = tops
        most, least = (
            self.cells.volume * np.nan_to_num(np.exp(each - highest.max()))
            for each in (highest, lowest)
        )
        total = most.sum() or 1.0
        return most / total, least / total, best

    def estimate(self, share: float) -> Masses:
        """Two mirrored pairs of random points in each cell that matters at this `share`."""
        most, _, best = self.bounds()
        cells = np.flatnonzero(most > share / 3000)
        low, high = self.cells.low[cells], self.cells.high[cells]
        z = np.stack([self.cells.random_points(cells, self.rng) for _ in range(2)])
        points = np.stack([z, low + high - z]).reshape(-1, low.shape[1])
        terms = (
            np.exp(self._evaluate(points).clip(max=300)).reshape(2, 2, -1)
            * self.cells.volume[cells]
        )
        pairs = terms.mean(axis=0)
        highest = np.exp(self.values[best[cells]].clip(max=300)) * self.cells.volume[cells]
        mass, variance = pairs.mean(axis=0), pairs.var(axis=0, ddof=1) / 2
        cautious = variance + np.where(mass < highest / 20, highest / 8, 0.0) ** 2
        left_out = 2 * float(np.delete(most, cells).sum())
        return Masses(
            low, high, mass, variance, cautious, left_out, cells, points, terms.ravel() / 4
        )

    def fresh(self, masses: Masses, count: int) -> Terms:
        """About `count` new mirrored pairs, each standing for a like share of the mass."""
        repeats = np.ceil(count * masses.mass / masses.mass.sum()).astype(np.int64).clip(1)
        cell = np.repeat(np.arange(len(repeats)), repeats)
        z = self.rng.uniform(masses.low[cell], masses.high[cell])
        both = np.vstack([z, (masses.low + masses.high)[cell] - z])
        density = np.exp(self._at(both).clip(max=300)).reshape(2, -1).mean(axis=0)
        return Terms(
            density * (self.cells.volume[masses.cells] / repeats)[cell],
            (masses.mass / repeats)[cell],
            cell,
        )

    def log_shape(self, masses: Masses, z: Floats) -> Floats:
        """The log of the density that spreads each cell's share of the mass evenly over it."""
        shares = np.zeros(len(self.cells.volume))
        shares[masses.cells] = masses.mass / masses.mass.sum()
        inside = ((z >= self.cells.low[0]) & (z <= self.cells.high[self.cells.roots - 1])).all(
            axis=1
        )
        return np.where(inside, np.log(shares / self.cells.volume)[self.cells.locate(z)], -np.inf)

    def _probe(self, cells: Ints, best: Ints) -> Floats:
        """The relative change (n, d) from each cell's best point to just beyond its faces.

        These points fall in the neighbours, which is how a peak is followed across a border.
        """
        low, high = self.cells.low[cells], self.cells.high[cells]
        n, d = low.shape
        z = np.tile(self.points[best], (2, d, 1, 1))
        for side, k in product(range(2), range(d)):
            z[side, k, :, k] = (low + (high - low) * (-0.001, 1.001)[side])[:, k]
        values = self._evaluate(z.reshape(-1, d)).reshape(2, d, n)
        return np.asarray(-np.expm1(-np.abs(values - self.values[best]).max(axis=0)).T)

    def _at(self, z: Floats) -> Floats:
        return np.nan_to_num(self.log_density(z), nan=-np.inf, neginf=-np.inf, posinf=700.0)

    def _evaluate(self, z: Floats) -> Floats:
        if not len(z):
            return np.empty(0)
        low, high = self.cells.low[0], self.cells.high[self.cells.roots - 1]
        z = np.clip(z, low + 1e-6 * (high - low), high - 1e-6 * (high - low))
        values = self._at(z)
        self.points, self.values = np.vstack([self.points, z]), np.append(self.values, values)
        self.homes = np.append(self.homes, self.cells.locate(z))
        return values
