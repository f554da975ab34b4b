"""Stored arrays against their specs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stppcheck.conformance.validation.agreement import FLOAT32
from stppcheck.conformance.validation.findings import EVERYTHING, Finding
from stppcheck.conformance.validation.folder import File
from stppcheck.conformance.validation.readers import Arrays
from stppcheck.spec.file_format import ArraySpec

_KINDS = {"float": "f", "int": "iu", "bool": "b", "text": "SU"}
_WIDEST = {"float": np.float64, "int": np.int64, "bool": np.bool_, "text": np.str_}


def _for_each_mark(arrays: Arrays, specs: list[ArraySpec]) -> list[ArraySpec]:
    """The specs, and one of its own for each stored array that a spec with a `*` covers."""
    patterns = [each for each in specs if "*" in each.name]
    covered = [
        replace(each, name=name) for each in patterns for name in arrays if each.covers(name)
    ]
    return specs + covered


def structure_errors(arrays: Arrays, specs: list[ArraySpec]) -> Iterator[tuple[str, str]]:
    """The name and the fault of each array that is missing, or of the wrong type or shape."""
    lengths: dict[str | int, int] = {}
    for spec in _for_each_mark(arrays, specs):
        if spec.name not in arrays:
            if spec.required and arrays:
                yield spec.name, "the array is missing"
            continue
        values = arrays[spec.name]
        for axis, length in zip(spec.shape, values.shape, strict=False):
            lengths.setdefault(axis, length if isinstance(axis, str) else axis)
        shape = tuple(lengths.get(axis, axis) for axis in spec.shape)
        if values.dtype.kind not in _KINDS[spec.dtype] and values.size:
            yield spec.name, f"the type is {values.dtype}, not {spec.dtype}"
        elif values.shape != shape:
            yield spec.name, f"the shape is {values.shape}, not {shape}"


def declared(arrays: Arrays, specs: list[ArraySpec]) -> Arrays:
    """The arrays that have a spec, each in the widest type of its kind."""
    return {
        spec.name: arrays[spec.name].astype(_WIDEST[spec.dtype], copy=False)
        for spec in _for_each_mark(arrays, specs)
        if spec.name in arrays
    }


def value_findings(file: File) -> Iterator[Finding]:
    """Rows out of their range, NaN where none may stand, and values outside their mask."""
    for spec in _for_each_mark(file.content, file.format.arrays):
        if spec.name not in file.content or spec.dtype not in ("float", "int"):
            continue
        values = file.content[spec.name]
        # A bad index or mask spoils every array; bad ranges in one file have one cause.
        involves = EVERYTHING if spec.dtype == "int" else [str(file.path)]
        low = -np.inf if spec.minimum is None else spec.minimum
        high = np.inf if spec.maximum is None else spec.maximum
        outside = (values < low - FLOAT32.absolute) | (values > high + FLOAT32.absolute)
        if not spec.nan:
            outside |= np.isnan(values)
        message = f"is not a number from {low} to {high}"
        yield from file.reject_rows(spec.name, outside, message, "impossible-value", involves)
        if spec.only_where in file.content:
            stray = (~np.isnan(values).T & ~file.content[spec.only_where]).T
            message = f"has a value where `{spec.only_where}` is false"
            yield from file.reject_rows(spec.name, stray, message, "broken-index", EVERYTHING)
