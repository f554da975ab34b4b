"""A Hawkes process that sees only its last 20 events, and computes in float32."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stppcheck.adapters.presets.events import Past
from stppcheck.adapters.presets.fitting import Components
from stppcheck.adapters.presets.hawkes import GivenHawkes
from stppcheck.adapters.presets.places import Gaussians
from stppcheck.adapters.presets.process import arguments, simulate
from stppcheck.spec.contract import EventSequence, Floats


def single(values: Floats) -> Floats:
    """The values in float32, which the arithmetic that follows then keeps."""
    return values.astype(np.float32)


class SingleGaussians(Gaussians):
    def log_bump(self, squares: Floats) -> Floats:
        return super().log_bump(single(squares))

    def log_terms(self, points: Floats) -> Floats:
        return single(super().log_terms(points))


@dataclass
class Windowed(GivenHawkes):
    """In seconds and degrees, across one city.

    Ages, waits and distances are cast, never times or places: float32 cannot hold a clock.
    """

    rate: float = 0.002
    branching: float = 0.6
    decay: float = 0.001
    spread: tuple[float, ...] = (0.004, 0.003)
    components: Components = ((0.7, -122.42, 37.77, 0.02, 0.015), (0.3, -122.38, 37.8, 0.01, 0.01))

    precision = "float32"
    min_history = memory = 20

    @cached_property
    def examples(self) -> list[EventSequence]:
        return simulate(Windowed(**arguments(self, Windowed)), self.components[0][1:3])

    def total_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        warm_up = [each[: self.min_history] for each in sequences]
        return super().total_log_prob(sequences) - super().total_log_prob(warm_up)

    def excitation(self, state: Past) -> Floats:
        weights = np.exp(-self.decay * single(state.ages))
        return np.asarray(self.branching * weights.sum(axis=1, keepdims=True))

    def log_rate(self, state: Past, tau: Floats) -> Floats:
        return super().log_rate(state, single(tau))

    def compensator(self, state: Past, tau: Floats) -> Floats:
        return super().compensator(state, single(tau))

    def background(self) -> Gaussians:
        law = super().background()
        return SingleGaussians(law.log_weights, law.centres, law.spreads)

    def scatter(self, log_weights: Floats, parents: Floats, ages: Floats) -> Gaussians:
        return SingleGaussians(log_weights, parents, np.array(self.spread))
