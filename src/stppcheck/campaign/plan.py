"""From a campaign's file to its cells. The data is read here, so that bad data stops it at once."""

import json
import re
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from itertools import product
from pathlib import Path
from typing import Any

from stppcheck.adapters.local_files import file_sha256, sha256
from stppcheck.campaign.cell import Cell
from stppcheck.campaign.document import read_document
from stppcheck.conformance.certificate.record import spec_sha256
from stppcheck.conformance.certificate.run import Request
from stppcheck.reference_impl.data import read_splits
from stppcheck.reference_impl.evaluation.settings import Settings
from stppcheck.reference_impl.maps import refuse_different_maps
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.errors import InputError, unknown

MAX_CELLS = 100_000


def plan(path: Path, out: Path) -> list[Cell]:
    campaign = read_document(path)
    presets = campaign["presets"]
    presets = presets if isinstance(presets, dict) else {each: each for each in presets}
    seeds = list(dict.fromkeys(map(int, campaign.get("seeds", [0]))))
    if (count := len(presets) * len(campaign["datasets"]) * len(seeds)) > MAX_CELLS:
        raise InputError(f"{path}: {count:,} cells is past the limit of {MAX_CELLS:,}")
    if "baseline" in campaign and campaign["baseline"] not in presets:
        raise InputError(f"{path}: {unknown('preset', campaign['baseline'], presets)}")
    try:
        Settings(**campaign.get("evaluate", {}))
    except InputError as error:
        raise InputError(f"{path}: evaluate: {error}") from None
    home, out = path.absolute().parent, out.absolute()
    software = [version("stppcheck"), spec_sha256()]
    cells = []
    for name, dataset in campaign["datasets"].items():
        try:
            reading = Reading(**dataset.get("reading", {}))
            inputs = [*software, *_data_hashes(home, dataset, reading)]
        except (InputError, OSError) as error:
            raise InputError(f"{path}: data set {name!r}: {error}") from None
        own = {key: dataset[key] for key in ("gt_params", "truth", "c") if key in dataset}
        for (preset, adapter), seed in product(presets.items(), seeds):
            request = Request(
                adapter.replace("{dataset}", name).replace("{seed}", str(seed)),
                dataset["test"],
                dataset["train"],
                seed,
                campaign.get("effort", Request.effort),
                campaign.get("device"),
                reading,
                preset,
            )
            folder = out / "cells" / _folder_name(name) / _folder_name(preset) / f"seed-{seed}"
            evaluation = campaign.get("evaluate", {}) | own
            cells.append(Cell(name, request, evaluation, inputs, home, folder))
    return cells


def _data_hashes(home: Path, dataset: Mapping[str, Any], reading: Reading) -> Iterator[str]:
    splits = read_splits({split: home / dataset[split] for split in ("train", "test")}, reading)
    refuse_different_maps(splits)
    yield from (json.dumps(splits.describe(each), sort_keys=True) for each in splits)
    if "gt_params" in dataset:
        yield file_sha256(home / dataset["gt_params"])


def _folder_name(name: str) -> str:
    """One safe part of a path, which no other name shares, even where case does not count."""
    plain = re.sub(r"[^a-z0-9_-]+", "_", name.lower())[-60:]
    return name if name and name == plain else f"{plain}.{sha256([name.encode()])[:8]}"
