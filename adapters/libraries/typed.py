"""Models of event times and types, which take their number of types from the data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from stppcheck.adapters.presets.marks import MAX_CLASS, declarations
from stppcheck.spec.contract import EventSequence, Floats, Ints
from stppcheck.spec.errors import InputError
from stppcheck.spec.space import Mark


class Typed:
    """Data without the mark `type` has one type, which is not forecast."""

    dimensions = 0
    types = 1
    marks: Mapping[str, Any] = {}

    @cached_property
    def examples(self) -> Sequence[EventSequence]:
        return clustered_examples(types=3, mean_wait=0.25)

    def declare(self, data: Sequence[EventSequence]) -> None:
        if not any(map(len, data)) or (declared := declarations(data).get("type")) is None:
            return
        self.types, self.marks = Mark.declared("type", declared).classes, {"type": declared}
        if not 0 < self.types <= MAX_CLASS:
            raise InputError(f"the mark type must be up to {MAX_CLASS:,} labels or whole numbers")

    def points(self, types: Floats) -> Floats:
        return types[..., None][..., : len(self.marks)]


def types_of(sequence: EventSequence) -> Ints:
    return sequence.marks.get("type", np.zeros(len(sequence), dtype=np.int64))


def clustered_examples(types: int, mean_wait: float) -> list[EventSequence]:
    """A third of the events follow closely on the one before, and repeat its type."""
    rng, sequences = np.random.default_rng(0), []
    for n in rng.integers(12, 31, size=24):
        follows = rng.random(n) < 1 / 3
        waits = mean_wait * rng.exponential(np.where(follows, 0.2, 1.4))
        leader = np.maximum.accumulate(np.where(follows, 0, np.arange(n)))
        marks = {"type": rng.integers(types, size=n)[leader]} if types > 1 else {}
        sequences.append(EventSequence(np.cumsum(waits), np.empty((n, 0)), marks))
    return sequences
