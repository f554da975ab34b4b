"""Forecasts that depend on something other than their own history."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.faults.parts import Draws, Fault, Noisy, Scaled, only
from stppcheck.spec.contract import Contexts, EventSequence, Floats


class TargetLeak(Fault, Scaled):
    """The state is gathered one event late, where the sequence runs on."""

    caught_by = "future-is-ignored"
    cause = "leak"

    def encode(self, contexts: Contexts) -> Floats:
        ends = np.array([len(each) - 1 for each in contexts.sequences])[contexts.row]
        return super().encode(replace(contexts, last=np.minimum(contexts.last + 1, ends)))


@only("sample_next")
class SamplerSeesTarget(TargetLeak):
    """The same leak, with draws alone to show it."""


@only("log_prob")
class SequenceStatistics(Fault, Scaled):
    """A feature is centred on the whole sequence's mean place, later events included."""

    caught_by = "future-is-ignored"
    cause = "leak"

    def encode(self, contexts: Contexts) -> Floats:
        means = np.array([each.locations[:, 0].mean() for each in contexts.sequences])
        shifts = np.tanh((means[contexts.row, None] - self.centre[0]) / self.extent[0])
        return np.asarray(super().encode(contexts) - 0.01 * shifts)


@only("log_prob", "sample_next")
class NoisyScoreLooksAhead(Fault, Noisy):
    """A Monte Carlo score attends a little to the event after its target."""

    caught_by = "approximate-nll-ignores-the-future"
    cause = "leak"
    nll_kind = "framework_approx"

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        return [
            each
            + 0.1 * np.tanh(np.append(each[1:], 0) + 12)
            + self.noise.normal(0, 0.02, len(each))
            for each in super().log_prob(sequences)
        ]


@only("log_prob")
class LongSequenceRecentred(Fault, Scaled):
    """Past 128 events, places move by 1% of the whole sequence's mean, later events included."""

    caught_by = "future-is-ignored"
    cause = "leak"

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        def moved(each: EventSequence) -> EventSequence:
            shift = 0.01 * (each.locations.mean(axis=0) - self.centre)
            return replace(each, locations=each.locations - shift)

        return super().log_prob([moved(each) if len(each) > 128 else each for each in sequences])


@only("sample_next")
class SamplerPeeksAtLongGap(Fault, Scaled):
    """Where the sequence's next event is over 4 mean gaps away, drawn waits are 10% longer."""

    caught_by = "future-is-ignored"
    cause = "leak"

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> Draws:
        waits, places = super().sample_next(contexts, n, rng)
        for r, (row, last) in enumerate(zip(contexts.row, contexts.last, strict=True)):
            if np.ptp(contexts.sequences[row].times[last : last + 2]) > 4 * self.time_scale:
                waits[r] *= 1.1
        return waits, places
