"""A recurrent model whose intensity dies away, so that there may be no further event."""

from dataclasses import dataclass

import numpy as np

from stppcheck.adapters.presets.recurrent import Recurrent
from stppcheck.spec.contract import Floats


@dataclass
class Rmtpp(Recurrent):
    """λ(τ) = exp(level − decay · τ / time_scale) / time_scale, in seconds and kilometres."""

    time_scale: float = 3600.0
    centre: tuple[float, ...] = (500.0, -1200.0)
    extent: tuple[float, ...] = (40.0, 25.0)
    decay: float = 0.5

    defective = True

    def total_compensator(self, state: Floats) -> Floats:
        """Λ(∞), (R, 1). No further event comes with probability exp(−Λ(∞))."""
        return np.exp(self.level(state)) / self.decay

    def log_rate(self, state: Floats, tau: Floats) -> Floats:
        return super().log_rate(state, tau) - self.decay * tau / self.time_scale

    def compensator(self, state: Floats, tau: Floats) -> Floats:
        return self.total_compensator(state) * -np.expm1(-self.decay * tau / self.time_scale)

    def invert_compensator(self, state: Floats, compensators: Floats) -> Floats:
        spent = np.minimum(compensators / self.total_compensator(state), 1)
        with np.errstate(divide="ignore"):
            return np.asarray(-np.log1p(-spent) * self.time_scale / self.decay)
