"""Event data: reading it, checking it and fingerprinting it. `docs/data.md` is the guide."""

from os import PathLike
from typing import Any

from stppcheck.reference_impl.data.digest import content as content
from stppcheck.reference_impl.data.digest import fingerprint as fingerprint
from stppcheck.reference_impl.data.digest import same_data as same_data
from stppcheck.reference_impl.data.splits import Splits as Splits
from stppcheck.reference_impl.data.splits import read_splits as read_splits
from stppcheck.reference_impl.data.typical import unit_examples as unit_examples
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.contract import EventSequence


def load_sequences(
    path: str | PathLike[str], reading: Reading | None = None
) -> list[EventSequence]:
    """The sequences of a JSONL, JSON, CSV, TSV or npz file, in float64.

    They are finite and strictly in time order, or an `InputError` names the place at fault.
    """
    return read_splits({"data": path}, reading)["data"]


def as_sequences(source: Any, name: str) -> list[EventSequence]:
    """Sequences from a path, or from a list of mappings or sequences; errors mention `name`."""
    return read_splits({name: source})[name]
