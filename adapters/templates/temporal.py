"""An stppcheck adapter. Check it with: pytest conformance --adapter NAME

Replace the model with yours, and delete the methods that it does not have: `log_prob` alone is a
valid adapter, and so is `sample_next` alone. Everything is in the data's raw units.

Here events are times alone, and each wait is Weibull: its compensator is (wait / scale)^shape.
"""

import numpy as np
from numpy.random import Generator

from stppcheck.spec.contract import Contexts, EventSequence, Floats


class Adapter:
    dimensions = 0  # no places
    nll_kind = "exact"  # or exact_ode, numerical_quadrature, framework_approx
    precision = "float64"  # or float32
    # examples = "train.jsonl"  # typical data; the default is unit rate

    scale = 1.1
    shape = 1.5

    def intensity(self, waits: Floats) -> Floats:
        return self.shape / self.scale * (waits / self.scale) ** (self.shape - 1)

    def compensator(self, waits: Floats) -> Floats:
        return (waits / self.scale) ** self.shape

    def log_prob(self, sequences: list[EventSequence]) -> list[Floats]:
        """For each sequence (n,): log intensity - compensator. The first entry is ignored."""
        scores = []
        for each in sequences:
            waits = np.diff(each.times, prepend=np.nan)
            scores.append(np.log(self.intensity(waits)) - self.compensator(waits))
        return scores

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        """The intensity (R, G) at the waits tau (R, G). Iterate over `contexts` for R histories."""
        return self.intensity(tau)

    def cumulative_hazard(self, contexts: Contexts, tau: Floats) -> Floats:
        """The compensator (R, G): the intensity's integral from the last event."""
        return self.compensator(tau)

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> Floats:
        """Waits (R, n), drawn with `rng` alone."""
        return self.scale * rng.weibull(self.shape, (len(contexts), n))
