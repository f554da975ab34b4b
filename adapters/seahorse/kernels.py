"""NSMPP and DNSK: a joint intensity on a box, from a neural kernel of finite rank."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from stppcheck.adapters.seahorse.formulas import Formulas, OwnIntensity
from stppcheck.adapters.seahorse.next_event import NextEvent
from stppcheck.adapters.seahorse.run import SavedRun, Units, array
from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.law.grids import area, gauss_rule, tensor_points
from stppcheck.spec.contract import Box, Contexts, Floats

# Gauss–Legendre nodes along each side of the box.
NODES = 24
# Points of space-time that go through the networks together.
QUERIES = 1 << 14


@dataclass(frozen=True)
class NsmppEvent(NextEvent):
    """λ(τ, s) = softplus(μ + features(now + τ, s) · memory) + ε.

    `memory` (R, F) sums the features of the past events.
    """

    run: SavedRun
    box: Box
    now: Floats
    memory: Floats

    def ground(self, tau: Floats) -> Floats:
        nodes, weights = gauss_rule(NODES)
        sums = (
            self._on_nodes(tau, tensor_points(self.box, nodes)) @ np.outer(weights, weights).ravel()
        )
        return np.asarray(area(self.box) * sums)

    def compensator(self, tau: Floats) -> Floats:
        """The likelihood's own rule: midpoints in time, and equal weights on a grid in space."""
        nodes, count = array(self._model.support_spatial_grid), self._model.interval_int_res
        sums = [self._on_nodes(tau * (k + 0.5) / count, nodes).sum(axis=-1) for k in range(count)]
        return np.asarray(tau * float(self._model.spatial_cell_area) * np.mean(sums, axis=0))

    def log_density(self, tau: Floats, points: Floats) -> Floats:
        joint = self._joint(np.arange(len(tau)), tau, points)
        return np.log(joint / self.ground(tau[:, None]))

    @property
    def _model(self) -> Any:
        return self.run.model.event_model

    def _on_nodes(self, tau: Floats, nodes: Floats) -> Floats:
        """tau (R, G) and nodes (M, 2) → (R, G, M)."""
        rows, points = np.indices(tau.shape)[0], np.broadcast_to(nodes, (tau.size, *nodes.shape))
        return self._joint(rows.ravel(), tau.ravel(), points).reshape(*tau.shape, -1)

    def _joint(self, rows: Any, tau: Floats, points: Floats) -> Floats:
        """rows (N,), tau (N,) and points (N, M, 2) → (N, M)."""
        joint = np.empty(points.shape[:2])
        for part in blocks(len(rows), points.shape[1], QUERIES):
            times = np.broadcast_to((self.now[rows[part]] + tau[part])[:, None], joint[part].shape)
            queries = self.run.tensor(np.dstack([times, points[part]]))
            features = torch.cat([basis(queries) for basis in self._model.kernel.x_basis], dim=-1)
            sums = features @ self.run.tensor(self.memory[rows[part], :, None])
            joint[part] = array(softplus(sums[:, :, 0] + self._model.raw_mu))
        return joint + float(self._model.intensity_eps)


class Nsmpp(Formulas, OwnIntensity):
    nll_kind = "numerical_quadrature"
    expensive = True
    samplers = ("run_eval",)
    spatial_sampler = "fine_grid"
    breadth = NODES**2

    def __init__(self, run: SavedRun) -> None:
        super().__init__(run)
        box = self.model.event_model.support_space_min, self.model.event_model.support_space_max
        self.box, self.domain = (each.box(*map(array, box)) for each in (Units(), self.units))

    def clock(self) -> tuple[float, float, float]:
        grid = array(self.model.event_model.support_time_grid)
        start, end = self.units.epoch + self.units.duration * grid[[0, -1]]
        return start, 0.0, (end - start) / 100

    def next_event(self, contexts: Contexts) -> NextEvent:
        history = self.model.state_model.encode_history(**self.run.batch(contexts.sequences))
        events, index = history.payload["event_vectors"], (contexts.row, contexts.last)
        kernel = self.model.event_model.kernel
        pairs = zip(kernel.positive_weights(), kernel.y_basis, strict=True)
        memory = array(torch.cat([weight * basis(events) for weight, basis in pairs], -1)).cumsum(1)
        return NsmppEvent(self.run, self.box, array(events[:, :, 0])[index], memory[index])


class Dnsk(OwnIntensity):
    """Its intensity and its compensator are both its own methods."""

    nll_kind = "numerical_quadrature"
    expensive = True
    query_shape = (-1,)
    total_log_prob: Any = None  # As for Neural STPP.

    def __init__(self, run: SavedRun) -> None:
        super().__init__(run)
        self.events = self.model.event_model
        self.domain = self.units.box(array(self.events.space_min), array(self.events.space_max))

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        """μ |box| + Σ_j φ(t − t_j) · ψ(t_j) α u(s_j) ∫ v(s − s_j) ds."""
        events, ground = self.events, np.empty(tau.shape)
        background = events.log_mu.exp() * (events.space_max - events.space_min).prod()
        for row, (times, places, _, _, end) in enumerate(self._intervals(contexts, tau)):
            spatial = events.u(places[0]) * events.spatial_integrals(places[0])
            weights = events.psi(times.T) * (spatial @ events.alpha.T)
            triggered = (events.temporal_basis(end.T - times) * weights).sum(dim=(1, 2))
            ground[row] = array(background + triggered)
        return ground / self.units.duration

    def cumulative_hazard(self, contexts: Contexts, tau: Floats) -> Floats:
        intervals = self._intervals(contexts, tau)
        return np.vstack([array(self.events.interval_compensator(*each)) for each in intervals])

    def _intervals(self, contexts: Contexts, tau: Floats) -> Iterator[tuple[Tensor, ...]]:
        """Each history as a batch of one, and the starts and ends (1, G) of its waits."""
        for history, waits in zip(contexts, tau, strict=True):
            batch = self.run.batch([history])
            start = batch["times"][:, -1:].expand(1, len(waits))
            yield *batch.values(), start, start + self.run.tensor(waits / self.units.duration)
