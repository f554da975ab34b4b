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
        rows, panel = _locate(self.edges, x)
        low, high = self.edges[rows, panel], self.edges[rows, panel + 1]
        z = np.clip(2 * (x - low) / np.where(high > low, high - low, 1.0) - 1, -1, 1)
        return self.totals[rows, panel] + _evaluate(self.series[rows, panel], z)

    def error(self, x: Floats) -> Floats:
        rows, panel = _locate(self.edges, x)
        return self.errors[rows, panel + 1]

    def inverse(self, areas: Floats) -> Floats:
        """Where (R, G) a non-negative integrand's integral reaches `areas`; +inf if never."""
        rows, panel = _locate(self.totals, areas)
        series, rest = self.series[rows, panel], areas - self.totals[rows, panel]
        z = np.zeros_like(areas)
        for step in 0.5 ** np.arange(1, 41):
            z += np.where(_evaluate(series, z) < rest, step, -step)
        low, high = self.edges[rows, panel], self.edges[rows, panel + 1]
        return np.where(areas > self.totals[:, -1:], np.inf, low + (high - low) * (z + 1) / 2)


def integrate(
    integrand: Integrand, edges: Floats, absolute: float, relative: float, max_panels: int = 2000
) -> Antiderivative:
    """Integrates each row over its `edges` (R, P + 1), which are the first panels.

    Panels are halved until each one's error is below absolute + relative × the integral up to
    it, or there are `max_panels`. The caller judges convergence from the result's errors.
    """
    low, high = edges[:, :-1], edges[:, 1:]
    series, error = _panels(integrand, np.arange(len(edges)), low, high)
    while True:
        totals = np.cumsum(series.sum(axis=2), axis=1)
        middle = (low + high) / 2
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
        new_low, new_high = (
            np.hstack([low[worst], middle[worst]]),
            np.hstack([middle[worst], high[worst]]),
        )
        new_series, new_error = _panels(integrand, active, new_low, new_high)
        end = np.repeat(edges[:, -1:], count, axis=1)
        low, high = np.hstack([low, end]), np.hstack([high, end])
        series, error = (
            np.pad(series, [(0, 0), (0, count), (0, 0)]),
            np.pad(error, [(0, 0), (0, count)]),
        )
        added = np.broadcast_to(np.arange(-count, 0), worst[1].shape)
        slots = active[:, None], np.hstack([worst[1], added])
        low[slots], high[slots], series[slots], error[slots] = (
            new_low,
            new_high,
            new_series,
            new_error,
        )
        order = np.arange(len(edges))[:, None], np.lexsort((high, low), axis=1)
        low, high, series, error = low[order], high[order], series[order], error[order]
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
        error = np.abs(values @ _TO_COEFFICIENTS[:, -3:]).sum(axis=2)
        return values @ _TO_ANTIDERIVATIVE, error


def _locate(edges: Floats, x: Floats) -> tuple[Ints, Ints]:
    panel = [np.searchsorted(row[1:-1], values) for row, values in zip(edges, x, strict=True)]
    return np.arange(len(edges))[:, None], np.array(panel)


def _evaluate(series: Floats, z: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(chebyshev.chebval(z, np.moveaxis(series, -1, 0), tensor=False))
