"""A neural ODE: the state moves between events, and the compensator is solved for with it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torchdiffeq import odeint

from stppcheck.adapters.presets.recurrent import RATE_WEIGHTS, Recurrent
from stppcheck.spec.contract import Floats


@dataclass
class Ode(Recurrent):
    """With x = τ / time_scale and v = log(1 + x): dh/dv = tanh(h W + b) − h, λ = exp(level(h)).

    The logarithmic clock keeps the equation from turning stiff, however long the wait.
    """

    time_scale: float = 0.02
    centre: tuple[float, ...] = (10.0, 50.0)
    extent: tuple[float, ...] = (6.0, 3.0)
    seed: int = 0
    tolerance: float = 1e-6

    nll_kind = "exact_ode"

    @cached_property
    def weights(self) -> tuple[Tensor, Tensor]:
        rng = np.random.default_rng(self.seed)
        return torch.from_numpy(rng.normal(0, 0.7, (3, 3))), torch.from_numpy(rng.normal(size=3))

    def drift(self, hidden: Tensor) -> Tensor:
        """dh/dv, (N, 3)."""
        matrix, bias = self.weights
        return torch.tanh(torch.addmm(bias, hidden, matrix)) - hidden

    def rate(self, hidden: Tensor) -> Tensor:
        """The ground intensity in standard units, (N, 1)."""
        return torch.exp(hidden @ torch.from_numpy(RATE_WEIGHTS[:, None]))

    def evolve(self, state: Floats, tau: Floats) -> tuple[Floats, Floats]:
        """The ground intensity in standard units and the compensator, after each wait (R, G)."""
        x = tau.reshape(-1, 1) / self.time_scale

        # The last column is Λ / (1 + x), which stays bounded.
        def slope(_: Tensor, y: Tensor) -> Tensor:
            return torch.cat([self.drift(y[:, :3]), self.rate(y[:, :3]) - y[:, 3:]], dim=1)

        end = self._solve(slope, state.repeat(tau.shape[1], axis=0), np.log1p(x))
        rates, compensators = self.rate(end[:, :3]).numpy(), end[:, 3:].numpy() * (1 + x)
        return rates.reshape(tau.shape), compensators.reshape(tau.shape)

    def log_rate(self, state: Floats, tau: Floats) -> Floats:
        return np.log(self.evolve(state, tau)[0] / self.time_scale)

    def compensator(self, state: Floats, tau: Floats) -> Floats:
        return self.evolve(state, tau)[1]

    def invert_compensator(self, state: Floats, compensators: Floats) -> Floats:
        """The same equation with log(1 + Λ) as its clock; the last column is v."""

        def slope(clock: Tensor, y: Tensor) -> Tensor:
            pace = torch.exp(clock - y[:, 3:]) / self.rate(y[:, :3])
            return torch.cat([self.drift(y[:, :3]) * pace, pace], dim=1)

        spans = np.log1p(compensators).reshape(-1, 1)
        end = self._solve(slope, state.repeat(compensators.shape[1], axis=0), spans)
        return np.asarray(self.time_scale * np.expm1(end[:, 3].numpy()).reshape(compensators.shape))

    def _solve(
        self, slope: Callable[[Tensor, Tensor], Tensor], hidden: Floats, spans: Floats
    ) -> Tensor:
        """y after each row's own span (N, 1), for dy = slope(clock, y) from y = (hidden, 0)."""
        start = torch.from_numpy(np.column_stack([hidden, np.zeros(len(hidden))]))
        scale = torch.from_numpy(spans)
        path: Tensor = odeint(
            lambda share, y: scale * slope(share * scale, y),
            start,
            torch.tensor([0.0, 1.0], dtype=torch.float64),
            rtol=self.tolerance,
            atol=self.tolerance,
            # The worst row sets the step: the default, a mean, lets batch mates hide its error.
            options={"norm": lambda errors: errors.abs().max()},
        )
        return path[-1]
