"""Maximum likelihood for the two baselines, by expectation-maximisation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets.events import Past, Watched
from stppcheck.adapters.presets.places import Gaussians, log, log_sum_exp
from stppcheck.spec.contract import EventSequence, Floats
from stppcheck.spec.errors import InputError

# One row for each Gaussian: its weight, its centre on each axis, and its spread on each axis.
Components = tuple[tuple[float, ...], ...]
UNIT_SQUARE: Components = ((1.0, 0.5, 0.5, 0.3, 0.3),)

MAX_TARGETS = 6000
MAX_COMPONENTS = 12
TARGETS_PER_COMPONENT = 100
MAX_STEPS = 100
# In nats an event.
CONVERGED = 1e-5
# The likelihood is unbounded as a Gaussian closes on repeated places, so spreads have a floor.
# It is this share of the data's own spread.
NARROWEST = 0.005


def mixture(components: Components) -> Gaussians:
    table = np.array(components)[None]
    return Gaussians(log(table[..., 0]), *np.split(table[..., 1:], 2, axis=-1))


@dataclass(frozen=True)
class Training:
    """The training targets, or a random `MAX_TARGETS` of them, and the `whole` data."""

    past: Past
    waits: Floats
    places: Floats
    whole: Watched
    spread: Floats

    @classmethod
    def of(cls, train: Sequence[EventSequence], rng: Generator) -> "Training":
        whole = Watched.of(train, 2, ())
        if not len(targets := whole.followers):
            raise InputError("fitting needs a sequence of at least two events")
        targets = targets[np.sort(rng.permutation(len(targets))[:MAX_TARGETS])]
        times, places = whole.times, whole.points
        spread = np.where(np.ptp(places, axis=0) > 0, places.std(axis=0), 1.0)
        past = Past(times, places, whole.first[targets], targets - 1)
        return cls(past, times[targets] - times[targets - 1], places[targets], whole, spread)

    def first_mixture(self, rng: Generator) -> Components:
        """Broad Gaussians on randomly chosen targets."""
        count = int(np.clip(len(self.places) // TARGETS_PER_COMPONENT, 1, MAX_COMPONENTS))
        centres = rng.choice(self.places, count, replace=False).tolist()
        spread = (self.spread / np.sqrt(count)).tolist()
        return tuple((1 / count, *centre, *spread) for centre in centres)

    def log_terms(self, components: Components) -> tuple[Floats, Floats]:
        """Each component's log-term at each target (K, N), and the log-density (N,)."""
        terms = mixture(components).log_terms(self.places[None])
        return terms[0], log_sum_exp(terms)[0]

    def best_mixture(self, shares: Floats) -> Components:
        """The likeliest mixture when target i belongs to component k with share (K, N)."""
        shares = shares + np.finfo(np.float64).eps
        totals = shares.sum(axis=1, keepdims=True)
        middle = self.places.mean(axis=0)
        offsets = self.places - middle
        centres = shares @ offsets / totals
        variances = shares @ offsets**2 / totals - centres**2
        table = np.hstack([totals / totals.sum(), middle + centres, self.floored(variances)])
        return tuple(map(tuple, table.tolist()))

    def floored(self, variances: Floats) -> Floats:
        """The spreads of these variances, or the narrowest allowed."""
        # A handful of targets cannot show that a Gaussian is narrow.
        floor = self.spread * max(NARROWEST, 1 / len(self.places))
        return np.sqrt(np.maximum(variances, floor**2))
