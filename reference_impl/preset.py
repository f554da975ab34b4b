"""A user's adapter behind checked calls.

Every call hands the adapter its own copy of the inputs and returns float64 arrays of the
contract's shapes, or raises `AdapterError` with the method and what went wrong.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, get_args

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.data import as_sequences, unit_examples
from stppcheck.reference_impl.user_code import attribute, call_adapter
from stppcheck.spec.contract import Box, Contexts, EventSequence, Floats, NllKind, Precision
from stppcheck.spec.errors import AdapterError, InputError


@dataclass(frozen=True)
class Origin:
    """Where a preset came from, as results and certificates record it."""

    name: str
    adapter_sha256: str | None = None
    model_sha256: str | None = None
    fit_seed: int | None = None
    fit_data_sha256: str | None = None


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
        self.domain = _domain(attribute(adapter, "domain"))
        self._has: dict[str, bool] = {}
        self._lend: Callable[[Any], Any] = own_copy

    @property
    def name(self) -> str:
        return self.origin.name

    @cached_property
    def examples(self) -> Sequence[EventSequence]:
        if self.data is not None:
            return self.data
        return declared_examples(self.adapter, self.name) or unit_examples(self.domain)

    def has(self, method: str) -> bool:
        """Whether the method exists and does not raise `NotImplementedError`."""
        if method not in self._has:
            self._has[method] = callable(attribute(self.adapter, method)) and self._runs(method)
        return self._has[method]

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        """Per sequence (n,): log λ(t_i, s_i) − ΔΛ_i, and NaN below `min_history`.

        The adapter never sees a sequence that is too short to have a target.
        """
        first, scores = self.min_history, [np.empty(len(each)) for each in sequences]
        scored = [k for k, each in enumerate(scores) if len(each) > first]
        result = self._call("log_prob", [sequences[k] for k in scored]) if scored else []
        parts = _parts("log_prob", result, len(scored), "one array for each sequence")
        for k, part in zip(scored, parts, strict=True):
            scores[k] = _array("log_prob", part, "(n,) for a sequence of n events", len(scores[k]))
        for each in scores:
            each[:first] = np.nan
        return scores

    def total_log_prob(self, sequences: Sequence[EventSequence]) -> Floats:
        result = self._call("total_log_prob", sequences)
        return _array("total_log_prob", result, "(B,)", len(sequences))

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        result = self._call("ground_intensity", contexts, tau)
        return _array("ground_intensity", result, "(R, G)", *tau.shape)

    def cumulative_hazard(self, contexts: Contexts, tau: Floats) -> Floats:
        result = self._call("cumulative_hazard", contexts, tau)
        return _array("cumulative_hazard", result, "(R, G)", *tau.shape)

    def spatial_log_density(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        result = self._call("spatial_log_density", contexts, tau, points)
        return _array("spatial_log_density", result, "(R, M)", *points.shape[:2])

    def intensity_grid(self, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        result = self._call("intensity_grid", contexts, tau, points)
        return _array("intensity_grid", result, "(R, M)", *points.shape[:2])

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        result = self._call("sample_next", contexts, n, rng)
        waits, places = _parts("sample_next", result, 2, "(waits, locations)")
        shape = len(contexts), n
        return (
            _array("sample_next", waits, "waits (R, n)", *shape),
            _array("sample_next", places, "locations (R, n, 2)", *shape, _dimension(contexts)),
        )

    def sample_space(
        self, contexts: Contexts, tau: Floats, n: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        result = self._call("sample_space", contexts, tau, n, rng)
        places, log_density = _parts("sample_space", result, 2, "(locations, log-densities)")
        shape = len(contexts), n
        return (
            _array("sample_space", places, "locations (R, n, 2)", *shape, _dimension(contexts)),
            _array("sample_space", log_density, "log-densities (R, n)", *shape),
        )

    def rollout(
        self, contexts: Contexts, n: int, horizon: int, rng: Generator
    ) -> tuple[Floats, Floats]:
        result = self._call("rollout", contexts, n, horizon, rng)
        waits, places = _parts("rollout", result, 2, "(waits, locations)")
        shape = len(contexts), n, horizon
        return (
            _array("rollout", waits, "waits (R, n, H)", *shape),
            _array("rollout", places, "locations (R, n, H, 2)", *shape, _dimension(contexts)),
        )

    def reloaded(self, directory: Path) -> Preset:
        """The preset after `save` and `load`."""
        self._call("save", directory)
        loaded = self._call("load", directory)
        if loaded is None:
            raise AdapterError("load returned None; expected a new adapter")
        return Preset(loaded, self.examples, self.origin)

    def lending(self, lend: Callable[[Any], Any]) -> Preset:
        """This preset, with `lend` in place of `own_copy` on each argument of each call."""
        other = copy(self)
        other._lend = lend
        return other

    def _call(self, method: str, *arguments: Any) -> Any:
        return call_adapter(method, getattr(self.adapter, method), *map(self._lend, arguments))

    def _runs(self, method: str) -> bool:
        if method in ("save", "load"):
            # The folder is empty, so that a load in place has nothing to change the model with.
            with TemporaryDirectory() as directory:
                return _is_implemented(lambda: self._call(method, Path(directory)))
        longest = max(self.examples, key=len)[: self.min_history + 1]
        contexts = Contexts.of([longest[: self.min_history]])
        tau = np.diff(longest.times, prepend=longest.times[0] - 1.0)[-1:]
        points, rng = longest.locations[None, -1:], np.random.default_rng(0)
        arguments: dict[str, tuple[Any, ...]] = {
            "log_prob": ([longest],),
            "total_log_prob": ([longest],),
            "ground_intensity": (contexts, tau[:, None]),
            "cumulative_hazard": (contexts, tau[:, None]),
            "spatial_log_density": (contexts, tau, points),
            "intensity_grid": (contexts, tau, points),
            "sample_next": (contexts, 1, rng),
            "sample_space": (contexts, tau, 1, rng),
            "rollout": (contexts, 1, 1, rng),
        }
        return _is_implemented(lambda: self._call(method, *arguments[method]))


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


def _dimension(contexts: Contexts) -> int:
    return int(contexts.sequences[0].locations.shape[1])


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


def _domain(value: Any) -> Box | None:
    if value is None:
        return None
    try:
        (x0, x1), (y0, y1) = np.array(_numbers(value), dtype=np.float64).tolist()
        if -np.inf < x0 < x1 < np.inf and -np.inf < y0 < y1 < np.inf:
            return (x0, x1), (y0, y1)
    except (TypeError, ValueError):
        pass
    raise AdapterError(f"domain is {value!r}; expected None or a box ((x0, x1), (y0, y1))")
