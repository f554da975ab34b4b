"""When a stored value counts as equal to a recomputed one."""

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stppcheck.spec.contract import Bools
from stppcheck.spec.documents import document
from stppcheck.spec.tolerance import Tolerance

Key = str | int

FLOAT64, FLOAT32, P_VALUE = (
    Tolerance(*document("validation.yaml")["agreement"][name])
    for name in ("float64", "float32", "p_value")
)


def is_number(value: Any) -> bool:
    return isinstance(value, (int, float, np.number)) and not isinstance(value, bool)


def is_finite(value: Any) -> bool:
    return is_number(value) and abs(value) < math.inf


def agree(claimed: Any, expected: Any, within: Tolerance = FLOAT64, key: Key = "") -> bool:
    """`null`, NaN and Infinity all spell "no finite value". `key` names the quantity."""
    if type(claimed) is type(expected) and claimed == expected:
        return True
    if isinstance(expected, list) and isinstance(claimed, list) and len(claimed) == len(expected):
        return all(map(agree, claimed, expected))
    if not all(each is None or is_number(each) for each in (claimed, expected)):
        return bool(claimed == expected)
    if not (is_finite(claimed) and is_finite(expected)):
        return is_finite(claimed) == is_finite(expected)
    within = P_VALUE if key == "p_value" else within
    return bool(abs(claimed - expected) <= within.absolute + within.relative * abs(expected))


def rows_agree(stored: NDArray[Any], expected: NDArray[Any], within: Tolerance) -> Bools:
    """Row by row. NaN agrees with NaN, and an infinity with the same infinity."""
    if stored.dtype.kind != "f":
        return np.asarray(stored == expected)
    return np.asarray(
        np.isclose(stored, expected, within.relative, within.absolute, equal_nan=True)
    )


def leaves(value: Any, keys: tuple[Key, ...] = ()) -> Iterator[tuple[tuple[Key, ...], Any]]:
    """Each value of nested objects that is not itself an object, with the keys that lead to it."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from leaves(each, (*keys, key))
    else:
        yield keys, value


def json_path(keys: tuple[Key, ...]) -> str:
    steps = (f".{key}" if str(key).isidentifier() else f"[{json.dumps(key)}]" for key in keys)
    return "$" + "".join(steps)
