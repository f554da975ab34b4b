"""Mistakes with marks that are numbers: forecast, or only read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.faults.parts import Fault, only
from stppcheck.adapters.presets.toys import CUT, Covariate, Magnitudes
from stppcheck.spec.contract import Contexts, EventSequence, Floats


class LogTenMissing(Fault, Magnitudes):
    """The density is written b · 10^(−b m), without the factor ln 10."""

    caught_by = "mark-density-integrates-to-one"

    def log_magnitudes(self, drive: Floats, magnitudes: Floats) -> Floats:
        return super().log_magnitudes(drive, magnitudes) - float(np.log(np.log(10)))


class HalfBinAboveCut(Fault, Magnitudes):
    """The density is normalised from 0.05 above the cut, as if for binned magnitudes."""

    caught_by = "mark-density-integrates-to-one"
    cause = "normalising constant"

    def log_magnitudes(self, drive: Floats, magnitudes: Floats) -> Floats:
        return super().log_magnitudes(drive, magnitudes) + 0.05 / self.scale(drive)


class TruncatedAtLargest(Fault, Magnitudes):
    """Magnitudes end at 5, and the density keeps the constant of the endless law."""

    caught_by = "mark-density-integrates-to-one"
    cause = "cut off"
    marks = {"magnitude": (CUT, 5.0)}

    @property
    def examples(self) -> list[EventSequence]:
        return [each[each.marks["magnitude"] < 5] for each in Magnitudes().examples]

    def log_magnitudes(self, drive: Floats, magnitudes: Floats) -> Floats:
        return np.where(magnitudes <= 5, super().log_magnitudes(drive, magnitudes), -np.inf)

    def draw_magnitudes(self, drive: Floats, rng: Generator) -> Floats:
        return CUT + (super().draw_magnitudes(drive, rng) - CUT) % (5 - CUT)


@only("log_prob")
class OwnMagnitudeExcites(Fault, Magnitudes):
    """An event's intensity counts the productivity of its own magnitude."""

    caught_by = "nll-integrates-to-one"
    cause = "leak"

    def score(self, state: Floats, waits: Floats, points: Floats) -> Floats:
        return super().score(state, waits, points) + 0.02 * np.tanh(points[:, 0] - CUT)


class MagnitudeScaleOff(Fault, Magnitudes):
    """The draws' scale is 2% too large."""

    caught_by = "places-follow-the-density"
    cause = "another scale"

    def draw_magnitudes(self, drive: Floats, rng: Generator) -> Floats:
        return CUT + rng.exponential(1.02 * self.scale(drive))


class MagnitudesBinned(Fault, Magnitudes):
    """Draws are rounded to a hundredth, as a catalogue prints them."""

    caught_by = "draws-have-no-atoms"
    cause = "grid"

    def draw_magnitudes(self, drive: Floats, rng: Generator) -> Floats:
        return super().draw_magnitudes(drive, rng).round(2)


class CutNotAddedBack(Fault, Magnitudes):
    """The draws are the excess over the cut."""

    caught_by = "draws-are-valid"

    def draw_magnitudes(self, drive: Floats, rng: Generator) -> Floats:
        return super().draw_magnitudes(drive, rng) - CUT


@only("log_prob")
class OwnDepthRead(Fault, Covariate):
    """Depths are not shifted with the other inputs, so each event is scored knowing its own."""

    caught_by = "unscored-marks-are-not-read"
    cause = "own unscored mark"

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        return super().log_prob([_one_ahead(each) for each in sequences])


@only("log_prob")
class OwnDepthWhenDeep(Fault, Covariate):
    """A target among the deepest twentieth is scored at a rate 1% higher."""

    caught_by = "unscored-marks-are-not-read"
    cause = "own unscored mark"

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        usual, faster = (
            Covariate(self.time_scale / each).log_prob(sequences) for each in (1, 1.01)
        )
        deep = (each.marks["depth"] > 21 for each in sequences)
        return list(map(np.where, deep, faster, usual))


@only("sample_next")
class SamplerReadsNextDepth(Fault, Covariate):
    """The same slip in a sampler, where the sequence runs on."""

    caught_by = "future-is-ignored"
    cause = "leak"

    def encode(self, contexts: Contexts) -> Floats:
        return super().encode(
            replace(contexts, sequences=list(map(_one_ahead, contexts.sequences)))
        )


def _one_ahead(sequence: EventSequence) -> EventSequence:
    depths = sequence.marks["depth"]
    return replace(sequence, marks={"depth": np.append(depths[1:], depths[-1:])})
