"""The law of the next event after each of R histories, in a model's own units."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.random import Generator

from stppcheck.adapters.seahorse.marching import first_passage
from stppcheck.spec.contract import Floats, Ints


@dataclass(frozen=True)
class Rows:
    """Each array among the fields has one row for each history."""

    def take(self, rows: Any) -> Self:
        picked: dict[str, Any] = {
            name: value.take(rows) if isinstance(value, Rows) else value[rows]
            for name, value in vars(self).items()
            if isinstance(value, Rows | np.ndarray)
        }
        return replace(self, **picked)


@dataclass(frozen=True)
class Timing(Rows, ABC):
    """When the next event comes."""

    @abstractmethod
    def rate(self, tau: Floats) -> Floats:
        """The ground intensity, (R, G) → (R, G)."""

    @abstractmethod
    def hazard(self, tau: Floats) -> Floats:
        """The compensator as the model's likelihood has it, (R, G) → (R, G)."""

    def waits(self, levels: Floats) -> Floats:
        """Where the integral of the rate reaches each level (R, n), or +inf if it never does."""
        return first_passage(self, np.zeros((len(levels), 1)), levels)

    def derivative(self, tau: Floats, state: Floats) -> Floats:
        return self.rate(tau[:, None])

    def then(self, waits: Floats, places: Floats) -> Self:
        """The law after one more event in each history: waits (R,) and places (R, 2)."""
        raise NotImplementedError


@dataclass(frozen=True)
class Law(Timing):
    """When and where the next event comes."""

    @abstractmethod
    def log_density(self, tau: Floats, points: Floats) -> Floats:
        """log p(s | τ): tau (R,) and points (R, M, 2) → (R, M)."""

    @abstractmethod
    def places(self, tau: Floats, n: int, rng: Generator) -> Floats:
        """n draws for each wait: tau (R, G) → (R, G, n, 2)."""

    def tracked_places(self, tau: Floats, n: int, rng: Generator) -> tuple[Floats, Floats]:
        """Draws (R, n, 2) given tau (R,), and their log-densities."""
        places = self.places(tau[:, None], n, rng)[:, 0]
        return places, self.log_density(tau, places)


def choose(weights: Floats, n: int, rng: Generator) -> Ints:
    """n indices in proportion to the last axis of the weights: (..., C) → (..., n)."""
    totals = torch.from_numpy(np.ascontiguousarray(weights)).cumsum(-1)
    levels = torch.from_numpy(1 - rng.random((*weights.shape[:-1], n))) * totals[..., -1:]
    return torch.searchsorted(totals, levels).clamp_(max=weights.shape[-1] - 1).numpy()


def grids(points: Floats) -> tuple[Floats, Floats]:
    """Points (R, M, 2) as P grids: x (R, P, A) and y (R, P, B), with M = P · A · B.

    Scattered points are M grids of one point. Work on a real grid separates by axis.
    """
    height = int(np.argmax(points[0, :, 0] != points[0, 0, 0]))
    if height > 1 and points.shape[1] % height == 0:
        x, y = np.moveaxis(points.reshape(len(points), -1, height, 2), -1, 0)
        if (x == x[:, :, :1]).all() and (y == y[:, :1]).all():
            return x[:, None, :, 0], y[:, :1]
    return points[:, :, :1], points[:, :, 1:]


def append(history: Floats, newest: Floats) -> Floats:
    """(R, T, ...) and (R, ...) → (R, T + 1, ...)."""
    return np.concatenate([history, newest[:, None]], axis=1)


def prepend(newest: Any, history: Floats) -> Floats:
    """As `append`, for histories whose order is free and whose padding must stay at the end."""
    return np.insert(history, 0, newest, axis=1)
