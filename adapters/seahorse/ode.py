"""Dormand–Prince steps for many ODEs at once, each row with step sizes of its own.

Library solvers share one step size and one list of output times between rows. Here a row's
path depends on that row alone, and can be read at any waits. Its first coordinate is the
compensator.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from scipy.integrate import RK45

from stppcheck.spec.contract import Bools, Floats, Ints

TOLERANCE = 1e-5
MOST_STEPS = 5000
# Once intensity × wait is this small and the intensity is falling, no further event comes.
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


def levels_off(system: System, initial: Floats, ceiling: float) -> bool:
    """Whether some row's compensator stops rising below the ceiling."""
    wanted = np.ones(len(initial), dtype=bool)
    for step in _march(system, initial, wanted):
        wanted[step.rows] = step.powers[:, :, 0].sum(axis=0) < ceiling
        if (step.exhausted & wanted[step.rows]).any():
            return True
    return False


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
    raise ArithmeticError(f"the model's ODE cannot be solved past a wait of {stuck:.6g}")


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
