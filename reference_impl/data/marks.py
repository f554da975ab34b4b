"""Marks: which columns are taken unasked, and whether a column holds numbers or labels."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Matched against a column's name in the form that `plain` gives. The first column that fits wins.
USUAL = {
    "magnitude": ("magnitudes?|mags?", "mw", "ml"),
    "type": ("types?|typeevent|eventtypes?", "marks?"),
}
BLANKS = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "-", "--")
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\d*\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


def plain(name: str) -> str:
    """The name without case, punctuation or a unit in brackets: 'Time (UTC)' is 'time'."""
    return re.sub(r"\([^()]*\)|\[[^][]*\]|[\W_]", "", name.casefold())


def usual_marks(columns: Sequence[str]) -> dict[str, int]:
    """The position of the column that holds each usual mark, if one does."""
    names, found = list(map(plain, columns)), dict[str, int]()
    for mark, patterns in USUAL.items():
        for pattern in patterns:
            for i in (i for i, name in enumerate(names) if re.fullmatch(pattern, name)):
                found.setdefault(mark, i)
    return found


def as_mark(name: str, values: Sequence[Any]) -> NDArray[Any] | None:
    """Whole numbers in int64, other numbers in float64 with NaN for a blank, or else labels.

    A magnitude is always float64. The result is `None` if a label is missing or is no text.
    """
    kinds = set(map(type, values))
    if not kinds <= {int, float, bool, str, type(None)}:
        return None
    if str in kinds:
        values = ["" if each is None else str(each).strip() for each in values]
        words = {each for each in set(values) if not _NUMBER.fullmatch(each)}
        if name != "magnitude" and not {*map(str.lower, words)} <= {*BLANKS}:
            return None if "" in words or max(map(len, words)) > 100 else np.array(values)
        values = [None if each in words else each for each in values]
    try:
        return whole(name, np.array(values, dtype=np.float64))
    except OverflowError:
        return None


def whole(name: str, numbers: NDArray[Any]) -> NDArray[Any]:
    exact = (
        name != "magnitude" and ((np.abs(numbers) <= 2**53) & (numbers.round() == numbers)).all()
    )
    return numbers.astype(np.int64) if exact else numbers
