"""What the neural-style presets share: a small state, from which the wait and place are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets.events import NEGLIGIBLE, recur
from stppcheck.adapters.presets.places import Distribution, Gaussians
from stppcheck.adapters.presets.process import Process, simulate
from stppcheck.reference_impl.batches import blocks
from stppcheck.spec.contract import Contexts, EventSequence, Floats

# The place's three Gaussians, in standard units. Rows: the three state values, the squashed wait
# and a constant. Columns: each Gaussian's log-weight, centre x and y, and log-spread x and y.
PLACE_WEIGHTS = np.array(
    [
        [0.8, 0.0, 0.2, 0.3, 0.2, -0.4, 0.3, -0.2, 0.0, 0.3, 0.0, -0.3, 0.0, 0.2, -0.2],
        [0.0, 1.5, 0.0, 0.1, 0.0, 0.5, 0.4, -0.3, 0.2, 0.0, -0.5, 0.2, 0.4, 0.0, 0.1],
        [0.0, 0.0, 1.5, 0.0, 0.1, -0.3, 0.2, 0.4, 0.0, -0.2, 0.3, -0.4, 0.2, 0.1, 0.0],
        [-1.0, 0.3, -0.2, 0.5, 0.5, 0.4, 0.6, 0.3, 0.1, -0.2, 0.6, -0.2, -0.6, 0.2, 0.2],
        [0.2, 0.0, 0.0, -1.2, -1.0, 0.0, 1.0, 0.6, -0.6, -0.9, -0.2, -0.8, -0.5, -0.3, -0.2],
    ]
)
RATE_WEIGHTS = np.array([-0.6, 0.3, -0.2])


@dataclass
class Recurrent(Process[Floats]):
    """h_i = retention · h_(i−1) + (1 − retention) · features(event i), from h = 0.

    As it stands, the rate is constant between events. Subclasses replace the law of the wait
    or of the place.
    """

    time_scale: float = 1.0
    centre: tuple[float, ...] = (0.0, 0.0)
    extent: tuple[float, ...] = (1.0, 1.0)
    retention: float = 0.5

    @cached_property
    def examples(self) -> list[EventSequence]:
        """Drawn from this class at the preset's scales: quick, and never cut short."""
        return simulate(Recurrent(self.time_scale, self.centre, self.extent), self.centre)

    def squash(self, waits: Floats) -> Floats:
        """Waits from 0 to infinity, mapped to [−1, 1]."""
        return 1 - 2 / (1 + waits / self.time_scale)

    def features(self, waits: Floats, places: Floats, /) -> Floats:
        """What the state reads of each event, (N, 3). A first event's wait counts as 0."""
        return np.column_stack([self.squash(waits), np.tanh((places - self.centre) / self.extent)])

    def advance(self, state: Floats, waits: Floats, places: Floats) -> Floats:
        return self.retention * state + (1 - self.retention) * self.features(waits, places)

    def encode(self, contexts: Contexts) -> Floats:
        past = self.past(contexts, memory=2 + int(np.log(NEGLIGIBLE) / np.log(self.retention)))
        starts = np.full(len(contexts.sequences), len(past.times))
        np.minimum.at(starts, contexts.row, past.first)
        starts = starts[contexts.row]
        waits = np.diff(past.times, prepend=0.0)
        kept = np.full(len(waits), self.retention)
        waits[starts], kept[starts] = 0, 0
        return recur(kept, (1 - self.retention) * self.features(waits, past.points))[past.last]

    def width(self, state: Floats) -> int:
        return 4

    def level(self, state: Floats) -> Floats:
        """The log-rate that the state sets, in standard units, (R, 1)."""
        return np.asarray(state @ RATE_WEIGHTS[:, None])

    def log_rate(self, state: Floats, tau: Floats) -> Floats:
        return np.asarray(self.level(state) - np.log(self.time_scale) + np.zeros_like(tau))

    def compensator(self, state: Floats, tau: Floats) -> Floats:
        return np.exp(self.level(state)) * tau / self.time_scale

    def invert_compensator(self, state: Floats, compensators: Floats) -> Floats:
        """The waits at which the compensator reaches these values (R, n); +inf if it never does."""
        return compensators * self.time_scale * np.exp(-self.level(state))

    def places(self, state: Floats, tau: Floats) -> Distribution:
        inputs = np.column_stack([state, self.squash(tau), np.ones_like(tau)])
        outputs = (inputs @ PLACE_WEIGHTS).reshape(len(state), 3, 5)
        centres = self.centre[:2] + outputs[..., 1:3] * self.extent[:2]
        return Gaussians(outputs[..., 0], centres, np.exp(outputs[..., 3:]) * self.extent[:2])

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        return self.invert_compensator(state, rng.standard_exponential((len(state), n)))

    def draw_places(self, state: Floats, waits: Floats, rng: Generator) -> Floats:
        """One place for each wait (R, n); NaN where no event comes."""
        places = np.full((*waits.shape, self.dimensions), np.nan)
        rows, columns = np.nonzero(np.isfinite(waits))
        for part in blocks(len(rows), self.width(state)):
            at = rows[part], columns[part]
            law = self.places(state[at[0]], waits[at])
            places[at] = law.draw(np.arange(len(at[0])), rng)
        return places

    def draw_next(self, state: Floats, n: int, rng: Generator) -> tuple[Floats, Floats]:
        waits = self.draw_waits(state, n, rng)
        return waits, self.draw_places(state, waits, rng)

    def total_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        """As in training: the state is stepped through each sequence, one event at a time."""
        whole = self.past(Contexts.of(sequences))
        lengths = whole.last + 1 - whole.first
        waits = np.diff(whole.times, prepend=0.0)
        waits[whole.first] = 0
        states = (1 - self.retention) * self.features(waits, whole.points)
        for step in range(1, lengths.max()):
            events = whole.first[lengths > step] + step
            states[events] += self.retention * states[events - 1]
        targets = np.delete(np.arange(len(waits)), whole.first)
        scores = self._scores(states[targets - 1], waits[targets], whole.points[targets])
        owner = np.repeat(np.arange(len(whole)), lengths - 1)
        return np.asarray(np.bincount(owner, scores, len(whole)), dtype=np.float64)
