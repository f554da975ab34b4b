"""`easytpp:MODEL`: a tiny model, trained for a moment on the library's own loss."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from stppcheck.adapters.easytpp.model import EasyTPP
from stppcheck.adapters.easytpp.network import Network, log_wait_moments
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.errors import InputError

# Everything else is the library's default.
SIZES: dict[str, Any] = {"hidden_size": 8, "time_emb_size": 4, "num_layers": 1}
REQUIRED = {
    "S2P2": {"P": 4},
    "ODETPP": {"ode_num_sample_per_step": 2},
    "FullyNN": {"num_mlp_layers": 2, "proper_marked_intensities": True},
    "IntensityFree": {"num_mix_components": 3},
}
STEPS, BATCH, EVENTS, LEARNING_RATE = 60, 32, 24, 0.02


class Tiny(EasyTPP):
    def __init__(self, model: str, num_sample: int) -> None:
        self.model, self.num_sample = model, num_sample
        self.name = f"easytpp:{model} (tiny)"

    def fit(self, train: Sequence[EventSequence], rng: Generator) -> None:
        """Adam on pieces of the sequences, in units of the mean wait, as with `rescale_time`."""
        starts = [(each, k) for each in train for k in range(0, len(each) - 1, EVENTS - 1)]
        pieces = [each[k : k + EVENTS] for each, k in starts]
        waits = [np.diff(each.times, prepend=each.times[0]) for each in pieces]
        if not any(each.any() for each in waits):
            raise InputError(f"easytpp:{self.model} needs a sequence with two events to train on")
        scale = float(np.concatenate([each[1:] for each in waits]).mean())
        settings = SIZES | log_wait_moments([each / scale for each in waits])
        settings |= {
            "model_id": self.model,
            "model_specs": REQUIRED.get(self.model, {}),
            "thinning": {"num_sample": self.num_sample},
            "num_event_types": self.types,
            "num_event_types_pad": self.types + 1,
            "event_pad_index": self.types,
        }
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.default_generator.manual_seed(int(rng.integers(2**63)))
            network = Network.built(settings, time_scale=scale, from_first_event=True)
            optimizer = torch.optim.Adam(network.model.train().parameters(), LEARNING_RATE)
            for _ in range(STEPS):
                batch = network.batch([pieces[k] for k in rng.permutation(len(pieces))[:BATCH]])
                loss, events = network.model.loglike_loss(**batch)
                optimizer.zero_grad()
                (loss / events).backward()
                optimizer.step()
        network.model.eval()
        self.adopt(network, train)
