"""A recurrent model whose compensator comes from a fixed quadrature rule."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets.recurrent import Recurrent
from stppcheck.spec.contract import Floats


@dataclass
class Quadrature(Recurrent):
    """λ(τ) = exp(level) · (floor + burst / (1 + τ / time_scale)²) / time_scale.

    The compensator is the midpoint rule on panels with edges τ (k / panels)². It is low by at most
    0.62% on any wait. Draws follow the intensity, not the rule.
    """

    time_scale: float = 0.004
    centre: tuple[float, ...] = (-3.0, 8.0)
    extent: tuple[float, ...] = (0.05, 0.2)
    floor: float = 0.5
    burst: float = 1.5
    panels: int = 8

    nll_kind = "numerical_quadrature"

    def width(self, state: Floats) -> int:
        return self.panels

    def log_rate(self, state: Floats, tau: Floats) -> Floats:
        shape = self.floor + self.burst / (1 + tau / self.time_scale) ** 2
        return super().log_rate(state, tau) + np.log(shape)

    def rule(self) -> tuple[Floats, Floats]:
        """Nodes and weights on [0, 1]: midpoints of panels that crowd towards the burst at 0."""
        edges = np.linspace(0, 1, self.panels + 1) ** 2
        return (edges[:-1] + edges[1:]) / 2, np.diff(edges)

    def compensator(self, state: Floats, tau: Floats) -> Floats:
        nodes, weights = self.rule()
        rates = np.exp(self.log_rate(state, (tau[..., None] * nodes).reshape(len(tau), -1)))
        return tau * (rates.reshape(*tau.shape, -1) @ weights)

    def ceiling(self, state: Floats) -> Floats:
        """A bound on the ground intensity, (R,): it is highest at a wait of 0."""
        return np.exp(self.log_rate(state, np.zeros((len(state), 1))))[:, 0]

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        """By thinning, so that the draws follow the intensity and not the rule."""
        ceiling, waits = self.ceiling(state), np.zeros(len(state) * n)
        pending = np.arange(len(waits))
        while len(pending):
            rows = pending // n
            waits[pending] += rng.standard_exponential(len(rows)) / ceiling[rows]
            rates = np.exp(self.log_rate(state[rows], waits[pending, None]))[:, 0]
            pending = pending[rng.random(len(rows)) * ceiling[rows] > rates]
        return waits.reshape(len(state), n)
