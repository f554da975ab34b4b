"""`seahorse:PRESET`: a tiny model, trained for a moment by Seahorse's own runner."""

from __future__ import annotations

import io
import os
import random
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from numpy.random import Generator

from stppcheck.adapters.seahorse.families import adapt
from stppcheck.adapters.seahorse.run import Run, seeded
from stppcheck.reference_impl.data import unit_examples
from stppcheck.spec.contract import EventSequence

_ODE = "training.n_epochs=3 training.lr=0.01 model.decoder.spatial.hidden_dims=16-16"
_SAMPLER = "training.n_epochs=5 model.encoder.n_layers=1 model.encoder.d_rnn=16"
_PARAMETRIC = "training.n_epochs=30 training.lr=0.1"
# Seahorse's overrides, by the last matching pattern. Everything else is the preset's default.
TINY = {
    "*": "training.n_epochs=3",
    "*_gmm": _PARAMETRIC,
    "static_hawkes": _PARAMETRIC,
    "gaussian_poisson": _PARAMETRIC,
    "*_*cnf": "training.n_epochs=5 training.lr=0.02 model.hidden_dims=[16,16]",
    "rmtpp_gmm": "training.n_epochs=20 training.lr=0.02 model.hidden_size=16",
    "thp_gmm": "training.n_epochs=10 training.lr=0.03 model.hidden_size=16",
    "deep_stpp": "training.n_epochs=4 model.hidden_dim=32 model.encoder.num_layers=1",
    "auto_stpp": "training.n_epochs=2 model.decoder.n_prodnet=2 model.decoder.hidden_size=16",
    "nsmpp": "training.n_epochs=2",
    "njsde": _ODE,
    "neural_*": _ODE,
    "smash": f"{_SAMPLER} model.decoder.samplingsteps=20",
    "diffusion_stpp": f"{_SAMPLER} model.decoder.timesteps=20 model.decoder.sampling_timesteps=20",
}
# An ODE is solved, and differentiated, between each two events of a training sequence.
ODE_EVENTS = 20


class Untrained:
    """Once it is fitted, it stands for the trained model's adapter."""

    def __init__(self, preset: str, device: torch.device) -> None:
        self._preset, self._device = preset, device
        # Days and degrees, so that a forgotten change of units shows.
        self.examples = [
            EventSequence(0.25 * each.times, each.locations)
            for each in unit_examples(((128.0, 146.0), (30.0, 42.0)))
        ]

    def fit(self, train: Sequence[EventSequence], rng: Generator) -> None:
        self._folder = TemporaryDirectory(prefix="stppcheck-")
        folder = Path(self._folder.name)
        train_tiny(self._preset, train, int(rng.integers(2**31)), self._device, folder)
        self._trained = adapt(Run.read(folder, self._device))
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

    described = ConfigRegistry.describe(preset)
    preset = described.canonical_name
    overrides = [each for pattern, each in TINY.items() if fnmatchcase(preset, pattern)][-1].split()
    if issubclass(described.config_cls, NeuralSTPPConfig):
        train = [each[:ODE_EVENTS] for each in train]
    records = [dict(vars(each)) for each in train]
    with _contained(device), TemporaryDirectory() as logs:
        values: dict[str, Any] = {
            "data": {"seed": seed},
            "logging": {"out_dir": logs},
            "training": {
                "device": device.type,
                "devices": 1 if device.type == "cpu" else [device.index],
            },
        }
        if described.runner_kind == "statstpp":
            values["model"] = {"support": _bounds(train)}
            records = [record | _window(record["times"]) for record in records]
        runner = STPPRunner.from_config_source(
            preset, None, cli_values=values, override_list=overrides
        )
        runner.fit(records, [max(records, key=lambda record: len(record["times"]))])
        # The same seed gives the same files, and so the same hash in a certificate.
        runner.config.logging.out_dir = "."
        runner.save(folder)


def _bounds(train: Sequence[EventSequence]) -> list[float]:
    places = np.concatenate([each.locations for each in train])
    return [float(edge(axis)) for axis in places.T for edge in (np.min, np.max)]


def _window(times: Any) -> dict[str, float]:
    """The statistical presets want an observation window that holds the events strictly."""
    return {"t0": np.nextafter(times[0], -np.inf), "t1": np.nextafter(times[-1], np.inf)}


@contextmanager
def _contained(device: torch.device) -> Iterator[None]:
    """Training seeds every generator, sets variables and prints; none of that outlasts it."""
    states = random.getstate(), np.random.get_state(), dict(os.environ)
    try:
        with (
            seeded(device),
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(io.StringIO()),
            redirect_stderr(io.StringIO()),
        ):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
        for name in set(os.environ) - set(states[2]):
            del os.environ[name]
        os.environ.update(states[2])
