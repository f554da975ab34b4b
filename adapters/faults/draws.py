"""Samplers whose mistakes show without a density."""

from functools import cached_property

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.faults.parts import Draws, Fault, Scaled, only
from stppcheck.adapters.presets.events import Past
from stppcheck.adapters.presets.rmtpp import Rmtpp
from stppcheck.adapters.presets.wave import Wave
from stppcheck.spec.contract import Contexts, Floats


@only("sample_next")
class NegativeWaits(Fault, Scaled):
    """Noise is added to the wait itself, and not to its logarithm."""

    caught_by = "draws-are-valid"

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        return np.asarray(rng.normal(super().draw_waits(state, n, rng), 0.005 * self.time_scale))


@only("sample_next")
class ChainLeavesBox(Fault, Wave):
    """A last Langevin step is never checked against the domain."""

    caught_by = "draws-are-valid"

    def draw_next(self, state: Past, n: int, rng: Generator) -> Draws:
        waits, places = super().draw_next(state, n, rng)
        return waits, rng.normal(places, 0.001)


@only("sample_next")
class GivesUp(Fault, Scaled):
    """A proper model reports no event when none has come in 8 mean gaps."""

    caught_by = "draws-are-valid"

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        waits = super().draw_waits(state, n, rng)
        return np.where(waits < 8 * self.time_scale, waits, np.inf)


class RolloutOutlivesItsEnd(Fault, Rmtpp):
    """A rollout goes on after "no further event"."""

    caught_by = "draws-are-valid"

    def draw_path(self, state: Floats, horizon: int, rng: Generator) -> Draws:
        waits, places = super().draw_path(state, horizon, rng)
        ended = np.isinf(waits[:, -1])
        waits[ended, -1:], places[ended, -1:] = self.draw_next(state[ended], 1, rng)
        return waits, places


@only("sample_next")
class HorizonCap(Fault, Scaled):
    """The sampler stops at 6 mean gaps and returns that."""

    caught_by = "draws-have-no-atoms"
    cause = "cap"

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        return np.minimum(super().draw_waits(state, n, rng), 6 * self.time_scale)


@only("sample_next")
class ClippedToBox(ChainLeavesBox):
    """Places that leave the box are pushed onto its edge."""

    caught_by = "draws-have-no-atoms"
    cause = "boundary"

    def draw_next(self, state: Past, n: int, rng: Generator) -> Draws:
        waits, places = super().draw_next(state, n, rng)
        return waits, np.clip(places, *np.transpose(self.domain))


@only("sample_next")
class UnderflowToZero(Fault, Scaled):
    """A power of the uniform underflows, and the shortest waits all become 0."""

    caught_by = "draws-have-no-atoms"

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        shares = (rng.random((len(state), n)) ** 128) ** (1 / 128)
        return self.invert_compensator(state, -np.log1p(-shares))


@only("sample_next")
class GlobalGenerator(Fault, Scaled):
    """Places come from a generator of the model's own."""

    caught_by = "draws-follow-the-rng"
    cause = "global"

    @cached_property
    def generator(self) -> Generator:
        return np.random.default_rng(0)

    def draw_places(self, state: Floats, waits: Floats, rng: Generator) -> Floats:
        return super().draw_places(state, waits, self.generator)


@only("sample_next")
class ConstantSeed(Fault, Scaled):
    """Each call seeds its generator with the same number."""

    caught_by = "draws-follow-the-rng"
    cause = "constant"

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> Draws:
        return super().sample_next(contexts, n, np.random.default_rng(42))
