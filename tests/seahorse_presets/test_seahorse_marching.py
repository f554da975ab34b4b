from dataclasses import dataclass

import numpy as np
import pytest

pytest.importorskip("seahorse")

from stppcheck.adapters.seahorse.marching import first_passage, states_at


@dataclass
class Decay:
    """The state is (Λ, log λ), and λ decays exponentially."""

    decay: np.ndarray

    def take(self, rows):
        return Decay(self.decay[rows])

    def derivative(self, tau, state):
        return np.column_stack([np.exp(state[:, 1]), -self.decay])


DECAY = np.array([1e-3, 1.0, 1e3, -2.0])
START = np.column_stack([np.zeros(4), np.log(2 * abs(DECAY))])


def hazard(tau):
    return -2 * np.sign(DECAY)[:, None] * np.expm1(-DECAY[:, None] * tau)


def test_each_row_is_read_at_its_own_waits():
    tau = np.array([3.0, 0.0, 1e-6, 0.4]) / abs(DECAY)[:, None]
    np.testing.assert_allclose(states_at(Decay(DECAY), START, tau)[:, :, 0], hazard(tau), rtol=1e-3)


def test_a_level_beyond_the_total_hazard_is_never_reached():
    levels = np.tile([1e-4, 0.5, 1.9, 2.1], (4, 1))
    waits = first_passage(Decay(DECAY), START, levels)
    never = (levels > 2) & (DECAY[:, None] > 0)
    assert (np.isinf(waits) == never).all()
    np.testing.assert_allclose(hazard(waits)[~never], levels[~never], rtol=1e-3)
