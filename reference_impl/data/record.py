"""One sequence, however it is spelt: a JSON object, rows of an array, or an object in memory."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from stppcheck.reference_impl.data.dates import are_dates
from stppcheck.reference_impl.data.events import Times, event, quoted
from stppcheck.reference_impl.data.names import plain, usual_marks
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.contract import Floats, Source
from stppcheck.spec.errors import InputError

Record = dict[str, Any]

TIMES = ("times", "time", "t", "time_since_start")
SAME_REGION = "as above"
_LOCATIONS = ("locations", "location", "locs", "loc")
_AXES = (("longitude", "latitude", "z"), ("lon", "lat", "z"), ("x", "y", "z"))
_NO_PLACE = re.compile(r"times?.*|t|marks?|m|mag.*|.*covariates")
_LISTS = (list, tuple, np.ndarray)
_SCALARS = (str, int, float, np.generic)
_NOT_NUMBERS = {bool, np.bool_, np.complex64, np.complex128, np.datetime64}


def as_record(given: Any, where: str) -> Record:
    """Any spelling of a sequence, as a mapping of lists."""
    given = _plain(given)
    if hasattr(given, "times") and hasattr(given, "locations"):
        t0, t1 = getattr(given, "window", None) or (None, None)
        keys = ("times", "locations", "marks", "source")
        return {key: getattr(given, key, None) for key in keys} | {"t0": t0, "t1": t1}
    if isinstance(given, np.ndarray | list) and any(_are_rows(given, n) for n in (1, 2, 3, 4)):
        rows = given if isinstance(given, np.ndarray) else np.array(given, dtype=object)
        return {"times": rows[:, 0], "locations": rows[:, 1:]}
    if isinstance(given, np.ndarray | list) and _are_scalars(given):
        return {"times": given}
    if not isinstance(given, Mapping):
        found = f"shape {given.shape}" if isinstance(given, np.ndarray) else quoted(given)
        raise InputError(
            f"{where}: expected a sequence, as an object with times, or as rows of a time and "
            f"up to three coordinates; found {found}"
        )
    if isinstance(events := given.get("events"), list) and "times" not in given:
        about = {
            k: v for k, v in given.items() if not _is_list(v) and k not in (*TIMES, *_LOCATIONS)
        }
        given = about | (_by_key(events, where) or {"times": []})
    # An exact key wins, because "T" beside "t" is usually the end of the window.
    lists = {str(k).lower(): v for k, v in given.items() if not isinstance(v, _SCALARS)}
    return lists | dict(given)


def _by_key(events: Sequence[Any], where: str) -> Record:
    """A list of objects, as an object of lists."""
    for i, each in enumerate(events):
        if not isinstance(each, Mapping):
            raise InputError(f"{where}, {event(i)}: expected an object; found {quoted(each)}")
    keys = dict.fromkeys(chain.from_iterable(events))
    if len(keys) * len(events) > 100 * sum(map(len, events)):
        raise InputError(f"{where}: the events have too few keys in common")
    return {key: [each.get(key) for each in events] for key in keys}


def _clock(record: Record, where: str, reading: Reading) -> Any:
    for key in (*TIMES, reading.time_column):
        if key in record:
            return record[key]
    raise InputError(
        f"{where}: no times (or t) among the keys {quoted(list(record))}. Name the key with "
        "--time-column."
    )


def times_of(record: Record, where: str, reading: Reading) -> Times:
    """Numbers, or else texts, so that the dates of the whole source are read in one way."""
    values = _list(_clock(record, where, reading), where)
    if len(values) and _is_text(values[0]):
        cells = [str(each).strip() for each in values]
        if are_dates(cells):
            return np.array(cells, dtype=object)
    return _numbers(values, where, "time", 1)


def locations_of(record: Record, count: int, where: str, reading: Reading) -> Floats:
    points = None if reading.place_column == "none" else _points(record, count, where, reading)
    if points is None or len(points) == count == 0:
        return np.empty((count, 0))
    if len(points) != count:
        raise InputError(
            f"{where}: unequal lengths: {count} times but {len(points)} locations, "
            f"so {event(min(count, len(points)))} is incomplete"
        )
    if _are_scalars(points):
        return _numbers(points, where, "coordinate", 1)[:, None]
    width = min(len(points[0]), 3) if _is_list(points[0]) else 2
    if not _are_rows(points, width):
        i = next((i for i, each in enumerate(points) if not _are_rows([each], width)), 0)
        raise InputError(
            f"{where}, {event(i)}: expected a location of {width} coordinates; "
            f"found {quoted(points[i])}"
        )
    flat = points.ravel() if isinstance(points, np.ndarray) else list(chain.from_iterable(points))
    return _numbers(flat, where, "coordinate", width).reshape(count, width)


def _points(record: Record, count: int, where: str, reading: Reading) -> Any:
    """The list of places, however it is spelt, or `None` if there is none."""
    for key in (reading.place_column, *_LOCATIONS):
        if record.get(key or "") is not None:
            return _list(record[key or ""], where)
    for axes in (reading.axes, *_AXES):
        if axes and all(key in record for key in axes[:2]):
            lists = {key: _list(record[key], where) for key in axes if key in record}
            if len({*map(len, lists.values())}) > 1:
                each = " but ".join(f"{len(each)} {key}" for key, each in lists.items())
                raise InputError(f"{where}: unequal lengths: {each}")
            return list(zip(*lists.values(), strict=True))
    unread = [
        key
        for key, values in record.items()
        if not _NO_PLACE.fullmatch(str(key).lower())
        and key not in (reading.time_column, *reading.marks.values())
        and _may_be_places(str(key), _plain(values), count)
    ]
    if {str(key).lower() for key in unread} == {"x"}:
        return _list(record["x"], where)
    if unread:
        raise InputError(
            f"{where}: no locations (or x and y), but {quoted(unread)} may hold them. Give "
            "--place-column KEY for a list of places, --x-column KEY --y-column KEY for a list "
            "on each axis, or --place-column none if the events have no places."
        )
    return None


def _may_be_places(key: str, values: Any, count: int) -> bool:
    if not _is_list(values) or not len(values):
        return False
    if plain(key) in chain(*_AXES):
        return True
    inexact = any(isinstance(each, float | np.floating) and each % 1 for each in values)
    return len(values) == count and (inexact or isinstance(values[0], (*_LISTS, Mapping)))


def marks_of(record: Record, count: int, where: str, reading: Reading) -> Record:
    """The list of values for each mark."""
    marks = {
        name: record[key]
        for name, key in _usual_keys(tuple(record)).items()
        if _is_list(values := _plain(record[key])) and len(values) == count
    }
    named = _plain(record.get("marks", record.get("m")))
    if isinstance(named, list) and named and isinstance(named[0], Mapping):
        named = _by_key(named, where)
    if isinstance(named, Mapping):
        marks = {str(name): values for name, values in named.items()} or marks
    elif _is_list(named) and len(named):
        marks["type"] = named
    keys = record | marks
    marks |= {name: keys[key] for name, key in reading.marks.items() if key in keys}
    for name, values in marks.items():
        values = _list(values, f"{where}, the mark {quoted(name)}")
        if len(values) != count:
            raise InputError(
                f"{where}: unequal lengths: {count} times but {len(values)} of the mark "
                f"{quoted(name)}"
            )
        marks[name] = values
    return marks


@lru_cache(maxsize=64)
def _usual_keys(keys: tuple[Any, ...]) -> dict[str, Any]:
    return {name: keys[i] for name, i in usual_marks(list(map(str, keys))).items()}


def unread_lists(record: Record, reading: Reading) -> list[str]:
    """The keys of the lists that hold neither times, places nor marks."""
    usual = _usual_keys(tuple(record)).values()
    known = {*TIMES, *_LOCATIONS, *chain(*_AXES), "marks", "m", *usual, *reading.columns}
    lists = {str(key).lower(): str(key) for key, each in record.items() if _is_list(each)}
    return [key for lower, key in lists.items() if not known & {lower, key}]


def source_of(record: Record, where: str, above: Source) -> Source:
    if isinstance(source := record.get("source"), Source):
        return replace(source, name=source.name or where)
    region, cuts = record.get("region"), record.get("cuts")
    if isinstance(region, str) and region == SAME_REGION and not (region := above.region):
        raise InputError(f"{where}: the region is {SAME_REGION!r}, but none stands above")
    if not (isinstance(region, Mapping) and "coordinates" in region):
        region = None
    cuts = cuts if isinstance(cuts, Mapping) else {}
    cuts = {name: each for name, each in cuts.items() if isinstance(each, int | float)}
    fields = {key: item(each) for key, each in record.items() if isinstance(each, _SCALARS)}
    for key in ("t0", "t1", "region") if region else ("t0", "t1"):
        fields.pop(key, None)
    return Source(where, region, cuts, fields)


def _plain(value: Any) -> Any:
    """Tensors and pandas columns as lists; masked entries as `None`."""
    if hasattr(value, "detach") or (hasattr(value, "mask") and hasattr(value, "tolist")):
        return value.tolist()
    return value


def item(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _is_text(value: Any) -> bool:
    return isinstance(value, str | np.datetime64) or hasattr(value, "isoformat")


def _is_list(value: Any) -> bool:
    return isinstance(value, _LISTS) and getattr(value, "ndim", 1) > 0


def _list(value: Any, where: str) -> Any:
    if not _is_list(value := _plain(value)):
        raise InputError(
            f"{where}: expected a list with an item for each event; found {quoted(value)}. "
            "A record is a whole sequence; save data with one event a record as CSV."
        )
    return value


def _are_scalars(values: Any) -> bool:
    if isinstance(values, np.ndarray):
        return values.ndim == 1
    return not any(issubclass(each, (*_LISTS, Mapping)) for each in set(map(type, values)))


def _are_rows(rows: Any, width: int) -> bool:
    if isinstance(rows, np.ndarray):
        return bool(rows.shape[1:] == (width,))
    kinds = set(map(type, rows))
    return all(issubclass(each, _LISTS) for each in kinds) and set(map(len, rows)) == {width}


def _numbers(values: Any, where: str, what: str, per_event: int) -> Floats:
    if (numbers := as_floats(values)) is not None:
        return numbers
    i = next(i for i, each in enumerate(values) if as_floats([each]) is None)
    raise InputError(
        f"{where}, {event(i // per_event)}: the {what} {quoted(values[i])} is not a number"
    )


def as_floats(values: Sequence[Any]) -> Floats | None:
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind in "fiu":
        return values.astype(np.float64)
    with suppress(TypeError, ValueError, OverflowError):
        if _NOT_NUMBERS.isdisjoint(map(type, values)):
            return np.fromiter(map(float, values), np.float64, len(values))
    return None
