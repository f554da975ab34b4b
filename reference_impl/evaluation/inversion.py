"""Inverting a piecewise polynomial at millions of values, by Newton's method in a bracket."""

import numpy as np
from numpy.polynomial.chebyshev import cheb2poly

from stppcheck.reference_impl.compiling import compiled
from stppcheck.reference_impl.quadrature import DEGREE, Antiderivative
from stppcheck.spec.contract import Floats

TERMS = DEGREE + 2
_TO_POWERS = np.array([np.pad(cheb2poly([0] * k + [1]), (0, TERMS - 1 - k)) for k in range(TERMS)])
# This many roots step together, in loops that vectorise.
LANES = 64
# Newton's error is then about the square of this share of a panel.
LAST_STEP = 1e-7


def invert(table: Antiderivative, areas: Floats) -> Floats:
    """Where (R, G) each row's rising function reaches `areas` (R, G); +inf if it never does."""
    powers = table.series @ _TO_POWERS[: table.series.shape[2]]
    roots = np.empty(areas.shape)
    inputs = (np.ascontiguousarray(each) for each in (table.edges, table.totals, powers, areas))
    compiled(_solve)(*inputs, roots)
    roots[areas > table.totals[:, -1:]] = np.inf
    return roots


def _solve(edges: Floats, totals: Floats, powers: Floats, areas: Floats, roots: Floats) -> None:
    """`powers` holds each panel's polynomial in z, which runs from −1 to 1 across the panel."""
    terms = np.empty((TERMS, LANES))
    z, low, high = np.empty(LANES), np.empty(LANES), np.empty(LANES)
    middle, half = np.empty(LANES), np.empty(LANES)
    for first in range(0, areas.size, LANES):
        count = min(LANES, areas.size - first)
        for i in range(count):
            row, area = (first + i) // areas.shape[1], areas.flat[first + i]
            panel, left = 0, powers.shape[1]
            while left > 1:
                panel += left // 2 * (totals[row, panel + left // 2] < area)
                left -= left // 2
            for k in range(TERMS):
                terms[k, i] = powers[row, panel, k]
            rest, rise = area - totals[row, panel], totals[row, panel + 1] - totals[row, panel]
            terms[0, i] -= rest
            z[i], low[i], high[i] = 2 * rest / rise - 1 if 0 < rest < rise else 0.0, -1.0, 1.0
            half[i] = (edges[row, panel + 1] - edges[row, panel]) / 2
            middle[i] = edges[row, panel] + half[i]
        for _ in range(60):
            moving = 0
            for i in range(count):
                x, excess, slope = z[i], 0.0, 0.0
                for k in range(TERMS - 1, -1, -1):
                    excess, slope = excess * x + terms[k, i], slope * x + excess
                a, b = (x if excess < 0 else low[i]), (high[i] if excess < 0 else x)
                newton = x - excess / slope
                z[i] = newton if (a <= newton) & (newton <= b) else (a + b) / 2
                low[i], high[i] = a, b
                moving += abs(z[i] - x) > LAST_STEP
            if not moving:
                break
        for i in range(count):
            roots.flat[first + i] = middle[i] + half[i] * z[i]
