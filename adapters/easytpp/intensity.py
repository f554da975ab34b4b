"""`compute_intensities_at_sample_times` at chosen positions of a batch of N columns.

The method takes waits for every position, which costs N times too much where one is wanted.
`where` is the sequence and the position of each of R contexts, and `waits` is (R, 1, G).
"""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils._pytree import tree_map_only

from stppcheck.adapters.easytpp.network import CELLS, Network
from stppcheck.reference_impl.batches import blocks
from stppcheck.spec.contract import Ints


def gathered(network: Network, events: list[Tensor]) -> Callable[..., Tensor]:
    """The model's encoder is run once, and its states are cut to the positions asked for."""
    encoder = "_encode" if network.name == "WSMTHP" else "forward"
    length = events[0].shape[1]
    states: list[Any] = []

    def at(where: tuple[Ints, Ints], waits: Tensor) -> Tensor:
        def cut(state: Tensor) -> Tensor:
            # States of length N − 1 are left limits, which only the likelihood reads.
            return state[where][:, None] if state.shape[1] == length else state

        def encode(*arguments: Any, **options: Any) -> Any:
            if not states:
                states.append(getattr(network.model, encoder)(*arguments, **options))
            return tree_map_only(Tensor, cut, states[0])

        model = copy(network.model)
        setattr(model, encoder, encode)
        with network.gradients():
            return model.compute_intensities_at_sample_times(*events, waits.detach()).detach()  # type: ignore[no-any-return]

    return at


def queried(network: Network, events: list[Tensor]) -> Callable[..., Tensor]:
    """For AttNHP, whose encoder takes the times at which the intensity is wanted."""

    def at(where: tuple[Ints, Ints], waits: Tensor) -> Tensor:
        def states(*arguments: Tensor) -> Tensor:
            at_times = arguments[-1]
            found = torch.empty(*at_times.shape, network.model.inten_linear.in_features)
            for sequence in np.unique(where[0]):
                rows = np.flatnonzero(where[0] == sequence)
                last = torch.from_numpy(where[1][rows].repeat(at_times.shape[-1]))
                times, _, types = (each[sequence, None, : last.max() + 1] for each in events)
                attended = _attend(network.model, times, types, last, at_times[rows].flatten())
                found[rows] = attended.view(len(rows), *found.shape[1:])
            return found

        model = copy(network.model)
        model.compute_states_at_sample_times = states
        with network.gradients():
            last_event = [each[where][:, None] for each in events]
            return model.compute_intensities_at_sample_times(*last_event, waits)  # type: ignore[no-any-return]

    return at


def _attend(model: Any, times: Tensor, types: Tensor, last: Tensor, at_times: Tensor) -> Tensor:
    """AttNHP's states at Q times, each of which attends to itself and the events up to `last`.

    A row of its batch holds the N events and then N of the times, whichever events they follow.
    """
    n, count = times.shape[1], len(last)
    last, at_times = (F.pad(each, (0, -count % n)).view(-1, n) for each in (last, at_times))
    event_embedding, time_embedding, type_embedding = model.seq_encoding(times, types)
    later = torch.ones(1, n, n, dtype=torch.bool).triu(1)
    masked = model.make_combined_att_mask(later, model.make_layer_mask(later))
    states = []
    for rows in blocks(len(last), 4 * n * max(n, model.d_model), CELLS):
        mask = masked.repeat(len(last[rows]), 1, 1)
        mask[:, n:, :n] = torch.arange(n) > last[rows, :, None]
        start, of_times, of_events = (
            each.expand(len(mask), -1, -1)
            for each in (0 * type_embedding, time_embedding, event_embedding)
        )
        of_queries = model.compute_temporal_embedding(at_times[rows])
        states.append(model.forward_pass(start, of_times, of_queries, of_events, mask))
    return torch.cat(states).flatten(0, 1)[:count]
