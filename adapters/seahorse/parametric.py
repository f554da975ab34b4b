"""`static_hawkes` and `gaussian_poisson`: a Gaussian background, and Gaussian offspring or none."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.seahorse import clocks, mixture
from stppcheck.adapters.seahorse.conditional import Conditional
from stppcheck.adapters.seahorse.factorised import Product
from stppcheck.adapters.seahorse.law import Law, prepend
from stppcheck.adapters.seahorse.run import Run, Units, array
from stppcheck.spec.contract import Box, Contexts, Floats


@dataclass(frozen=True)
class Offspring(Product):
    """The background and each past event give a Gaussian, weighted by their rates at the wait."""

    clock: clocks.Hawkes
    model: Any
    ages: Floats
    parents: Floats

    def log_density(self, tau: Floats, points: Floats) -> Floats:
        return mixture.log_density(self._log_rates(tau[:, None])[:, 0], *self._gaussians(), points)

    def places(self, tau: Floats, n: int, rng: Generator) -> Floats:
        return mixture.draw(self._log_rates(tau), *self._gaussians(), n, rng)

    def then(self, waits: Floats, places: Floats) -> Self:
        ages, parents = prepend(0.0, self.ages + waits[:, None]), prepend(places, self.parents)
        return replace(self, clock=self.clock.then(waits, places), ages=ages, parents=parents)

    def _log_rates(self, tau: Floats) -> Floats:
        lags = self.ages[:, None] + tau[:, :, None]
        triggered = np.log(self.clock.jump) - self.clock.decay[:, None] * lags
        return np.dstack([np.full(tau.shape, np.log(self.clock.base)), triggered])

    def _gaussians(self) -> tuple[Floats, Floats]:
        means, variances = self.parents, np.ones_like(self.parents)
        if self.clock.jump:
            means = means + array(self.model.static_mean)
            variances *= array(self.model.static_variance)
        return (
            prepend(array(self.model.background_mean), means),
            np.sqrt(prepend(array(self.model.background_variance), variances)),
        )


class GaussianHawkes(Conditional):
    breadth = 128

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.events = self.model.event_model
        self.min_history = self.events.min_history

    def clock(self) -> tuple[float, float, float]:
        return 0.0, 0.0, float((1 - self.events.eta) / self.events.mu)

    def region(self) -> Box:
        mean, variance = array(self.events.background_mean), array(self.events.background_variance)
        return Units(origin=mean, extent=np.sqrt(variance)).box([-2, -2], [2, 2])

    def law(self, contexts: Contexts) -> Law:
        batch, decay = self.run.batch(contexts.sequences), float(self.events.killing_rate)
        ages = clocks.ages_of(array(batch["times"]), contexts)
        clock = clocks.Hawkes.of(float(self.events.mu), float(self.events.eta) * decay, decay, ages)
        return Offspring(clock, self.events, ages, array(batch["locations"])[contexts.row])
