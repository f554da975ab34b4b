"""The whole adapter contract, derived from a few pieces that each preset supplies."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets.events import Past
from stppcheck.adapters.presets.places import Law
from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.files import write_text
from stppcheck.spec.contract import Box, Contexts, EventSequence, Floats, NllKind, Precision

# A weight below this share of its start is lost in rounding, and its event is left out.
NEGLIGIBLE = 1e-16
PARAMETERS_FILE = "parameters.json"

State = TypeVar("State", Past, Floats)


class Model(ABC, Generic[State]):
    """A subclass is a dataclass of its parameters.

    A state is what the model keeps of R histories; `state[rows]` selects some of them.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    nll_kind: NllKind = "exact"
    precision: Precision = "float64"
    min_history: int = 1
    domain: Box | None = None
    defective: bool = False

    @abstractmethod
    def encode(self, contexts: Contexts) -> State:
        """The state after each context's last event."""

    @abstractmethod
    def advance(self, state: State, waits: Floats, places: Floats) -> State:
        """The state after one more event, with `waits` (R,) and `places` (R, 2)."""

    @abstractmethod
    def width(self, state: State) -> int:
        """How many numbers one wait or point costs. It only sets the size of a block."""

    @abstractmethod
    def log_rate(self, state: State, tau: Floats) -> Floats:
        """The log of the ground intensity, (R, G) to (R, G)."""

    @abstractmethod
    def hazard(self, state: State, tau: Floats) -> Floats:
        """The ground intensity's integral from 0 to tau, (R, G) to (R, G)."""

    @abstractmethod
    def places(self, state: State, tau: Floats) -> Law:
        """The law of the place, given the wait (R,)."""

    @abstractmethod
    def draw_next(self, state: State, n: int, rng: Generator) -> tuple[Floats, Floats]:
        """Waits (R, n) and places (R, n, 2)."""

    def log_joint(self, state: State, tau: Floats, points: Floats) -> Floats:
        """log λ(tau, s), with tau (R,) and points (R, M, 2)."""
        return self.log_rate(state, tau[:, None]) + self.places(state, tau).log_density(points)

    def score(self, state: State, waits: Floats, places: Floats) -> Floats:
        """log λ − ΔΛ of one next event for each history, (R,)."""
        log_joint = self.log_joint(state, waits, places[:, None])
        return (log_joint - self.hazard(state, waits[:, None]))[:, 0]

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        contexts = Contexts.before_targets(sequences, self.min_history)
        lengths = np.array([len(each) for each in sequences], dtype=np.int64)
        starts = np.cumsum(lengths) - lengths
        scores = np.full(lengths.sum(), np.nan)
        if len(contexts):
            targets = starts[contexts.row] + contexts.last + 1
            scores[targets] = self._scores(self.encode(contexts), *contexts.targets())
        return [scores[start : start + n] for start, n in zip(starts, lengths, strict=True)]

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        return np.exp(self._tabulate(contexts, tau, lambda state, _, at: self.log_rate(state, at)))

    def cumulative_hazard(self, contexts: Contexts, tau: Floats) -> Floats:
        return self._tabulate(contexts, tau, lambda state, _, at: self.hazard(state, at))

    def spatial_log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        return self._tabulate(
            contexts, points, lambda state, rows, at: self.places(state, tau[rows]).log_density(at)
        )

    def intensity_grid(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        log_joint = self._tabulate(
            contexts, points, lambda state, rows, at: self.log_joint(state, tau[rows], at)
        )
        return np.exp(log_joint)

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        state = self.encode(contexts)
        waits, places = np.empty((len(state), n)), np.empty((len(state), n, 2))
        for rows in blocks(len(state), self.width(state) + n):
            for draws in blocks(n):
                count = draws.stop - draws.start
                waits[rows, draws], places[rows, draws] = self.draw_next(state[rows], count, rng)
        return waits, places

    def sample_space(
        self, contexts: Contexts, tau: Floats, n: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        places, log_density = np.empty((len(tau), n, 2)), np.empty((len(tau), n))
        for state, rows, draws in self._tiles(self.encode(contexts), n):
            drawn = self.places(state, tau[rows]).draw_tracked(
                len(state), draws.stop - draws.start, rng
            )
            places[rows, draws], log_density[rows, draws] = drawn
        return places, log_density

    def rollout(
        self, contexts: Contexts, n: int, horizon: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        state = self.encode(contexts)
        origins = np.repeat(np.arange(len(state)), n)
        waits, places = np.empty((len(origins), horizon)), np.empty((len(origins), horizon, 2))
        for paths in blocks(len(origins), self.width(state) + horizon):
            waits[paths], places[paths] = self.draw_path(state[origins[paths]], horizon, rng)
        return waits.reshape(len(state), n, horizon), places.reshape(len(state), n, horizon, 2)

    def draw_path(self, state: State, horizon: int, rng: Generator) -> tuple[Floats, Floats]:
        """One continuation of each history: waits (R, H) and places (R, H, 2)."""
        waits = np.full((len(state), horizon), np.inf)
        places = np.full((len(state), horizon, 2), np.nan)
        alive = np.arange(len(state))
        for step in range(horizon):
            wait, place = self.draw_next(state, 1, rng)
            waits[alive, step], places[alive, step] = wait[:, 0], place[:, 0]
            going = np.flatnonzero(np.isfinite(wait))
            if not len(going):
                break
            state = self.advance(state[going], wait[going, 0], place[going, 0])
            alive = alive[going]
        return waits, places

    def save(self, directory: Path) -> None:
        write_text(Path(directory) / PARAMETERS_FILE, json.dumps(asdict(self)))

    def load(self, directory: Path) -> Self:
        saved = json.loads((Path(directory) / PARAMETERS_FILE).read_bytes())
        return type(self)(**{name: _tuples(value) for name, value in saved.items()})

    def _scores(self, state: State, waits: Floats, places: Floats) -> Floats:
        scores = np.empty(len(state))
        for part, rows, _ in self._tiles(state, 1):
            scores[rows] = self.score(part, waits[rows], places[rows])
        return scores

    def _tiles(self, state: State, columns: int) -> Iterator[tuple[State, slice, slice]]:
        for rows in blocks(len(state), self.width(state) * columns):
            part = state[rows]
            for some in blocks(columns, self.width(part)):
                yield part, rows, some

    def _tabulate(
        self, contexts: Contexts, inputs: Floats, piece: Callable[[State, slice, Floats], Floats]
    ) -> Floats:
        table = np.empty(inputs.shape[:2])
        for state, rows, columns in self._tiles(self.encode(contexts), inputs.shape[1]):
            table[rows, columns] = piece(state, rows, inputs[rows, columns])
        return table


def simulate(
    model: Model[Any], start: Sequence[float], lengths: Sequence[int] = (30, 45, 60, 80, 130)
) -> list[EventSequence]:
    """Sequences drawn from a model that is not defective, with a fixed seed.

    They follow one event at the place `start`, which is left out.
    """
    history = Contexts.of([EventSequence(np.zeros(1), np.array([start], dtype=np.float64))])
    waits, places = model.rollout(history, len(lengths), max(lengths), np.random.default_rng(0))
    return [
        EventSequence(np.cumsum(waits[0, path, :n]), places[0, path, :n])
        for path, n in enumerate(lengths)
    ]


def parameters(model: Model[Any], family: type[Model[Any]]) -> dict[str, Any]:
    """The model's values of the parameters that `family` has.

    Examples are drawn from the family itself, so that a subclass with a fault has sound ones.
    """
    return {each.name: getattr(model, each.name) for each in fields(family)}


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
