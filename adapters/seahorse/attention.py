"""The attentive flow, for many places at once.

Seahorse carries a copy of the whole history beside each place. Past events never attend to a later
one, so here many places share a copy, and each attends to the history and to itself alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from stppcheck.adapters.seahorse.neural import FlowEvent, NeuralFlow
from stppcheck.adapters.seahorse.run import array
from stppcheck.reference_impl.batches import blocks
from stppcheck.spec.contract import Floats, Ints

# Places that share one copy of a history, and pairs of tokens in one solve.
SHARING = 48
TOKEN_PAIRS = 1 << 17


@dataclass(frozen=True)
class AttentionEvent(FlowEvent):
    def log_density(self, tau: Floats, points: Floats) -> Floats:
        density = np.empty(points.shape[:2])
        for cells, past, tokens in self._batches(tau, points):
            scores = self._decoder.sequence_logprob(
                event_times=tokens[..., 0],
                spatial_locations=tokens[..., 1:3],
                aux_state=tokens[..., 3:],
            )
            density[cells] = array(scores[:, past:])
        return density

    def _batches(
        self, tau: Floats, points: Floats
    ) -> Iterator[tuple[tuple[Ints, Ints], int, Tensor]]:
        """Cells of the points (R, M, 2), a length of history, and tokens (B, S, 3 + H) for them.

        The attention mask is ours until the end.
        """
        count, width = points.shape[1], min(points.shape[1], SHARING)
        times, hidden = (self.now + tau)[:, None, None], self.hidden_at(tau[:, None])
        times, hidden = (each.repeat(count, axis=1) for each in (times, hidden))
        queries = np.dstack([times, points, hidden])
        groups = np.arange(-(-count // width) * width).clip(max=count - 1).reshape(-1, width)
        attention, known = self._decoder.odefunc, self.sequences.cache
        events = array(torch.dstack([known["t_raw"], known["s_norm"], known["h_pre"]]))
        try:
            for past in (np.unique(self.last) + 1).tolist():
                attention._create_self_attn_mask = lambda steps, past=past: _mask(steps, past)
                row, group = np.nonzero((self.last + 1 == past)[:, None].repeat(len(groups), 1))
                for part in blocks(len(row), (past + width) ** 2, TOKEN_PAIRS):
                    cells = row[part, None], groups[group[part]]
                    tokens = np.hstack([events[self.row[row[part]], :past], queries[cells]])
                    yield cells, past, self.run.tensor(tokens)
        finally:
            del attention._create_self_attn_mask


def _mask(steps: int, past: int) -> Tensor:
    token, seen = torch.arange(steps)[:, None], torch.arange(steps)
    return torch.where((seen == token) | ((seen < token) & (seen < past)), 0.0, -1e12)


class AttentiveFlow(NeuralFlow):
    flow = AttentionEvent
