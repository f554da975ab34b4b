"""`seahorse:PRESET`: a tiny model, trained for a moment by Seahorse's own runner."""

from __future__ import annotations

import io
import os
import shutil
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from numpy.random import Generator

from stppcheck.adapters.seahorse.families import adapt
from stppcheck.adapters.seahorse.run import SavedRun, quietly, record
from stppcheck.reference_impl.data import unit_examples
from stppcheck.reference_impl.seeds import global_streams_kept
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.space import Space

# Larger steps give an ODE that overflows on sequences longer than those it was trained on.
_ODE = "training.n_epochs=2 training.lr=0.001 model.decoder.spatial.hidden_dims=16-16"
_SAMPLER = "training.n_epochs=5 model.encoder.n_layers=1 model.encoder.d_rnn=16"
_PARAMETRIC = "training.n_epochs=30 training.lr=0.1"
_UNSCALED = "training.n_epochs=60 training.lr=1"
_SIMPLEX = "statistical.max_iterations=5000 statistical.tol=0.01"
# Seahorse's overrides, by the last matching pattern. Everything else is the preset's default.
TINY = {
    "*": "training.n_epochs=3",
    "*_gmm": _PARAMETRIC,
    "static_hawkes": _UNSCALED,
    "gaussian_poisson": _UNSCALED,
    "hawkes_exp_gaussian": _SIMPLEX,
    "hawkes_omori_pareto": _SIMPLEX,
    "*_*cnf": "training.n_epochs=5 training.lr=0.02 model.hidden_dims=[16,16]",
    "rmtpp_gmm": "training.n_epochs=20 training.lr=0.02 model.hidden_size=16",
    "thp_gmm": "training.n_epochs=10 training.lr=0.03 model.hidden_size=16",
    "deep_stpp": "training.n_epochs=4 model.hidden_dim=32 model.encoder.num_layers=1",
    "auto_stpp": "training.n_epochs=2 model.decoder.n_prodnet=2 model.decoder.hidden_size=16",
    "nsmpp": "training.n_epochs=2",
    "dnsk": "training.n_epochs=2 training.lr=0.001 model.decoder.width=8",
    "glide": "training.n_epochs=3 model.decoder.timesteps=40",
    "njsde": _ODE,
    "neural_*": _ODE,
    "smash": f"{_SAMPLER} model.decoder.samplingsteps=20",
    "diffusion_stpp": f"{_SAMPLER} model.decoder.timesteps=20 model.decoder.sampling_timesteps=20",
}
# An ODE is solved, and differentiated, between each two events of a training sequence.
ODE_EVENTS = 12


class Untrained:
    """Once it is fitted, it stands for the trained model's adapter."""

    def __init__(self, preset: str, sampler: str | None, device: torch.device) -> None:
        self._preset, self._sampler, self._device = preset, sampler, device
        self.name, self.examples = f"{preset} (tiny)", _aftershocks()

    def fit(self, train: Sequence[EventSequence], rng: Generator) -> None:
        folder = Path(mkdtemp(prefix="stppcheck-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        train_tiny(self._preset, train, int(rng.integers(2**31)), self._device, folder)
        self._trained = adapt(SavedRun.read(folder, self._device), self._sampler)
        self.examples = list(train)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._trained, name)


def train_tiny(
    preset: str, train: Sequence[EventSequence], seed: int, device: torch.device, folder: Path
) -> None:
    """Trains a preset and saves it in `folder` as a run directory."""
    from seahorse.models.configs import ConfigRegistry, NeuralSTPPConfig
    from seahorse.runner import STPPRunner

    preset = ConfigRegistry.resolve_name(preset)
    overrides = [each for pattern, each in TINY.items() if fnmatchcase(preset, pattern)][-1]
    if issubclass(ConfigRegistry.describe(preset).config_cls, NeuralSTPPConfig):
        train = [each[:ODE_EVENTS] for each in train]
    values = _required(preset, train)
    values["data"]["seed"] = seed
    devices = 1 if device.type == "cpu" else [device.index]
    values["training"] = {"device": device.type, "devices": devices}
    with _contained(device), TemporaryDirectory() as logs:
        values["logging"] = {"out_dir": logs}
        runner = STPPRunner.from_config_source(
            preset, None, cli_values=values, override_list=overrides.split()
        )
        runner.fit([record(each) for each in train], [record(max(train, key=len))])
        # The same seed gives the same files, and so the same hash in a certificate.
        runner.config.logging.out_dir = "."
        runner.save(folder)


def _required(preset: str, train: Sequence[EventSequence]) -> dict[str, Any]:
    """The settings that some presets cannot run without."""
    from seahorse.models.configs import ConfigRegistry

    places = np.concatenate([each.locations for each in train])
    # These models refuse a history outside their box, so it leaves room for later events.
    margin = 0.05 * np.ptp(places, axis=0)
    box = np.array([places.min(axis=0) - margin, places.max(axis=0) + margin])
    if ConfigRegistry.runner_kind(preset) == "statstpp":
        return {"data": {}, "model": {"support": box.T.ravel().tolist()}}
    if preset == "dnsk":
        low, high = box.tolist()
        return {"data": {}, "model": {"support_space_min": low, "support_space_max": high}}
    raw_only = ConfigRegistry.get_supported_protocols(preset) == {"raw"}
    return {"data": {"protocol": "raw"} if raw_only else {}}


def _aftershocks() -> list[EventSequence]:
    """Clustered events in days and degrees, so that a forgotten change of units shows."""
    rng, sequences = np.random.default_rng(0), []
    for each in unit_examples(Space(box=((128.0, 146.0), (30.0, 42.0)))):
        follows = rng.random(len(each)) < 1 / 3
        gaps = np.diff(each.times, prepend=0) * np.where(follows, 0.08, 0.4)
        leader = np.maximum.accumulate(np.where(follows, 0, np.arange(len(each))))
        places = each.locations[leader] + rng.normal(scale=0.6, size=each.locations.shape)
        sequences.append(EventSequence(np.cumsum(gaps), places))
    return sequences


@contextmanager
def _contained(device: torch.device) -> Iterator[None]:
    """Training seeds every generator, sets variables and prints; none of that outlasts it."""
    with (
        patch.dict(os.environ),
        global_streams_kept(),
        quietly(device),
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
    ):
        yield
