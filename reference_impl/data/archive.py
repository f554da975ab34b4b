"""The arrays of an npz archive. No pickle is loaded, and nothing past the limits is unpacked."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from stppcheck.reference_impl.data import limits
from stppcheck.reference_impl.data.events import quoted
from stppcheck.spec.errors import InputError

# The two that NumPy writes. The others can swell without bound within a single read.
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SyntaxError, TokenError)


def archive_records(path: Path) -> Iterator[tuple[str, Any]]:
    """Each array, in the order in which they were saved."""
    where = str(path)
    try:
        with zipfile.ZipFile(path) as archive:
            members, values = archive.infolist(), 0
            _check_members(members)
            for member in members:
                place = f"array {quoted(member.filename.removesuffix('.npy'))}"
                where = f"{path}, {place}"
                with archive.open(member) as file:
                    array = np.lib.format.read_array(file, allow_pickle=False)
                values += array.size
                _check_size(8 * values)
                yield place, array
    except (ValueError, OverflowError, *_DAMAGE) as error:
        raise InputError(f"{where}: not a readable npz of (n, 3) arrays: {error}") from None


def _check_members(members: list[zipfile.ZipInfo]) -> None:
    if len(members) > limits.SEQUENCES:
        raise ValueError(f"it holds more than the limit of {limits.SEQUENCES:,} arrays")
    if any(each.compress_type not in _COMPRESSIONS for each in members):
        raise ValueError("it is compressed in a way that numpy.savez_compressed does not use")
    _check_size(sum(each.file_size for each in members))


def _check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise ValueError(f"it unpacks to more than the limit of {limits.FILE_BYTES >> 20} MiB")
