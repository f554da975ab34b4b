"""Mistakes in flows and neural ODEs. Only this chapter needs torch."""

from dataclasses import dataclass

import torch
from torch import Tensor

from stppcheck.adapters.faults.parts import Draws, Fault
from stppcheck.adapters.presets.flow import Flow
from stppcheck.adapters.presets.ode import Ode
from stppcheck.spec.contract import Floats


class LogDeterminantSign(Fault, Flow):
    """The sampling direction adds the log-determinant that it must subtract."""

    caught_by = "tracked-density-matches-forward"
    cause = "wrong sign"

    def push_forward(self, noise: Floats, conditions: Floats) -> Draws:
        places, log_density = super().push_forward(noise, conditions)
        return places, 2 * self.log_base(noise) - log_density


class ProbesSummed(Fault, Flow):
    """Two trace probes, (1, 1) and (1, −1), are summed and not averaged, in both directions."""

    caught_by = "spatial-density-integrates-to-one"

    def velocity(self, u: Tensor, z: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        speed, trace = super().velocity(u, z, bias)
        return speed, 2 * trace


class ProbesRedrawn(Fault, Flow):
    """A random trace probe is drawn anew at each step of the solve, and the result called exact."""

    caught_by = "calls-are-repeatable"
    cause = "random estimate"

    def velocity(self, u: Tensor, z: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        probe, exact = torch.randn_like(z), super().velocity
        speed, nudged = exact(u, z, bias)[0], exact(u, z + 1e-6 * probe, bias)[0]
        return speed, (probe * (nudged - speed)).sum(dim=1) / 1e-6


@dataclass
class LooseSolver(Fault, Ode):
    """The solver keeps the loose tolerance that made training fast."""

    caught_by = "compensator-integrates-intensity"

    tolerance: float = 0.1
