"""State that outlives a call, or does not survive saving."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.faults.parts import Draws, Fault, Noisy, Scaled, only
from stppcheck.adapters.presets.hawkes import GivenHawkes
from stppcheck.adapters.presets.rmtpp import Rmtpp
from stppcheck.spec.contract import Contexts, EventSequence, Floats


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


@only("log_prob", "sample_next", "save", "load")
class LoadedSamplerCooler(Fault, Scaled):
    """Loading keeps every score, but gives the sampler a default temperature of 0.9."""

    caught_by = "save-and-load-preserve-scores"
    temperature = 1.0

    def load(self, directory: Path) -> Self:
        loaded = super().load(directory)
        loaded.temperature = 0.9
        return loaded

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        return self.temperature * super().draw_waits(state, n, rng)


@only("log_prob")
class CacheByClock(Fault, Scaled):
    """The last call's scores are kept, keyed on all times but only the last three places."""

    caught_by = "history-is-not-stale"
    cause = "cache"

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        keys = [(each.times.tobytes(), each.locations[-3:].tobytes()) for each in sequences]
        scores = list(map(getattr(self, "cache", {}).get, keys, super().log_prob(sequences)))
        self.cache = dict(zip(keys, scores, strict=True))
        return scores


@only("log_prob", "sample_next", "intensity_grid")
class BigDrawLeavesMode(Fault, Scaled):
    """A call for over 1,000 draws leaves rates 0.1% higher, until the next small one."""

    caught_by = "calls-are-repeatable"
    cause = "another mode"
    drift = 0.0

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> Draws:
        self.drift = 0.0
        drawn = super().sample_next(contexts, n, rng)
        self.drift = 1e-3 * (n > 1000)
        return drawn

    def level(self, state: Floats) -> Floats:
        return super().level(state) + self.drift
