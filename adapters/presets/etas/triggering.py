"""What the events of a catalogue add to the intensity."""

from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import gammaln

from stppcheck.adapters.presets.etas.omori import Omori
from stppcheck.adapters.presets.events import Watched
from stppcheck.reference_impl.compiling import compiled
from stppcheck.spec.contract import Floats, Ints

# Such a kernel is all but Gaussian, and `elementary.power` is accurate up to it.
MOST_TAIL = 20.0


class Kernel(NamedTuple):
    """An event m above the cut has productivity · exp(alpha m) offspring on average.

    Their delays follow the Omori law. In D dimensions their offsets have a density in proportion
    to (1 + r² / w²)^−(D/2 + tail), where w² = spread² · exp(gamma m).
    """

    productivity: float
    alpha: float
    c: float
    p: float
    taper: float
    spread: float
    gamma: float
    tail: float

    @property
    def omori(self) -> Omori:
        return Omori(self.c, self.p, self.taper)

    def heights(self, excess: Floats) -> Floats:
        """Each event's rate of offspring at age 0."""
        return self.productivity / self.omori.mass() * np.exp(self.alpha * excess)

    def widths(self, excess: Floats) -> Floats:
        return self.spread * np.exp(self.gamma / 2 * excess)

    def offsets(self, excess: Floats, dimensions: int, rng: Generator) -> Floats:
        """One offspring's offset from each event: Student's t with 2 · tail degrees of freedom."""
        scales = self.widths(excess) / np.sqrt(rng.chisquare(2 * self.tail, len(excess)))
        return rng.standard_normal((len(excess), dimensions)) * scales[:, None]


class Triggering:
    """N events with `places` (N, D) and magnitudes `excess` above the cut.

    History r is events `first[r]..last[r]`, and `tau` is the wait after its last event.
    """

    def __init__(self, kernel: Kernel, times: Floats, places: Floats, excess: Floats) -> None:
        self.kernel, self.times, self.places, self.excess = kernel, times, places, excess
        self.heights = kernel.heights(excess)
        self.falloff = places.shape[1] / 2 + kernel.tail

    def in_time(self, first: Ints, last: Ints, tau: Floats) -> tuple[Floats, Floats]:
        """The triggered part of the ground intensity and of its compensator, at waits (R, G)."""
        rates, compensators, omori = np.empty(tau.shape), np.empty(tau.shape), self.kernel.omori
        histories = first, last, np.argsort(last), _plain(tau)
        _loop("time_sums")(
            self.times, self.heights, *histories, omori, *omori.exponentials(), rates, compensators
        )
        return rates, compensators

    def in_space(self, first: Ints, last: Ints, tau: Floats, points: Floats) -> Floats:
        """The triggered intensity (R, M), at waits (R,) and places (R, M, D)."""
        if not self.places.shape[1]:
            return self.in_time(first, last, tau[:, None])[0].repeat(points.shape[1], axis=1)
        totals, query = np.zeros(points.shape[:2]), (first, last, _plain(tau), _padded(points))
        _loop("pair_sums")(*self._parents, *query, self.kernel.omori, self.falloff, totals)
        return totals

    def moments(self, first: Ints, targets: Ints) -> Floats:
        """The sums (R, 8) of `sums.pair_moments`, over the events before each target."""
        totals, query = np.empty((len(targets), 8)), (self.excess, first, targets)
        _loop("pair_moments")(*self._parents, *query, self.kernel.omori, self.falloff, totals)
        return totals

    def expected(self, data: Watched) -> Floats:
        """The triggered compensator over each sequence's watch (B,), from gap to gap."""
        opens, closes = data.ages
        follows = np.append(data.owner[1:] == data.owner[:-1], False)[: len(closes)]
        ends = np.where(follows, np.diff(self.times, append=np.inf), np.inf).clip(max=closes)
        last = np.flatnonzero(ends > opens)
        cut = last[opens[last] > 0]
        rows, tau = np.append(last, cut), np.append(ends[last], opens[cut])
        parts = self.in_time(data.first[rows], rows, tau[:, None])[1][:, 0]
        parts[len(last) :] *= -1
        return np.bincount(data.owner[rows], parts, len(data.start)).astype(np.float64)

    def draw_parents(
        self, first: Ints, last: Ints, tau: Floats | None, rate: float, own: Floats, rng: Generator
    ) -> tuple[Floats, Ints]:
        """Waits and parents (R, n, H) of paths whose events have the excess magnitudes `own`.

        A parent is −1 for the background, or counts through the N events and on through `own`.
        If the wait `tau` is given, the parent is drawn given that wait.
        """
        waits, parents = np.empty(own.shape), np.empty(own.shape, dtype=np.int64)
        heights = np.append(self.heights, self.kernel.heights(own))
        query = first, last, np.zeros(len(last)) if tau is None else _plain(tau), tau is not None
        _loop("draw_parents")(
            self.times, heights, *query, rate, self.kernel.omori, rng, waits, parents
        )
        return waits, parents

    @cached_property
    def _parents(self) -> tuple[Floats, Floats, Floats, Floats]:
        widths, dimensions = self.kernel.widths(self.excess), self.places.shape[1]
        log_peaks = gammaln(self.falloff) - gammaln(self.kernel.tail)
        log_peaks += np.log(self.heights) - dimensions * np.log(np.sqrt(np.pi) * widths)
        return self.times, _plain(_padded(self.places).T), log_peaks, widths**-2


def _loop(name: str) -> Callable[..., None]:
    return compiled(getattr(import_module(f"{__package__}.sums"), name))


def _plain(values: Floats) -> Floats:
    """One layout for every input, and so one compilation."""
    return np.array(values, dtype=np.float64, order="C")


def _padded(places: Floats) -> Floats:
    padded = np.zeros((*places.shape[:-1], 3))
    padded[..., : places.shape[-1]] = places
    return padded
