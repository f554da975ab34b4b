"""The parameters that tick and hawkesbook are given. Neither library's own fit is checked."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.libraries.typed import Typed, types_of
from stppcheck.adapters.presets.events import Watched
from stppcheck.adapters.presets.multivariate_fit import estimate
from stppcheck.adapters.presets.uniform import MAX_LISTED
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.errors import InputError


class ExponentialHawkes(Typed):
    """λ_k(t) = baselines[k] + Σ_j branching[k_j, k] · decay · exp(−decay (t − t_j))."""

    # Each draw is a simulation of its own.
    slow_sampler = True

    @property
    def parameters(self) -> dict[str, float]:
        found = {f"baseline {k}": float(each) for k, each in enumerate(self.baselines)}
        listed = np.ndenumerate(self.branching) if self.types <= MAX_LISTED else ()
        found |= {f"branching {parent} to {k}": float(each) for (parent, k), each in listed}
        return found | {"decay": self.decay}

    def fit(self, train: Sequence[EventSequence], rng: Generator) -> None:
        data = Watched.of(train, 0, ())
        if not (data.scored.any() and data.duration > 0):
            raise InputError("fitting needs a sequence of two events, or a window that holds one")
        types = np.concatenate([types_of(each) for each in train])
        counts = np.bincount(types, minlength=self.types) + 1
        best = estimate(data, types, counts / counts.sum(), max_decays=1, rng=rng)
        self.baselines, self.branching = best.rates, best.branching
        self.decay = float(best.decays[0])
