"""`static_hawkes` and `gaussian_poisson`: a Gaussian background, and Gaussian offspring or none."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from stppcheck.adapters.seahorse import temporal
from stppcheck.adapters.seahorse.factorised import Product
from stppcheck.adapters.seahorse.formulas import Formulas, OwnIntensity
from stppcheck.adapters.seahorse.next_event import NextEvent
from stppcheck.adapters.seahorse.run import SavedRun, Units, array
from stppcheck.spec.contract import Box, Contexts, Floats


@dataclass(frozen=True)
class Offspring(Product):
    """The background and each past event give a Gaussian, weighted by their rates at the wait."""

    model: Any
    ages: Floats
    parents: Floats

    def mixture(self, tau: Floats) -> tuple[Floats, Floats, Floats]:
        model = self.model
        log_weights = np.full((*tau.shape, 1), np.log(float(model.mu)))
        means = np.broadcast_to(array(model.background_mean), (len(tau), 1, 2))
        variances = array(model.background_variance)[None]
        if model.eta > 0:
            decay, lags = float(model.killing_rate), self.ages[:, None] + tau[:, :, None]
            log_weights = np.dstack([log_weights, np.log(float(model.eta) * decay) - decay * lags])
            means = np.hstack([means, self.parents + array(model.static_mean)])
            variances = np.vstack([variances, *[array(model.static_variance)] * lags.shape[2]])
        return log_weights, means[:, None], np.sqrt(variances)[None, None]


class GaussianHawkes(Formulas, OwnIntensity):
    breadth = 128
    gaussian = True

    def __init__(self, run: SavedRun) -> None:
        super().__init__(run)
        self.events = self.model.event_model
        self.min_history = self.events.min_history

    def clock(self) -> tuple[float, float, float]:
        return 0.0, 0.0, float((1 - self.events.eta) / self.events.mu)

    def region(self) -> Box:
        mean, variance = array(self.events.background_mean), array(self.events.background_variance)
        return Units(origin=mean, extent=np.sqrt(variance)).box([-2, -2], [2, 2])

    def next_event(self, contexts: Contexts) -> NextEvent:
        batch, decay = self.run.batch(contexts.sequences), float(self.events.killing_rate)
        ages = temporal.ages_of(array(batch["times"]), contexts)
        wait = temporal.hawkes(float(self.events.mu), float(self.events.eta) * decay, decay, ages)
        return Offspring(wait, self.events, ages, array(batch["locations"])[contexts.row])
