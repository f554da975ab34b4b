"""hawkesbook's mutually exciting process: its own likelihood and its own thinning."""

from __future__ import annotations

from collections.abc import Sequence

import hawkesbook
import numpy as np
from numpy.random import Generator

from stppcheck.adapters.libraries.exponential import ExponentialHawkes
from stppcheck.adapters.libraries.typed import types_of
from stppcheck.reference_impl.seeds import global_streams_kept
from stppcheck.spec.contract import Contexts, EventSequence, Floats

Theta = tuple[Floats, Floats, Floats]
AT_ONCE = 1e200


class Hawkesbook(ExponentialHawkes):
    @property
    def theta(self) -> Theta:
        """Baselines, jumps [source, target] and decays."""
        return self.baselines, self.branching * self.decay, np.full(self.types, self.decay)

    def window_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        theta, totals = self.theta, []
        for each in sequences:
            assert each.window
            start, end = each.window
            times, types = each.times - start, types_of(each)
            totals.append(
                hawkesbook.mutual_exp_log_likelihood(times, types, end - start, theta)
                if len(each)
                else -hawkesbook.mutual_exp_hawkes_compensator(
                    end - start, times, types, theta
                ).sum()
            )
        return np.array(totals)

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        """The simulator takes no history, so an extra type stands for it.

        That type fires at once, raises each intensity as the history has, and silences itself.
        """
        draws, (baselines, _, decays) = np.empty((len(contexts), n, 2)), self.theta
        with global_streams_kept():
            for row, history in enumerate(contexts):
                times, types = history.times, types_of(history)
                now = hawkesbook.mutual_exp_hawkes_intensity(times[-1], times, types, self.theta)
                jumps = np.zeros((self.types + 1, self.types + 1))
                jumps[-1] = np.append(now - baselines, -AT_ONCE)
                theta = np.append(baselines, AT_ONCE), jumps, np.append(decays, 0)
                for draw, seed in enumerate(rng.integers(2**32, size=(n, 2))):
                    draws[row, draw] = _second_event(theta, 2 / now.sum(), seed)
        return draws[..., 0], self.points(draws[..., 1])


def _second_event(theta: Theta, end: float, seed: Floats) -> tuple[float, float]:
    """The simulator stops at a time, not at a count, so one path is replayed ever further."""
    for doubling in range(200):
        np.random.seed(seed)
        if len(events := hawkesbook.mutual_exp_simulate_by_thinning(theta, end * 2**doubling)) > 1:
            return events[1]  # type: ignore[no-any-return]
    return np.inf, np.nan
