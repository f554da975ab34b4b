"""Checks on the arrays and levels that prediction data is made of."""

from numbers import Real
from typing import Any

import numpy as np

from stppcheck.reference_impl.scoring.arrays import numbers
from stppcheck.spec.contract import Floats
from stppcheck.spec.errors import InputError


def float64(name: str, value: Any) -> Floats:
    """A float64 copy of an array, list or tensor of real numbers. Masked entries become NaN."""
    kind = str(value.dtype if hasattr(value, "dtype") else numbers(name, value).dtype)
    if "bool" in kind or "complex" in kind:
        raise InputError(f"{name} must hold real numbers; its dtype is {kind}")
    return np.array(numbers(name, value), dtype=np.float64, order="C")


def checked_array(name: str, value: Any, rank: int, allow_minus_infinity: bool = False) -> Floats:
    """A read-only float64 copy that has this rank, no empty axis, and only finite entries."""
    if np.ma.is_masked(value):
        raise InputError(
            f"{name} has masked entries. Leave those rows out of every field, or give them a "
            "sample_weight of 0 in the Batch."
        )
    array = float64(name, value)
    if array.ndim != rank or not array.size:
        raise InputError(f"{name} must be {rank}-D and not empty; its shape is {array.shape}")
    valid = array < np.inf if allow_minus_infinity else np.isfinite(array)
    if not valid.all():
        first = np.argwhere(~valid)[0]
        raise InputError(f"{name} must be finite; row {first[0]} holds {array[tuple(first)]}")
    array.flags.writeable = False
    return array


def checked_level(level: Any) -> float:
    """The level as the decimal that it stands for, so that 1 − 0.7 and 0.3 are one level."""
    if isinstance(level, Real) and not isinstance(level, bool):
        rounded = round(float(str(level) if isinstance(level, np.floating) else level), 12)
        if 0 < rounded < 1:
            return rounded
    raise InputError(f"an interval's level must be strictly between 0 and 1; got {level!r}")


def settle(frozen: object, **values: Any) -> None:
    """Puts checked values into a frozen dataclass, in place of those that it was given."""
    vars(frozen).update(values)
