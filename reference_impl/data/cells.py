"""The times, places and marks in a table's chosen columns."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stppcheck.reference_impl.data import dates
from stppcheck.reference_impl.data.columns import Places
from stppcheck.reference_impl.data.events import Times, quoted
from stppcheck.reference_impl.data.marks import BLANKS, as_mark, whole
from stppcheck.reference_impl.data.names import plain
from stppcheck.reference_impl.data.numbers import as_numbers, read_numbers
from stppcheck.reference_impl.data.survey import PLACE, Survey
from stppcheck.reference_impl.data.table import Cells, Table, flags, in_ascii, matches, values
from stppcheck.reference_impl.data.time_columns import TimeColumns
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.contract import Bools, Floats
from stppcheck.spec.errors import InputError

# What a part adds to which field, and the most that it may be. Catalogues that round, or correct
# a time, do write minute 60 and second 64.
_PARTS = {
    "hour": ("hour", 1, 24),
    "minute": ("minute", 1, 60),
    "second": ("second", 1, 70),
    "millisecond": ("second", 1e-3, 1000),
    "microsecond": ("second", 1e-6, 1e6),
}
_DEGREES = np.array([[-180.0, -90.0], [360.0, 90.0]])


def blanks(cells: Cells, labels: bool = False) -> Bools:
    """The cells that are empty or, unless they are labels, a word such as NA."""
    lengths = values(pc.binary_length(cells))
    if labels or lengths.min() > max(map(len, BLANKS)):
        return np.asarray(lengths == 0)
    return matches(cells, "|".join(BLANKS))


def read_instants(table: Table, time: TimeColumns, reading: Reading) -> Times:
    days, order = table.columns[time.day[0]], reading.date_order
    if len(time.day) > 1:
        year, *rest = (_without_point(table.columns[each]) for each in time.day)
        parts = [year, pc.utf8_lpad(rest[0], 3, "0")] if len(rest) == 1 else [*rest[::-1], year]
        days, order = pc.binary_join_element_wise(*parts, "-"), "dmy"
    fields = dates.read_fields(days, dates.STAMP, lambda i: table.place(i, *time.day), order)
    if time.clock.keys() & {"clock", "hour"}:  # The date's own clock says only midnight.
        fields |= {name: np.full(len(days), np.nan) for name in fields if name != "day"}
    for part, column in time.clock.items():
        cells, place = table.columns[column], partial(_place, table, column)
        if part in _PARTS:
            field, unit, most = _PARTS[part]
            numbers = read_numbers(table, [column], reading.decimal, [column])[0][:, 0]
            if (wrong := (numbers < 0) | (numbers > most)).any():
                row = int(np.argmax(wrong))
                raise InputError(f"{place(row)}: {quoted(table.cell(row, column))} is no {part}")
            fields[field] = np.nan_to_num(fields[field]) + unit * numbers
            continue
        if part == "half" and (fields["hour"] > 12).any():
            continue  # Beside a 24-hour clock, it may name a shift.
        if part == "clock":  # 955 is 09:55, and beside 95530 it is 00:09:55.
            cells = _replaced(_without_point(cells), dates.NO_DAY, "")
            cells = pc.utf8_lpad(cells, 6 if matches(cells, r"\d{5,6}([.,]\d*)?").any() else 4, "0")
        pattern = {"clock": dates.CLOCK, "half": dates.HALF, "zone": dates.ZONE}[part]
        for name, each in dates.read_fields(cells, pattern, place, None).items():
            fields[name] = np.where(np.isnan(fields[name]), each, fields[name])
    if time.ahead:
        fields["ahead"] = np.nan_to_num(fields["ahead"], nan=time.ahead)
    return dates.instants(fields, lambda i: table.place(i, *time.all))


def _place(table: Table, column: int, row: int) -> str:
    return table.place(row, column)


def _without_point(cells: Cells) -> Cells:
    """Whole numbers that were saved as 2017.0."""
    return _replaced(cells, r"^(\d+)[.,]0*$", r"\1")


def _replaced(cells: Cells, pattern: str, by: str) -> Cells:
    coded = cells.dictionary_encode()
    return pc.replace_substring_regex(coded.dictionary, pattern, by).take(coded.indices)


def with_axes(table: Table, places: Places) -> tuple[Table, Places, tuple[str, ...]]:
    """The table with a column of signed numbers for each axis, and a note on their order."""
    if places.cell is not None:
        return _unpaired(table, places.cell, places.order)
    columns = list(table.columns)
    for each in places.axes if places.degrees else ():
        if table.cell(0, each).endswith((*"°NSEW",)):
            cells = pc.replace_substring_regex(columns[each], r"^([\d.,]+)[°\s]*[SW]$", r"-\1")
            columns[each] = pc.replace_substring_regex(
                cells, r"^([\d.,]+)[°\s]*[NE]$|^(.*)°$", r"\1\2"
            )
    return replace(table, columns=columns), places, places.notes


def _unpaired(
    table: Table, column: int, order: str | None
) -> tuple[Table, Places, tuple[str, ...]]:
    """WKT and lists put the longitude first. Other pairs of degrees put the latitude first."""
    cells, name = in_ascii(table.columns[column]), table.header[column]
    pairs = pc.extract_regex(cells, PLACE)
    if pairs.null_count:
        row = int(np.argmax(flags(pairs.is_null())))
        raise InputError(
            f"{table.place(row, column)}: {quoted(table.cell(row, column))} is not a place such as "
            "'44.1, -70.2' or 'POINT (-70.2 44.1)'"
        )
    both = pairs.flatten()
    first, second = (np.abs(values(each.cast(pa.float64()))).max() for each in both)
    degrees = min(first, second) <= 90 and max(first, second) <= 360
    if order is None:
        x_first = matches(cells, r"(?s).*(POINT.*\)|\])").all() or first > 90 or not degrees
        lat, lon = (plain(name).find(each) for each in ("lat", "lon"))
        x_first = lon < lat if min(lat, lon) >= 0 else x_first or "xy" in plain(name)
        order = "xy" if x_first else "yx"
    degrees &= (second if order == "xy" else first) <= 90
    axes = dict(zip("xy", ("longitude", "latitude") if degrees else "xy", strict=True))
    header = [f"{axes[k]} ({nth} in {name})" for k, nth in zip(order, ("1st", "2nd"), strict=True)]
    x, y = (len(table.header) + order.index(each) for each in "xy")
    note = (
        f"in {quoted(table.cell(0, column))}, the {axes['y']} is {both[order.index('y')][0]}. "
        f"For the other order, give --place-column {quoted(f'{name}:{order[::-1]}')}"
    )
    table = replace(table, header=[*table.header, *header], columns=[*table.columns, *both])
    return table, Places((x, y), bool(degrees)), (note,)


def refuse_impossible_degrees(locations: Floats, table: Table, axes: tuple[int, ...]) -> None:
    rows, wrong = np.nonzero((locations < _DEGREES[0]) | (locations > _DEGREES[1]))
    if len(rows):
        column, (low, high) = axes[wrong[0]], _DEGREES[:, wrong[0]]
        raise InputError(
            f"{table.place(rows[0], column)}: {quoted(table.cell(rows[0], column))} is outside "
            f"{low:g} to {high:g} degrees. If the columns are swapped or are not in degrees, "
            "give --x-column and --y-column."
        )


def is_numeric(survey: Survey, name: str, column: int) -> bool:
    return name == "magnitude" or survey.kind(column) == "decimal"


def read_mark(
    table: Table, name: str, column: int, numeric: bool, decimal: str | None
) -> NDArray[Any] | None:
    """Labels or numbers, as `as_mark` gives them. A cell that should be a number may give NaN."""
    if not numeric:
        coded = table.columns[column].dictionary_encode()
        distinct = as_mark(name, coded.dictionary.to_pylist())
        return None if distinct is None else distinct[values(coded.indices)]
    if decimal is None:
        numbers = table.without(~matches(table.columns[column], r"[-+−]?[.,]?\d[\d.,]*"))
        decimal = read_numbers(numbers, [column], None)[1]
    return whole(name, as_numbers(table.columns[column], decimal or "point"))
