"""Integrals and derivatives in the wait, over many decades and with bounds on their errors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stppcheck.reference_impl.law.estimate import Estimate, Unsettled
from stppcheck.reference_impl.quadrature import Antiderivative, Integrand, integrate
from stppcheck.spec.contract import Floats, Ints
from stppcheck.spec.tolerance import Tolerance

OfWaits = Callable[[Floats], Floats]
"""Waits (R, G) -> values (R, G)."""

_MOST_PANELS = 4000


@dataclass(frozen=True)
class WaitIntegral:
    """∫ f from wait 0, taken in log τ so that each decade gets its own panels.

    `head` (R, 1) is the part below the first edge, where the clock gives out.
    """

    body: Antiderivative
    head: Estimate

    def __call__(self, tau: Floats) -> Estimate:
        x = np.log(tau)
        return self.head + Estimate(self.body(x), self.body.error(x))

    def inverse(self, values: Floats) -> Floats:
        return np.exp(self.body.inverse(np.maximum(values - self.head.value, 0.0)))


def over_waits(
    function: Integrand,
    log_edges: Floats,
    aim: Tolerance,
    tolerance: Tolerance,
    clock_step: float,
    claimed: OfWaits | None = None,
) -> WaitIntegral:
    """Integrates each row of `function(rows, waits)`, from first panels with these `log_edges`.

    A panel is halved until its error is within `aim`, and the whole must be near `tolerance`.
    `claimed` is what someone says the integral is. It only shows where to look for narrow peaks.
    """

    def integrand(rows: Ints, x: Floats) -> Floats:
        return np.exp(x) * function(rows, np.exp(x))

    def over(edges: Floats) -> Antiderivative:
        return integrate(integrand, edges, aim.absolute, aim.relative, _MOST_PANELS)

    body = over(log_edges)
    if claimed:
        body = _with_missed_peaks(claimed, body, over, tolerance)
    # The clock's steps make a staircase of the function, which no refinement smooths.
    peak = np.nan_to_num(np.diff(body.totals) / np.diff(np.exp(body.edges))).max(axis=1)
    unsettled = body.errors > 10 * tolerance.at(body.totals) + 100 * clock_step * peak[:, None]
    if unsettled[np.isfinite(body.totals)].any():
        raise Unsettled("an integral over the wait did not converge")
    earliest = integrand(np.arange(len(log_edges)), log_edges[:, :1] + np.arange(3))
    return WaitIntegral(body, _head(earliest))


def _head(values: Floats) -> Estimate:
    """∫ f below the first edge, from τf (R, 3) there and at e and e² times that wait.

    τf is taken to be a power of τ, which covers a pole at 0. Two estimates of the power give the
    error, and a power other than 1 adds to it.
    """
    powers = np.clip(np.nan_to_num(np.diff(np.log(values), axis=1), nan=1.0), 0.01, None)
    head, other = np.hsplit(values[:, :1] / powers, 2)
    unusual = np.minimum(np.abs(powers[:, :1] - 1), 0.02)
    return Estimate(head, 10 * np.abs(head - other) + unusual * head)


def _with_missed_peaks(
    claimed: OfWaits,
    body: Antiderivative,
    over: Callable[[Floats], Antiderivative],
    tolerance: Tolerance,
) -> Antiderivative:
    """Looks again, ever closer, wherever the claimed integral rises and the kit's does not."""
    before = np.inf
    for _ in range(6):
        surplus = claimed(np.exp(body.edges)) - body.totals
        unexplained = np.nan_to_num(np.diff(surplus, axis=1), posinf=0.0)
        room = tolerance.at(body.totals[:, 1:]) + np.diff(body.errors, axis=1)
        unexplained[unexplained < room] = 0
        # A peak stays in one piece as its panel is cut up; a wrong claim's error spreads.
        if not unexplained.any() or (np.isfinite(before) and unexplained.max() < before / 4):
            break
        before = unexplained.max()
        worst = np.argsort(-unexplained, axis=1)[:, :8]
        low, high = (np.take_along_axis(body.edges, worst + side, axis=1) for side in (0, 1))
        finer = np.linspace(low, high, 17, axis=2)[:, :, 1:-1].reshape(len(low), -1)
        body = over(np.sort(np.hstack([body.edges, finer]), axis=1))
    return body


def slope(function: OfWaits, tau: Floats, noise: float, clock_step: float) -> Estimate:
    """The derivative (R, G), by five-point differences at the best of several steps.

    `noise` is the relative error of one value of the function.
    """
    steps = tau[..., None] * np.array([1e-1, 1e-2, 1e-3, 1e-5, 1e-7])
    waits = tau[..., None, None] + steps[..., None] * np.arange(-2, 3)
    values = function(waits.reshape(len(tau), -1)).reshape(waits.shape)
    slopes = values @ np.array([1, -8, 0, 8, -1]) / (12 * steps)
    # The third difference measures curvature, and the fourth a kink between the nodes. Rounding
    # is not relative to the value alone, which is often a difference of larger terms.
    bends = sum(np.abs(np.diff(values, order)).max(axis=-1) for order in (3, 4))
    rounding = noise * (10 + np.abs(values[..., -1])) + 2 * clock_step * np.abs(slopes)
    errors = np.nan_to_num((bends + rounding) / steps, nan=np.inf, posinf=np.inf)
    best = np.argmin(errors, axis=-1)[..., None]
    value = np.take_along_axis(slopes, best, axis=-1)
    # A wide step can miss a narrow peak altogether, so the other steps have to agree.
    dissent = np.nan_to_num(np.abs(slopes - value) - errors).max(axis=-1)
    return Estimate(value[..., 0], errors.min(axis=-1) + 2 * dissent.clip(0))
