"""A model's formulas for the next event after each of R histories, in the model's own units."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from stppcheck.adapters.seahorse import mixture
from stppcheck.spec.contract import Floats

# A compensator that gets this far leaves no chance of there being no event.
CERTAIN = 30.0


@dataclass(frozen=True)
class NextWait(ABC):
    """When the next event comes. Each array among the fields has one row for each history."""

    @abstractmethod
    def ground(self, tau: Floats) -> Floats:
        """The ground intensity, (R, G) → (R, G)."""

    @abstractmethod
    def compensator(self, tau: Floats) -> Floats:
        """As the model's likelihood has it, with its quadrature and offset: (R, G) → (R, G)."""

    def take(self, rows: Any) -> Self:
        picked: dict[str, Any] = {
            name: value.take(rows) if isinstance(value, NextWait) else value[rows]
            for name, value in vars(self).items()
            if isinstance(value, NextWait | np.ndarray)
        }
        return replace(self, **picked)


@dataclass(frozen=True)
class NextEvent(NextWait):
    """When and where the next event comes."""

    def log_density(self, tau: Floats, points: Floats) -> Floats:
        """log p(s | τ): tau (R,) and points (R, M, 2) → (R, M)."""
        log_weights, means, scales = (each[:, 0] for each in self.mixture(tau[:, None]))
        return mixture.log_density(log_weights, means, scales, points)

    def mixture(self, tau: Floats) -> tuple[Floats, Floats, Floats]:
        """p(s | τ), if it is a mixture of C Gaussians, for tau (R, G).

        Log-weights (R, G, C) in any scale, then means and scales (R, G, C, 2). An axis that
        changes nothing may have length 1.
        """
        raise NotImplementedError
