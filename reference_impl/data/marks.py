"""Whether a mark holds whole numbers, other numbers or labels."""

import re
from collections.abc import Sequence
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from stppcheck.reference_impl.data import limits

BLANKS = ("", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "-", "--")
# A code with a leading zero, such as 0486, is a label.
_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\d*\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


def as_mark(name: str, values: Sequence[Any]) -> NDArray[Any] | None:
    """Whole numbers in int64, other numbers in float64 with NaN for a blank, or else labels.

    A magnitude is always float64. The result is `None` if a label is missing or is no short text.
    """
    kinds = set(map(type, values))
    if not kinds <= {int, float, bool, str, type(None)}:
        return None
    if str in kinds:
        values = ["" if each is None or each != each else str(each).strip() for each in values]
        words = {each for each in set(values) if not _NUMBER.fullmatch(each)}
        if name != "magnitude" and not {*map(str.lower, words)} <= {*BLANKS}:
            fit = "" not in words and max(map(len, values)) <= limits.LABEL_CHARACTERS
            return np.array(values) if fit else None
        values = [None if each in words else each for each in values]
    try:
        return whole(name, np.array(values, dtype=np.float64))
    except OverflowError:
        return None


def whole(name: str, numbers: NDArray[Any]) -> NDArray[Any]:
    exact = (np.abs(numbers) <= 2**53) & (numbers.round() == numbers)
    return numbers.astype(np.int64) if name != "magnitude" and exact.all() else numbers


def in_one_spelling(labels: NDArray[Any]) -> tuple[NDArray[Any], dict[str, str]]:
    """The labels with 'Theft' and 'theft.' spelt as the commonest of them, and what was changed.

    Labels of one or two letters are codes, in which case may matter.
    """
    distinct, index, counts = np.unique(labels, return_inverse=True, return_counts=True)
    spelt, usual = distinct.tolist(), dict[str, str]()
    keys = [normalize("NFKC", each).removesuffix(".") for each in spelt]
    keys = [each.casefold() if len(each) > 2 else each for each in keys]
    for i in sorted(range(len(keys)), key=lambda i: (-counts[i], spelt[i] != keys[i])):
        usual.setdefault(keys[i], spelt[i])
    changed = {old: usual[key] for old, key in zip(spelt, keys, strict=True) if usual[key] != old}
    return np.array([usual[each] for each in keys])[index] if changed else labels, changed
