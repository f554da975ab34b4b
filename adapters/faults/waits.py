"""Mistakes in a model of times alone."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.faults.parts import Fault, only
from stppcheck.adapters.presets.process import simulate
from stppcheck.adapters.presets.toys import Temporal
from stppcheck.spec.contract import Contexts, EventSequence, Floats


@only("log_prob")
class WaitMassOver(Fault, Temporal):
    """The wait's normalising constant is 1e-4 too small."""

    caught_by = "nll-integrates-to-one"
    cause = "constant factor"

    def score(self, state: Floats, waits: Floats, points: Floats) -> Floats:
        return super().score(state, waits, points) + 1e-4


@only("log_prob", "sample_next")
class WaitMassUnder(Fault, Temporal):
    """The wait's normalising constant is 1e-4 too large."""

    caught_by = "nll-integrates-to-one"
    cause = "constant factor"

    def score(self, state: Floats, waits: Floats, points: Floats) -> Floats:
        return super().score(state, waits, points) - 1e-4


@only("log_prob")
class DensityOfLogWait(Fault, Temporal):
    """The score is the density of the wait's logarithm."""

    caught_by = "nll-integrates-to-one"
    cause = "log τ"

    def score(self, state: Floats, waits: Floats, points: Floats) -> Floats:
        return super().score(state, waits, points) + np.log(waits)


@only("log_prob", "sample_next")
class WaitScaleOff(Fault, Temporal):
    """The drawn waits are 2% too long."""

    caught_by = "waits-follow-the-density"
    cause = "1.02 times"

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        return 1.02 * super().draw_waits(state, n, rng)


@only("log_prob")
class LateChunksLookAhead(Fault, Temporal):
    """Past 2,000 events the causal mask has run out, and the state sees the following event."""

    caught_by = "scored-targets-ignore-the-future"
    cause = "leak"

    @cached_property
    def examples(self) -> list[EventSequence]:
        return simulate(Temporal(), (), [2500])

    def encode(self, contexts: Contexts) -> Floats:
        ends = np.array([len(each) - 1 for each in contexts.sequences])[contexts.row]
        ahead = (contexts.last >= 2000) & (contexts.last + 2 <= ends)
        return super().encode(replace(contexts, last=contexts.last + 2 * ahead))
