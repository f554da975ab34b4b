"""The Gutenberg–Richter law, for magnitudes that may be rounded."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets.places import Distribution, log
from stppcheck.spec.contract import EventSequence, Floats, Ints

BINS = (1, 0.5, 0.25, 0.2, 0.1, 0.05, 0.02, 0.01, 0.001)


@dataclass(frozen=True)
class GutenbergRichter(Distribution):
    """Exponential with rate β = b ln 10, from the lower edge of the bin that is centred on `cut`.

    Rounded magnitudes stand at their bins' centres, where density × `bin` is just under the bin's
    chance. A law that began at `cut` itself would gain about β · bin / 2 nats from the rounding.
    A share `below` lies under the edge, with the same law mirrored.
    """

    b: float
    cut: float
    bin: float = 0.0
    below: float = 0.0

    @classmethod
    def fitted(cls, data: Sequence[EventSequence], cut: float | None = None) -> Self | None:
        """By maximum likelihood, from `cut` or the recorded one; None if no magnitudes differ.

        With neither, it is the least of the n magnitudes, and a new one is below with chance
        1 / (n + 1).
        """
        found = [each for each in data if len(each) and "magnitude" in each.marks]
        values = np.concatenate([[], *(each.marks["magnitude"] for each in found)])
        values = values[np.isfinite(values)]
        if len(np.unique(values)) < 2:
            return None
        least, width = float(values.min()), _bin_width(values)
        if cut is None:
            cut = min(each.source.cuts.get("magnitude", -np.inf) for each in found)
        below = 0.0 if np.isfinite(cut) else 1 / (len(values) + 1)
        if below:
            cut = least
        elif width:
            lowest_bin = least - width * np.floor((least - cut) / width + 1e-3)
            cut = min(round(float(lowest_bin), 9), cut + width / 2)
        mean = np.abs(values - cut).mean()
        beta = np.log1p(width / mean) / width if width else 1 / mean
        return cls(float(beta / np.log(10)), float(cut), width, below)

    @property
    def beta(self) -> float:
        return float(self.b * np.log(10))

    @property
    def edge(self) -> float:
        return self.cut - self.bin / 2

    @property
    def interval(self) -> tuple[float, float]:
        """As an adapter's `marks` declares it."""
        return -np.inf if self.below else self.edge, np.inf

    def log_density(self, points: Floats) -> Floats:
        excess = points[..., 0] - self.edge
        shares = np.where(excess < 0, self.below, 1 - self.below)
        return log(shares * self.beta) - self.beta * np.abs(excess)

    def draw(self, rows: Ints, rng: Generator) -> Floats:
        sides = np.where(rng.random(len(rows)) < self.below, -1, 1)
        return np.asarray(self.edge + sides * rng.exponential(1 / self.beta, len(rows)))[:, None]


def _bin_width(values: Floats) -> float:
    """The coarsest grid that the values are rounded to, or 0."""
    steps = np.unique(values) - values.min()
    on_grid = (each for each in BINS if np.abs(steps / each - np.rint(steps / each)).max() < 1e-3)
    return float(next(on_grid, 0))
