"""A table with one event a row, as sequences in time order."""

import re

import numpy as np

from stppcheck.reference_impl.data.dates import are_dates, read_dates
from stppcheck.reference_impl.data.events import Events, Times, quoted
from stppcheck.reference_impl.data.marks import as_mark
from stppcheck.reference_impl.data.numbers import read_numbers
from stppcheck.reference_impl.data.table import Table, read_table
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.contract import Floats, Ints, Source
from stppcheck.spec.errors import InputError

_CLOCK = re.compile(r"\s*\d\d?:\d")
# Spreadsheets and databases add this to a date whose time of day is in another column.
_MIDNIGHT = re.compile(r"[T ](0?0:00(:00(\.0*)?)?|12:00(:00)? AM)$")
_DEGREES = np.array([[-180.0, -90.0], [360.0, 90.0]])


def read_catalogue(text: str, name: str, reading: Reading) -> Events:
    table = read_table(text, name, reading)
    columns = table.columns
    time_columns, time_cells = _time_cells(table, named=reading.time_column is not None)
    if are_dates(time_cells) or len(time_columns) > 1:
        times = read_dates(time_cells, lambda i: table.place(i, *time_columns), reading.date_order)
        locations = np.empty((len(times), 0))
        if columns.axes:
            locations = read_numbers(table, columns.axes, reading.decimal)
    else:
        values = read_numbers(table, [*time_columns, *columns.axes], reading.decimal)
        times, locations = values[:, 0], values[:, 1:]
    chosen = dict(zip("xyz", columns.axes, strict=False), sequence=columns.sequence) | columns.marks
    names = {"time": " + ".join(table.header[each] for each in time_columns)}
    names |= {role: table.header[each] for role, each in chosen.items() if each is not None}
    sequence = _sequence_of_rows(table)
    order, notes = _time_order(times, sequence, table)
    lengths = np.bincount(sequence)[sequence[order][np.diff(sequence[order], prepend=-1) != 0]]
    marks = {name: as_mark(name, table.cells[each]) for name, each in columns.marks.items()}
    events = Events(
        name,
        times[order],
        locations[order],
        {name: each[order] for name, each in marks.items() if each is not None},
        lengths,
        np.full((len(lengths), 2), None, times.dtype),
        [Source(f"{name}, sequence {i}") for i in range(1, len(lengths) + 1)],
        lambda i: f"line {table.lines[order[i]]}",
        columns=names,
        left=tuple(each for i, each in enumerate(table.header) if i not in table.cells),
        notes=notes,
    )
    events.refuse_non_finite()
    if columns.geographic:
        _refuse_impossible_degrees(locations, table)
    events.refuse_unsorted(
        "Sort the rows, or if a new sequence starts here give --sequence-column."
    )
    return events


def _time_cells(table: Table, named: bool) -> tuple[tuple[int, ...], list[str]]:
    """The columns that tell the time, and each row's time as one text."""
    date, time = table.columns.date, table.columns.time
    days = list(map("-".join, zip(*(table.cells[each] for each in date), strict=True)))
    clocks = list(map(":".join, zip(*(table.cells[each] for each in time), strict=True)))
    if not time:
        _refuse_unread_clock(table)
        return date, days
    if date and _CLOCK.match(clocks[0]):
        pairs = zip(days, clocks, strict=True)
        return date + time, [f"{_MIDNIGHT.sub('', day)} {clock}" for day, clock in pairs]
    if date and not named and not are_dates(clocks):
        raise InputError(
            f"{table.place(0, *time)}: the time is ambiguous: {quoted(clocks[0])} is no time of "
            f"day, but the row also has the date {quoted(days[0])}. Give --time-column."
        )
    return time, clocks


def _refuse_unread_clock(table: Table) -> None:
    for column, cell in enumerate(table.last_row):
        if _CLOCK.match(cell):
            raise InputError(
                f"{table.place(-1, column)}: {quoted(cell)} may be the time of day. Give "
                "--time-column with this column if it is, and with the date's column if it is not."
            )


def _sequence_of_rows(table: Table) -> Ints:
    """Each row's sequence, numbered in order of first appearance."""
    column = table.columns.sequence
    if column is None:
        return np.zeros(len(table.lines), dtype=np.int64)
    labels, numbers = table.cells[column], dict[str, int]()
    sequence = np.array([numbers.setdefault(each, len(numbers)) for each in labels])
    if "" in numbers:
        raise InputError(f"{table.place(labels.index(''), column)}: the sequence is left blank")
    if len(numbers) == len(labels) > 1:
        raise InputError(
            f"{table.place(0, column)}: every row has a sequence of its own. If the column only "
            "counts the rows, give --sequence-column none."
        )
    return sequence


def _time_order(times: Times, sequence: Ints, table: Table) -> tuple[Ints, tuple[str, ...]]:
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
        rank = sequence if _labels_rise(table) else -sequence
        return np.lexsort((-np.arange(len(times)), rank)), ("newest first, read in time order",)
    if times.dtype.kind == "M":
        return np.lexsort((times, sequence)), ("rows sorted by time",)
    return order, ()


def _labels_rise(table: Table) -> bool:
    column = table.columns.sequence
    labels = [] if column is None else list(dict.fromkeys(table.cells[column]))
    return labels == sorted(labels, key=lambda label: (len(label), label))


def _refuse_impossible_degrees(locations: Floats, table: Table) -> None:
    rows, axes = np.nonzero((locations < _DEGREES[0]) | (locations > _DEGREES[1]))
    if len(rows):
        column, (low, high) = table.columns.axes[axes[0]], _DEGREES[:, axes[0]]
        raise InputError(
            f"{table.place(rows[0], column)}: {quoted(table.cells[column][rows[0]])} is outside "
            f"{low:g} to {high:g} degrees. If the columns are swapped or are not in degrees, "
            "give --x-column and --y-column."
        )
