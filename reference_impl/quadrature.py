"""Adaptive one-dimensional quadrature for many integrands at once, with error estimates.

Each panel holds the Chebyshev interpolant of the integrand. The nodes include the panel's ends,
so a jump cannot hide between a panel's last node and its edge.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev

from stppcheck.spec.contract import Floats, Ints

DEGREE = 12
_NODES = chebyshev.chebpts2(DEGREE + 1)
_TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(_NODES, DEGREE)).T
_TO_ANTIDERIVATIVE = chebyshev.chebint(_TO_COEFFICIENTS, lbnd=-1, axis=1)
_TO_DERIVATIVE = chebyshev.chebder(np.eye(DEGREE + 2), axis=1)

Integrand = Callable[[Ints, Floats], Floats]
"""(rows (r,), x (r, G)) -> the values (r, G) of those rows' integrands."""


@dataclass(frozen=True)
class Antiderivative:
    """R integrals as functions of their upper limit.

    `edges`, `totals` and `errors` are (R, P + 1): the integral up to each edge, and an estimate
    of its error. `series` (R, P, DEGREE + 2) is the part of it that accrues inside each panel.
    """

    edges: Floats
    totals: Floats
    errors: Floats
    series: Floats

    def __call__(self, x: Floats) -> Floats:
        """The integrals (R, G) up to x (R, G), which is clipped to the range."""
        panel = _locate(self.edges, x)
        low, high = self.edges[:, :-1].take(panel), self.edges[:, 1:].take(panel)
        z = np.clip(2 * (x - low) / np.where(high > low, high - low, 1.0) - 1, -1, 1)
        return self.totals[:, :-1].take(panel) + self._within(panel, z)

    def error(self, x: Floats) -> Floats:
        return self.errors[:, 1:].take(_locate(self.edges, x))

    def inverse(self, areas: Floats) -> Floats:
        """Where (R, G) a non-negative integrand's integral reaches `areas`; +inf if never.

        By bisection, which suits thousands of values. `law/inversion.py` is for millions.
        """
        panel = _locate(self.totals, areas)
        rest, z = areas - self.totals[:, :-1].take(panel), np.zeros(areas.shape)
        for step in 0.5 ** np.arange(1, 45):
            z += np.where(self._within(panel, z) < rest, step, -step)
        low, high = self.edges[:, :-1].take(panel), self.edges[:, 1:].take(panel)
        return np.where(areas > self.totals[:, -1:], np.inf, low + (high - low) * (z + 1) / 2)

    def take(self, rows: Ints | slice) -> "Antiderivative":
        return Antiderivative(
            self.edges[rows], self.totals[rows], self.errors[rows], self.series[rows]
        )

    def integrand(self) -> "Antiderivative":
        """The polynomials that were integrated. If they never fall, they are the antiderivative
        of their own slope, to be read and inverted alike. The errors remain the integral's."""
        half = np.diff(self.edges)[..., None] / 2
        series = self.series @ _TO_DERIVATIVE / np.where(half > 0, half, np.inf)
        starts = series @ (-1.0) ** np.arange(series.shape[2])
        totals = np.maximum.accumulate(np.hstack([starts[:, :1], _sum(series)]), axis=1)
        series[..., 0] -= starts
        return Antiderivative(self.edges, totals, self.errors, series)

    def _within(self, panel: Ints, z: Floats) -> Floats:
        """Each panel's series at z in [−1, 1], by Clenshaw's recurrence: a term at a time."""
        terms = np.ascontiguousarray(self.series.reshape(-1, self.series.shape[2]).T)
        twice, current, previous = 2 * z, np.zeros_like(z), np.zeros_like(z)
        with np.errstate(invalid="ignore", over="ignore"):
            for term in terms[:0:-1]:
                current, previous = twice * current - previous + term.take(panel), current
            return np.asarray(z * current - previous + terms[0].take(panel))


def integrate(
    integrand: Integrand,
    edges: Floats,
    absolute: float,
    relative: float,
    max_panels: int = 2000,
    cut: Callable[[Floats, Floats], Floats] = lambda low, high: (low + high) / 2,
) -> Antiderivative:
    """Integrates each row over its `edges` (R, P + 1), which are the first panels.

    Panels are `cut` in two until each one's error is below absolute + relative × the integral up
    to it, or there are `max_panels`. The caller judges convergence from the result's errors.
    """
    low, high = edges[:, :-1], edges[:, 1:]
    series, error = _panels(integrand, np.arange(len(edges)), low, high)
    while True:
        totals = np.cumsum(_sum(series), axis=1)
        middle = cut(low, high)
        with np.errstate(invalid="ignore"):
            excess = error - absolute - relative * np.abs(totals)
        excess = np.where((excess > 0) & (low < middle) & (middle < high), excess, 0.0)
        count = min(int((excess > 0).sum(axis=1).max()), max_panels - low.shape[1])
        if count <= 0:
            break
        # Every unfinished row halves the same number of panels, so the arrays stay rectangular;
        # finished rows are padded with empty panels at their end.
        active = np.flatnonzero(excess.any(axis=1))
        worst = active[:, None], np.argsort(-excess[active], axis=1)[:, :count]
        new_low = np.hstack([low[worst], middle[worst]])
        new_high = np.hstack([middle[worst], high[worst]])
        new_series, new_error = _panels(integrand, active, new_low, new_high)
        end = np.repeat(edges[:, -1:], count, axis=1)
        low, high = np.hstack([low, end]), np.hstack([high, end])
        series = np.pad(series, [(0, 0), (0, count), (0, 0)])
        error = np.pad(error, [(0, 0), (0, count)])
        added = np.broadcast_to(np.arange(-count, 0), worst[1].shape)
        slots = active[:, None], np.hstack([worst[1], added])
        low[slots], high[slots] = new_low, new_high
        series[slots], error[slots] = new_series, new_error
        order = active[:, None], np.lexsort((high[active], low[active]), axis=1)
        for each in (low, high, series, error):
            each[active] = each[order]
    start = [(0, 0), (1, 0)]
    return Antiderivative(
        np.hstack([low, edges[:, -1:]]),
        np.pad(totals, start),
        np.pad(np.cumsum(error, axis=1), start),
        series,
    )


def _panels(integrand: Integrand, rows: Ints, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """Each panel's antiderivative series, and its error from the three highest terms."""
    half = (high - low)[..., None] / 2
    x = low[..., None] + half * (_NODES + 1)
    values = integrand(rows, x.reshape(len(rows), -1)).reshape(x.shape)
    with np.errstate(invalid="ignore", over="ignore"):
        values = values * half
        error = _sum(np.abs(values @ _TO_COEFFICIENTS[:, -3:]))
        return values @ _TO_ANTIDERIVATIVE, error


def _locate(edges: Floats, x: Floats) -> Ints:
    """The panel that holds each x (R, G), counted through all rows: a binary search in each."""
    starts, count = edges[:, :-1].ravel(), edges.shape[1] - 1
    panel = np.repeat(np.arange(len(x)) * count, x.shape[1]).reshape(x.shape)
    while count > 1:
        panel += count // 2 * (starts.take(panel + count // 2) < x)
        count -= count // 2
    return panel


def _sum(series: Floats) -> Floats:
    """Over the last axis, which is so short that `sum` takes several times as long."""
    return np.asarray(np.einsum("...k->...", series))
