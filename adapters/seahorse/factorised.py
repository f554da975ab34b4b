"""The factorised presets: a temporal process, times a Gaussian mixture or a flow in space."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.seahorse import clocks, mixture
from stppcheck.adapters.seahorse.clocks import positive
from stppcheck.adapters.seahorse.conditional import Conditional
from stppcheck.adapters.seahorse.law import Law, Timing, prepend
from stppcheck.adapters.seahorse.run import Run, Units, array, seeded
from stppcheck.spec.contract import Contexts, EventSequence, Floats


@dataclass(frozen=True)
class Product(Law):
    clock: Timing

    def rate(self, tau: Floats) -> Floats:
        return self.clock.rate(tau)

    def hazard(self, tau: Floats) -> Floats:
        return self.clock.hazard(tau)

    def waits(self, levels: Floats) -> Floats:
        return self.clock.waits(levels)


@dataclass(frozen=True)
class NearPastEvents(Product):
    """A Gaussian at each past event, weighted by exp(−decay · age), whatever the wait."""

    ages: Floats
    centres: Floats
    decay: float
    scale: float

    def log_density(self, tau: Floats, points: Floats) -> Floats:
        return mixture.log_density(-self.decay * self.ages, self.centres, self._scales, points)

    def places(self, tau: Floats, n: int, rng: Generator) -> Floats:
        weights = -self.decay * self.ages[:, None]
        drawn = mixture.draw(weights, self.centres, self._scales, tau.shape[1] * n, rng)
        return drawn.reshape(*tau.shape, n, 2)

    def then(self, waits: Floats, places: Floats) -> Self:
        ages, centres = prepend(0.0, self.ages + waits[:, None]), prepend(places, self.centres)
        return replace(self, clock=self.clock.then(waits, places), ages=ages, centres=centres)

    @property
    def _scales(self) -> Floats:
        return np.full((1, 1, 2), self.scale)


@dataclass(frozen=True)
class IndependentFlow(Product):
    """A continuous flow that knows the time `now` (R,) of the last event, and no more."""

    run: Run
    now: Floats

    def log_density(self, tau: Floats, points: Floats) -> Floats:
        times = self.run.tensor(np.repeat(self.now + tau, points.shape[1]))
        with seeded(self.run.device):
            density = self._flow.log_spatial_density_at(times, self.run.tensor(points).view(-1, 2))
        return array(density).reshape(points.shape[:2])

    def places(self, tau: Floats, n: int, rng: Generator) -> Floats:
        return self._invert(tau, n, rng)[0].reshape(*tau.shape, n, 2)

    def tracked_places(self, tau: Floats, n: int, rng: Generator) -> tuple[Floats, Floats]:
        places, density = self._invert(tau[:, None], n, rng)
        return places.reshape(-1, n, 2), density.reshape(-1, n)

    def then(self, waits: Floats, places: Floats) -> Self:
        return replace(self, clock=self.clock.then(waits, places), now=self.now + waits)

    @property
    def _flow(self) -> Any:
        return self.run.model.event_model.spatial_model

    def _invert(self, tau: Floats, n: int, rng: Generator) -> tuple[Floats, Floats]:
        """Base draws carried to the data's end of the flow, with their log-densities."""
        flow, times = self._flow, np.repeat(self.now[:, None] + tau, n)
        noise, log_scale = rng.standard_normal((len(times), 2)), array(flow.z_logstd)
        base = array(flow.z_mean) + np.exp(log_scale) * noise
        density = (-(noise**2) / 2 - log_scale).sum(axis=1) - np.log(2 * np.pi)
        zero = np.zeros_like(times)
        offset = zero + flow.time_offset
        ends = (offset, zero) if flow.squash_time else (zero, times + offset)
        with seeded(self.run.device):
            places, density = flow.cnf.integrate(*map(self.run.tensor, (*ends, base, density)))
        return array(places), array(density)


class Factorised(Conditional):
    PROCESSES = (
        *("HomogeneousPoissonProcess", "HawkesProcess", "SelfCorrectingProcess"),
        *("RMTPPTemporalProcess", "THPTemporalProcess"),
    )
    SPACES = ("GaussianMixtureSpatialModel", "IndependentCNF")

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.process = self.model.event_model.temporal_model
        self.space = self.model.event_model.spatial_model
        self.kind = type(self.process).__name__
        if transform := self.model.state_model._input_transform_spec:
            self.units = Units.standardised(transform)
        self.defective = self.kind == "RMTPPTemporalProcess"
        if self.kind == "THPTemporalProcess":
            self.nll_kind, self.defective = "numerical_quadrature", bool(self.process.beta < 0)
        self.flow = type(self.space).__name__ == "IndependentCNF"
        if self.flow:
            self.nll_kind, self.expensive, self.breadth = "exact_ode", True, 256
            self.spatial_sampler = "exact_inverse_flow"

    def total_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        if self.model.event_model.t1 is not None:
            raise NotImplementedError("this model's loss runs to a fixed time")
        return super().total_log_prob(sequences)

    def law(self, contexts: Contexts) -> Law:
        history = self.model.state_model.encode_history(**self.run.batch(contexts.sequences))
        times = array(history.payload["times"] - history.payload["times"][:, :1])
        now, ages = times[contexts.row, contexts.last], clocks.ages_of(times, contexts)
        clock = self._clock(contexts, times, now, ages)
        if self.flow:
            return IndependentFlow(clock, self.run, now)
        centres = array(history.payload["locations"])[contexts.row]
        decay, scale = positive(self.space.log_tau), positive(self.space.log_sigma_kernel)
        return NearPastEvents(clock, ages, centres, decay, scale)

    def _clock(self, contexts: Contexts, times: Floats, now: Floats, ages: Floats) -> Timing:
        process, run, row, last = self.process, self.run, contexts.row, contexts.last
        match self.kind:
            case "HomogeneousPoissonProcess":
                return clocks.Hawkes.of(positive(process.log_lambda), 0.0, 1.0, ages)
            case "HawkesProcess":
                base, jump, decay = map(
                    positive, (process.log_mu, process.log_alpha, process.log_beta)
                )
                return clocks.Hawkes.of(base, jump, decay, ages)
            case "SelfCorrectingProcess":
                growth, drop = positive(process.log_mu), positive(process.log_beta)
                level = growth * now - drop * (last + 1)
                return clocks.SelfCorrecting(level[:, None], growth, drop)
            case "RMTPPTemporalProcess":
                return clocks.Rmtpp.of(run, clocks.encode(run, times, row, last))
        level = array(process.f(clocks.encode(run, times, row, last)))
        return clocks.Thp(run, level, times[row], last)
