"""An stppcheck adapter. Check it with: pytest conformance --adapter NAME

Replace the model with yours, and delete the methods that it does not have: `log_prob` alone is a
valid adapter, and so is `sample_next` alone. Everything is in the data's raw units.

Here the rate is constant between events, and each place is a Gaussian step from the last one.
"""

import numpy as np
from numpy.random import Generator

from stppcheck.spec.contract import Contexts, EventSequence, Floats


class Adapter:
    nll_kind = "exact"  # or exact_ode, numerical_quadrature, framework_approx
    precision = "float64"  # or float32
    min_history = 1  # events needed before a target is defined
    domain = None  # or a box ((x0, x1), (y0, y1)), or a GeoJSON polygon
    defective = False  # True if "no further event" has positive probability
    # examples = "train.jsonl"  # typical data; the default is unit rate on the unit square

    rate = 1.5
    spread = 0.2

    def log_step_density(self, steps: Floats) -> Floats:
        squares = ((steps / self.spread) ** 2).sum(axis=-1)
        return np.asarray(-0.5 * squares - np.log(2 * np.pi * self.spread**2))

    def log_prob(self, sequences: list[EventSequence]) -> list[Floats]:
        """For each sequence (n,): log intensity - compensator. The first entry is ignored."""
        scores = []
        for each in sequences:
            waits, steps = np.diff(each.times), np.diff(each.locations, axis=0)
            log_intensity = np.log(self.rate) + self.log_step_density(steps)
            scores.append(np.append(np.nan, log_intensity - self.rate * waits))
        return scores

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        """The rate (R, G) at the waits tau (R, G) after each of R histories."""
        return np.full(tau.shape, self.rate)

    def cumulative_hazard(self, contexts: Contexts, tau: Floats) -> Floats:
        """The rate's integral (R, G) from the last event."""
        return self.rate * tau

    def spatial_log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        """The log-density (R, M) of points (R, M, 2), given the waits tau (R,)."""
        latest = np.array([history.locations[-1] for history in contexts])
        return self.log_step_density(points - latest[:, None])

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        """Waits (R, n) and locations (R, n, 2), drawn with `rng` alone."""
        latest = np.array([history.locations[-1] for history in contexts])
        waits = rng.exponential(1 / self.rate, (len(contexts), n))
        return waits, rng.normal(latest[:, None], self.spread, (len(contexts), n, 2))
