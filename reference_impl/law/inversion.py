"""Inverting a piecewise polynomial at millions of values, by Newton's method in a bracket."""

import numpy as np
from numpy.polynomial.chebyshev import cheb2poly

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.compiling import compiled
from stppcheck.reference_impl.cores import on_cores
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
    inputs = [np.ascontiguousarray(each) for each in (table.edges, table.totals, powers, areas)]
    solve = compiled(_solve)
    on_cores(lambda rows: solve(*(x[rows] for x in inputs), roots[rows]), blocks(*areas.shape))
    roots[areas > table.totals[:, -1:]] = np.inf
    return roots


def _solve(edges: Floats, totals: Floats, powers: Floats, areas: Floats, roots: Floats) -> None:
    """`powers` holds each panel's polynomial in z, which runs from −1 to 1 across the panel."""
    # Unsigned, so that no index is tested for a minus sign.
    terms, panel = np.empty((TERMS, LANES)), np.empty(LANES, np.uint64)
    z, low, high = np.empty(LANES), np.empty(LANES), np.empty(LANES)
    for row, block in np.ndindex(len(areas), -(-areas.shape[1] // LANES)):
        area, root = areas[row, block * LANES :][:LANES], roots[row, block * LANES :]
        before, after, count = totals[row, :-1], totals[row, 1:], len(area)
        panel[:], low[:], high[:] = 0, -1.0, 1.0
        for start in before[1:]:
            for i in range(count):
                panel[i] += start < area[i]
        for i in range(count):
            for k in range(TERMS):
                terms[k, i] = powers[row, panel[i], k]
            rest, rise = area[i] - before[panel[i]], after[panel[i]] - before[panel[i]]
            terms[0, i] -= rest
            z[i] = 2 * rest / rise - 1 if 0 < rest < rise else 0.0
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
        left, right = edges[row, :-1], edges[row, 1:]
        for i in range(count):
            root[i] = left[panel[i]] + (right[panel[i]] - left[panel[i]]) * (z[i] + 1) / 2
