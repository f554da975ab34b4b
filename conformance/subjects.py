"""Loads what a run is to check."""

from dataclasses import dataclass
from typing import Any

from stppcheck.adapters.loader import load_preset
from stppcheck.conformance.trial import Subject
from stppcheck.reference_impl.data import as_sequences
from stppcheck.spec.errors import AdapterError


@dataclass(frozen=True)
class Unloadable:
    """A subject that crashed while loading. Its wiring check reports the error."""

    name: str
    kind: str
    error: AdapterError

    def has(self, capability: str) -> bool:
        return False


def load_subject(adapter: Any, scorer: Any, data: Any, seed: int, device: str | None) -> Subject:
    try:
        if adapter is None:
            from stppcheck.adapters.scorers import load_scorer

            return load_scorer(scorer)
        sequences = None if data is None else as_sequences(data, "data")
        return load_preset(adapter, sequences, seed, device)
    except AdapterError as error:
        kind, named = ("scorer", scorer) if adapter is None else ("adapter", adapter)
        return Unloadable(getattr(named, "__name__", str(named)), kind, error)
