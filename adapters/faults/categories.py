"""Mistakes with event types."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.faults.parts import Draws, Fault, only
from stppcheck.adapters.presets.events import Past
from stppcheck.adapters.presets.multivariate import Multivariate
from stppcheck.adapters.presets.places import log_sum_exp
from stppcheck.adapters.presets.toys import Marked, Typed
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints


@only("log_prob")
class CompensatorOfOneType(Fault, Typed):
    """The compensator holds only the share of the type that occurred."""

    caught_by = "nll-integrates-to-one"
    cause = "only one mark"

    def score(self, state: Floats, waits: Floats, points: Floats) -> Floats:
        log_joint = self.log_joint(state, waits, points[:, None])
        share = np.exp(self.log_marks(state, waits, points[:, None]))
        return (log_joint - share * self.compensator(state, waits[:, None]))[:, 0]


class PaddingClass(Fault, Typed):
    """The padding index is one more class of the softmax."""

    caught_by = "mark-density-integrates-to-one"
    cause = "padding"

    def chances(self, drive: Floats) -> Floats:
        weights = np.exp(self.logits(drive))
        return np.asarray(weights / (weights.sum(axis=0) + np.exp(-3)))


class PaddingNearlyUnlearnt(Fault, Typed):
    """Training has left the padding class a chance of 1e-4."""

    caught_by = "mark-density-integrates-to-one"
    cause = "padding"

    def chances(self, drive: Floats) -> Floats:
        return super().chances(drive) * (1 - 1e-4)


@only("log_prob")
class PaddingInScoreAlone(PaddingNearlyUnlearnt):
    """The same shortfall, with the likelihood alone to show it."""

    caught_by = "nll-integrates-to-one"
    outcome = "inconclusive"
    cause = "padding"


class ChancesFloored(Fault, Typed):
    """Each of five chances gets 2e-5 added before its logarithm."""

    caught_by = "mark-density-integrates-to-one"
    cause = "floored"

    def chances(self, drive: Floats) -> Floats:
        return super().chances(drive) + 2e-5


@only("log_prob")
class FlooredInScoreAlone(ChancesFloored):
    """The same excess, with the likelihood alone to show it."""

    caught_by = "nll-integrates-to-one"


@dataclass
class LastOfManyTypes(Fault, Multivariate):
    """The last of 1,000 types falls off the end of a table, and is scored as the first."""

    marks: Any = field(default_factory=lambda: {"type": 1000})

    caught_by = "mark-density-integrates-to-one"
    cause = "excess of the marks"
    total_log_prob = window_log_prob = None  # type: ignore[assignment]

    def __post_init__(self) -> None:
        self.fitted = Multivariate.with_types(1000).fitted
        super().__post_init__()

    def log_marks(self, state: Past, tau: Floats, points: Floats) -> Floats:
        return super().log_marks(state, tau, np.where(points == 999, 0, points))


@only("log_prob")
class StateHasReadType(Fault, Typed):
    """The state that scores an event's type has already read that type."""

    caught_by = "nll-integrates-to-one"
    outcome = "inconclusive"
    cause = "leak"

    def score(self, state: Floats, waits: Floats, points: Floats) -> Floats:
        late = self.advance(state, waits, points)
        log_marks = [self.log_marks(each, waits, points[:, None]) for each in (state, late)]
        return super().score(state, waits, points) + (log_marks[1] - log_marks[0])[:, 0]


class TypeTermDropped(Fault, Typed):
    """The score is the wait's alone, although the model forecasts types."""

    caught_by = "nll-matches-intensity"
    cause = "temporal part alone"

    def score(self, state: Floats, waits: Floats, points: Floats) -> Floats:
        tau = waits[:, None]
        return (self.log_rate(state, tau) - self.compensator(state, tau))[:, 0]


class SoftmaxOverQuery(Fault, Typed):
    """The softmax runs over the points that were asked for, not over the classes."""

    caught_by = "intensity-is-ground-times-spatial"

    def mark_log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        logs = super().mark_log_density(contexts, tau, points)
        return logs - log_sum_exp(logs)[:, None]


@only("ground_intensity", "intensity_grid")
class GroundIsMeanOverTypes(Fault, Multivariate):
    """The types' intensities are averaged where they must be added."""

    caught_by = "intensity-integrates-to-ground"

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        return super().ground_intensity(contexts, tau) / len(self.rates)


@only("log_prob")
class TypeFrequenciesOfSequence(Fault, Typed):
    """Past 100 events, the state is centred on the whole sequence's mean type."""

    caught_by = "future-is-ignored"
    cause = "leak"

    def encode(self, contexts: Contexts) -> Floats:
        means = np.array([each.marks["type"].mean() for each in contexts.sequences])
        shifts = 0.1 * means[contexts.row] * (contexts.last > 100)
        return np.asarray(super().encode(contexts) - shifts[:, None])


class TypeAtMeanWait(Fault, Typed):
    """The type is drawn at the draws' average wait, not at the wait drawn with it."""

    caught_by = "places-follow-the-density"
    cause = "mean wait"

    def draw_next(self, state: Floats, n: int, rng: Generator) -> Draws:
        waits, points = super().draw_next(state, n, rng)
        average = np.broadcast_to(self.wait_scale(state) / (self.tail - 1), waits.shape)
        points[..., 0] = self.draw_types(self.drive(state, average, points), rng)
        return waits, points


class TypeForAnotherPlace(Fault, Marked):
    """The place is drawn again after the marks."""

    caught_by = "places-follow-the-density"
    cause = "another wait or place"

    def draw_next(self, state: Floats, n: int, rng: Generator) -> Draws:
        waits, points = super().draw_next(state, n, rng)
        points[..., :2] = self.draw_places(state, waits, rng)
        return waits, points


class OneChanceOff(Fault, Typed):
    """The draws move a chance of 0.01 from the commonest type to the next."""

    caught_by = "places-follow-the-density"
    cause = "other chances"

    def draw_types(self, drive: Floats, rng: Generator) -> Ints:
        types = super().draw_types(drive, rng)
        moved = (types == 0) & (rng.random(drive.shape) * self.chances(drive)[0] < 0.01)
        return np.where(moved, 1, types)


class RareTypesNeverDrawn(Fault, Typed):
    """Of 40 types only the first 9 are drawn. The others hold about 1%."""

    caught_by = "places-follow-the-density"
    cause = "other chances"
    marks = {"type": 40}

    def draw_types(self, drive: Floats, rng: Generator) -> Ints:
        types = super().draw_types(drive, rng)
        while (rare := types >= 9).any():
            types[rare] = super().draw_types(drive[rare][None], rng)[0]
        return types


class PaddingDrawn(Fault, Typed):
    """One draw in 1,000 is the padding index."""

    caught_by = "draws-are-valid"

    def draw_types(self, drive: Floats, rng: Generator) -> Ints:
        return np.where(rng.random(drive.shape) < 1e-3, 5, super().draw_types(drive, rng))


class BranchingTransposed(Fault, Multivariate):
    """The sampler reads the matrix as (child, parent), and the likelihood as (parent, child)."""

    caught_by = "places-follow-the-density"
    cause = "other chances"

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> Draws:
        return Multivariate(branching=self.branching.T).sample_next(contexts, n, rng)


class RolloutForgetsTypes(Fault, Multivariate):
    """A rollout feeds every event back as type 0."""

    caught_by = "rollout-follows-one-step-law"
    cause = "earlier steps"

    def advance(self, state: Past, waits: Floats, points: Floats) -> Past:
        return super().advance(state, waits, np.zeros_like(points))


class TypesRenumbered(Fault, Typed):
    """`log_prob` numbers the types that occur in its batch, so a missing one shifts the rest."""

    caught_by = "batch-is-irrelevant"
    cause = "batch"

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        seen = np.unique(np.concatenate([each.marks["type"] for each in sequences]))
        return super().log_prob(
            [
                replace(each, marks={"type": seen.searchsorted(each.marks["type"])})
                for each in sequences
            ]
        )
