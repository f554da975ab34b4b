"""The whole adapter contract, derived from a few pieces that each preset supplies."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets.events import EVERYTHING, Past, flatten
from stppcheck.adapters.presets.places import Distribution, UniformBox
from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.files import write_text
from stppcheck.spec.contract import Contexts, EventSequence, Floats, NllKind, Precision
from stppcheck.spec.space import Space

PARAMETERS_FILE = "parameters.json"

State = TypeVar("State", Past, Floats)


class Process(ABC, Generic[State]):
    """A subclass is a dataclass of its parameters.

    A state is what the model keeps of R histories; `state[rows]` selects some of them.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]
    nll_kind: NllKind = "exact"
    precision: Precision = "float64"
    min_history: int = 1
    dimensions: int = 2
    domain: Any = None
    marks: Mapping[str, Any] = {}
    unscored_marks: tuple[str, ...] = ()
    defective: bool = False

    def __init_subclass__(cls) -> None:
        """A subclass may override and call `compensator` by its other public name, `hazard`."""
        super().__init_subclass__()
        if piece := vars(cls).get("compensator") or vars(cls).get("hazard"):
            for name in ("compensator", "hazard"):
                setattr(cls, name, piece)

    @abstractmethod
    def encode(self, contexts: Contexts) -> State:
        """The state after each context's last event."""

    @abstractmethod
    def advance(self, state: State, waits: Floats, points: Floats, /) -> State:
        """The state after one more event, with `waits` (R,) and `points` (R, W)."""

    @abstractmethod
    def width(self, state: State) -> int:
        """How many numbers one wait or point costs. It only sets the size of a block."""

    @abstractmethod
    def log_rate(self, state: State, tau: Floats) -> Floats:
        """The log of the ground intensity, (R, G) to (R, G)."""

    @abstractmethod
    def compensator(self, state: State, tau: Floats) -> Floats:
        """The ground intensity's integral from 0 to tau, (R, G) to (R, G)."""

    @abstractmethod
    def draw_next(self, state: State, n: int, rng: Generator) -> tuple[Floats, Floats]:
        """Waits (R, n) and points (R, n, W)."""

    def places(self, state: State, tau: Floats) -> Distribution:
        """The distribution of the place, given the wait (R,). By default there is no place."""
        return UniformBox(())

    def log_marks(self, state: State, tau: Floats, points: Floats) -> Floats:
        """The log-density (R, M) of the marks of points (R, M, W), given the wait and the place."""
        return np.zeros(points.shape[:2])

    @property
    def columns(self) -> int:
        """W, the numbers in a point."""
        return self.dimensions + len(self.marks)

    def past(self, contexts: Contexts, memory: int = EVERYTHING) -> Past:
        """The histories. Their points end with the unscored marks."""
        return Past.of(contexts, memory, self.dimensions, [*self.marks, *self.unscored_marks])

    def log_joint(self, state: State, tau: Floats, points: Floats) -> Floats:
        """log λ(tau, x), with tau (R,) and points (R, M, W)."""
        log_places = self.places(state, tau).log_density(points[..., : self.dimensions])
        return self.log_rate(state, tau[:, None]) + log_places + self.log_marks(state, tau, points)

    def score(self, state: State, waits: Floats, points: Floats, /) -> Floats:
        """log λ − ΔΛ of one next event for each history, (R,)."""
        log_joint = self.log_joint(state, waits, points[:, None])
        return (log_joint - self.compensator(state, waits[:, None]))[:, 0]

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        contexts = Contexts.before_targets(sequences, self.min_history)
        times, points, lengths = flatten(sequences, self.dimensions, self.marks)
        starts = np.cumsum(lengths) - lengths
        scores = np.full(lengths.sum(), np.nan)
        if len(contexts):
            targets = starts[contexts.row] + contexts.last + 1
            waits = times[targets] - times[targets - 1]
            scores[targets] = self._scores(self.encode(contexts), waits, points[targets])
        return [
            scores[a:b] for a, b in zip(starts.tolist(), np.cumsum(lengths).tolist(), strict=True)
        ]

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        return np.exp(self._tabulate(contexts, tau, lambda state, _, at: self.log_rate(state, at)))

    def cumulative_hazard(self, contexts: Contexts, tau: Floats) -> Floats:
        return self._tabulate(contexts, tau, lambda state, _, at: self.compensator(state, at))

    def spatial_log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        return self._tabulate(
            contexts, points, lambda state, rows, at: self.places(state, tau[rows]).log_density(at)
        )

    def mark_log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        return self._tabulate(
            contexts, points, lambda state, rows, at: self.log_marks(state, tau[rows], at)
        )

    def intensity_grid(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        log_joint = self._tabulate(
            contexts, points, lambda state, rows, at: self.log_joint(state, tau[rows], at)
        )
        return np.exp(log_joint)

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        state = self.encode(contexts)
        waits, points = np.empty((len(state), n)), np.empty((len(state), n, self.columns))
        for rows in blocks(len(state), self.width(state) + n):
            for draws in blocks(n):
                count = draws.stop - draws.start
                waits[rows, draws], points[rows, draws] = self.draw_next(state[rows], count, rng)
        return waits, points

    def sample_space(
        self, contexts: Contexts, tau: Floats, n: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        places, log_density = np.empty((len(tau), n, self.dimensions)), np.empty((len(tau), n))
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
        waits = np.empty((len(origins), horizon))
        points = np.empty((len(origins), horizon, self.columns))
        for paths in blocks(len(origins), self.width(state) + horizon):
            waits[paths], points[paths] = self.draw_path(state[origins[paths]], horizon, rng)
        shape = len(state), n, horizon
        return waits.reshape(shape), points.reshape(*shape, self.columns)

    def draw_path(self, state: State, horizon: int, rng: Generator) -> tuple[Floats, Floats]:
        """One continuation of each history: waits (R, H) and points (R, H, W)."""
        waits = np.full((len(state), horizon), np.inf)
        points = np.full((len(state), horizon, self.columns), np.nan)
        alive = np.arange(len(state))
        for step in range(horizon):
            wait, point = self.draw_next(state, 1, rng)
            waits[alive, step], points[alive, step] = wait[:, 0], point[:, 0]
            going = np.flatnonzero(np.isfinite(wait))
            if not len(going):
                break
            state = self.advance(state[going], wait[going, 0], point[going, 0])
            alive = alive[going]
        return waits, points

    def save(self, directory: Path) -> None:
        text = json.dumps(arguments(self, type(self)), default=np.ndarray.tolist)
        write_text(Path(directory) / PARAMETERS_FILE, text)

    def load(self, directory: Path) -> Self:
        saved = json.loads((Path(directory) / PARAMETERS_FILE).read_bytes())
        return type(self)(**_tuples(saved))

    def _scores(self, state: State, waits: Floats, points: Floats) -> Floats:
        scores = np.empty(len(state))
        for part, rows, _ in self._tiles(state, 1):
            scores[rows] = self.score(part, waits[rows], points[rows])
        return scores

    def _tiles(self, state: State, columns: int) -> Iterator[tuple[State, slice, slice]]:
        for rows in blocks(len(state), self.width(state) * columns):
            part = state[rows]
            # A power of two, so that a piece of a grid is a grid.
            for some in blocks(columns, 1 << max(self.width(part).bit_length() - 1, 0)):
                yield part, rows, some

    def _tabulate(
        self, contexts: Contexts, inputs: Floats, piece: Callable[[State, slice, Floats], Floats]
    ) -> Floats:
        table = np.empty(inputs.shape[:2])
        for state, rows, columns in self._tiles(self.encode(contexts), inputs.shape[1]):
            table[rows, columns] = piece(state, rows, inputs[rows, columns])
        return table


def simulate(
    model: Process[Any], start: Sequence[float], lengths: Sequence[int] = (30, 45, 60, 80, 130)
) -> list[EventSequence]:
    """Sequences drawn from a model that is not defective, with a fixed seed.

    They follow one event at the point `start`, which is left out.
    """
    space = Space.declared(model.dimensions, None, model.marks)
    history = space.unpack([EventSequence(np.zeros(1), np.array([start], dtype=np.float64))])
    rng = np.random.default_rng(0)
    (waits,), (points,) = model.rollout(Contexts.of(history), len(lengths), max(lengths), rng)
    paths = [EventSequence(np.cumsum(waits[k, :n]), points[k, :n]) for k, n in enumerate(lengths)]
    return list(space.unpack(paths))


def arguments(model: Process[Any], family: type[Process[Any]]) -> dict[str, Any]:
    """The model's values of the parameters that `family` has.

    Examples are drawn from the family itself, so that a subclass with a fault has sound ones.
    """
    return {each.name: getattr(model, each.name) for each in fields(family)}


def _tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _tuples(each) for name, each in value.items()}
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
