"""NSMPP: a joint intensity on a box, from a kernel of finite rank."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from numpy.random import Generator
from torch.nn.functional import softplus

from stppcheck.adapters.seahorse.conditional import Conditional
from stppcheck.adapters.seahorse.law import Law
from stppcheck.adapters.seahorse.run import Run, array
from stppcheck.reference_impl.batches import blocks
from stppcheck.spec.contract import Contexts, Floats

# Gauss–Legendre nodes along each side of the box.
NODES = 24
# Points of space-time that go through the networks together.
QUERIES = 1 << 14
# Rejection sampling starts from this multiple of the largest intensity at the nodes.
HEADROOM = 1.25


@dataclass(frozen=True)
class NsmppLaw(Law):
    """λ(τ, s) = softplus(μ + features(now + τ, s) · memory) + ε.

    `memory` (R, F) sums the features of the past events.
    """

    run: Run
    now: Floats
    memory: Floats

    def rate(self, tau: Floats) -> Floats:
        nodes, weights = self._rule()
        return self._on_nodes(tau, nodes) @ weights

    def hazard(self, tau: Floats) -> Floats:
        """The likelihood's own rule: midpoints in time, and equal weights on a grid in space."""
        nodes, count = array(self._model.support_spatial_grid), self._model.interval_int_res
        sums = [self._on_nodes(tau * (k + 0.5) / count, nodes).sum(axis=-1) for k in range(count)]
        return np.asarray(tau * float(self._model.spatial_cell_area) * np.mean(sums, axis=0))

    def log_density(self, tau: Floats, points: Floats) -> Floats:
        joint = self._joint(np.arange(len(tau)), tau, points)
        return np.log(joint / self.rate(tau[:, None]))

    def places(self, tau: Floats, n: int, rng: Generator) -> Floats:
        low, high = self._corners()
        ceilings = HEADROOM * self._on_nodes(tau, self._rule()[0]).max(axis=-1).ravel()
        places, pending = np.empty((tau.size * n, 2)), np.arange(tau.size * n)
        while len(pending):
            cell, tries = pending // n, max(QUERIES // 16 // len(pending), 1)
            proposals = rng.uniform(low, high, (len(pending), tries, 2))
            joint = self._joint(cell // tau.shape[1], tau.ravel()[cell], proposals)
            ratios = joint / ceilings[cell, None]
            if not (ratios <= 1).all():
                raise ArithmeticError("the intensity is too sharp in space to be integrated")
            accepted = rng.random(ratios.shape) < ratios
            places[pending] = proposals[np.arange(len(pending)), accepted.argmax(axis=1)]
            pending = pending[~accepted.any(axis=1)]
        return places.reshape(*tau.shape, n, 2)

    def then(self, waits: Floats, places: Floats) -> Self:
        now = self.now + waits
        events = self.run.tensor(np.column_stack([now, places]))
        return replace(self, now=now, memory=self.memory + _imprint(self._model.kernel, events))

    @property
    def _model(self) -> Any:
        return self.run.model.event_model

    def _corners(self) -> tuple[Floats, Floats]:
        return array(self._model.support_space_min), array(self._model.support_space_max)

    def _rule(self) -> tuple[Floats, Floats]:
        low, high = self._corners()
        return low + (high - low) * _SQUARE, np.prod(high - low) * _WEIGHTS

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


def _imprint(kernel: Any, events: torch.Tensor) -> Floats:
    pairs = zip(kernel.positive_weights(), kernel.y_basis, strict=True)
    return array(torch.cat([weight * basis(events) for weight, basis in pairs], dim=-1))


def _unit_square_rule() -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(NODES)
    square = np.stack(np.meshgrid(nodes, nodes), axis=-1).reshape(-1, 2)
    return (square + 1) / 2, np.outer(weights, weights).ravel() / 4


_SQUARE, _WEIGHTS = _unit_square_rule()


class Nsmpp(Conditional):
    nll_kind = "numerical_quadrature"
    expensive = True
    breadth = NODES**2

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        box = self.model.event_model.support_space_min, self.model.event_model.support_space_max
        self.domain = self.units.box(*map(array, box))

    def clock(self) -> tuple[float, float, float]:
        grid = array(self.model.event_model.support_time_grid)
        start, end = self.units.epoch + self.units.duration * grid[[0, -1]]
        return start, 0.0, (end - start) / 100

    def law(self, contexts: Contexts) -> Law:
        history = self.model.state_model.encode_history(**self.run.batch(contexts.sequences))
        events, index = history.payload["event_vectors"], (contexts.row, contexts.last)
        memory = np.cumsum(_imprint(self.model.event_model.kernel, events), axis=1)
        return NsmppLaw(self.run, array(events[:, :, 0])[index], memory[index])
