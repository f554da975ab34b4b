from dataclasses import dataclass

import numpy as np
import pytest

pytest.importorskip("seahorse")

from stppcheck.adapters.seahorse.ode import levels_off, states_at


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


def compensator(tau):
    return -2 * np.sign(DECAY)[:, None] * np.expm1(-DECAY[:, None] * tau)


def test_each_row_is_read_at_its_own_waits():
    tau = np.array([3.0, 0.0, 1e-6, 0.4]) / abs(DECAY)[:, None]
    np.testing.assert_allclose(
        states_at(Decay(DECAY), START, tau)[:, :, 0], compensator(tau), rtol=1e-3
    )


def test_a_compensator_levels_off_only_below_its_total():
    assert levels_off(Decay(DECAY), START, 2.1)
    assert not levels_off(Decay(DECAY), START, 1.9)
