"""Dormand–Prince steps for many ODEs at once, each row with step sizes of its own.

Library solvers share one step size and one list of output times between rows. Here a row's
path depends on that row alone, and can be read at any waits. Its first coordinate is the
integral of the rate.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from scipy.integrate import RK45

from stppcheck.spec.contract import Bools, Floats, Ints

TOLERANCE = 1e-5
MOST_STEPS = 5000
# Once rate × wait is this small and the rate is falling, no further event comes.
NEGLIGIBLE = 1e-9
_STAGES = [*(RK45.A[stage, :stage] for stage in range(1, 6)), RK45.B]


class System(Protocol):
    def take(self, rows: Any) -> Self: ...

    def derivative(self, tau: Floats, state: Floats) -> Floats:
        """tau (R,) and state (R, D) → (R, D)."""


@dataclass(frozen=True)
class Step:
    """For these rows, the state at start + x · width is Σ_k powers[k] x^k, for x in [0, 1]."""

    rows: Ints
    start: Floats
    width: Floats
    powers: Floats
    exhausted: Bools


def states_at(system: System, initial: Floats, tau: Floats, columns: Any = slice(None)) -> Floats:
    """Some columns of the state: initial (R, D) and tau (R, G) → (R, G, columns)."""
    states = np.full((*tau.shape, initial[:, columns].shape[1]), np.nan)
    wanted = np.ones(len(tau), dtype=bool)
    for step in _march(system, initial, wanted):
        x = (tau[step.rows] - step.start[:, None]) / step.width[:, None]
        wanted[step.rows] = (x > 1).any(axis=1)
        here = (x <= 1) & np.isnan(states[step.rows, :, 0])
        vandermonde = np.vander(np.where(here, x, 0).ravel(), 5, True).reshape(*x.shape, 5)
        values = vandermonde @ step.powers[:, :, columns].swapaxes(0, 1)
        row, column = np.nonzero(here)
        states[step.rows[row], column] = values[row, column]
    return states


def first_passage(system: System, initial: Floats, levels: Floats) -> Floats:
    """The waits at which the first coordinate reaches the levels (R, n), or +inf."""
    waits = np.full(levels.shape, np.inf)
    wanted = np.ones(len(levels), dtype=bool)
    for step in _march(system, initial, wanted):
        pending = np.isinf(waits[step.rows])
        here = pending & (levels[step.rows] <= step.powers[:, :, 0].sum(axis=0)[:, None])
        wanted[step.rows] = (pending & ~here).any(axis=1) & ~step.exhausted
        row, column = np.nonzero(here)
        x = _crossing(step.powers[:, row, 0], levels[step.rows[row], column])
        waits[step.rows[row], column] = step.start[row] + x * step.width[row]
    return waits


def solve(excess: Callable[[Any, Floats], tuple[Floats, Floats]], guess: Floats) -> Floats:
    """Roots in [0, 1] of increasing functions, by Newton's method inside a shrinking bracket.

    `excess(which, x)` gives the values and slopes of the functions at the indices `which`.
    """
    roots = np.empty(len(guess))
    which, x, low, high = np.arange(len(guess)), guess, np.zeros_like(guess), np.ones_like(guess)
    for _ in range(60):
        value, slope = excess(which, x)
        low, high = np.where(value < 0, x, low), np.where(value < 0, high, x)
        newton = x - value / slope
        inside = (newton == x) | ((low < newton) & (newton < high))
        roots[which] = better = np.where(inside, newton, (low + high) / 2)
        moving = np.flatnonzero(abs(better - x) > TOLERANCE)
        if not len(moving):
            break
        which, x, low, high = which[moving], better[moving], low[moving], high[moving]
    return roots


def _crossing(powers: Floats, levels: Floats) -> Floats:
    def excess(which: Any, x: Floats) -> tuple[Floats, Floats]:
        c0, c1, c2, c3, c4 = powers[:, which]
        value = c0 + x * (c1 + x * (c2 + x * (c3 + x * c4)))
        return value - levels[which], c1 + x * (2 * c2 + x * (3 * c3 + x * 4 * c4))

    return solve(excess, (levels - powers[0]) / powers[1:].sum(axis=0))


def _march(system: System, initial: Floats, wanted: Bools) -> Iterator[Step]:
    """Accepted steps from τ = 0 on, for as long as the caller leaves a row `wanted`."""
    tau, state = np.zeros(len(initial)), initial.copy()
    slope = system.derivative(tau, state)
    width = 1 / np.fmax(slope[:, 0], 1)
    for _ in range(MOST_STEPS):
        rows = np.flatnonzero(wanted)
        if not len(rows):
            return
        h = width[rows]
        slopes, end = _stages(system.take(rows), tau[rows], h, state[rows], slope[rows])
        error = h[:, None] * _combine(RK45.E, slopes) / (1 + np.maximum(abs(state[rows]), abs(end)))
        ratio = np.nan_to_num(abs(error).max(axis=1) / TOLERANCE, nan=np.inf)
        width[rows] = h * np.clip(0.9 * (ratio + 1e-10) ** -0.2, 0.1, 10)
        good = ratio <= 1
        rows, h, slopes = rows[good], h[good], slopes[:, good]
        powers = np.concatenate([state[None, rows], h[:, None] * _combine(RK45.P.T, slopes)])
        first, last = slopes[0, :, 0], slopes[-1, :, 0]
        exhausted = (last <= first) & (last * (tau[rows] + h) < NEGLIGIBLE)
        yield Step(rows, tau[rows], h, powers, exhausted)
        tau[rows], state[rows], slope[rows] = tau[rows] + h, end[good], slopes[-1]
    stuck = tau[wanted].min(initial=np.inf)
    raise ArithmeticError(f"the model's rate cannot be integrated past {stuck:.6g} of its units")


def _stages(
    system: System, tau: Floats, h: Floats, state: Floats, slope: Floats
) -> tuple[Floats, Floats]:
    slopes, end = np.empty((7, *state.shape)), state
    slopes[0] = slope
    for stage, weights in enumerate(_STAGES, start=1):
        end = state + h[:, None] * _combine(weights, slopes[:stage])
        slopes[stage] = system.derivative(tau + weights.sum() * h, end)
    return slopes, end


def _combine(weights: Floats, slopes: Floats) -> Floats:
    sums = weights @ slopes.reshape(len(slopes), -1)
    return sums.reshape(*weights.shape[:-1], *slopes.shape[1:])
