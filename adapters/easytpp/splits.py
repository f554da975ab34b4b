"""The data files that an EasyTPP run names, read without running code."""

from __future__ import annotations

import json
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from stppcheck.spec.contract import EventSequence

COLUMNS = ("time_since_start", "time_since_last_event", "type_event")


def read_split(path: Path, split: str) -> list[EventSequence]:
    """The split's sequences, with the marks `type` and `wait`. A bad file raises anything."""
    if path.suffix == ".json":
        text = path.read_text(encoding="utf-8").strip()
        records = json.loads(text) if text[0] == "[" else map(json.loads, text.splitlines())
        columns = [[record[name] for name in COLUMNS] for record in records]
    else:
        with path.open("rb") as file:
            events = _NumbersOnly(file, encoding="latin-1").load()[split]
        columns = [[[event[name] for event in each] for name in COLUMNS] for each in events]
    return [
        EventSequence(times, np.empty((len(times), 0)), {"type": types.astype(int), "wait": waits})
        for times, waits, types in (np.array(each, np.float64) for each in columns)
        if len(times)
    ]


class _NumbersOnly(pickle.Unpickler):
    """Lists, dicts, text and numbers. It imports nothing, so NumPy's scalars have stand-ins."""

    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in ("dtype", "scalar"):
            return _Dtype if name == "dtype" else _scalar
        raise pickle.UnpicklingError(f"it would run {module}.{name}")


class _Dtype:
    def __init__(self, code: str, *_: object) -> None:
        self.code = code

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.code = state[1] + self.code  # the byte order


def _scalar(dtype: _Dtype, data: bytes | str) -> float:
    return float(
        np.frombuffer(data.encode("latin-1") if isinstance(data, str) else data, dtype.code)[0]
    )
