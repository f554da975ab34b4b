"""Sequences given one at a time: JSON objects, arrays of rows, or objects in memory."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from stppcheck.reference_impl.data.dates import are_dates, read_dates
from stppcheck.reference_impl.data.events import Events, Times, quoted
from stppcheck.spec.contract import Floats
from stppcheck.spec.errors import InputError

_TIMES = ("times", "time", "t")
_LOCATIONS = ("locations", "location", "locs", "loc")
_AXES = (("longitude", "latitude"), ("lon", "lat"), ("x", "y"))
_LISTS = (list, tuple, np.ndarray)
_NOT_NUMBERS = {bool, np.bool_, np.complex64, np.complex128, np.datetime64}


def read_records(records: Iterable[tuple[str, Any]], name: str, date_order: str | None) -> Events:
    """Each record comes with its place in the source, such as 'line 3'."""
    places, times, locations, units = [], list[Times](), [], {}
    for place, record in records:
        where = f"{name}, {place}"
        clock, points, unit = _fields(record, where)
        times.append(_times(clock, where, date_order))
        locations.append(_locations(points, where))
        if len(clock) != len(points):
            raise InputError(
                f"{where}: unequal lengths: {len(clock)} times but {len(points)} locations, "
                f"so {_event(min(len(clock), len(points)))} is incomplete"
            )
        if times[-1].dtype != times[0].dtype:
            raise InputError(f"{where}: some sequences have dates for times and others numbers")
        if unit is not None:
            units[str(unit)] = where
        places.append(place)
    if not places:
        raise InputError(f"{name}: there are no sequences in it")
    lengths = np.array([len(each) for each in times])
    starts = np.cumsum(lengths) - lengths

    def place_of(i: int) -> str:
        sequence = np.searchsorted(starts, i, side="right") - 1
        return f"{places[sequence]}, {_event(i - starts[sequence])}"

    joined = np.concatenate(times), np.concatenate(locations)
    return Events(name, *joined, lengths, place_of, one_time_unit(units))


def one_time_unit(declared: Mapping[str, str]) -> str | None:
    """The unit that all agree on, given each declared unit and who declares it."""
    if len({each.lower().removesuffix("s") for each in declared}) > 1:
        each = "; ".join(f"{quoted(unit)} in {where}" for unit, where in list(declared.items())[:5])
        raise InputError(f"the time units differ: {each}")
    return next(iter(declared), None)


def _event(index: int) -> str:
    return f"event {index + 1} (index {index})"


def _fields(record: Any, where: str) -> tuple[Any, Any, Any]:
    """The list of times, the list of locations and the time unit, however they are spelt."""
    record = _plain(record)
    if hasattr(record, "times") and hasattr(record, "locations"):
        record = {"times": record.times, "locations": record.locations}
    if isinstance(record, np.ndarray | list) and _are_rows(record, 3):
        rows = record if isinstance(record, np.ndarray) else np.array(record, dtype=object)
        return rows[:, 0], rows[:, 1:], None
    if not isinstance(record, Mapping):
        found = f"shape {record.shape}" if isinstance(record, np.ndarray) else quoted(record)
        raise InputError(
            f"{where}: expected a sequence, as an object with times and locations or as "
            f"(n, 3) rows of time, x and y; found {found}"
        )
    if isinstance(events := record.get("events"), list) and "times" not in record:
        pairs = [_event_fields(each, where, i) for i, each in enumerate(events)]
        return [t for t, _ in pairs], [point for _, point in pairs], record.get("time_unit")
    times, locations, axes = _look_up(record, where)
    times, *rest = (_list(each, where) for each in (times, *(axes or [locations])))
    if axes and len(rest[0]) != len(rest[1]):
        raise InputError(f"{where}: unequal lengths: {len(rest[0])} x but {len(rest[1])} y")
    return times, list(zip(*rest, strict=False)) if axes else rest[0], record.get("time_unit")


def _event_fields(event: Any, where: str, index: int) -> tuple[Any, Any]:
    where = f"{where}, {_event(index)}"
    if not isinstance(event, Mapping):
        raise InputError(f"{where}: expected an object with t, x and y; found {quoted(event)}")
    time, location, axes = _look_up(event, where)
    return time, axes or location


def _look_up(record: Mapping[Any, Any], where: str) -> tuple[Any, Any, list[Any]]:
    """The time, and either the location or the value on each axis."""
    # An exact key wins, because "T" beside "t" is usually the end of the window.
    values = {str(key).lower(): value for key, value in record.items()} | dict(record)
    time = next((values[key] for key in _TIMES if key in values), None)
    if time is not None:
        for key in _LOCATIONS:
            if key in values:
                return time, values[key], []
        for x, y in _AXES:
            if x in values and y in values:
                return time, None, [values[key] for key in (x, y, "z") if key in values]
    missing = "times (or t)" if time is None else "locations (or x and y)"
    raise InputError(f"{where}: no {missing} among the keys {quoted(list(record))}")


def _plain(value: Any) -> Any:
    """Tensors and pandas columns as arrays; masked entries as `None`."""
    if hasattr(value, "detach") or (hasattr(value, "mask") and hasattr(value, "tolist")):
        return value.tolist()
    return value


def _list(value: Any, where: str) -> Any:
    value = _plain(value)
    if not isinstance(value, _LISTS) or getattr(value, "ndim", 1) == 0:
        raise InputError(
            f"{where}: expected a list with an item for each event; found {quoted(value)}. "
            "A record is a whole sequence; save data with one event a record as CSV."
        )
    return value


def _are_rows(rows: Any, width: int) -> bool:
    if isinstance(rows, np.ndarray):
        return bool(rows.shape[1:] == (width,))
    kinds = set(map(type, rows))
    return all(issubclass(each, _LISTS) for each in kinds) and set(map(len, rows)) == {width}


def _times(values: Any, where: str, date_order: str | None) -> Times:
    if not len(values):
        raise InputError(f"{where}: the sequence is empty. Remove it.")
    if isinstance(values[0], str | np.datetime64) or hasattr(values[0], "isoformat"):
        cells = [str(each).strip() for each in values]
        if are_dates(cells):
            return read_dates(cells, lambda i: f"{where}, {_event(i)}", date_order)
    return _numbers(values, where, "time", 1)


def _locations(points: Any, where: str) -> Floats:
    if len(points) and not _are_rows(points, 2):
        i = next((i for i, each in enumerate(points) if not _are_rows([each], 2)), 0)
        raise InputError(
            f"{where}, {_event(i)}: expected a location of two coordinates; "
            f"found {quoted(points[i])}"
        )
    flat = points.ravel() if isinstance(points, np.ndarray) else list(chain.from_iterable(points))
    return _numbers(flat, where, "coordinate", 2).reshape(-1, 2)


def _numbers(values: Any, where: str, what: str, per_event: int) -> Floats:
    if (numbers := _as_floats(values)) is not None:
        return numbers
    i = next(i for i, each in enumerate(values) if _as_floats([each]) is None)
    raise InputError(
        f"{where}, {_event(i // per_event)}: the {what} {quoted(values[i])} is not a number"
    )


def _as_floats(values: Sequence[Any]) -> Floats | None:
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "fiu":
        return values.astype(np.float64)
    with suppress(TypeError, ValueError, OverflowError):
        if _NOT_NUMBERS.isdisjoint(map(type, values)):
            return np.fromiter(map(float, values), np.float64, len(values))
    return None
