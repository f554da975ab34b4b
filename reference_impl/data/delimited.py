"""CSV and its kin: where the header is, and which lines are no events.

pyarrow parses the rows because it reports each one of the wrong width. pandas and polars pad a
short row without a word, after which a lost cell has moved every later one to the wrong column.
"""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from stppcheck.reference_impl.data import limits
from stppcheck.reference_impl.data.events import quoted
from stppcheck.reference_impl.data.names import resemblance
from stppcheck.reference_impl.data.table import (
    Table,
    distinct,
    flags,
    matches,
    refuse_large,
    values,
)
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.contract import Bools
from stppcheck.spec.errors import InputError

_DELIMITERS = ",;\t| "
_REMARK = r"(#|```|</?[a-zA-Z]+>).*"
_VALUE = re.compile(r"[-+−]?\.?\d[\d.,:/TZe+\- ]*")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average)\W*", re.IGNORECASE)
_UNIT = re.compile(r"[(\[ ]*(-|°[NE]?|deg[a-z_]*|k?m|met(er|re)s|s|days|utc)[)\] ]*", re.IGNORECASE)
_START = 1_000_000  # characters, in which the header is sought


def read_delimited(text: str, name: str, reading: Reading) -> Table:
    top = text[:_START].split("\n")[: limits.LINES_ABOVE_HEADER + 4]
    above, delimiter = find_header(top, name, reading)
    header = _split(top[above].lstrip("#"), delimiter)
    body = text[sum(map(len, top[: above + 1])) + above + 1 :]
    if delimiter == " ":
        body = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", body))
    # Exports often end every line with a separator.
    width = len(header) + top[above].rstrip(" ").endswith(delimiter)
    table = _Body(body, name, above + 2, header, delimiter, reading).table(width)
    table = table.without(_no_events(table, header))
    if len(table.numbers) and _gives_units(_row(table, 0)):
        table = table.without(np.arange(len(table.numbers)) == 0)
    if not len(table.numbers):
        raise InputError(f"{name}: no events below the header on line {above + 1}")
    if _SUMMARY.fullmatch(next(filter(None, _row(table, -1)))):
        line = table.numbers[-1]
        raise InputError(f"{name}, line {line}: a row of totals is not an event. Delete it.")
    pattern = _values_in(_row(table, 0))
    for number, each in enumerate(top[:above], 1):
        if pattern and _values_in(_split(each, delimiter)) == pattern and each[0] != "#":
            raise InputError(f"{name}, line {number}: an event above the header. Move it below.")
    return table


def find_header(lines: Sequence[str], name: str, reading: Reading) -> tuple[int, str]:
    """The index and delimiter of the line that names most columns, and has rows of its width."""
    ranks, named = {}, reading.columns
    for delimiter in _DELIMITERS:
        rows = [_split(each.lstrip("#"), delimiter) for each in lines]
        for i, cells in enumerate(rows[: limits.LINES_ABOVE_HEADER + 1]):
            valued = len(_values_in(cells))
            if valued and len(cells) - valued < 3:
                continue
            known = resemblance(cells[: limits.TABLE_COLUMNS], named)
            below = [row for row in rows[i + 1 : i + 4] if _values_in(row)]
            fits = any(len(row) == len(cells) for row in below)
            if (known or fits) and (known >= 3 or not valued):
                # A title is also words between spaces, so these win only with rows that fit.
                worded = delimiter == " "
                ranks[i, delimiter] = (known * (fits or not worded), fits, not worded, -i)
    if not ranks:
        raise InputError(
            f"{name}: found no header. Put a line that names the columns, such as time,x,y, above "
            f"the first event. The file begins {quoted(lines[0])}."
        )
    return max(ranks, key=ranks.__getitem__)


class _Body:
    """The text below the header, which starts on line `first`."""

    def __init__(
        self, text: str, name: str, first: int, header: list[str], delimiter: str, reading: Reading
    ) -> None:
        self.text, self.name, self.first = text + "\n" * (not text.endswith("\n")), name, first
        self.header, self.delimiter, self.reading = header, delimiter, reading

    def table(self, width: int) -> Table:
        refuse_large(self.name, lines := self.text.count("\n"), width)
        columns, odd = self._parse(width)
        # A record is a line, unless a quoted cell has line breaks.
        spans = np.ones(len(columns[0]) + len(odd), np.int64)
        regular = np.delete(np.arange(len(spans)), list(odd))
        if len(spans) < lines:
            spans[regular] += sum(values(pc.count_substring(each, "\n")) for each in columns)
            spans[list(odd)] = [each.count("\n") + 1 for each in odd.values()]
        starts = np.cumsum(spans) - spans
        columns = [pc.utf8_trim(pc.utf8_trim_whitespace(each), '"') for each in columns]
        doubtful = spans[regular] > 1
        for extra in columns[len(self.header) :]:
            doubtful |= values(pc.binary_length(extra)) > 0
        if doubtful.any():
            every = self.text.split("\n")
            for i in regular[doubtful]:
                self._cells("\n".join(every[starts[i] : starts[i] + spans[i]]), starts[i])
        rows = {i: self._cells(text, starts[i]) for i, text in odd.items()}
        short = sum(0 < len(row) < len(self.header) for row in rows.values())
        columns = columns[: len(self.header)]
        if rows := {i: row for i, row in rows.items() if len(row) == len(self.header)}:
            order = np.argsort(regular := np.append(regular, list(rows)))
            more = map(pa.array, zip(*rows.values(), strict=True))
            columns = [
                pa.concat_arrays(each).take(order) for each in zip(columns, more, strict=True)
            ]
            regular = regular[order]
        numbers = self.first + starts[regular]
        table = Table(self.name, distinct(self.header), columns, numbers)
        return replace(table, delimiter=self.delimiter, short_rows=short)

    def _parse(self, width: int) -> tuple[list[Any], dict[int, str]]:
        """The columns of the records that have this width, and the text of each other record."""
        odd: dict[int, str] = {}

        def set_aside(row: Any) -> str:
            odd[row.number - 1] = row.text
            return "skip"

        names, content = list(map(str, range(width))), self.text.encode()
        parsed = read_csv(
            pa.BufferReader(content),
            ReadOptions(use_threads=False, column_names=names, block_size=len(content) + 1),
            ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string())),
        )
        return [each.combine_chunks() for each in parsed.columns], odd

    def _cells(self, record: str, start: int) -> list[str]:
        """An unusual record's cells, or none for a blank or a remark. It may be refused."""
        where, width = f"{self.name}, line {self.first + start}", len(self.header)
        if re.match(_REMARK, record) or not record.replace(self.delimiter, "").strip():
            return []
        try:
            dialect: Any = {"delimiter": self.delimiter, "skipinitialspace": True, "strict": True}
            row = next(csv.reader([record], **dialect))
        except csv.Error as error:
            raise InputError(f"{where}: {error}. Look for an unclosed quote.") from None
        # As between ditto marks: a whole row's delimiters for each line break. An address
        # that ends in (latitude, longitude) may have as many.
        spanning = [each for each in row if "\n" in each and not each.endswith(")")]
        if any(x.count("\n") * (width - 1) == x.count(self.delimiter) for x in spanning):
            last = self.first + start + record.count("\n")
            raise InputError(
                f"{where}: a quote opens a cell that takes in the rows up to line {last}. Remove "
                "the stray quotes."
            )
        if "".join(row[width:]).strip() or (len(row) < width and not self.reading.skip_incomplete):
            raise InputError(
                f"{where}: {len(row)} cells, but the header has {width}: {quoted(row)}. "
                + (
                    "Look for a lost cell, or leave such rows out with --skip-incomplete."
                    if len(row) < width
                    else f"Look for an unquoted {self.delimiter!r}."
                )
            )
        return [each.strip() for each in row[:width]]


def _no_events(table: Table, header: Sequence[str]) -> Bools:
    """The rows that are blank, a remark, or the header again."""
    first, *others = table.columns
    alone = np.ones(len(first), bool)
    for each in others:
        alone &= values(pc.binary_length(each)) == 0
    skipped = alone & (values(pc.binary_length(first)) == 0)
    if alone.any() or table.delimiter == " ":
        skipped |= matches(first, _REMARK) & (alone | (table.delimiter == " "))
    repeated = np.ones(len(first), bool)
    for each, name in zip(table.columns, header, strict=True):
        if repeated.any():
            repeated &= flags(pc.starts_with(each, name))
            repeated &= values(pc.utf8_length(each)) == len(name)
    return np.asarray(skipped | repeated)


def _gives_units(row: Sequence[str]) -> bool:
    return not _values_in(row) and any(map(_UNIT.fullmatch, row))


def _values_in(row: Sequence[str]) -> list[int]:
    """Where the row has numbers, dates or clocks."""
    return [i for i, each in enumerate(row) if _VALUE.fullmatch(each.rstrip("APM"))]


def _row(table: Table, row: int) -> list[str]:
    return [table.cell(row, each) for each in range(len(table.header))]


def _split(line: str, delimiter: str) -> list[str]:
    """One line's cells, without empty ones at the end."""
    line = line.replace("\t", " ") if delimiter == " " else line
    try:
        row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    while row and not row[-1].strip():
        row.pop()
    return [each.strip() for each in row]
