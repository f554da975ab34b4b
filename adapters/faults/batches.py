"""Answers that depend on what else is asked in the same call."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.faults.parts import Draws, Fault, Scaled, only
from stppcheck.adapters.presets.events import Past
from stppcheck.adapters.presets.hawkes import GivenHawkes
from stppcheck.adapters.presets.windowed import Windowed
from stppcheck.spec.contract import Contexts, EventSequence, Floats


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


@only("sample_next")
class TiledForRepeated(Fault, Scaled):
    """States are tiled where they must be repeated, so a row holds other contexts' draws."""

    caught_by = "draws-ignore-the-batch"
    cause = "mixes up rows"

    def draw_next(self, state: Floats, n: int, rng: Generator) -> Draws:
        waits, places = super().draw_next(np.tile(state, (n, 1)), 1, rng)
        return waits.reshape(-1, n), places.reshape(-1, n, 2)


class MeshTransposed(Fault, Scaled):
    """A fast path for points that form a square mesh returns it transposed."""

    caught_by = "large-queries-agree"
    cause = "mesh"

    def intensity_grid(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        values, side = super().intensity_grid(contexts, tau, points), round(points.shape[1] ** 0.5)
        for r, row in enumerate(points):
            if len(row) == side**2 and len(np.unique(row[:, 0])) == side:
                values[r] = values[r].reshape(side, side).T.ravel()
        return values


class LateColumnsLow(Fault, Windowed):
    """Past a call's first 1,024 waits, a float32 intensity is 0.5% low."""

    caught_by = "large-queries-agree"
    cause = "chunks"

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        values = super().ground_intensity(contexts, tau)
        values[:, 1024:] *= 0.995
        return values


@only("log_prob", "sample_next", "intensity_grid")
class RaggedLastShard(Fault, Scaled):
    """Above 32 contexts, an odd last one is sampled from the history of the row before it."""

    caught_by = "draws-ignore-the-batch"

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> Draws:
        rows = np.arange(len(contexts))
        rows[-1] -= len(rows) > 32 and len(rows) % 2
        return super().sample_next(contexts.take(rows), n, rng)


@only("cumulative_hazard", "sample_next")
class SingleDrawFastPath(Fault, Scaled):
    """With n = 1, the path that chained rollouts take, waits are 6% short."""

    caught_by = "waits-follow-the-density"

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> Draws:
        waits, places = super().sample_next(contexts, n, rng)
        return waits * (0.94 if n == 1 else 1), places
