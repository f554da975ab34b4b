"""The attentive flow, for many places at once.

Seahorse carries a copy of the whole history beside each place. Past events never attend to a later
one, so here many places share a copy, and each attends to its own history and to itself alone.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from unittest.mock import patch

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
        count, known = points.shape[1], self.sequences.cache
        at_wait = np.column_stack([self.now + tau, self.hidden_at(tau[:, None])[:, 0]])
        at_wait = at_wait.repeat(count, axis=0)
        queries = np.hstack([at_wait[:, :1], points.reshape(-1, 2), at_wait[:, 1:]])
        events = array(torch.dstack([known["t_raw"], known["s_norm"], known["h_pre"]]))
        row, past = self.row.repeat(count), self.last.repeat(count) + 1
        density, attention = np.empty(len(row)), self._decoder.odefunc
        for groups, seen in _batches(row, past):
            history = events[row[groups[:, 0]], : seen.max()]
            tokens = self.run.tensor(np.hstack([history, queries[groups]]))
            with patch.object(attention, "_create_self_attn_mask", return_value=_mask(seen)):
                scores = self._decoder.sequence_logprob(
                    event_times=tokens[..., 0],
                    spatial_locations=tokens[..., 1:3],
                    aux_state=tokens[..., 3:],
                )
            density[groups] = array(scores[:, seen.max() :])
        return density.reshape(points.shape[:2])


def _batches(row: Ints, past: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Groups (B, S) of queries on one sequence each, and how many events (S,) each column sees."""
    order, width = np.lexsort((past, row)), min(np.bincount(row).max(), SHARING)
    by_sequence = np.split(order, np.flatnonzero(np.diff(row[order])) + 1)
    padded = [np.pad(each, (0, -len(each) % width), "edge") for each in by_sequence]
    groups = np.concatenate(padded).reshape(-1, width)
    for seen in np.unique(past[groups], axis=0):
        alike = groups[(past[groups] == seen).all(axis=1)]
        for part in blocks(len(alike), (seen.max() + width) ** 2, TOKEN_PAIRS):
            yield alike[part], seen


def _mask(seen: Ints) -> Tensor:
    """Each token attends to itself, and to the events before it."""
    before = torch.from_numpy(np.append(np.arange(seen.max()), seen))
    token = torch.arange(len(before))
    return torch.where((token == token[:, None]) | (token < before[:, None]), 0.0, -1e12)


class AttentiveFlow(NeuralFlow):
    flow = AttentionEvent
