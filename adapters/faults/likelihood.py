"""Mistakes in the likelihood and in the routes that must agree with it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from stppcheck.adapters.faults.parts import Fault, Scaled, only
from stppcheck.adapters.presets.events import Past
from stppcheck.adapters.presets.hawkes import GivenHawkes
from stppcheck.adapters.presets.quadrature import Quadrature
from stppcheck.adapters.presets.wave import Wave
from stppcheck.adapters.presets.windowed import single
from stppcheck.spec.contract import Contexts, EventSequence, Floats


@only("log_prob")
class WarmUpAsZero(Fault, Scaled):
    """The model needs two events and declares one, so its first target is scored as 0."""

    caught_by = "min-history-is-honest"
    cause = "placeholder"

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        return [np.where(np.arange(len(each)) < 2, 0, each) for each in super().log_prob(sequences)]


@only("sample_next")
class NeedsTwoEvents(Fault, Scaled):
    """The first event has no gap before it, which leaves its state NaN."""

    caught_by = "min-history-is-honest"

    def encode(self, contexts: Contexts) -> Floats:
        return np.where(contexts.last[:, None] > 0, super().encode(contexts), np.nan)


@only("log_prob")
class TailOverflow(Fault, Scaled):
    """Places pass through tanh and back, and far ones saturate into ∞ − ∞."""

    caught_by = "densities-are-numbers"

    def log_joint(self, state: Floats, tau: Floats, points: Floats) -> Floats:
        squashed = np.tanh((points - self.centre) / self.extent)
        there = np.log1p(-(squashed**2)).sum(axis=-1)
        return np.asarray(super().log_joint(state, tau, points) + there - there)


class NegativeIntensity(Fault, GivenHawkes):
    """Inhibition is subtracted with no link function to keep the intensity positive."""

    caught_by = "densities-are-numbers"

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        return self.rate - 0.1 * self.triggered_rate(self.encode(contexts), tau)


@only("intensity_grid", "ground_intensity")
class BackgroundOutsideBox(Fault, Wave):
    """The constant background is never cut to the box."""

    caught_by = "zero-outside-the-domain"

    def log_joint(self, state: Past, tau: Floats, points: Floats) -> Floats:
        return np.maximum(super().log_joint(state, tau, points), np.log(self.mu))


class ClockInFloat32(Fault, Scaled):
    """Unix seconds are cast to float32, which merges neighbouring events."""

    caught_by = "clock-resolves-gaps"
    cause = "float32"
    precision = "float32"

    @cached_property
    def examples(self) -> list[EventSequence]:
        return [replace(each, times=each.times + 1.7e9) for each in Scaled().examples]

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        return super().log_prob([replace(each, times=single(each.times)) for each in sequences])


class CompensatorDropped(Fault, GivenHawkes):
    """Each event's term is its log-intensity alone."""

    caught_by = "nll-matches-intensity"
    cause = "compensator"

    def score(self, state: Past, waits: Floats, places: Floats) -> Floats:
        return self.log_joint(state, waits, places[:, None])[:, 0]


class TemporalTermZeroFilled(Fault, Scaled):
    """The spatial term is reported as the joint one."""

    caught_by = "nll-matches-intensity"
    cause = "spatial part alone"

    def score(self, state: Floats, waits: Floats, places: Floats) -> Floats:
        return self.places(state, waits).log_density(places[:, None])[:, 0]


class UnitRateReference(Fault, GivenHawkes):
    """The likelihood is taken against a unit-rate Poisson process, which adds the wait."""

    caught_by = "nll-matches-intensity"
    cause = "unit-rate"

    def score(self, state: Past, waits: Floats, places: Floats) -> Floats:
        return super().score(state, waits, places) + waits


class NllForLogProb(Fault, Scaled):
    """The loss is returned where its negative is due."""

    caught_by = "nll-matches-intensity"
    cause = "sign"

    def score(self, state: Floats, waits: Floats, places: Floats) -> Floats:
        return -super().score(state, waits, places)


class EpsilonInLog(Fault, GivenHawkes):
    """log(λ + 1e-12) spares the model the cost of a far miss."""

    caught_by = "nll-matches-intensity"
    cause = "floor"

    def score(self, state: Past, waits: Floats, places: Floats) -> Floats:
        rates = np.exp(self.log_joint(state, waits, places[:, None]))
        return (np.log(rates + 1e-12) - self.compensator(state, waits[:, None]))[:, 0]


class ScoresShifted(Fault, Scaled):
    """Entry i holds the score of event i − 1."""

    caught_by = "nll-matches-intensity"
    cause = "off by one"

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        return [np.append(each[:2], each[1:-1]) for each in super().log_prob(sequences)]


class StrayFloat32(Fault, Scaled):
    """A float64 model rounds its scores to float32."""

    caught_by = "nll-matches-intensity"
    cause = "float32"

    def score(self, state: Floats, waits: Floats, places: Floats) -> Floats:
        return single(super().score(state, waits, places))


class StateResetInChunks(Fault, Scaled):
    """Long sequences are scored in chunks of 128 targets, each from a fresh state."""

    caught_by = "nll-matches-intensity"
    cause = "the history is long"

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        scores = super().log_prob(sequences)
        for each, sequence in zip(scores, sequences, strict=True):
            for start in range(128, len(sequence), 128):
                each[start + 1 :] = super().log_prob([sequence[start:]])[0][1:]
        return scores


@only("log_prob", "total_log_prob")
class CompensatorInTotalAlone(CompensatorDropped):
    """The training loss has the integral, and the events' terms do not."""

    caught_by = "nll-matches-prefix-differences"


class TotalIsMean(Fault, Scaled):
    """The total is divided by the number of events."""

    caught_by = "nll-matches-prefix-differences"
    cause = "plain sum"

    def total_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        return super().total_log_prob(sequences) / [len(each) for each in sequences]


class TotalRunsOn(Fault, GivenHawkes):
    """The total's integral runs a little past the last event."""

    caught_by = "nll-matches-prefix-differences"

    def total_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        after = self.cumulative_hazard(Contexts.of(sequences), np.full((len(sequences), 1), 1e-4))
        return super().total_log_prob(sequences) - after[:, 0]


@only("log_prob", "spatial_log_density")
class DensityIgnoresWait(Fault, Scaled):
    """The queried spatial density is always the one just after the last event."""

    caught_by = "nll-has-the-place-density"

    def spatial_log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        return super().spatial_log_density(contexts, np.zeros_like(tau), points)


class GridWithoutBackground(Fault, GivenHawkes):
    """The plotted intensity is the triggered part alone."""

    caught_by = "intensity-is-ground-times-spatial"

    def intensity_grid(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        background = self.rate * np.exp(self.background().log_density(points))
        return np.maximum(super().intensity_grid(contexts, tau, points) - background, 0)


class GridInStandardUnits(Fault, Scaled):
    """The joint intensity is per unit of standardised area."""

    caught_by = "intensity-is-ground-times-spatial"
    cause = "Jacobian"

    def intensity_grid(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        return np.asarray(super().intensity_grid(contexts, tau, points) * np.prod(self.extent))


class FlatteringRule(Fault, Quadrature):
    """The rule's weights sum to 0.98: within its kind's tolerance, but a better score."""

    caught_by = "nll-is-unbiased"
    cause = "rule"

    def rule(self) -> tuple[Floats, Floats]:
        nodes, weights = super().rule()
        return nodes, 0.98 * weights


@only("log_prob", "sample_next")
class OneEdgeLeaks(Fault, Wave):
    """The bounds test rounds y to two decimals, so the score is finite just above the box."""

    caught_by = "zero-outside-the-domain"

    def score(self, state: Past, waits: Floats, places: Floats) -> Floats:
        x, y = places.T
        return super().score(
            state, waits, np.column_stack([x, np.where((y > 1) & (y < 1.005), 1, y)])
        )
