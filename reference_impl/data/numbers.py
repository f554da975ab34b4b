"""A table's numbers, written with a decimal point or a decimal comma."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stppcheck.reference_impl.data.events import quoted
from stppcheck.reference_impl.data.table import Cells, Table, flags, in_ascii, matches, values
from stppcheck.spec.contract import Bools, Floats
from stppcheck.spec.errors import InputError

# The decimal sign, and the one that groups thousands.
_SIGNS = {"point": (".", ","), "comma": (",", ".")}
_EITHER_WAY = r"[-+−]?[1-9]\d{0,2}[.,]\d{3}"


def as_numbers(cells: Cells, mark: str) -> Floats:
    """With NaN for each cell that is no number under this decimal mark."""
    (point, group), cells = _SIGNS[mark], in_ascii(cells)
    plain = matches(cells, rf"[-+]?(\d+[{point}]?\d*|[{point}]\d+)(e[-+]?\d+)?")
    if plain.all() and point == ".":
        return values(cells.cast(pa.float64()))
    valid = plain | matches(cells, rf"[-+]?[1-9]\d{{0,2}}([{group}'’\s]\d{{3}})+([{point}]\d*)?")
    digits = pc.replace_substring_regex(cells.filter(pa.array(valid)), rf"[{group}'’\s]", "")
    numbers = np.full(len(cells), np.nan)
    numbers[valid] = values(pc.replace_substring(digits, ",", ".").cast(pa.float64()))
    return numbers


def read_numbers(
    table: Table, columns: Sequence[int], decimal: str | None, degrees: Collection[int] = ()
) -> tuple[Floats, str | None]:
    """The columns side by side, and the one decimal mark that fits them all, if they show one."""
    shown = {mark for mark in _SIGNS if any(_has(table, c, mark).any() for c in columns)}
    # Between commas, a point is a decimal point unless a quoted cell says otherwise.
    certain = decimal or (table.delimiter == "," and "comma" not in shown and "point") or None
    read = {
        mark: np.column_stack([as_numbers(table.columns[each], mark) for each in columns])
        for mark in ([certain] if certain else _SIGNS)
    }
    leading = {mark: np.append(np.isnan(each), True).argmax() for mark, each in read.items()}
    mark = max(leading, key=leading.__getitem__)
    if leading[mark] < read[mark].size:
        row, k = divmod(int(leading[mark]), len(columns))
        cell = table.cell(row, columns[k])
        hint = f" with a decimal {mark}" if _SIGNS[mark][1] in cell else ""
        raise InputError(f"{table.place(row, columns[k])}: {quoted(cell)} is not a number{hint}")
    if not certain:
        if leading["point"] == leading["comma"]:
            mark = "comma" if "comma" in shown else "point"
            if not any(
                _has(table, each, mark).any() for each in degrees
            ):  # These have no thousands.
                _refuse_doubtful_decimals(table, columns, mark)
        _refuse_doubtful_thousands(table, columns, mark)
    return read[mark], mark if shown or decimal else None


def _has(table: Table, column: int, mark: str) -> Bools:
    return flags(pc.match_substring(table.columns[column], _SIGNS[mark][0]))


def _refuse_doubtful_decimals(table: Table, columns: Sequence[int], mark: str) -> None:
    """For a table in which three digits follow every sign, so that each could group thousands."""
    for column in columns:
        rows = _has(table, column, mark)
        # 987 above 1.234 is how whole numbers look wherever the decimal comma may be in use.
        usual = mark == "point" or table.delimiter == ";"
        if rows.any() and not (usual and (rows.all() or table.delimiter == ",")):
            raise _ambiguous(table, rows, column)


def _refuse_doubtful_thousands(table: Table, columns: Sequence[int], mark: str) -> None:
    """1,234 among decimal points may be a slip, unless its column also has a 1,234.5."""
    for column in columns:
        grouped = _has(table, column, "comma" if mark == "point" else "point")
        if grouped.any() and matches(table.columns[column], _EITHER_WAY)[grouped].all():
            raise _ambiguous(table, grouped, column)


def _ambiguous(table: Table, rows: Bools, column: int) -> InputError:
    row = int(np.argmax(rows))
    return InputError(
        f"{table.place(row, column)}: {quoted(table.cell(row, column))} is ambiguous: the sign "
        "may mark decimals or thousands. Give the decimal mark: --decimal point or --decimal comma."
    )
