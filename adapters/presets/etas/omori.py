"""The tapered Omori law of the delay between an event and its offspring."""

from typing import NamedTuple

import numpy as np
from scipy.special import gamma

from stppcheck.spec.contract import Floats

# An event is forgotten after this many tapers, when less than e^−100 of its rate is left.
REACH = 100.0
# The relative error of the sum of exponentials, at any age within reach and for p up to MOST_P.
ERROR = 1e-10
MOST_P = 5.0


class Omori(NamedTuple):
    """g(age) = (1 + age / c)^−p · exp(−age / taper), and the delay's density is g / `mass`."""

    c: float
    p: float
    taper: float

    def exponentials(self) -> tuple[Floats, Floats]:
        """Weights and decays, with g(age) = Σ weight · exp(−decay · age) to within `ERROR`.

        It is the trapezoid rule in log s for x^−p = ∫ s^(p − 1) exp(−s x) ds / Γ(p). The nodes
        below the least s form a geometric series, which one term at their mean stands for.
        """
        c, p, taper = self
        step = 1 / (2.7 + p / 5)
        least = ERROR ** (1 / (p + 2)) / (1 + REACH * taper / c)
        nodes = np.exp(np.arange(np.log(40), np.log(least) - 2 * step, -step))
        weights = step * nodes**p / gamma(p)
        weights[-1] /= -np.expm1(-p * step)
        nodes[-1] *= np.expm1(-p * step) / np.expm1(-(p + 1) * step)
        return weights * np.exp(-nodes), nodes / c + 1 / taper

    def mass(self) -> float:
        """The integral of g over all ages."""
        weights, decays = self.exponentials()
        return float((weights / decays).sum())
