"""Places from a continuous normalising flow, conditioned on the history and the wait."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torchdiffeq import odeint

from stppcheck.adapters.presets.places import Distribution
from stppcheck.adapters.presets.recurrent import Recurrent
from stppcheck.spec.contract import Floats, Ints

UNITS = 6


@dataclass
class Flow(Recurrent):
    """z(0) ~ N(0, I), dz/du = tanh(z A + (h, wait) B + u c) D, and s = centre + extent · z(1)."""

    time_scale: float = 12.0
    centre: tuple[float, ...] = (-70.0, -20.0)
    extent: tuple[float, ...] = (2.5, 8.0)
    seed: int = 0
    steps: int = 12

    nll_kind = "exact_ode"
    spatial_sampler = "exact_inverse_flow"

    @cached_property
    def weights(self) -> tuple[Tensor, ...]:
        """A, B, c and D."""
        rng = np.random.default_rng(self.seed)
        shapes = (2, UNITS), (4, UNITS), (UNITS,), (UNITS, 2)
        return tuple(torch.from_numpy(rng.normal(0, 0.7, shape)) for shape in shapes)

    def width(self, state: Floats) -> int:
        return UNITS

    def places(self, state: Floats, tau: Floats) -> Distribution:
        return FlowPlaces(self, np.column_stack([state, self.squash(tau)]))

    def velocity(self, u: Tensor, z: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """dz/du (N, 2) and its divergence (N,), the exact trace of its Jacobian."""
        a, _, c, d = self.weights
        units = torch.addmm(bias + u * c, z, a).tanh_()
        return units @ d, (1 - units**2) @ (a.T * d).sum(dim=1)

    def transport(
        self, z: Floats, conditions: Floats, start: float, end: float
    ) -> tuple[Floats, Floats]:
        """Points (N, 2) carried from u = `start` to `end`, and that map's log-determinant (N,)."""
        bias = torch.from_numpy(conditions) @ self.weights[1]

        def slope(u: Tensor, y: Tensor) -> Tensor:
            return torch.column_stack(self.velocity(u, y[:, :2], bias))

        # Fixed steps, so that a point's result does not depend on its batch mates.
        path = odeint(
            slope,
            torch.from_numpy(np.column_stack([z, np.zeros(len(z))])),
            torch.tensor([start, end], dtype=torch.float64),
            method="rk4",
            options={"step_size": 1 / self.steps},
        ).numpy()
        return path[-1, :, :2], path[-1, :, 2]

    def log_base(self, z: Floats) -> Floats:
        """The standard normal's log-density at z (N, 2), with the change to raw units."""
        return np.asarray(-0.5 * (z**2).sum(axis=1) - np.log(2 * np.pi * np.prod(self.extent)))

    def pull_back(self, places: Floats, conditions: Floats) -> Floats:
        """The log-density (N,) of places (N, 2), found by running the flow backwards."""
        z, log_determinant = self.transport((places - self.centre) / self.extent, conditions, 1, 0)
        return self.log_base(z) + log_determinant

    def push_forward(self, noise: Floats, conditions: Floats) -> tuple[Floats, Floats]:
        """Places (N, 2) from standard normal noise, and the log-density tracked on the way."""
        z, log_determinant = self.transport(noise, conditions, 0, 1)
        return self.centre + z * self.extent, self.log_base(noise) - log_determinant


@dataclass
class FlowPlaces(Distribution):
    flow: Flow
    conditions: Floats

    def log_density(self, points: Floats) -> Floats:
        conditions = self.conditions.repeat(points.shape[1], axis=0)
        return self.flow.pull_back(points.reshape(-1, 2), conditions).reshape(points.shape[:2])

    def draw(self, rows: Ints, rng: Generator) -> Floats:
        return self.flow.push_forward(rng.standard_normal((len(rows), 2)), self.conditions[rows])[0]

    def draw_tracked(self, count: int, n: int, rng: Generator) -> tuple[Floats, Floats]:
        noise = rng.standard_normal((count * n, 2))
        places, log_density = self.flow.push_forward(noise, self.conditions.repeat(n, axis=0))
        return places.reshape(count, n, 2), log_density.reshape(count, n)
