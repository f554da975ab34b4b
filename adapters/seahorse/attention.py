"""The attentive flow, for many places at once.

Seahorse carries a copy of the whole history beside each place. Past events never attend to a later
one, so here many places share a copy, and each attends to the history and to itself alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from stppcheck.adapters.seahorse.neural import FlowLaw, NeuralFlow
from stppcheck.adapters.seahorse.run import array, seeded
from stppcheck.reference_impl.batches import blocks
from stppcheck.spec.contract import Floats, Ints

# Places that share one copy of a history, and pairs of tokens in one solve.
SHARING = 48
TOKEN_PAIRS = 1 << 17


@dataclass(frozen=True)
class AttentionLaw(FlowLaw):
    def log_density(self, tau: Floats, points: Floats) -> Floats:
        density = np.empty(points.shape[:2])
        for cells, past, tokens in self._batches(tau[:, None], points):
            with seeded(self.run.device):
                scores = self._decoder.sequence_logprob(
                    event_times=tokens[..., 0],
                    spatial_locations=tokens[..., 1:3],
                    aux_state=tokens[..., 3:],
                )
            density[cells] = array(scores[:, past:])
        return density

    def _invert(self, tau: Floats, n: int, rng: Generator) -> Any:
        noise = rng.standard_normal((len(tau), tau.shape[1] * n, 2))
        places, density = np.empty(noise.shape), -(noise**2).sum(axis=-1) / 2 - np.log(2 * np.pi)
        for cells, past, tokens in self._batches(tau, noise):
            drawn, change = self._from_noise(tokens.transpose(0, 1), past)
            places[cells] = array(drawn.transpose(0, 1))
            density[cells] += array(change.T)
        return places, density

    def _from_noise(self, tokens: Tensor, past: int) -> tuple[Tensor, Tensor]:
        """Tokens (S, B, 3 + H), with noise for the places after `past`: draws and log-Jacobians."""
        decoder, times = self._decoder, tokens[..., 0]
        start = torch.full_like(times, decoder.time_offset)
        clock = decoder.t_embedding(times) / decoder.t_embedding_dim**0.5
        state = torch.cat([tokens[..., 1:], clock], dim=-1)
        known = state[past:, :, -decoder.aux_hidden_dim - decoder.t_embedding_dim :]
        mean, log_scale = decoder.base_dist_params(known).chunk(2, dim=-1)
        base = mean + log_scale.exp() * state[past:, :, :2]
        state[past:, :, :2], first = _solve(decoder.base_cnf, 0 * start[past:], start[past:], base)
        # The history moves with the draws, so it is first carried to their end of the flow.
        decoder.odefunc.set_shape(state[:past].shape)
        state[:past], _ = _solve(decoder.cnf, (start + times)[:past], start[:past], state[:past])
        decoder.odefunc.set_shape(state.shape)
        state, second = _solve(decoder.cnf, start, start + times, state)
        return state[past:, :, :2], first + second[past:] - log_scale.sum(dim=-1)

    def _batches(
        self, tau: Floats, points: Floats
    ) -> Iterator[tuple[tuple[Ints, Ints], int, Tensor]]:
        """Cells of the points (R, M, 2), a length of history, and tokens (B, S, 3 + H) for them.

        The waits (R, G) are spread evenly over the M points. The mask is ours until the end.
        """
        count, width = points.shape[1], min(points.shape[1], SHARING)
        times, hidden = self.now[:, None, None] + tau[:, :, None], self.hidden_at(tau)
        times, hidden = (each.repeat(count // tau.shape[1], axis=1) for each in (times, hidden))
        queries = np.dstack([times, points, hidden])
        groups = np.arange(-(-count // width) * width).clip(max=count - 1).reshape(-1, width)
        attention = self._decoder.odefunc
        try:
            for past in (np.unique(self.last) + 1).tolist():
                attention._create_self_attn_mask = lambda steps, past=past: _mask(steps, past)
                row, group = np.nonzero((self.last + 1 == past)[:, None].repeat(len(groups), 1))
                for part in blocks(len(row), (past + width) ** 2, TOKEN_PAIRS):
                    cells = row[part, None], groups[group[part]]
                    tokens = np.concatenate([self.events[row[part], :past], queries[cells]], axis=1)
                    yield cells, past, self.run.tensor(tokens)
        finally:
            del attention._create_self_attn_mask


def _mask(steps: int, past: int) -> Tensor:
    token, seen = torch.arange(steps)[:, None], torch.arange(steps)
    return torch.where((seen == token) | ((seen < token) & (seen < past)), 0.0, -1e12)


def _solve(flow: Any, start: Tensor, end: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    from seahorse.evaluation.v1.families.neural_flows import _cnf_solve

    ends = start.flatten(), end.flatten()
    moved, change = _cnf_solve(flow, *ends, state.flatten(0, 1), 0 * ends[0], flow.tol)
    return moved.view(state.shape), change.view(start.shape)


class AttentiveFlow(NeuralFlow):
    flow = AttentionLaw
