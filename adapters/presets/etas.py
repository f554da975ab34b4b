"""An aftershock model without magnitudes, in days and degrees."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets.exciting import SelfExciting
from stppcheck.adapters.presets.places import Gaussians, log
from stppcheck.adapters.presets.process import arguments, simulate
from stppcheck.spec.contract import EventSequence, Floats


@dataclass
class PowerLaws(Gaussians):
    """Components with density (tail / π) (1 + r²)^(−1 − tail), r being in units of the spread."""

    tail: float

    def log_bump(self, squares: Floats) -> Floats:
        return float(np.log(self.tail / np.pi)) - (1 + self.tail) * np.log(1 + squares)

    def offsets(self, count: int, rng: Generator) -> Floats:
        # Student's t with 2 · tail degrees of freedom, rescaled.
        return super().offsets(count, rng) / np.sqrt(rng.chisquare(2 * self.tail, (count, 1)))


@dataclass
class Etas(SelfExciting):
    """kernel(age) = branching · (p − 1) / c · (1 + age / c)^−p, up to age `cutoff`."""

    rate: float = 1.2
    branching: float = 0.7
    c: float = 1e-4
    p: float = 1.1
    cutoff: float = 1e3
    spread: float = 0.05
    tail: float = 0.8
    centre: tuple[float, ...] = (140.0, 36.0)
    extent: tuple[float, ...] = (3.0, 4.0)

    @cached_property
    def examples(self) -> list[EventSequence]:
        return simulate(Etas(**arguments(self, Etas)), self.centre)

    @property
    def reach(self) -> float:
        return self.cutoff

    def log_kernel(self, ages: Floats) -> Floats:
        return log(self.branching * (self.p - 1) / self.c) - self.p * np.log(1 + ages / self.c)

    def kernel_mass(self, ages: Floats, spans: Floats) -> Floats:
        return self._to_come(ages) * -np.expm1((1 - self.p) * np.log1p(spans / (self.c + ages)))

    def kernel_span(self, ages: Floats, masses: Floats) -> Floats:
        return (self.c + ages) * np.expm1(np.log1p(-masses / self._to_come(ages)) / (1 - self.p))

    def background(self) -> Gaussians:
        return Gaussians(np.zeros((1, 1)), np.array([[self.centre]]), np.array(self.extent))

    def scatter(self, log_weights: Floats, parents: Floats, ages: Floats) -> Gaussians:
        return PowerLaws(log_weights, parents, np.full(2, self.spread), self.tail)

    def _to_come(self, ages: Floats) -> Floats:
        """The kernel's integral from `ages` on, were there no cutoff."""
        return self.branching * (1 + ages / self.c) ** (1 - self.p)
