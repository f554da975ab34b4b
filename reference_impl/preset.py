"""A user's adapter behind checked calls.

Every call hands the adapter its own copy of the inputs and returns float64 arrays of the
contract's shapes, or raises `AdapterError` with the method and what went wrong.
Callers pass packed sequences (`Space.pack`), and the adapter is given them unpacked.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.data import as_sequences, unit_examples
from stppcheck.reference_impl.spent import Spent
from stppcheck.reference_impl.user_code import attribute, call_adapter
from stppcheck.spec.contract import (
    ABOUT,
    SIGNATURES,
    Contexts,
    EventSequence,
    Floats,
    NllKind,
    Precision,
)
from stppcheck.spec.errors import AdapterError, InputError
from stppcheck.spec.space import Space


@dataclass(frozen=True)
class Origin:
    """Where a preset came from, as results and certificates record it."""

    name: str
    adapter_sha256: str | None = None
    model_sha256: str | None = None
    fit_seed: int | None = None
    fit_data_sha256: str | None = None
    recipe_sha256: str | None = None
    files: dict[str, str] = field(default_factory=dict)
    answers: dict[str, Any] = field(default_factory=dict)


class Unshared(list[EventSequence]):
    """Sequences made for one call. Nothing reads them afterwards, so they are lent uncopied."""


class Preset:
    """`data` is the typical data, and overrides the adapter's `examples`."""

    def __init__(
        self,
        adapter: Any,
        data: Sequence[EventSequence] | None = None,
        origin: Origin | None = None,
    ) -> None:
        self.adapter = adapter
        self.origin = origin or Origin(type(adapter).__name__)
        self.data = data
        self.nll_kind: NllKind = _one_of(adapter, "nll_kind", get_args(NllKind))
        self.precision: Precision = _one_of(adapter, "precision", get_args(Precision))
        self.defective = bool(_one_of(adapter, "defective", (False, True)))
        self.min_history = _min_history(attribute(adapter, "min_history", 1))
        self.expensive = bool(attribute(adapter, "expensive", False))
        self.space = declared_space(adapter, data)
        self.domain = self.space.box
        self._has: dict[str, bool] = {}
        self.spent = Spent()
        self._lend: Callable[[Any], Any] = own_copy

    @property
    def name(self) -> str:
        return self.origin.name

    @cached_property
    def examples(self) -> Sequence[EventSequence]:
        """The typical data, packed."""
        data = self.data or declared_examples(self.adapter, self.name)
        return self.space.pack(data) if data else unit_examples(self.space)

    def has(self, method: str) -> bool:
        """Whether the method exists and does not raise `NotImplementedError`."""
        if method not in self._has:
            self._has[method] = callable(attribute(self.adapter, method)) and self._runs(method)
        return self._has[method]

    def call(self, method: str, *arguments: Any) -> list[Floats]:
        """The results of one of the `SIGNATURES`. Points have all W columns, for any method."""
        signature, space = SIGNATURES[method], self.space
        given = dict(zip(signature.arguments, arguments, strict=True))
        sizes = {"D": space.dimensions, "W": space.width}
        for name, axes in signature.arguments.items():
            if axes.endswith("D"):
                given[name] = given[name][..., : space.dimensions]
            if axes:
                sizes.update(
                    zip(axes, getattr(given[name], "shape", [len(given[name])]), strict=True)
                )
            elif name != "rng":
                sizes[name] = given[name]
        result = self._call(method, *given.values())
        if len(signature.results) == 1:
            parts = [result]
        elif space.width == 0 and _is_waits_alone(result, len(signature.results["waits"])):
            parts = [result, np.empty([sizes[axis] for axis in signature.results["points"]])]
        else:
            parts = _parts(method, result, 2, f"({', '.join(signature.results)})")
        return [
            _array(method, part, f"({', '.join(axes)}) {name}", *(sizes[axis] for axis in axes))
            for part, (name, axes) in zip(parts, signature.results.items(), strict=True)
        ]

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        """Per sequence (n,): log λ(t_i, s_i) − ΔΛ_i, and NaN below `min_history`.

        The adapter never sees a sequence that is too short to have a target.
        """
        first = self.min_history
        scored = iter(self._log_prob([each for each in sequences if len(each) > first]))
        scores = [next(scored) if len(each) > first else np.empty(len(each)) for each in sequences]
        for each in scores:
            each[:first] = np.nan
        return scores

    def last_log_prob(self, sequences: Sequence[EventSequence]) -> list[float]:
        return [each[-1] for each in self._log_prob(sequences)]

    def _log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        lengths = [len(each.times) for each in sequences]
        result = self._call("log_prob", sequences) if sequences else []
        parts = _parts("log_prob", result, len(sequences), "one array for each sequence")
        return [
            _array("log_prob", part, "(n,) for a sequence of n events", length)
            for part, length in zip(parts, lengths, strict=True)
        ]

    def total_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        return self.call("total_log_prob", sequences)[0]

    def window_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        return self.call("window_log_prob", sequences)[0]

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        return self.call("ground_intensity", contexts, tau)[0]

    def cumulative_hazard(self, contexts: Contexts, tau: Floats) -> Floats:
        return self.call("cumulative_hazard", contexts, tau)[0]

    def spatial_log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        return self.call("spatial_log_density", contexts, tau, points)[0]

    def mark_log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        return self.call("mark_log_density", contexts, tau, points)[0]

    def intensity_grid(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        return self.call("intensity_grid", contexts, tau, points)[0]

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        waits, points = self.call("sample_next", contexts, n, rng)
        return waits, points

    def sample_space(
        self, contexts: Contexts, tau: Floats, n: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        places, log_density = self.call("sample_space", contexts, tau, n, rng)
        return places, log_density

    def rollout(
        self, contexts: Contexts, n: int, horizon: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        waits, points = self.call("rollout", contexts, n, horizon, rng)
        return waits, points

    def place_mixture(self, contexts: Contexts, tau: Floats) -> Any:
        return self._call("place_mixture", contexts, tau)

    def arguments(
        self, method: str, contexts: Contexts, waits: Floats, points: Floats, rng: Generator
    ) -> list[Any]:
        """A call of any method, from candidates: `waits` (R, G) and `points` (R, G, W)."""
        axes = SIGNATURES[method].arguments
        sequences = [each.then(waits[r, 0], points[r, 0]) for r, each in enumerate(contexts)]
        if method == "window_log_prob":
            sequences = [closed(each, each.times[-1]) for each in sequences]
        tau = waits if axes.get("tau") == "RG" else waits[:, 0]
        counts = {"n": waits.shape[1], "H": min(waits.shape[1], 1 if self.expensive else 4)}
        offered = {"sequences": sequences, "contexts": contexts, "tau": tau, "points": points}
        return [(offered | counts | {"rng": rng})[name] for name in axes]

    def reloaded(self, directory: Path) -> Preset:
        """The preset after `save` and `load`."""
        self._call("save", directory)
        loaded = self._call("load", directory)
        if loaded is None:
            raise AdapterError("load returned None; expected a new adapter")
        return Preset(loaded, self.space.unpack(self.examples), self.origin)

    def lending(self, lend: Callable[[Any], Any]) -> Preset:
        """This preset, with `lend` in place of `own_copy` on each argument of each call."""
        other = copy(self)
        other._lend = lend
        return other

    def _call(self, method: str, *arguments: Any) -> Any:
        own = (list(each) if isinstance(each, Unshared) else self._lend(each) for each in arguments)
        lent = list(map(self._unpacked, own))
        with self.spent.timing(method):
            return call_adapter(method, getattr(self.adapter, method), *lent)

    def _unpacked(self, argument: Any) -> Any:
        if isinstance(argument, Contexts) and self.space.marks:
            return replace(argument, sequences=self.space.unpack(argument.sequences))
        return self.space.unpack(argument) if isinstance(argument, list) else argument

    def _runs(self, method: str) -> bool:
        if method in ("save", "load"):
            # The folder is empty, so that a load in place has nothing to change the model with.
            with TemporaryDirectory() as directory:
                return _is_implemented(lambda: self._call(method, Path(directory)))
        columns = {"places": self.space.dimensions, "marks": len(self.space.marks)}
        if method in ABOUT and not columns[ABOUT[method]]:
            return False
        longest = max(self.examples, key=len)[: self.min_history + 1]
        tau = np.diff(longest.times, prepend=longest.times[0] - 1.0)[None, -1:]
        query = Contexts.of([longest[: self.min_history]]), tau, longest.locations[None, -1:]
        arguments = self.arguments(method, *query, np.random.default_rng(0))
        return _is_implemented(lambda: self._call(method, *arguments))


def closed(sequence: EventSequence, end: float) -> EventSequence:
    """The sequence in a window that holds all its events and stops at `end`.

    The window opens at t0, or at time 0 if there is none, or else at an even earlier event.
    """
    start = min([sequence.window[0] if sequence.window else 0.0, *sequence.times[:1]])
    return replace(sequence, window=(float(start), float(end)))


def declared_space(adapter: Any, data: Sequence[EventSequence] | None) -> Space:
    """The adapter's space. Labels that it does not list are numbered as the typical data's are."""
    names = ("dimensions", "domain", "marks", "unscored_marks")
    declared = {name: attribute(adapter, name) for name in names}
    if hasattr(declared["domain"], "detach"):
        declared["domain"] = _numbers(declared["domain"])
    space = Space.declared(**{name: each for name, each in declared.items() if each is not None})
    if not (space.marks or space.unscored):
        return space
    typical = data or declared_examples(adapter, type(adapter).__name__) or []
    return space.labelled_as(typical, fitted=callable(attribute(adapter, "fit")))


def _is_implemented(call: Callable[[], object]) -> bool:
    try:
        call()
    except AdapterError as error:
        # Any other crash is a broken capability, and is reported where it is used.
        return not isinstance(error.__cause__, NotImplementedError)
    return True


def declared_examples(adapter: Any, name: str) -> list[EventSequence] | None:
    """The adapter's `examples`. A path may start from the current folder or from its own file's."""
    declared = attribute(adapter, "examples")
    if isinstance(declared, str | PathLike):
        modules = [adapter, *(sys.modules.get(each.__module__) for each in type(adapter).__mro__)]
        files = [getattr(each, "__file__", None) for each in modules]
        folders = [Path.cwd(), *(Path(each).parent for each in files if each)]
        paths = [(folder / Path(declared).expanduser()).resolve() for folder in folders]
        found = list(dict.fromkeys(filter(Path.is_file, paths)))
        if len(found) > 1:
            raise InputError(
                f"the examples of {name} may be {found[0]} or {found[1]}: give the whole path"
            )
        declared = found[0] if found else declared
    return None if declared is None else as_sequences(declared, f"the examples of {name}")


def own_copy(argument: Any) -> Any:
    if isinstance(argument, Contexts):
        return Contexts(own_copy(argument.sequences), argument.row.copy(), argument.last.copy())
    if isinstance(argument, list | tuple):
        return [each.copy() for each in argument]
    return np.array(argument, dtype=np.float64) if isinstance(argument, np.ndarray) else argument


def _is_waits_alone(result: Any, axes: int) -> bool:
    return not isinstance(result, list | tuple) or np.ndim(_numbers(result[0])) < axes


def _describe(value: Any) -> str:
    if hasattr(value, "shape"):
        return f"an array of shape {tuple(value.shape)}"
    if isinstance(value, list | tuple):
        return f"a {type(value).__name__} of {len(value)} items"
    return "None" if value is None else f"a {type(value).__name__}"


def _parts(method: str, value: Any, count: int, expected: str) -> list[Any]:
    is_rows = isinstance(value, list | tuple) or getattr(value, "ndim", 0) >= 2
    if not is_rows or len(value) != count:
        raise AdapterError(
            f"{method} returned {_describe(value)}; expected {count} items: {expected}"
        )
    return list(value)


def _numbers(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value
    if hasattr(value, "detach"):
        return value.detach().cpu().double().numpy()
    return [_numbers(each) for each in value] if isinstance(value, list | tuple) else value


def _array(method: str, value: Any, expected: str, *shape: int) -> Floats:
    try:
        array = np.array(_numbers(value), dtype=np.float64)
    except (TypeError, ValueError):
        array = None
    if array is None or array.shape != shape:
        returned = _describe(value if array is None or value is None else array)
        raise AdapterError(f"{method} returned {returned}; expected {expected}, here {shape}")
    return array


def _one_of(adapter: Any, name: str, allowed: tuple[Any, ...]) -> Any:
    value = attribute(adapter, name, allowed[0])
    if value not in allowed:
        raise AdapterError(f"{name} is {value!r}; expected one of {allowed}")
    return value


def _min_history(value: Any) -> int:
    if not isinstance(value, int | np.integer) or value < 0:
        raise AdapterError(f"min_history is {value!r}; expected a whole number of events")
    # A wait is measured from an event, so the first event is never a target.
    return max(int(value), 1)
