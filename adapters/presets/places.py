"""Distributions of the next event's place, for R contexts at once."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from stppcheck.spec.contract import Bools, Box, Floats, Ints


def log(values: Floats | float) -> Floats:
    """The logarithm, with a silent −inf at 0."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values))


def log_sum_exp(terms: Floats) -> Floats:
    """log Σ exp(terms) along axis 1; −inf where every term is."""
    peak = terms.max(axis=1, keepdims=True)
    shifted = terms - np.maximum(peak, np.finfo(terms.dtype).min)
    # Terms this small do not reach the sum's last digit, and exp is slow where it underflows.
    np.maximum(shifted, -80, out=shifted)
    return np.asarray(peak[:, 0] + np.log(np.exp(shifted, out=shifted).sum(axis=1)))


def choose(weights: Floats, rows: Ints, rng: Generator) -> Ints:
    """For each of `rows`, a column drawn in proportion to that row of `weights` (R, K)."""
    count, width = weights.shape
    levels = rng.random(len(rows))
    if width == 1:
        return np.zeros_like(rows)
    cumulative = np.cumsum(weights, axis=1, dtype=np.float64)
    cumulative /= np.maximum(cumulative[:, -1:], np.finfo(np.float64).tiny)
    # Row r is laid on [r, r + 1], so that one search serves every row.
    cumulative += np.arange(count)[:, None]
    found = np.searchsorted(cumulative.ravel(), rows + levels, side="right")
    return np.asarray(np.minimum(found - rows * width, width - 1))


def inside(box: Box, points: Floats) -> Bools:
    within = np.ones(points.shape[:-1], dtype=bool)
    for axis, (low, high) in enumerate(box):
        within &= (low <= points[..., axis]) & (points[..., axis] <= high)
    return within


class Distribution(ABC):
    @abstractmethod
    def log_density(self, points: Floats) -> Floats:
        """Points (R, M, D) to (R, M)."""

    @abstractmethod
    def draw(self, rows: Ints, rng: Generator) -> Floats:
        """One place for each of `rows`, from the law of that context: (len(rows), D)."""

    def draw_tracked(self, count: int, n: int, rng: Generator) -> tuple[Floats, Floats]:
        """Places (R, n, D) for each of the `count` contexts, and their log-densities (R, n)."""
        places = self.draw(np.repeat(np.arange(count), n), rng).reshape(count, n, -1)
        return places, self.log_density(places)


@dataclass
class UniformBox(Distribution):
    box: Box

    def log_density(self, points: Floats) -> Floats:
        log_volume = sum(float(np.log(high - low)) for low, high in self.box)
        return np.where(inside(self.box, points), -log_volume, -np.inf)

    def draw(self, rows: Ints, rng: Generator) -> Floats:
        low, high = np.reshape(self.box, (-1, 2)).T
        return np.asarray(low + (high - low) * rng.random((len(rows), len(low))))


@dataclass
class Gaussians(Distribution):
    """A mixture of K axis-aligned Gaussians.

    `log_weights` (R, K) need not be normalised. `centres` are (R, K, D), and `spreads`
    broadcast to that shape. A subclass changes the components' shape by `log_bump` and `offsets`.
    """

    log_weights: Floats
    centres: Floats
    spreads: Floats

    def log_bump(self, squares: Floats) -> Floats:
        """The standard component's log-density at these squared distances from its centre."""
        return -0.5 * squares - float(self.centres.shape[-1] * np.log(2 * np.pi) / 2)

    def offsets(self, count: int, rng: Generator) -> Floats:
        """Draws (count, D) from the standard component."""
        return rng.standard_normal((count, self.centres.shape[-1]))

    @cached_property
    def log_mass(self) -> Floats:
        """The log of the weights' sum, (R,)."""
        return log_sum_exp(self.log_weights)

    @cached_property
    def log_shares(self) -> Floats:
        """The normalised log-weights, (R, K); all −inf in a row without weight."""
        return (
            self.log_weights - np.maximum(self.log_mass, np.finfo(self.log_mass.dtype).min)[:, None]
        )

    def log_terms(self, points: Floats) -> Floats:
        """Each component's part of the density, in logs: (R, K, M)."""
        spreads = np.broadcast_to(self.spreads, self.centres.shape)
        first, *others = (
            (np.ascontiguousarray(points[:, None, :, axis]) - self.centres[..., axis, None])
            / spreads[..., axis, None]
            for axis in range(points.shape[-1])
        )
        heights: Floats = self.log_shares - np.log(self.spreads).sum(axis=-1)
        return self.log_bump(sum((each**2 for each in others), first**2)) + heights[..., None]

    def log_density(self, points: Floats) -> Floats:
        return log_sum_exp(self.log_terms(points))

    def draw(self, rows: Ints, rng: Generator) -> Floats:
        centres, spreads = self.pick(rows, rng)
        return centres + spreads * self.offsets(len(rows), rng)

    def pick(self, rows: Ints, rng: Generator) -> tuple[Floats, Floats]:
        """The centre and spread of a component drawn for each of `rows`."""
        chosen = rows * self.centres.shape[1] + choose(np.exp(self.log_shares), rows, rng)
        spreads = np.broadcast_to(self.spreads, self.centres.shape)
        flat = -1, spreads.shape[-1]
        return self.centres.reshape(flat).take(chosen, 0), spreads.reshape(flat).take(chosen, 0)


@dataclass
class Superposition(Distribution):
    """The place of an event that comes from the background or else is somebody's offspring.

    The background is one law for all contexts. The offspring's weights are their rates.
    """

    rate: float
    background: Distribution
    offspring: Gaussians

    @cached_property
    def log_total(self) -> Floats:
        return np.logaddexp(log(self.rate), self.offspring.log_mass)

    def log_density(self, points: Floats) -> Floats:
        background = log(self.rate) + self.background.log_density(points)
        offspring = self.offspring.log_mass[:, None] + self.offspring.log_density(points)
        return np.asarray(np.logaddexp(background, offspring) - self.log_total[:, None])

    def draw(self, rows: Ints, rng: Generator) -> Floats:
        return self.draw_given(rows, self.rate * np.exp(-self.log_total)[rows], rng)

    def draw_given(self, rows: Ints, background_share: Floats, rng: Generator) -> Floats:
        """As `draw`, with the background's probability given for each draw."""
        is_background = rng.random(len(rows)) < background_share
        first, second = np.flatnonzero(is_background), np.flatnonzero(~is_background)
        places = np.empty((len(rows), self.offspring.centres.shape[-1]))
        places[first] = self.background.draw(np.zeros_like(first), rng)
        places[second] = self.offspring.draw(rows[second], rng)
        return places
