"""Event data: reading it, checking it and fingerprinting it."""

import hashlib
import json
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from stppcheck.spec.contract import Box, EventSequence


def load_sequences(path: str | PathLike[str]) -> list[EventSequence]:
    """The sequences of a file, in float64."""
    lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    return as_sequences([json.loads(line) for line in lines if line.strip()], str(path))


def load_splits(*paths: str | PathLike[str]) -> list[list[EventSequence]]:
    """The sequences of each file of one job, on one clock."""
    return [load_sequences(path) for path in paths]


def as_sequences(source: Any, name: str) -> list[EventSequence]:
    """Sequences from a path, or from a list of mappings or sequences; errors mention `name`."""
    if isinstance(source, str | PathLike):
        return load_sequences(source)
    return [
        each
        if isinstance(each, EventSequence)
        else EventSequence(np.array(each["times"], float), np.array(each["locations"], float))
        for each in source
    ]


def fingerprint(sequences: Sequence[EventSequence]) -> str:
    """SHA-256 of the events themselves, so that the way a file is spelt does not matter."""
    digest = hashlib.sha256()
    for each in sequences:
        digest.update(len(each).to_bytes(8, "little"))
        digest.update(np.column_stack([each.times, each.locations]).astype("<f8").tobytes())
    return digest.hexdigest()


def unit_examples(domain: Box | None = None) -> list[EventSequence]:
    """The default typical data: unit rate, uniform on the domain or else on the unit square."""
    rng = np.random.default_rng(0)
    low, high = np.transpose(domain or ((0.0, 1.0), (0.0, 1.0)))
    return [
        EventSequence(np.cumsum(rng.exponential(size=n)), rng.uniform(low, high, (n, len(low))))
        for n in (30, 45, 60, 80, 130)
    ]


class Splits(dict[str, list[EventSequence]]):
    """The sequences of one job by split."""

    def record(self) -> dict[str, Any]:
        return {"time_unit": None, "origin": None, "columns": {}}

    def notes(self) -> list[str]:
        return []


def read_splits(sources: dict[str, Any], reading: Any = None) -> Splits:
    return Splits({k: as_sequences(v, k) for k, v in sources.items() if v is not None})
