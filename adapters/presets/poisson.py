"""A homogeneous Poisson process in time, with Gaussian-mixture places."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets import fitting
from stppcheck.adapters.presets.places import Gaussians
from stppcheck.adapters.presets.process import Process
from stppcheck.reference_impl.batches import blocks
from stppcheck.spec.contract import Contexts, EventSequence, Floats


@dataclass
class Poisson(Process[Floats]):
    """λ(t, s) = rate · f(s). The state is empty."""

    rate: float = 1.0
    components: fitting.Components = fitting.UNIT_SQUARE

    @property
    def parameters(self) -> dict[str, float]:
        return {"rate": self.rate, "components": len(self.components)}

    def encode(self, contexts: Contexts) -> Floats:
        return np.empty((len(contexts), 0))

    def advance(self, state: Floats, waits: Floats, places: Floats) -> Floats:
        return state

    def width(self, state: Floats) -> int:
        return len(self.components)

    def log_rate(self, state: Floats, tau: Floats) -> Floats:
        return np.full(tau.shape, np.log(self.rate))

    def compensator(self, state: Floats, tau: Floats) -> Floats:
        return self.rate * tau

    def places(self, state: Floats, tau: Floats) -> Gaussians:
        one = fitting.mixture(self.components)
        parts = one.log_weights, one.centres, one.spreads
        return Gaussians(*(np.repeat(each, len(state), axis=0) for each in parts))

    def draw_next(self, state: Floats, n: int, rng: Generator) -> tuple[Floats, Floats]:
        waits = rng.exponential(1 / self.rate, (len(state), n))
        places = fitting.mixture(self.components).draw(np.zeros(waits.size, dtype=np.int64), rng)
        return waits, places.reshape(len(state), n, 2)

    def total_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        """n log(rate) − rate · T + Σ_i log f(s_i), over the n events after the first."""
        counts = np.array([len(each) - 1 for each in sequences])
        durations = np.array([each.times[-1] - each.times[0] for each in sequences])
        points = np.concatenate([each.locations[1:] for each in sequences])
        law, log_density = fitting.mixture(self.components), np.empty(len(points))
        for part in blocks(len(points), len(self.components)):
            log_density[part] = law.log_density(points[None, part])[0]
        spatial = np.bincount(np.repeat(np.arange(len(counts)), counts), log_density, len(counts))
        return np.asarray(counts * np.log(self.rate) - self.rate * durations + spatial)

    def fit(self, train: Sequence[EventSequence], rng: Generator) -> None:
        data = fitting.Training.of(train, rng)
        self.rate = data.whole.rate
        self.components, previous = data.first_mixture(rng), -np.inf
        for _ in range(fitting.MAX_STEPS):
            terms, log_density = data.log_terms(self.components)
            if abs(log_density.mean() - previous) < fitting.CONVERGED:
                break
            previous = log_density.mean()
            self.components = data.best_mixture(np.exp(terms - log_density))
