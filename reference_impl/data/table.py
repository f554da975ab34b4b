"""A table of texts, whichever file it came from. pyarrow holds the cells."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from stppcheck.reference_impl.data import limits
from stppcheck.reference_impl.data.events import quoted
from stppcheck.spec.contract import Bools, Ints
from stppcheck.spec.errors import InputError

Cells = Any  # a pyarrow array of strings, without nulls


@dataclass(frozen=True)
class Table:
    """Row i is the file's line, or other `unit`, `numbers[i]`. The header's names are distinct.

    `short_rows` were skipped for want of cells. With `epoch`, large times are milliseconds since
    1970, as in GeoJSON feeds.
    """

    name: str
    header: Sequence[str]
    columns: Sequence[Cells]
    numbers: Ints
    unit: str = "line"
    delimiter: str = ","
    short_rows: int = 0
    epoch: bool = False

    def place(self, row: int, *columns: int) -> str:
        names = " + ".join(quoted(self.header[each]) for each in columns)
        return f"{self.name}, {self.unit} {self.numbers[row]}, column {names}"

    def cell(self, row: int, column: int) -> str:
        return str(self.columns[column][int(row)].as_py())

    def without(self, rows: Bools) -> "Table":
        if not rows.any():
            return self
        kept = pa.array(~rows)
        columns = [each.filter(kept) for each in self.columns]
        return replace(self, columns=columns, numbers=self.numbers[~rows])


def distinct(names: Sequence[str]) -> list[str]:
    """Names by which a flag can tell the columns apart: 'x', 'x (2)', '(column 3)'."""
    seen, result = Counter[str](), []
    for number, name in enumerate(names, 1):
        seen[name] += 1
        repeat = f" ({seen[name]})" * (seen[name] > 1)
        result.append(name + repeat if name else f"(column {number})")
    return result


def refuse_large(name: str, rows: int, columns: int) -> None:
    for what, count, limit in (
        ("rows", rows, limits.TABLE_ROWS),
        ("columns", columns, limits.TABLE_COLUMNS),
        ("cells", rows * columns, limits.TABLE_CELLS),
    ):
        if count > limit:
            raise InputError(f"{name}: more than the limit of {limit:,} {what}")


def values(array: Any) -> NDArray[Any]:
    """A pyarrow array of numbers. Its own `to_numpy` would load pandas."""
    return np.from_dlpack(array)


def flags(array: Any) -> Bools:
    return values(array.cast(pa.uint8())).astype(bool)


def matches(cells: Cells, pattern: str) -> Bools:
    return flags(pc.match_substring_regex(cells, f"^(?:{pattern})$", ignore_case=True))


def in_ascii(cells: Cells) -> Cells:
    """With the plain forms of typographic digits, spaces and signs."""
    if flags(pc.string_is_ascii(cells)).all():
        return cells
    return pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")
