"""The cells of a delimited text file, each with its line.

The `csv` module parses them because it tells each row's width. pandas pads a short row without
a word, after which a lost cell has moved every later one into the wrong column.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter

from stppcheck.reference_impl.data import limits
from stppcheck.reference_impl.data.columns import Columns, choose_columns, resemblance
from stppcheck.reference_impl.data.events import quoted
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.errors import InputError

_DELIMITERS = ",;\t| "
_REMARKS = ("#", "```")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average)\W*", re.IGNORECASE)
_UNIT = re.compile(r"[(\[ ]*(-|°[NE]?|deg[a-z_]*|k?m|met(er|re)s)[)\] ]*", re.IGNORECASE)
_NUMERIC = re.compile(r"[-+]?\d[\d.,]*")


@dataclass(frozen=True)
class Table:
    """`cells[column][i]` is on line `lines[i]`. Only the chosen columns are kept."""

    name: str
    delimiter: str
    header: list[str]
    columns: Columns
    cells: dict[int, list[str]]
    lines: list[int]
    last_row: list[str]

    def place(self, row: int, *columns: int) -> str:
        names = " + ".join(quoted(self.header[each]) for each in columns)
        return f"{self.name}, line {self.lines[row]}, column {names}"


def read_table(text: str, name: str, reading: Reading) -> Table:
    above, delimiter, header, columns = _find_header(text, name, reading)
    kept = {*columns.date, *columns.time, *columns.axes, *columns.marks.values(), columns.sequence}
    chosen = [each for each in kept if each is not None]
    picked, lines, row = list[str](), list[int](), header
    for line, row in _rows(text, name, delimiter, above + 1, header):
        if lines or not _gives_units(row, columns):
            picked += [row[each] for each in chosen]
            lines.append(line)
    if not lines:
        raise InputError(f"{name}: no events below the header on line {above + 1}")
    if _SUMMARY.fullmatch(next(filter(str.strip, row)).strip()):
        raise InputError(f"{name}, line {lines[-1]}: a row of totals is not an event. Delete it.")
    cells = {each: list(map(str.strip, picked[i :: len(chosen)])) for i, each in enumerate(chosen)}
    return Table(name, delimiter, header, columns, cells, lines, row)


def _gives_units(row: list[str], columns: Columns) -> bool:
    has_units = columns.axes and all(_UNIT.fullmatch(row[each]) for each in columns.axes)
    return bool(has_units) and not re.search(r"\d", row[(*columns.date, *columns.time)[0]])


def _lines(text: str, name: str) -> Iterator[str]:
    for number, line in enumerate(re.finditer(r".+\n?|\n", text), 1):
        if line.end() - line.start() > limits.TABLE_LINE_CHARACTERS:
            raise InputError(
                f"{name}, line {number}: longer than the limit of "
                f"{limits.TABLE_LINE_CHARACTERS:,} characters"
            )
        yield line[0]


def _split(line: str, delimiter: str) -> list[str]:
    """One line's cells, without a leading comment sign or empty cells at the end."""
    try:
        row = next(csv.reader([line.lstrip("#")], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    while row and not row[-1].strip():
        row.pop()
    return [each.strip() for each in row]


def _find_header(text: str, name: str, reading: Reading) -> tuple[int, str, list[str], Columns]:
    """The first line that names a time and a place: its index, delimiter, cells and columns."""
    start = text[: limits.TABLE_LINE_CHARACTERS]
    top = list(islice(_lines(start, name), limits.LINES_ABOVE_HEADER + 1))
    faults = []
    # Spaces are tried last, on any line, because a title is also words between spaces.
    attempts = [(i, each) for i, line in enumerate(top) for each in _DELIMITERS if each in line]
    for i, delimiter in sorted(attempts, key=lambda attempt: attempt[1] == " "):
        header = _split(top[i], delimiter)
        if not 2 <= len(header) <= limits.TABLE_COLUMNS or _NUMERIC.fullmatch(header[1]):
            continue
        try:
            columns = choose_columns(header, reading)
        except InputError as error:
            faults.append(
                (
                    (resemblance(header), delimiter != " ", len(header)),
                    f"{name}, line {i + 1}: {error}",
                )
            )
            continue
        _refuse_events_above(top[:i], name, delimiter, columns)
        return i, delimiter, header, columns
    no_header = (
        f"{name}: found no header that names a time and two coordinates, such as t,x,y, in at most "
        f"{limits.TABLE_COLUMNS:,} columns. The file begins {quoted(text[:50])}."
    )
    raise InputError(max(faults, key=itemgetter(0), default=(None, no_header))[1])


def _refuse_events_above(lines: list[str], name: str, delimiter: str, columns: Columns) -> None:
    for number, line in enumerate(lines, 1):
        row = dict(enumerate(_split(line, delimiter)))
        numeric = (_NUMERIC.fullmatch(row.get(each, "")) for each in columns.axes or columns.time)
        if all(numeric) and not line.startswith(_REMARKS):
            raise InputError(f"{name}, line {number}: an event above the header. Move it below.")


def _swallows_rows(row: list[str], delimiter: str) -> bool:
    """Whether a cell has a whole row's delimiters for each line break, as between ditto marks."""
    widths = (cell.count(delimiter) / cell.count("\n") + 1 for cell in row if "\n" in cell)
    return len(row) in widths


def _rows(
    text: str, name: str, delimiter: str, skip: int, header: list[str]
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, a remark or the header again, with the line that it starts on."""
    body = islice(_lines(text, name), skip, None)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    line, width = skip + 1, len(header)
    try:
        for row in reader:
            if skip + reader.line_num > line and _swallows_rows(row, delimiter):
                raise InputError(
                    f"{name}, line {line}: a quote opens a cell that takes in the rows up to line "
                    f"{skip + reader.line_num}. Remove the stray quotes."
                )
            if "".join(row).strip() and row != header:
                if len(row) == width or (len(row) > width and not "".join(row[width:]).strip()):
                    yield line, row
                elif not row[0].startswith(_REMARKS):
                    raise InputError(
                        f"{name}, line {line}: {len(row)} cells, but the header has {width}: "
                        f"{quoted(row)}. Look for a lost cell or an unquoted {delimiter!r}."
                    )
            line = skip + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: {error}. Look for an unclosed quote.") from None
