"""Sequences that are given one at a time, joined as the events of one source."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from stppcheck.reference_impl.data import limits
from stppcheck.reference_impl.data.dates import read_dates
from stppcheck.reference_impl.data.events import Events, Place, Times, event, quoted
from stppcheck.reference_impl.data.marks import as_mark
from stppcheck.reference_impl.data.record import (
    Record,
    as_floats,
    as_record,
    item,
    locations_of,
    marks_of,
    source_of,
    times_of,
    unread_lists,
)
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.contract import Floats, Source
from stppcheck.spec.errors import InputError


def read_records(records: Iterable[tuple[str, Any]], name: str, reading: Reading) -> Events:
    """Each record comes with its place in the source, such as 'line 3'."""
    places, sources, units = list[str](), list[Source](), dict[str, str]()
    times, locations, marks, windows = list[Times](), list[Floats](), list[Record](), list[Any]()
    left: dict[tuple[str, ...], list[str]] = {}  # for each set of keys
    first = None  # the first sequence that has events
    for place, given in records:
        where = f"{name}, {place}"
        record = as_record(given, where)
        clock = times_of(record, where, reading)
        points = locations_of(record, len(clock), where, reading)
        if len(clock):
            first = first or (clock.dtype, points.shape[1], place)
            if clock.dtype != first[0]:
                raise InputError(f"{where}: some sequences have dates for times and others numbers")
            if points.shape[1] != first[1]:
                raise InputError(
                    f"{where}, {event(0)}: {points.shape[1]} coordinates, but {first[2]} has "
                    f"{first[1]}"
                )
        if (unit := record.get("time_unit")) is not None:
            units[str(unit)] = where
        if (keys := tuple(record)) not in left:
            left[keys] = unread_lists(record, reading)
        places.append(place)
        times.append(clock)
        locations.append(points)
        marks.append(marks_of(record, len(clock), where, reading))
        windows.append([record.get("t0"), record.get("t1")])
        sources.append(source_of(record, where, sources[-1] if sources else Source()))
    if not places:
        raise InputError(f"{name}: there are no sequences in it")
    dtype, dimensions, _ = first or (np.dtype(np.float64), 0, "")
    lengths = np.array([len(each) for each in times])
    starts = np.cumsum(lengths) - lengths

    def place_of(i: int) -> str:
        sequence = np.searchsorted(starts, i, side="right") - 1
        return f"{places[sequence]}, {event(i - starts[sequence])}"

    joined = np.concatenate([np.empty(0, dtype), *filter(len, times)])
    if dtype.kind == "O":
        joined = read_dates(joined.tolist(), lambda i: f"{name}, {place_of(i)}", reading.date_order)
        dtype = joined.dtype
    columns, notes = _joined_marks(marks, lengths.tolist(), name, reading)
    events = Events(
        name,
        joined,
        np.concatenate([np.empty((0, dimensions)), *filter(len, locations)]),
        columns,
        lengths,
        _windows(list(chain(*windows)), dtype, lambda i: f"{name}, {places[i // 2]}", reading),
        sources,
        place_of,
        one_time_unit(units),
        left=tuple(dict.fromkeys(chain(*left.values()))),
        notes=notes,
    )
    events.refuse_non_finite()
    events.refuse_unsorted()
    return events


def one_time_unit(declared: Mapping[str, str]) -> str | None:
    """The unit that all agree on, given each declared unit and who declares it."""
    if len({each.lower().removesuffix("s") for each in declared}) > 1:
        each = "; ".join(f"{quoted(unit)} in {where}" for unit, where in list(declared.items())[:5])
        raise InputError(f"the time units differ: {each}")
    return next(iter(declared), None)


def _windows(ends: list[Any], dtype: np.dtype[Any], place: Place, reading: Reading) -> Times:
    """(S, 2), from t0 and t1 by turns. They are dates if the times are."""
    windows = np.full(len(ends), None, dtype)
    given = [i for i, each in enumerate(ends) if each is not None]
    if dtype.kind == "M" and given:
        cells = [str(ends[i]).strip() for i in given]
        windows[given] = read_dates(cells, lambda i: place(given[i]), reading.date_order)
    else:
        for i in given:
            if (end := as_floats([ends[i]])) is None or not np.isfinite(end[0]):
                raise InputError(f"{place(i)}: t{i % 2} is {quoted(ends[i])}; expected a number")
            windows[i] = end[0]
    return windows.reshape(-1, 2)


def _joined_marks(
    marks: list[Record], lengths: list[int], name: str, reading: Reading
) -> tuple[Record, tuple[str, ...]]:
    """Each mark over all the sequences, and a note on each that cannot be used."""
    names = dict.fromkeys(chain.from_iterable(marks))
    for mark, key in reading.marks.items():
        if mark not in names and any(lengths):
            raise InputError(f"{name}: --mark is {mark}={key}, but no sequence has that key")
    if len(names) > limits.MARKS:
        raise InputError(f"{name}: more than the limit of {limits.MARKS} marks")
    columns, notes = {}, list[str]()
    for mark in names:
        lists = (each.get(mark, [None] * n) for each, n in zip(marks, lengths, strict=True))
        values = [item(each) for each in chain.from_iterable(map(item, lists))]
        if (column := as_mark(mark, values)) is None:
            notes.append(f"the mark {quoted(mark)} is left: not each event has a number or a label")
        else:
            columns[mark] = column
    return columns, tuple(notes)
