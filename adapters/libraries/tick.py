"""tick's exponential Hawkes process: its own likelihood and its own simulator."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from tick.hawkes import ModelHawkesExpKernLogLik, SimuHawkesExpKernels

from stppcheck.adapters.libraries.exponential import ExponentialHawkes
from stppcheck.adapters.libraries.typed import types_of
from stppcheck.spec.contract import Contexts, EventSequence, Floats


class Tick(ExponentialHawkes):
    def window_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        """tick's loss is −(L + K T) / N, for N events of K types in a window of length T.

        So that N is never 0, each window has a companion of length 0 that holds one event.
        """
        model, totals = ModelHawkesExpKernLogLik(self.decay), []
        coefficients = np.append(self.baselines, self.branching.T)
        companion = [np.zeros(int(k == 0)) for k in range(self.types)]
        for each in sequences:
            assert each.window
            start, end = each.window
            model.fit([self._by_type(each, start), companion], np.array([end - start, 0.0]))
            total = -model.loss(coefficients) * (len(each) + 1) - self.types * (end - start)
            totals.append(total - np.log(self.baselines[0]))
        return np.array(totals)

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        simulator = SimuHawkesExpKernels(
            self.branching.T, self.decay, self.baselines, verbose=False, force_simulation=True
        )
        simulator.seed = int(rng.integers(2**31))
        waits, types = np.empty((2, len(contexts), n))
        for row, history in enumerate(contexts):
            past, now = self._by_type(history, history.times[0]), np.ptp(history.times)
            simulator.max_jumps = len(history) + 1
            for draw in range(n):
                simulator.reset()
                # The history's end is exclusive: an event at that very time is dropped.
                simulator.set_timestamps(past, np.nextafter(now, np.inf))
                simulator.end_time = None
                simulator.simulate()
                waits[row, draw] = simulator.simulation_time - now
                grown = map(lambda new, old: len(new) > len(old), simulator.timestamps, past)
                types[row, draw] = list(grown).index(True)
        return waits, self.points(types)

    def _by_type(self, sequence: EventSequence, origin: float) -> list[Floats]:
        return [sequence.times[types_of(sequence) == k] - origin for k in range(self.types)]
