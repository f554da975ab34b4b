"""A table's numbers, written with a decimal point or a decimal comma."""

import re
from collections.abc import Sequence

import numpy as np

from stppcheck.reference_impl.data.events import quoted
from stppcheck.reference_impl.data.table import Table
from stppcheck.spec.contract import Floats
from stppcheck.spec.errors import InputError

_SIGNS = {"point": ".,", "comma": ",."}  # the decimal sign, and the one that groups thousands
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,'’\s]\d{3})+(\.\d*)?")
_EITHER_WAY = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_SWAP_SIGNS = str.maketrans(".,", ",.")
_TYPOGRAPHIC = str.maketrans("−－．", "--.")


def read_numbers(table: Table, columns: Sequence[int], decimal: str | None) -> Floats:
    """The columns side by side, under the one decimal mark that fits all their cells."""
    cells = [cell for row in zip(*(table.cells[c] for c in columns), strict=True) for cell in row]
    read = {mark: _leading_numbers(cells, mark) for mark in ([decimal] if decimal else _SIGNS)}
    mark = max(read, key=lambda each: len(read[each]))
    if (i := len(read[mark])) < len(cells):
        place = table.place(i // len(columns), columns[i % len(columns)])
        hint = f" with a decimal {mark}" if _SIGNS[mark][1] in cells[i] else ""
        raise InputError(f"{place}: {quoted(cells[i])} is not a number{hint}")
    if decimal is None:
        if len(read["point"]) == len(read["comma"]):
            mark = "comma" if any("," in each for each in cells) else "point"
            _refuse_doubtful_decimals(table, columns, mark)
        _refuse_doubtful_thousands(table, columns, mark)
    return read[mark].reshape(-1, len(columns))


def _leading_numbers(cells: list[str], mark: str) -> Floats:
    """The values of the cells before the first that is no number under this decimal mark."""
    values = []
    for cell in cells:
        try:
            values.append(_number(cell if mark == "point" else cell.translate(_SWAP_SIGNS)))
        except ValueError:
            break
    return np.array(values, dtype=np.float64)


def _number(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        cell = cell.translate(_TYPOGRAPHIC)
        return float(re.sub(r"[^-\d.]", "", cell) if _GROUPED.fullmatch(cell) else cell)


def _refuse_doubtful_decimals(table: Table, columns: Sequence[int], mark: str) -> None:
    """For a table in which three digits follow every sign, so that each could group thousands."""
    sign = _SIGNS[mark][0]
    marked = {column: [sign in cell for cell in table.cells[column]] for column in columns}
    if table.columns.geographic and any(any(marked[each]) for each in table.columns.axes):
        return  # degrees have no thousands
    for column, rows in marked.items():
        # 987 above 1.234 is how whole numbers look wherever the decimal comma may be in use.
        usual = mark == "point" or table.delimiter == ";"
        trusted = usual and (all(rows) or table.delimiter == ",")
        if any(rows) and not trusted:
            raise _ambiguous(table, rows.index(True), column)


def _refuse_doubtful_thousands(table: Table, columns: Sequence[int], mark: str) -> None:
    """1,234 among decimal points may be a slip, unless its column also has a 1,234.5."""
    sign = _SIGNS[mark][1]
    for column in columns:
        grouped = {row: cell for row, cell in enumerate(table.cells[column]) if sign in cell}
        if grouped and all(map(_EITHER_WAY.fullmatch, grouped.values())):
            raise _ambiguous(table, min(grouped), column)


def _ambiguous(table: Table, row: int, column: int) -> InputError:
    return InputError(
        f"{table.place(row, column)}: {quoted(table.cells[column][row])} is ambiguous: the sign "
        "may mark decimals or thousands. Give the decimal mark: --decimal point or --decimal comma."
    )
