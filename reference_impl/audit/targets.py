"""The scored targets, laid out in one array so that they can be edited by the thousand."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints
from stppcheck.spec.documents import document


@dataclass(frozen=True, eq=False)
class Targets:
    """The events after these contexts, which are in the order of their sequences."""

    contexts: Contexts

    def __len__(self) -> int:
        return len(self.contexts)

    @cached_property
    def lengths(self) -> Ints:
        return np.array([len(each) for each in self.contexts.sequences], dtype=np.int64)

    @cached_property
    def starts(self) -> Ints:
        """Where each sequence begins in `times` and `points`."""
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def times(self) -> Floats:
        return np.concatenate([each.times for each in self.contexts.sequences])

    @cached_property
    def points(self) -> Floats:
        return np.concatenate([each.locations for each in self.contexts.sequences])

    @cached_property
    def index(self) -> Ints:
        """Each target's place in `times` and `points`."""
        return self.starts[self.contexts.row] + self.contexts.last + 1

    @cached_property
    def waits(self) -> Floats:
        return self.times[self.index] - self.times[self.index - 1]

    @cached_property
    def reach(self) -> float:
        """The longest wait that is put into a sequence. A longer one would blunt its clock."""
        return float(document("audit.yaml")["mass"]["tail"]["longest"] * self.waits.max())

    def with_other_future(self, target: int, kept: int, rng: Generator) -> EventSequence:
        """A target's sequence, with events from elsewhere in the data after the first `kept`."""
        sequence = self.contexts.sequences[int(self.contexts.row[target])]
        others = rng.integers(len(self), size=len(sequence) - kept)
        times = sequence.times[kept - 1] + np.cumsum(self.waits[others])
        points = np.vstack([sequence.locations[:kept], self.points[self.index[others]]])
        marks = {
            name: np.append(each[:kept], rng.choice(each, len(others)))
            for name, each in sequence.marks.items()
        }
        return replace(
            sequence, times=np.append(sequence.times[:kept], times), locations=points, marks=marks
        )

    def describe(self, target: int) -> str:
        row, last = self.contexts.row[target], self.contexts.last[target]
        return f"event {last + 1} of sequence {row} (counted from 0)"
