"""The checked arguments of the scoring functions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stppcheck.spec.errors import InputError

Numbers = NDArray[Any]


def numbers(name: str, value: Any) -> Numbers:
    """An array, list or tensor of real numbers, in its own dtype. Masked entries become NaN."""
    if hasattr(value, "detach"):
        value = value.detach().cpu().double()
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} is not an array of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers; its dtype is {array.dtype}")
    return np.where(value.mask, np.nan, array) if hasattr(value, "filled") else array


def shaped(**arguments: tuple[Any, str]) -> list[Numbers]:
    """Each `name=(value, axes)` as an array; axes with the same letter must be equally long."""
    arrays = {name: numbers(name, value) for name, (value, _) in arguments.items()}
    lengths: dict[str, int] = {}
    for name, (_, axes) in arguments.items():
        shape = arrays[name].shape
        if shape != tuple(map(lengths.setdefault, axes, shape)) or len(shape) != len(axes):
            found = ", ".join(f"{each} {array.shape}" for each, array in arrays.items())
            wanted = ", ".join(f"{each} ({', '.join(ax)})" for each, (_, ax) in arguments.items())
            raise InputError(f"expected the shapes {wanted}; got {found}")
    return list(arrays.values())


def number(name: str, value: Any) -> float:
    array = numbers(name, value)
    if array.ndim or np.isnan(array):
        raise InputError(f"{name} must be one number; got {value!r}")
    return float(array)
