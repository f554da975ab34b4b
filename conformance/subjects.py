"""Loads what a run is to check."""

import sys
import warnings
from dataclasses import dataclass
from typing import Any

from stppcheck.adapters.loader import load_preset
from stppcheck.conformance.trial import Subject
from stppcheck.reference_impl.data import read_splits
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.errors import AdapterError


@dataclass(frozen=True)
class Unloadable:
    """A subject that crashed while loading. Its wiring check reports the error."""

    name: str
    kind: str
    error: AdapterError

    def has(self, capability: str) -> bool:
        return False


def load_subject(
    adapter: Any,
    scorer: Any,
    data: Any,
    seed: int,
    device: str | None,
    reading: Reading | None = None,
) -> Subject:
    try:
        # A project's `filterwarnings = error` must not turn a warning into a failed model.
        with warnings.catch_warnings(action="default"):
            if adapter is None:
                from stppcheck.adapters.scorers import load_scorer

                return load_scorer(scorer)
            splits = read_splits({"data": data}, reading)
            for note in splits.notes():
                print(note, file=sys.stderr)
            preset = load_preset(adapter, splits.get("data"), seed, device)
            _ = preset.examples  # An adapter may compute them, and crash there.
            return preset
    except AdapterError as error:
        kind, named = ("scorer", scorer) if adapter is None else ("adapter", adapter)
        return Unloadable(getattr(named, "__name__", str(named)), kind, error)
