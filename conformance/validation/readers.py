"""Readers for files from strangers: limits are checked first, and nothing is unpickled."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from stppcheck.reference_impl.data.archive import Arrays as Arrays
from stppcheck.reference_impl.data.archive import Unsafe, npy_array, npz_arrays, within
from stppcheck.reference_impl.data.json_records import without_repeated_keys
from stppcheck.spec.errors import InputError
from stppcheck.spec.file_format import limit

# The closing quote is optional so that an unclosed string is scanned once.
_NOT_A_BRACKET = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++)++', re.DOTALL)


class Unreadable(InputError):
    """A file that is damaged or unsafe; `code` is the finding code that says which."""

    def __init__(self, path: Path, code: str, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.code, self.reason = code, reason


@contextmanager
def _opened(path: Path, size_limit: str) -> Iterator[IO[bytes]]:
    try:
        if path.exists() and not path.is_file():
            raise Unsafe("not a regular file")
        within(path.stat().st_size, limit(size_limit), "bytes")
        with path.open("rb") as file:
            yield file
    except Unsafe as error:
        raise Unreadable(path, "unsafe-file", str(error)) from None
    except Exception as error:  # zipfile, zlib and NumPy's header parser raise a dozen kinds.
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise Unreadable(path, "damaged-file", f"cannot be read: {reason}") from None


def read_json(path: Path) -> Any:
    """The document. Bare NaN and Infinity are read; a key given twice is refused."""
    with _opened(path, "text_bytes") as file:
        content = file.read()
        return _parse(content.decode(json.detect_encoding(content)))


def read_first_line(path: Path) -> Any:
    """The first record of a JSON Lines file, or `None` if it has none."""
    with _opened(path, "text_bytes") as file:
        lines = filter(str.strip, io.TextIOWrapper(file, "utf-8-sig"))
        return _parse(next(lines, "null"))


def read_csv(path: Path) -> list[list[str]]:
    """The rows that are not blank."""
    with _opened(path, "text_bytes") as file:
        rows = csv.reader(io.TextIOWrapper(file, "utf-8-sig"))
        return [[cell.strip() for cell in row] for row in rows if any(row)]


def read_npy(path: Path) -> NDArray[Any]:
    """The array, read-only."""
    with _opened(path, "array_bytes") as file:
        return npy_array(file.read())


def read_npz(path: Path, only: Collection[str] | None = None) -> Arrays:
    """Each array by its name, read-only; or `only` those of these names."""
    with _opened(path, "array_bytes") as file:
        return npz_arrays(file, limit("arrays"), limit("array_bytes"), only)


def _parse(text: str) -> Any:
    brackets = np.frombuffer(_NOT_A_BRACKET.sub("", text).encode(), np.uint8)
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    within(int(steps.cumsum(dtype=np.int32).max(initial=0)), limit("nesting"), "levels of nesting")
    return json.loads(text, object_pairs_hook=without_repeated_keys, parse_int=_integer)


def _integer(digits: str) -> float:
    """Longer than any count or seed, it becomes a float, so that arithmetic cannot overflow."""
    return int(digits) if len(digits) <= 40 else float(digits)
