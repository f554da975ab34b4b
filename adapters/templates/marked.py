"""An stppcheck adapter. Check it with: pytest conformance --adapter NAME

Replace the model with yours, and delete the methods that it does not have: `log_prob` alone is a
valid adapter, and so is `sample_next` alone. Everything is in the data's raw units.

Here each event has one of three types. The last type sets a constant rate, and the next type's
chances. A point is an event's coordinates (none here) and then its marks, as floats.
"""

import numpy as np
from numpy.random import Generator

from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints


def last_types(contexts: Contexts) -> Ints:
    return np.array([history.marks["type"][-1] for history in contexts])


class Adapter:
    dimensions = 0  # spatial coordinates, 0 to 3
    marks = {"type": 3}  # or a list of labels, or an interval: {"magnitude": (2.5, np.inf)}
    unscored_marks = ()  # columns that are read from the history and not forecast
    nll_kind = "exact"  # or exact_ode, numerical_quadrature, framework_approx
    precision = "float64"  # or float32
    # examples = "train.jsonl"  # typical data; the default is unit rate and equally common types

    rates: Floats = np.array([0.5, 1.0, 3.0])
    # A row for each last type, and a column for each next one.
    chances: Floats = np.array([[0.7, 0.2, 0.1], [0.3, 0.4, 0.3], [0.5, 0.1, 0.4]])

    def log_prob(self, sequences: list[EventSequence]) -> list[Floats]:
        """For each sequence (n,): log intensity - compensator. The first entry is ignored."""
        scores = []
        for each in sequences:
            last, following = each.marks["type"][:-1], each.marks["type"][1:]
            log_intensity = np.log(self.rates[last] * self.chances[last, following])
            compensator = self.rates[last] * np.diff(each.times)  # of all the types together
            scores.append(np.append(np.nan, log_intensity - compensator))
        return scores

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        """The rate (R, G) of all types together, at the waits tau (R, G) after R histories."""
        return self.rates[last_types(contexts), None] * np.ones_like(tau)

    def cumulative_hazard(self, contexts: Contexts, tau: Floats) -> Floats:
        """The compensator (R, G): that rate's integral from the last event."""
        return self.rates[last_types(contexts), None] * tau

    def mark_log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        """The log-chance (R, M) of the types in points (R, M, 1), given the waits tau (R,)."""
        chances: Floats = self.chances[last_types(contexts)[:, None], points[..., 0].astype(int)]
        return np.log(chances)

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        """Waits (R, n) and points (R, n, 1), drawn with `rng` alone."""
        last = last_types(contexts)
        waits = rng.exponential(1 / self.rates[last, None], (len(last), n))
        types = np.array([rng.choice(len(row), n, p=row) for row in self.chances[last]])
        return waits, types[..., None].astype(float)
