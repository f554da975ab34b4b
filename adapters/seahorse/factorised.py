"""Presets that are a temporal process, times a Gaussian mixture or a flow in space."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stppcheck.adapters.seahorse.formulas import Formulas, OwnIntensity
from stppcheck.adapters.seahorse.next_event import NextEvent, NextWait
from stppcheck.adapters.seahorse.run import SavedRun, Units, array
from stppcheck.adapters.seahorse.shortcuts import encode_copies_once
from stppcheck.adapters.seahorse.temporal import ages_of, hawkes, next_wait, positive
from stppcheck.spec.contract import Box, Contexts, EventSequence, Floats


@dataclass(frozen=True)
class Product(NextEvent):
    wait: NextWait

    def ground(self, tau: Floats) -> Floats:
        return self.wait.ground(tau)

    def compensator(self, tau: Floats) -> Floats:
        return self.wait.compensator(tau)


@dataclass(frozen=True)
class NearPastEvents(Product):
    """A Gaussian at each past event, weighted by exp(−decay · age), whatever the wait."""

    ages: Floats
    centres: Floats
    decay: float
    scale: float

    def mixture(self, tau: Floats) -> tuple[Floats, Floats, Floats]:
        scales = np.full((1, 1, 1, 2), self.scale)
        return -self.decay * self.ages[:, None], self.centres[:, None], scales


@dataclass(frozen=True)
class IndependentFlow(Product):
    """A continuous flow that knows the time `now` (R,) of the last event, and no more."""

    run: SavedRun
    now: Floats

    def log_density(self, tau: Floats, points: Floats) -> Floats:
        flow = self.run.model.event_model.spatial_model
        times = self.run.tensor(np.repeat(self.now + tau, points.shape[1]))
        density = flow.log_spatial_density_at(times, self.run.tensor(points).view(-1, 2))
        return array(density).reshape(points.shape[:2])


class Factorised(Formulas, OwnIntensity):
    PROCESSES = (
        *("HomogeneousPoissonProcess", "HawkesProcess", "SelfCorrectingProcess"),
        *("RMTPPTemporalProcess", "THPTemporalProcess"),
    )
    SPACES = ("GaussianMixtureSpatialModel", "IndependentCNF")

    def __init__(self, run: SavedRun) -> None:
        super().__init__(run)
        process = self.model.event_model.temporal_model
        self.spatial = self.model.event_model.spatial_model
        if transform := self.model.state_model._input_transform_spec:
            self.units = Units.standardised(transform)
        if hasattr(process, "_encode"):
            encode_copies_once(process)
        self.defective = type(process).__name__ == "RMTPPTemporalProcess"
        if type(process).__name__ == "THPTemporalProcess":
            self.nll_kind, self.defective = "numerical_quadrature", bool(process.beta < 0)
        self.flow = type(self.spatial).__name__ == "IndependentCNF"
        self.gaussian = not self.flow
        self.samplers = () if self.flow else ("run_eval", "predict_next")
        if self.flow:
            self.nll_kind, self.expensive, self.breadth = "exact_ode", True, 256
            self.spatial_sampler = "exact_inverse_flow"

    def total_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        if self.model.event_model.t1 is not None:
            raise NotImplementedError("this model's loss runs to a fixed time")
        return super().total_log_prob(sequences)

    def next_event(self, contexts: Contexts) -> NextEvent:
        history = self.model.state_model.encode_history(**self.run.batch(contexts.sequences))
        times = array(history.payload["times"] - history.payload["times"][:, :1])
        wait = next_wait(self.run, times, contexts)
        if self.flow:
            return IndependentFlow(wait, self.run, times[contexts.row, contexts.last])
        centres = array(history.payload["locations"])[contexts.row]
        decay, scale = positive(self.spatial.log_tau), positive(self.spatial.log_sigma_kernel)
        return NearPastEvents(wait, ages_of(times, contexts), centres, decay, scale)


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
    """`static_hawkes` and `gaussian_poisson`."""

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
        ages = ages_of(array(batch["times"]), contexts)
        wait = hawkes(float(self.events.mu), float(self.events.eta) * decay, decay, ages)
        return Offspring(wait, self.events, ages, array(batch["locations"])[contexts.row])
