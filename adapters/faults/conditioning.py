"""Forecasts that depend on something other than their own history."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.faults.parts import Fault, Scaled, only
from stppcheck.adapters.presets.events import Past
from stppcheck.adapters.presets.hawkes import GivenHawkes
from stppcheck.adapters.presets.rmtpp import Rmtpp
from stppcheck.spec.contract import Contexts, EventSequence, Floats


class Noisy(Scaled):
    """Has a random stream of its own, as a model with a global generator does."""

    @cached_property
    def noise(self) -> Generator:
        return np.random.default_rng(0)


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


class CacheByLastEvent(Fault, Scaled):
    """States are cached by the history's length and last time."""

    caught_by = "history-is-not-stale"
    cause = "cache"

    @cached_property
    def cache(self) -> dict[tuple[int, float], Floats]:
        return {}

    def encode(self, contexts: Contexts) -> Floats:
        keys = zip(contexts.last.tolist(), contexts.events()[0].tolist(), strict=True)
        return np.array(list(map(self.cache.setdefault, keys, super().encode(contexts))))


@only("log_prob")
class CacheByIdentity(Fault, Scaled):
    """Scores are cached by the sequence object, which may since have been edited in place."""

    caught_by = "history-is-not-stale"
    cause = "cache"

    @cached_property
    def cache(self) -> dict[EventSequence, Floats]:
        return {}

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        return list(map(self.cache.setdefault, sequences, super().log_prob(sequences)))


class BatchStatistics(Fault, Scaled):
    """Batch normalisation is left in training mode."""

    caught_by = "batch-is-irrelevant"
    cause = "statistics of the batch"

    def encode(self, contexts: Contexts) -> Floats:
        states = super().encode(contexts)
        return np.asarray(states - 0.01 * states.mean(axis=0))


@only("log_prob")
class NormalisedTwice(Fault, Scaled):
    """The path for a single sequence standardises places that the model standardises again."""

    caught_by = "batch-is-irrelevant"

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        if len(sequences) > 1:
            return super().log_prob(sequences)
        places = (sequences[0].locations - self.centre) / self.extent
        return super().log_prob([replace(sequences[0], locations=places)])


class PaddingExcites(Fault, GivenHawkes):
    """Padding is masked with a large age, which is not large enough."""

    caught_by = "batch-is-irrelevant"
    cause = "padding"

    def excitation(self, state: Past) -> Floats:
        ages = np.nan_to_num(state.ages, posinf=5.0)
        return np.asarray(self.branching * np.exp(-self.decay * ages).sum(1, keepdims=True))


@only("ground_intensity", "spatial_log_density")
class SortedAndNotRestored(Fault, Scaled):
    """Histories are sorted by length for packing, and their states left in that order."""

    caught_by = "batch-is-irrelevant"
    cause = "order"

    def encode(self, contexts: Contexts) -> Floats:
        return super().encode(contexts)[np.argsort(-contexts.last, kind="stable")]


class DropoutLeftOn(Fault, Noisy):
    """The model was never put in evaluation mode."""

    caught_by = "calls-are-repeatable"
    cause = "dropout"

    def encode(self, contexts: Contexts) -> Floats:
        return super().encode(contexts) * self.noise.binomial(1, 0.9, (len(contexts), 3)) / 0.9


class KernelEstimateCalledExact(Fault, Noisy):
    """The wait's density is a kernel estimate from 200 fresh draws, and is declared exact."""

    caught_by = "calls-are-repeatable"
    cause = "random estimate"

    def score(self, state: Floats, waits: Floats, places: Floats) -> Floats:
        width = self.time_scale / 5
        distances = abs(self.draw_waits(state, 200, self.noise) - waits[:, None]) / width
        temporal = np.logaddexp.reduce(-distances, axis=1) - np.log(200 * 2 * width)
        return np.asarray(temporal + self.places(state, waits).log_density(places[:, None])[:, 0])


@only("log_prob")
class ShiftsClockInPlace(Fault, Scaled):
    """The caller's times are moved to start at 0."""

    caught_by = "inputs-are-not-modified"
    cause = "in-place"

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        for each in sequences:
            each.times[:] -= each.times[0]
        return super().log_prob(sequences)


class ScalesWaitsInPlace(Fault, Scaled):
    """The caller's waits are standardised where they lie."""

    caught_by = "inputs-are-not-modified"
    cause = "in-place"

    def cumulative_hazard(self, contexts: Contexts, tau: Floats) -> Floats:
        tau /= self.time_scale
        return np.exp(self.level(self.encode(contexts))) * tau


class SavedInFloat32(Fault, GivenHawkes):
    """A float64 model's parameter is saved in float32."""

    caught_by = "save-and-load-preserve-scores"
    cause = "rounds"

    def save(self, directory: Path) -> None:
        GivenHawkes.save(replace(self, branching=float(np.float32(self.branching))), directory)


@only("sample_next", "save", "load")
class ScalerNotSaved(Fault, Scaled):
    """The weights come back, but the scaling of places does not."""

    caught_by = "save-and-load-preserve-scores"
    cause = "normalisation"

    def load(self, directory: Path) -> Self:
        return replace(super().load(directory), extent=(1.0, 1.0))


class DeclarationNotSaved(Fault, Rmtpp):
    """The loaded preset forgets that it is defective."""

    caught_by = "save-and-load-preserve-scores"

    def load(self, directory: Path) -> Self:
        loaded = super().load(directory)
        loaded.defective = False
        return loaded
