"""Adapters that are wired wrongly."""

from collections.abc import Sequence

from stppcheck.adapters.faults.parts import Fault, Scaled, only
from stppcheck.spec.contract import Contexts, EventSequence, Floats


class TransposedGrid(Fault, Scaled):
    """The intensity comes back with waits in rows and contexts in columns."""

    caught_by = "wiring"

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        return super().ground_intensity(contexts, tau).T


@only("log_prob")
class TargetsOnly(Fault, Scaled):
    """A sequence of n events gets n − 1 scores."""

    caught_by = "wiring"

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        return [each[1:] for each in super().log_prob(sequences)]


@only("save", "load")
class NothingToCheck(Fault, Scaled):
    """It makes no forecast, and so would pass by omission."""

    caught_by = "wiring"
