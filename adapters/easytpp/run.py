"""`easytpp:RUN_DIR`: the model that EasyTPP's runner saved.

The saved configuration omits settings that the weights do not betray, so the library's own reload
may be another model. Here they are recovered, as the only ones that reproduce the validation score
in the run's log, or else the user states them.
"""

from __future__ import annotations

import json
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml
from easy_tpp.config_factory import DataSpecConfig
from easy_tpp.preprocess import EventTokenizer, TPPDataset, get_data_loader

from stppcheck.adapters.easytpp.model import CLOSED_FORM, EasyTPP
from stppcheck.adapters.easytpp.network import (
    ATTENTION,
    MODELS,
    MOST_CELLS,
    Network,
    log_wait_moments,
)
from stppcheck.adapters.easytpp.splits import read_split
from stppcheck.adapters.libraries.typed import clustered_examples
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.errors import InputError

CONFIG, WEIGHTS = "*_output.yaml", "models/saved_model"
MOMENTS = ("mean_log_inter_time", "std_log_inter_time")
# Float32 on another machine repeats a mean score to this, relative to 1 + its size.
SAME_SCORE = 2e-5


def runs_in(folder: Path) -> list[Path]:
    """The folder itself, or the runs directly below it, where `base_dir` leaves them."""
    configs = list(folder.glob(CONFIG)) or folder.glob(f"*/{CONFIG}")
    return sorted({each.parent for each in configs if (each.parent / WEIGHTS).is_file()})


class Run(EasyTPP):
    def __init__(self, folder: Path) -> None:
        try:
            saved = _Saved(folder)
            network = saved.network()
        except InputError:
            raise
        except Exception as error:  # the files are the user's, and may hold anything
            reason = f"{type(error).__name__}: {error}"
            raise InputError(f"{folder} cannot be read as an EasyTPP run. {reason}") from None
        self.model_files = [saved.path, folder / WEIGHTS]
        if saved.doubt:
            warnings.warn(f"{folder} is loaded unconfirmed: {saved.doubt}.", stacklevel=1)
            self.name = f"easytpp:{folder.resolve().name} (unconfirmed)"
        for reason in saved.differences():
            said = f"{folder}: the runner's scores differ from the kit's, because {reason}."
            warnings.warn(said, stacklevel=1)
        self.recipe = saved.recipe()
        self.marks = {"type": network.types} if network.types > 1 else {}
        untied = [each for each in saved.validation if (np.diff(each.times) > 0).all()]
        self.examples = untied or clustered_examples(network.types, network.time_scale)
        self.adopt(network, self.examples)

    def declare(self, data: Sequence[EventSequence]) -> None:
        if self.network.types == 1:
            return
        for each in data:
            if "type" in each.marks and each.marks["type"].dtype.kind in "UO":
                raise InputError(
                    f"{each.source.name or 'the data'} has labels for types, and the run knows "
                    f"only the numbers 0 to {self.network.types - 1}. Number them as in training."
                )


class _Saved:
    """The files of a run, and what of its data is still where its configuration says."""

    doubt = ""

    def __init__(self, folder: Path) -> None:
        self.path, *others = sorted(folder.glob(CONFIG))
        if others:
            raise InputError(
                f"{folder} holds both {self.path.name} and {others[0].name}. Keep one."
            )
        self.config = yaml.safe_load(self.path.read_text(encoding="utf-8"))
        self.settings: dict[str, Any] = self.config["model_config"]
        self.specs: dict[str, Any] = self.config["data_config"]["data_specs"]
        self.model = self.settings["model_id"]
        if self.model not in MODELS:
            raise InputError(f"{self.path}: {self.model!r} is none of {', '.join(MODELS)}")
        if self.settings["model_specs"].get("with_survival"):
            raise InputError(
                f"{self.path}: with_survival scores the end of each sequence, so the model has "
                "no likelihood event by event"
            )
        try:
            self.weights = torch.load(folder / WEIGHTS, map_location="cpu", weights_only=True)
        except Exception:  # torch's own message advises loading the file unsafely
            raise InputError(f"{folder / WEIGHTS} is damaged, or holds more than weights") from None
        log = folder / "log"
        text = log.read_text(encoding="utf-8", errors="replace") if log.is_file() else ""
        # Later runs of the same process write to this file too.
        self.log = "".join(text.split("Save the log to")[:2])
        self.validation = self._split("valid_dir", "dev")

    def network(self) -> Network:
        scale, omitted = self._time_scale(), self._omitted()
        scores = [float(each) for each in re.findall(r"valid loglike is ([^,\s]+)", self.log)]
        # The runner keeps the best epoch, and a call of `save` the last.
        logged = [max(scores), scores[-1]] if scores else []
        choices = self._choices(omitted, scale)
        why = f"its log or its data ({self.config['data_config']['valid_dir']}) cannot be read"
        if self.validation and logged and choices:
            networks = [self._loaded(each, scale) for each in choices]
            found = np.array([self._score(each) for each in networks])
            errors = (np.abs(found[:, None] - logged) / (1 + np.abs(logged))).min(axis=1)
            best = int(np.argmin(np.nan_to_num(errors, nan=np.inf)))
            close = np.flatnonzero(errors <= 10 * errors[best] + 1e-7)
            if not errors[best] <= SAME_SCORE:
                why = f"its validation score is {found[best]:.6f} here, {logged[0]:.6f} in its log"
            elif len({choices[k].get("num_heads") for k in close}) > 1:
                why = "several numbers of heads give the validation score in its log"
            else:
                self.settings |= choices[best]
                if not all(map(_has_its_waits, self.validation)):
                    self.doubt = "its time_since_last_event is not the step in time_since_start"
                return networks[best]
        elif omitted == ["use_mc_samples"] and not (self.validation and logged):
            # This changes the rule of integration, which is audited, and not the intensity.
            omitted, why = [], f"{why}; use_mc_samples is taken to be true, the default"
        if omitted:
            raise InputError(
                f"{self.path} omits {', '.join(omitted)}, and they cannot be recovered: {why}. "
                "Add them under model_config, with the values used in training."
            )
        self.doubt = why
        return self._loaded({}, scale)

    def recipe(self) -> str:
        """How the run was trained, without what differs between its seeds."""
        trainer = self.config["trainer_config"] | {"seed": None, "gpu": None}
        parts = self.config["data_config"], self.settings | {"gpu": None}, trainer
        return json.dumps(parts, sort_keys=True, default=str)

    def _omitted(self) -> list[str]:
        if self.model == "AttNHP":  # each of its heads has weights of its own
            heads = {name.split(".")[1] for name in self.weights if name.startswith("heads.")}
            self.settings.setdefault("num_heads", len(heads))
        needed = {
            "num_heads": self.model in ATTENTION,
            "use_mc_samples": self.model not in CLOSED_FORM,
        } | dict.fromkeys(MOMENTS, self.model == "IntensityFree")
        return [name for name in needed if needed[name] and self.settings.get(name) is None]

    def _choices(self, omitted: list[str], scale: float) -> list[dict[str, Any]]:
        """Every way to fill in the omitted settings."""
        size = self.settings["hidden_size"]
        values: dict[str, list[Any]] = {
            "num_heads": [heads for heads in range(1, size + 1) if size % heads == 0],
            "use_mc_samples": [True, False],
        }
        if set(MOMENTS) & set(omitted) and (train := self._split("train_dir", "train")):
            moments = log_wait_moments([each.marks["wait"] / scale for each in train])
            values |= {name: [value] for name, value in moments.items()}
        combinations = product(*(values.get(name, []) for name in omitted))
        return [dict(zip(omitted, each, strict=True)) for each in combinations]

    def _time_scale(self) -> float:
        if not self.specs.get("rescale_time"):
            return 1.0
        logged = re.findall(r"Using time scale (\S+) to", self.log)
        if not (scale := float(self.specs.get("time_scale") or [*logged, 0][0])) > 0:
            raise InputError(
                f"{self.path} has rescale_time, and neither it nor the log gives the scale. "
                "Set time_scale under data_specs to the mean wait of the training data."
            )
        return scale

    def _loaded(self, choice: dict[str, Any], scale: float) -> Network:
        with torch.random.fork_rng(devices=[]):
            network = Network.built(self.settings | choice, time_scale=scale)
        network.model.load_state_dict(self.weights)
        from_zero = any(each.marks["wait"][0] for each in self.validation)
        return replace(network, first_wait_is_time=from_zero)

    def _score(self, network: Network) -> float:
        """The runner's mean validation score, in its own batches, padded and cut in its own way."""
        data = self.validation
        columns = {
            "time_seqs": [(each.times / network.time_scale).tolist() for each in data],
            "time_delta_seqs": [(x.marks["wait"] / network.time_scale).tolist() for x in data],
            "type_seqs": [each.marks["type"].tolist() for each in data],
        }
        network.refuse_if_too_long(longest := max(data, key=len))
        most = MOST_CELLS // network.cells(len(longest)) // 4
        batches = get_data_loader(
            TPPDataset(columns),
            "torch",
            EventTokenizer(DataSpecConfig(**self.specs)),
            batch_size=int(np.clip(most, 1, self.config["trainer_config"]["batch_size"])),
            generator=torch.Generator(),
        )
        with network.gradients():
            losses, counts = zip(*(network.model.loglike_loss(**x) for x in batches), strict=True)
        return -sum(each.item() for each in losses) / int(sum(counts))

    def differences(self) -> Iterator[str]:
        """Why the runner's own scores of this model are not the kit's."""
        if self.specs.get("padding_side") == "left":
            yield "it pads on the left, where its mask lets padding count as events"
        if self.specs.get("truncation_strategy") and self.specs.get("max_len"):
            yield f"it cuts each sequence to {self.specs['max_len']} events"

    def _split(self, key: str, split: str) -> list[EventSequence]:
        """Empty if unreadable. Its path starts where training ran: above the run, or here."""
        for start in (*self.path.resolve().parents, Path.cwd()):
            with suppress(Exception):
                if (path := start / self.config["data_config"][key]).is_file():
                    return read_split(path, split)
        return []


def _has_its_waits(sequence: EventSequence) -> bool:
    """The runner reads waits from a column of their own, and the kit takes them from the times."""
    rounding = 1e-6 * np.abs(sequence.times).max()
    return np.allclose(np.diff(sequence.times), sequence.marks["wait"][1:], 1e-3, rounding)
