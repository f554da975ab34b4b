"""A table with one event a row, as sequences in time order."""

from dataclasses import replace
from typing import Any

import numpy as np

from stppcheck.reference_impl.data import cells, placeholders
from stppcheck.reference_impl.data.columns import Columns, Places, choose_columns
from stppcheck.reference_impl.data.events import Events, NeedsOptions, Times, quoted
from stppcheck.reference_impl.data.numbers import read_numbers
from stppcheck.reference_impl.data.survey import Survey
from stppcheck.reference_impl.data.table import Table, values
from stppcheck.reference_impl.data.time_columns import TimeColumns
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.contract import Floats, Ints, Source
from stppcheck.spec.errors import InputError


def read_catalogue(table: Table, reading: Reading) -> Events:
    if not len(table.numbers):
        raise InputError(f"{table.name}: there are no events in it")
    survey = Survey(table)
    columns = choose_columns(survey, reading)
    table, incomplete = _complete(survey, columns, reading)
    table, places, place_notes = cells.with_axes(table, columns.places)
    times, locations, decimal = _times_and_places(table, columns.time, places, reading)
    if (unknown := placeholders.places(locations, places.degrees)).any():
        if not reading.skip_incomplete:
            row = int(np.argmax(unknown))
            raise NeedsOptions(
                f"{table.place(row, *places.axes)}: {tuple(locations[row].tolist())} is far from "
                f"all other places, and seems to mean 'unknown' in {unknown.sum():,} row(s). "
                "To leave them out",
                "--skip-incomplete",
            )
        table, times, locations = table.without(unknown), times[~unknown], locations[~unknown]
        incomplete += int(unknown.sum())
    sequence, labels = _sequence_of_rows(table, columns.sequence)
    if reading.time_column and not (reading.date_column or labels or _runs_on(times)):
        _refuse_daily_clock(table, survey, columns.time.all[0], times)
    marks, mark_notes = _marks(table, survey, columns, decimal, reading)
    order, order_notes = _time_order(times, sequence, labels)
    firsts = order[np.diff(sequence[order], prepend=-1) != 0]
    windows, ends = _windows(table, survey, sequence, times, replace(reading, decimal=decimal))

    chosen = dict(zip("xyz", places.axes, strict=False)) | {"sequence": columns.sequence}
    chosen |= {name: columns.marks[name] for name in marks if name not in ("time", *chosen, *"xyz")}
    names = {"time": " + ".join(table.header[each] for each in columns.time.all)}
    names |= {role: table.header[each] for role, each in chosen.items() if each is not None}
    used = {*columns.time.all, *columns.places.all, columns.sequence, *ends}
    used |= {columns.marks[name] for name in marks}
    events = Events(
        table.name,
        times[order],
        locations[order],
        {name: each[order] for name, each in marks.items()},
        np.bincount(sequence)[sequence[firsts]],
        windows[firsts],
        [Source(f"{table.name}, sequence {quoted(labels[i])}") for i in sequence[firsts]]
        if labels
        else [Source(table.name)],
        lambda i: f"{table.unit} {table.numbers[order[i]]}",
        columns=names,
        left=tuple(each for i, each in enumerate(survey.header) if i not in used),
        notes=(*columns.time.notes, *place_notes, *mark_notes, *order_notes),
        counts={"incomplete_rows": incomplete} if reading.skip_incomplete else {},
    )
    events.refuse_non_finite()
    events.refuse_unsorted(
        "Sort the rows, or if a new sequence starts here give --sequence-column."
    )
    return events


def _complete(survey: Survey, columns: Columns, reading: Reading) -> tuple[Table, int]:
    """Without the rows that have a blank in a column that is needed, and their number."""
    table = survey.table
    labels = dict.fromkeys([*columns.time.all, *columns.places.all], False)
    for name, each in columns.marks.items():
        if name in reading.marks:
            labels[each] = survey.kind(each) == "text" and name != "magnitude"
    if columns.sequence is not None:
        labels[columns.sequence] = True
    blank = np.array([cells.blanks(table.columns[each], label) for each, label in labels.items()])
    if "magnitude" in reading.marks and (scale := columns.marks.get("magnitude")) is not None:
        blank[list(labels).index(scale)] |= placeholders.magnitudes(table.columns[scale])[0]
    rows = np.asarray(blank.any(axis=0))
    if rows.any() and (rows.all() or not reading.skip_incomplete):
        row = int(np.argmax(rows))
        column = list(labels)[np.argmax(blank[:, row])]
        cell = table.cell(row, column)
        problem = (
            f"{table.place(row, column)}: {quoted(cell)} "
            f"{'seems to stand for' if cell[-1:].isdigit() else 'is'} a blank. "
            f"{rows.sum():,} of {len(rows):,} rows are incomplete"
        )
        if rows.all():
            raise InputError(problem)
        raise NeedsOptions(f"{problem}. To leave them out", "--skip-incomplete")
    return table.without(rows), int(rows.sum()) + table.short_rows


def _times_and_places(
    table: Table, time: TimeColumns, places: Places, reading: Reading
) -> tuple[Times, Floats, str | None]:
    """And the decimal mark, if it is known."""
    numeric = [*([] if time.day else time.all), *places.axes]
    numbers, decimal = np.empty((len(table.numbers), 0)), reading.decimal
    if numeric:
        numbers, decimal = read_numbers(table, numeric, decimal, places.axes * places.degrees)
    if time.day:
        times = cells.read_instants(table, time, replace(reading, decimal=decimal))
    else:
        times, numbers = numbers[:, 0], numbers[:, 1:]
        if table.epoch and 1e11 < np.abs(times).max() < 1e14:
            times = np.rint(times * 1000).astype(np.int64).view("datetime64[us]")
    if places.degrees:
        cells.refuse_impossible_degrees(numbers, table, places.axes)
    return times, numbers, decimal


def _runs_on(times: Times) -> bool:
    """Whether these are dates, or numbers that no time of day can be."""
    return times.dtype.kind == "M" or not 0 <= times.min() <= times.max() <= 86400


def _refuse_daily_clock(table: Table, survey: Survey, column: int, times: Floats) -> None:
    """In the order of numbers that start anew each day, such as 9.92 hours, a date comes back."""
    for date in survey.of_kind("date")[:1]:
        codes = values(table.columns[date].dictionary_encode().indices)
        if np.count_nonzero(np.diff(codes[np.lexsort((codes, times))])) > codes.max():
            raise NeedsOptions(
                f"{table.name}: {survey.quoted([column])} seems to start anew with each date in "
                f"{survey.quoted([date])}. Write a time of day as 09:55:30. To take the numbers "
                "alone as the times",
                *("--date-column", "none"),
                copy=False,
            )


def _marks(
    table: Table, survey: Survey, columns: Columns, decimal: str | None, reading: Reading
) -> tuple[dict[str, Any], list[str]]:
    """A flaw in a column that was not asked for matters only to a model that reads it."""
    marks, notes = {}, []
    for name, column in columns.marks.items():
        mark = cells.read_mark(table, name, column, cells.is_numeric(survey, name, column), decimal)
        if mark is not None and name == "magnitude":
            mark = np.where(placeholders.magnitudes(table.columns[column])[0], np.nan, mark)
        if mark is None:
            flaw = f"{quoted(table.header[column])} is not read: a label is blank or too long"
        elif mark.dtype.kind == "f" and (missing := np.isnan(mark)).any():
            row = int(np.argmax(missing))
            flaw = (
                f"{name} is no number, or a placeholder, in {missing.sum():,} row(s), "
                f"first {table.unit} {table.numbers[row]}: {quoted(table.cell(row, column))}"
            )
        else:
            flaw = ""
        if flaw and name in reading.marks:
            raise InputError(f"{table.name}: {flaw}")
        if flaw:
            option = quoted(f"{name}={table.header[column]}")
            notes.append(f"{flaw}. --mark {option} --skip-incomplete leaves out the blank rows")
        if mark is not None and (mark.dtype.kind != "f" or not np.isnan(mark).all()):
            marks[name] = mark
    return marks, notes


def _windows(
    table: Table, survey: Survey, sequence: Ints, times: Times, reading: Reading
) -> tuple[Times, list[int]]:
    """Each row's (t0, t1), and the columns of those names, if each sequence has one such pair."""
    ends = survey.find("t0")[:1] + survey.find("t1")[:1]
    codes = [values(table.columns[each].dictionary_encode().indices) for each in ends]
    if len(ends) < 2 or len(np.unique(np.c_[sequence, *codes], axis=0)) > sequence.max() + 1:
        return np.broadcast_to(np.array(None, times.dtype), (len(times), 2)), []
    if times.dtype.kind == "M":
        both = [cells.read_instants(table, TimeColumns(day=(each,)), reading) for each in ends]
        return np.column_stack(both), ends
    return read_numbers(table, ends, reading.decimal)[0], ends


def _sequence_of_rows(table: Table, column: int | None) -> tuple[Ints, list[str]]:
    """Each row's sequence, numbered in order of first appearance, and their labels."""
    if column is None:
        return np.zeros(len(table.numbers), dtype=np.int64), []
    coded = table.columns[column].dictionary_encode()
    if len(coded.dictionary) == len(coded) > 1:
        raise NeedsOptions(
            f"{table.place(0, column)}: every row has a sequence of its own. If the column only "
            "counts the rows",
            *("--sequence-column", "none"),
        )
    return values(coded.indices).astype(np.int64), coded.dictionary.to_pylist()


def _time_order(times: Times, sequence: Ints, labels: list[str]) -> tuple[Ints, tuple[str, ...]]:
    """The rows by sequence and then by time, and a note if that moved any.

    Dates are sorted from any order. Numbers are only reversed, since a clock that falls back
    may be starting a new sequence.
    """
    order = np.argsort(sequence, kind="stable")
    within = np.diff(sequence[order]) == 0
    before, after = times[order][:-1][within], times[order][1:][within]
    if not (after < before).any():
        return order, ()
    if not (after > before).any():
        rising = labels == sorted(labels, key=lambda label: (len(label), label))
        rank = sequence if rising else -sequence
        return np.lexsort((-np.arange(len(times)), rank)), ("newest first, read in time order",)
    if times.dtype.kind == "M":
        return np.lexsort((times, sequence)), ("rows sorted by time",)
    return order, ()
