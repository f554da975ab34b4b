"""One of EasyTPP's torch models, and the batches that it is fed."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from easy_tpp.config_factory import ModelConfig
from easy_tpp.model import BaseModel
from easy_tpp.preprocess import TPPDataset
from torch import Tensor

from stppcheck.spec.contract import EventSequence, Floats
from stppcheck.spec.errors import InputError

ATTENTION = ("THP", "SAHP", "WSMTHP", "AttNHP", "ANHN")
MODELS = ("NHP", "RMTPP", "S2P2", "ODETPP", "FullyNN", "IntensityFree", *ATTENTION)
# Numbers in one of the library's arrays, of which a call holds several.
CELLS = 2**21
# 1 GiB of float32 in the largest array of one sequence.
MOST_CELLS = 2**28


@dataclass(frozen=True)
class Network:
    """The model sees times divided by `time_scale`, from the first event if `from_first_event`.

    The wait before a sequence's first event is 0, or with `first_wait_is_time` that event's time.
    """

    model: Any
    time_scale: float = 1.0
    from_first_event: bool = False
    first_wait_is_time: bool = False

    @classmethod
    def built(cls, settings: Mapping[str, Any], **clock: Any) -> Network:
        """With fresh weights, from the keys of a `model_config`."""
        config = ModelConfig(**{**settings, "gpu": -1, "thinning": settings.get("thinning") or {}})
        for name in ("mean_log_inter_time", "std_log_inter_time"):
            config.set(name, settings.get(name))
        return cls(BaseModel.generate_model_from_config(config).eval(), **clock)

    @property
    def name(self) -> str:
        return type(self.model).__name__

    @property
    def types(self) -> int:
        return int(self.model.num_event_types)

    @property
    def width(self) -> int:
        """Numbers that the model holds for one wait."""
        return max(int(self.model.hidden_size), self.types)

    @property
    def log_scale(self) -> float:
        """The Jacobian between the model's clock and the data's, for one event."""
        return math.log(self.time_scale)

    def cells(self, events: int) -> int:
        """About how many numbers the likelihood's largest array holds for one sequence."""
        nodes = int(self.model.loss_integral_num_sample_per_step)
        per_pair = {"AttNHP": 4 * nodes, "ANHN": self.width * nodes}.get(self.name, 4)
        return int(events * nodes * self.width + (self.name in ATTENTION) * events**2 * per_pair)

    def refuse_if_too_long(self, sequence: EventSequence) -> None:
        if self.cells(len(sequence)) > MOST_CELLS:
            raise InputError(
                f"{sequence.source.name or 'a sequence'} has {len(sequence):,} events, for which "
                f"EasyTPP's {self.name} needs arrays of over 1 GiB. Cut it into shorter sequences."
            )

    def batch(self, sequences: Sequence[EventSequence]) -> dict[str, Tensor]:
        """What the library's tokenizer makes of the sequences, padded on the right."""
        longest = max(sequences, key=len)
        self.refuse_if_too_long(longest)
        # NHP and ODETPP cannot take a batch of one column.
        shape, pad = (len(sequences), max(len(longest), 2)), self.model.pad_token_id
        times, types = np.full(shape, float(pad)), np.full(shape, pad)
        for row, each in enumerate(sequences):
            times[row, : len(each)] = each.times
            types[row, : len(each)] = each.marks.get("type", 0)
        is_event = np.arange(shape[1]) < np.array([len(each) for each in sequences])[:, None]
        times = (times - times[:, :1] * self.from_first_event) / self.time_scale
        waits = np.diff(times, prepend=times[:, :1] * (not self.first_wait_is_time))
        batch = {
            "time_seqs": np.where(is_event, times, pad).astype(np.float32),
            "time_delta_seqs": np.where(is_event, waits, pad).astype(np.float32),
            "type_seqs": types,
            "seq_non_pad_mask": is_event,
        }
        if self.name in ATTENTION:
            is_later = ~np.tri(shape[1], dtype=bool)
            batch["attention_mask"] = is_later | ~is_event[:, None, :]
        return {name: torch.from_numpy(each) for name, each in batch.items()}

    def gradients(self) -> torch.set_grad_enabled:
        """FullyNN differentiates its compensator to get its intensity."""
        return torch.set_grad_enabled(self.name == "FullyNN")

    def loss(self, batch: Mapping[str, Tensor]) -> Tensor:
        with self.gradients():
            loss: Tensor = self.model.loglike_loss(**batch)[0]
        return loss.detach()


def log_wait_moments(waits: Sequence[Floats]) -> dict[str, float]:
    """IntensityFree's two constants, as the runner takes them from each sequence's waits."""
    columns = {"time_seqs": waits, "time_delta_seqs": waits, "type_seqs": [[0]] * len(waits)}
    mean, deviation, *_ = TPPDataset(columns).get_dt_stats()
    return {"mean_log_inter_time": float(mean), "std_log_inter_time": float(deviation)}
