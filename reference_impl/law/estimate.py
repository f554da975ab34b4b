"""Values with a bound on their error."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from stppcheck.spec.contract import Floats


class Unsettled(ArithmeticError):
    """One of the kit's own integrals did not converge."""


@dataclass(frozen=True)
class Estimate:
    """An infinite error says that the value is unknown."""

    value: Floats
    error: Any = 0.0

    def __iter__(self) -> Iterator[Any]:
        return iter((self.value, self.error))

    def __add__(self, other: Estimate) -> Estimate:
        return Estimate(self.value + other.value, self.error + other.error)

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.value - other.value, self.error + other.error)

    def reshape(self, *shape: int) -> Estimate:
        error = np.broadcast_to(self.error, self.value.shape)
        return Estimate(self.value.reshape(shape), error.reshape(shape))

    def log(self) -> Estimate:
        """The logarithm, with an infinite error where the value is lost in its own."""
        clear = (self.value > 4 * self.error) | (self.error == 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            error = np.where(clear, np.nan_to_num(2 * self.error / self.value), np.inf)
            return Estimate(np.log(np.where(clear, self.value, 1.0)), error)

    def exp(self) -> Estimate:
        with np.errstate(over="ignore", invalid="ignore"):
            value = np.exp(self.value)
            return Estimate(value, np.where(self.error < 1, value * np.expm1(self.error), np.inf))
