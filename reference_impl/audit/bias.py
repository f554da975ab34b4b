"""What a fault does to the NLL."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from stppcheck.spec.contract import Floats

TWO_SIDED_95 = 1.96


@dataclass(frozen=True)
class Bias:
    """The reported NLL less the honest one, in nats an event, and its 95% error.

    A negative bias flatters the model.
    """

    value: float
    error: float

    @classmethod
    def of(cls, differences: Floats) -> Bias:
        """From a sample of targets. An infinite difference counts as a large one."""
        sample = differences.clip(-1e3, 1e3)
        return cls(float(sample.mean()), TWO_SIDED_95 * float(np.sqrt(sample.var() / len(sample))))

    def __str__(self) -> str:
        return f"{self.value:+.4g} ± {self.error:.1g} nats an event"

    def __add__(self, other: Bias) -> Bias:
        return Bias(self.value + other.value, float(np.hypot(self.error, other.error)))
