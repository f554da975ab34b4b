"""Readers for files from strangers: limits are checked first, and nothing is unpickled."""

import csv
import io
import json
import math
import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from stppcheck.reference_impl.data.json_records import without_repeated_keys
from stppcheck.spec.errors import InputError
from stppcheck.spec.file_format import limit

Arrays = dict[str, NDArray[Any]]

# The closing quote is optional so that an unclosed string is scanned once.
_NOT_A_BRACKET = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++)++', re.DOTALL)


class Unreadable(InputError):
    """A file that is damaged or unsafe; `code` is the finding code that says which."""

    def __init__(self, path: Path, code: str, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.code, self.reason = code, reason


class _Refused(Exception):
    """Loading would be unsafe."""


@contextmanager
def _opened(path: Path, size_limit: str) -> Iterator[IO[bytes]]:
    try:
        if path.exists() and not path.is_file():
            raise _Refused("not a regular file")
        _within(size_limit, path.stat().st_size, "bytes")
        with path.open("rb") as file:
            yield file
    except _Refused as error:
        raise Unreadable(path, "unsafe-file", str(error)) from None
    except Exception as error:  # zipfile, zlib and NumPy's header parser raise a dozen kinds.
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise Unreadable(path, "damaged-file", f"cannot be read: {reason}") from None


def _within(name: str, amount: int, unit: str) -> None:
    if amount > limit(name):
        raise _Refused(f"{amount:,} {unit} is past the limit of {limit(name):,}")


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
        return _array(file.read())


def read_npz(path: Path, only: Collection[str] | None = None) -> Arrays:
    """Each array by its name, read-only; or `only` those of these names."""
    with _opened(path, "array_bytes") as file, zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        _within("arrays", len(members), "arrays")
        _within("array_bytes", sum(each.file_size for each in members), "bytes decompressed")
        named = [(each.filename.removesuffix(".npy"), each) for each in members]
        return without_repeated_keys(
            [(name, _member(archive, each)) for name, each in named if only is None or name in only]
        )


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    # Only for these two does zipfile stop at the size asked for, whatever the stream holds.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise _Refused(f"{member.filename} has a compression that NumPy does not write")
    with archive.open(member) as file:
        return _array(file.read(member.file_size))


def _array(content: bytes) -> NDArray[Any]:
    """A view of the bytes, so that a header cannot make us allocate what it merely claims."""
    file = io.BytesIO(content)
    major, _ = npy.read_magic(file)
    read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
    shape, fortran_order, dtype = read_header(file)
    if dtype.hasobject:
        raise _Refused("it holds pickled objects, which can run code when loaded")
    promised, held = math.prod(shape) * dtype.itemsize, len(content) - file.tell()
    if promised != held:
        raise ValueError(f"an array's header promises {promised:,} bytes, and {held:,} follow")
    values = np.frombuffer(content, dtype, offset=file.tell())
    return values.reshape(shape, order="F" if fortran_order else "C")


def _parse(text: str) -> Any:
    brackets = np.frombuffer(_NOT_A_BRACKET.sub("", text).encode(), np.uint8)
    steps = np.where((brackets == ord("[")) | (brackets == ord("{")), np.int8(1), np.int8(-1))
    _within("nesting", int(steps.cumsum(dtype=np.int32).max(initial=0)), "levels of nesting")
    return json.loads(text, object_pairs_hook=without_repeated_keys, parse_int=_integer)


def _integer(digits: str) -> float:
    """Longer than any count or seed, it becomes a float, so that arithmetic cannot overflow."""
    return int(digits) if len(digits) <= 40 else float(digits)
