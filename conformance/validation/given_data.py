"""The test data that the user gives, to hold results against."""

import hashlib
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from stppcheck.reference_impl.data import read_splits
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.contract import EventSequence


class GivenData:
    """`source` is a path, or sequences in memory. Bad data raises `InputError` at once."""

    def __init__(self, source: Any, reading: Reading | None) -> None:
        self._source, self._reading = source, reading or Reading()
        self._by_origin: dict[str | None, tuple[list[EventSequence], dict[str, Any]]] = {}
        self.sequences, _ = self.on_clock(None)
        self.lengths = np.array([len(each) for each in self.sequences])

    def on_clock(self, origin: str | None) -> tuple[list[EventSequence], dict[str, Any]]:
        """The sequences and their hashes, with dates counted from the origin that a result used."""
        if origin not in self._by_origin:
            reading = replace(self._reading, origin=origin or self._reading.origin)
            splits = read_splits({"test": self._source}, reading)
            self._by_origin[origin] = splits["test"], splits.describe("test")
        return self._by_origin[origin]

    @cached_property
    def file_sha256(self) -> str | None:
        if not isinstance(self._source, str | PathLike):
            return None
        return hashlib.sha256(Path(self._source).read_bytes()).hexdigest()
