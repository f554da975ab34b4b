"""A trained Seahorse model, read without Lightning, whose import takes seconds."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml
from torch import Tensor

from stppcheck.spec.contract import Box, EventSequence, Floats, Ints
from stppcheck.spec.errors import InputError

REGISTER = (
    "For a preset of your own, name a file that imports it and then sets "
    "`adapter = stppcheck.adapters.seahorse.open_adapter(PRESET_OR_RUN)`"
)
# Rows that go through a network together, few enough to stay in the processor's cache.
INPUTS = 4096
# Histories whose encoding is kept between calls.
ENCODED = 50_000
# Pairs of events in one forward pass: attention and kernel sums take memory for each pair.
PAIRS = 1 << 20


@dataclass(frozen=True)
class Units:
    """A model's coordinates: (time − epoch) / duration and (location − origin) / extent."""

    epoch: float = 0.0
    duration: float = 1.0
    origin: Any = (0.0, 0.0)
    extent: Any = (1.0, 1.0)

    @classmethod
    def standardised(cls, statistics: dict[str, Any]) -> Units:
        """From a runner's `norm_stats`, or from a model's own `input_transform`."""
        time, space = (statistics.get(f"normalize_{each}", True) for each in ("time", "space"))
        keys = {"epoch": "time_mean", "duration": "time_std"} if time else {}
        keys |= {"origin": "loc_mean", "extent": "loc_std"} if space else {}
        return cls(**{name: statistics[key] for name, key in keys.items() if key in statistics})

    @property
    def area(self) -> float:
        return float(np.prod(self.extent))

    @property
    def volume(self) -> float:
        """An intensity in these units is this many times the raw one."""
        return self.duration * self.area

    def native(self, locations: Floats) -> Floats:
        # An axis at a time: NumPy is slow to broadcast along a last axis of two.
        axes = [(locations[..., k] - self.origin[k]) / self.extent[k] for k in (0, 1)]
        return np.stack(axes, axis=-1)

    def raw(self, locations: Floats) -> Floats:
        return np.stack([locations[..., k] * self.extent[k] + self.origin[k] for k in (0, 1)], -1)

    def box(self, low: Any, high: Any) -> Box:
        """The raw box with these native corners."""
        corners = self.raw(np.array([low, high], dtype=np.float64))
        return tuple(zip(*corners.tolist(), strict=True))


@dataclass(frozen=True)
class SavedRun:
    """Seahorse's helpers take it for a runner."""

    model: Any
    config: Any
    norm_stats: dict[str, Any]
    device: torch.device
    files: tuple[Path, ...]
    _encoded: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def read(cls, directory: Path, device: torch.device) -> SavedRun:
        try:
            return cls._read(directory.resolve(), device)
        except Exception as error:
            reason = f"{type(error).__name__}: {error}"
            raise InputError(f"{directory} cannot be read as a Seahorse run. {reason}") from None

    @classmethod
    def _read(cls, directory: Path, device: torch.device) -> SavedRun:
        from seahorse.config import STPPConfig
        from seahorse.models.configs import ConfigRegistry

        settings = config_file(directory) or directory / "config.yaml"
        preset = yaml.safe_load(settings.read_bytes())["model"]["preset"]
        if preset not in ConfigRegistry.accepted_preset_names():
            raise LookupError(f"its preset {preset!r} is not registered. {REGISTER}")
        config = STPPConfig.from_yaml(settings, sanitize=False)
        if config.model.spatial_dim != 2:
            raise ValueError(f"its events have {config.model.spatial_dim} coordinates, not 2")
        if ConfigRegistry.runner_kind(config.model.preset) == "statstpp":
            from seahorse.models.statistical import model_from_state

            checkpoint = directory / "statistical_checkpoint.json"
            model = model_from_state(json.loads(checkpoint.read_bytes())["state"])
            return cls(model, config, {}, device, (settings, checkpoint))
        checkpoint = _first(
            directory, f"checkpoints/{config.training.checkpoint_select}.ckpt", "model.ckpt"
        )
        report = _first(directory, "norm_stats.json", "run_result.json")
        statistics = json.loads(report.read_bytes())
        with quietly(device):
            model = config.model.build_model()
        model.load_state_dict(_weights(checkpoint))
        model.to(device).eval().requires_grad_(False)
        statistics = statistics.get("norm_stats", statistics)
        return cls(model, config, statistics, device, (settings, checkpoint, report))

    @property
    def runner_name(self) -> str:
        return "nnstpp" if hasattr(self.model, "event_model") else "statstpp"

    @cached_property
    def units(self) -> Units:
        """The coordinates in which the model takes its input. It may then change them itself."""
        return Units.standardised(self.norm_stats) if self.norm_stats.get("normalize") else Units()

    def encoded(self, histories: Iterable[Floats], encode: Callable[[Ints], Floats]) -> Floats:
        """A row for each history. `encode` is given the indices of those not seen lately."""
        keys, known = [hash(each.tobytes()) for each in histories], self._encoded
        if len(known) > ENCODED:
            known.clear()
        if new := {key: index for index, key in enumerate(keys) if key not in known}:
            known.update(zip(new, encode(np.array(list(new.values()))), strict=True))
        return np.array([known[key] for key in keys])

    def recalled(self, history: Floats) -> Floats | None:
        return self._encoded.get(hash(history.tobytes()))

    def tensor(self, values: Any) -> Tensor:
        return torch.from_numpy(np.array(values, dtype=np.float32)).to(self.device)

    def batch(self, sequences: Sequence[EventSequence], marked: bool = False) -> dict[str, Tensor]:
        """The model's input, padded with zeros and cast to float32 as Seahorse casts it."""
        from seahorse.data.dataset import _strict_float32_times

        lengths = np.array([len(each) for each in sequences])
        real = np.arange(lengths.max()) < lengths[:, None]
        times, locations = np.zeros(real.shape), np.zeros((*real.shape, 2), dtype=np.float32)
        raw = np.concatenate([each.times for each in sequences])
        times[real] = (raw - self.units.epoch) / self.units.duration
        places = np.concatenate([each.locations for each in sequences])
        if self.units != Units():
            places = self.units.native(places.astype(np.float32).astype(np.float64))
        locations[..., 0][real], locations[..., 1][real] = places.T
        tied = real[:, 1:] & (np.diff(times.astype(np.float32)) <= 0)
        for row in np.flatnonzero(tied.any(axis=1)):
            events = row, slice(lengths[row])
            times[events] = _strict_float32_times(times[events], context="the sequence")
        batch = {
            "times": self.tensor(times),
            "locations": self.tensor(locations),
            "lengths": torch.tensor(lengths, device=self.device),
        }
        if marked:
            marks = np.zeros(real.shape)
            marks[real] = np.concatenate([each.marks["type"] for each in sequences])
            batch["marks"] = self.tensor(marks).long()
        return batch


def record(sequence: EventSequence) -> dict[str, Any]:
    """As Seahorse reads it from JSONL, in the shortest window that holds its events strictly."""
    start, end = np.nextafter(sequence.times[[0, -1]], [-np.inf, np.inf])
    marks = {"marks": sequence.marks["type"]} if "type" in sequence.marks else {}
    events = {"times": sequence.times, "locations": sequence.locations, "t0": start, "t1": end}
    return {**sequence.source.fields, **events, **marks}


def longest_first(lengths: Ints, attention: bool = True) -> Iterator[Ints]:
    """Indices of sequences that go through the model together."""
    waiting = np.argsort(-lengths, kind="stable")
    while len(waiting):
        pairs = lengths[waiting[0]] * (lengths[waiting[0]] if attention else 8)
        rows, waiting = np.split(waiting, [max(PAIRS // pairs, 1)])
        yield rows


def array(tensor: Tensor) -> Floats:
    return tensor.detach().cpu().numpy().astype(np.float64)


def config_file(directory: Path) -> Path | None:
    candidates = (directory / name for name in ("resolved_config.yaml", "config.yaml"))
    return next((each for each in candidates if each.is_file()), None)


def usable_device(name: str | None) -> torch.device:
    try:
        return torch.zeros(1, device=name or "cpu").device
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"torch cannot use the device {name!r}: {reason}") from None


@contextmanager
def seeded(device: torch.device, seed: int = 0) -> Iterator[None]:
    """Torch draws from `seed` inside the block, and has its old state back afterwards."""
    accelerated = device.type != "cpu"
    with torch.random.fork_rng([device] * accelerated, device_type=device.type):
        torch.default_generator.manual_seed(seed)
        if accelerated:
            torch.get_device_module(device).set_rng_state(
                torch.Generator(device).manual_seed(seed).get_state(), device
            )
        yield


@contextmanager
def quietly(device: torch.device) -> Iterator[None]:
    """Seahorse's warnings concern its own internals, and building a model draws its weights."""
    with seeded(device), warnings.catch_warnings(action="ignore"):
        yield


def _first(directory: Path, *names: str) -> Path:
    for name in names:
        if (directory / name).is_file():
            return directory / name
    raise FileNotFoundError(f"it has neither {' nor '.join(names)}")


def _weights(checkpoint: Path) -> dict[str, Tensor]:
    """The model's tensors. A checkpoint that would run code when loaded is refused."""
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    if "state_dict" not in saved:
        return dict(saved)
    return {name.removeprefix("model."): value for name, value in saved["state_dict"].items()}
