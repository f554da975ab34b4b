"""Rollouts whose steps do not follow the one-step law."""

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.faults.parts import Draws, Fault, Scaled, only
from stppcheck.adapters.presets.events import Past
from stppcheck.adapters.presets.hawkes import GivenHawkes
from stppcheck.adapters.presets.rmtpp import Rmtpp
from stppcheck.spec.contract import Contexts, Floats


class RolloutNeverUpdates(Fault, GivenHawkes):
    """Every step of a rollout is drawn from the context alone."""

    caught_by = "rollout-follows-one-step-law"
    cause = "own earlier steps"

    def draw_path(self, state: Past, horizon: int, rng: Generator) -> Draws:
        return self.draw_next(state, horizon, rng)


@only("sample_next", "rollout")
class RolloutFeedsBackRawWaits(Fault, Scaled):
    """A rollout's own waits reach the state standardised twice."""

    caught_by = "rollout-follows-one-step-law"

    def advance(self, state: Floats, waits: Floats, places: Floats) -> Floats:
        return super().advance(state, waits / self.time_scale, places)


class RolloutReturnsTimes(Fault, Scaled):
    """A rollout gives times since the context, where waits are due."""

    caught_by = "rollout-follows-one-step-law"
    cause = "offsets from the start"

    def draw_path(self, state: Floats, horizon: int, rng: Generator) -> Draws:
        waits, places = super().draw_path(state, horizon, rng)
        return waits.cumsum(axis=1), places


class RolloutCacheFull(Fault, Scaled):
    """From its 17th step on, a rollout's state no longer reads the places that it draws."""

    caught_by = "rollout-follows-one-step-law"
    cause = "own earlier steps"

    def draw_path(self, state: Floats, horizon: int, rng: Generator) -> Draws:
        waits, places = np.empty((len(state), horizon)), np.empty((len(state), horizon, 2))
        for step in range(horizon):
            waits[:, [step]], places[:, [step]] = self.draw_next(state, 1, rng)
            state = self.advance(state, waits[:, step], places[:, min(step, 15)])
        return waits, places


@only("sample_next", "rollout")
class PathsSpliced(Fault, Scaled):
    """Rollouts come in chunks of 6 steps, each joined to the wrong path."""

    caught_by = "rollout-follows-one-step-law"
    cause = "own earlier steps"

    def rollout(self, contexts: Contexts, n: int, horizon: int, rng: Generator) -> Draws:
        waits, places = super().rollout(contexts, n, horizon, rng)
        for start in range(6, horizon, 6):
            order = rng.permutation(n)
            for drawn in (waits, places):
                drawn[:, :, start:] = drawn[:, order, start:]
        return waits, places


class LateStepsRetried(Fault, Rmtpp):
    """From its 5th step on, a rollout that draws "no further event" is given one retry."""

    caught_by = "rollout-follows-one-step-law"
    step: int | None = None

    def draw_path(self, state: Floats, horizon: int, rng: Generator) -> Draws:
        self.step = 0
        path = super().draw_path(state, horizon, rng)
        self.step = None
        return path

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        waits = super().draw_waits(state, n, rng)
        if self.step is not None:
            self.step += 1
            if self.step >= 5:
                return np.where(np.isinf(waits), super().draw_waits(state, n, rng), waits)
        return waits
