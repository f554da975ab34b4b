"""NumPy's files, from strangers. No pickle is loaded, and nothing past a limit is unpacked."""

import io
import math
import zipfile
from collections.abc import Collection
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from stppcheck.reference_impl.data import limits
from stppcheck.reference_impl.data.json_records import without_repeated_keys

Arrays = dict[str, NDArray[Any]]


class Unsafe(ValueError):
    """Loading would run code, or take more than a limit allows."""


def within(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise Unsafe(f"{amount:,} {unit} is past the limit of {limit:,}")


def npz_arrays(
    file: IO[bytes], count: int, size: int, only: Collection[str] | None = None
) -> Arrays:
    """Each array, or `only` those named, from at most `count` arrays of `size` bytes in all."""
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
        within(len(members), count, "arrays")
        within(sum(each.file_size for each in members), size, "bytes decompressed")
        named = ((each.filename.removesuffix(".npy"), each) for each in members)
        return without_repeated_keys(
            [(k, npy_array(unpacked(archive, x))) for k, x in named if only is None or k in only]
        )


def archive_arrays(file: IO[bytes]) -> Arrays:
    """The arrays of an npz of events, which become float64."""
    arrays = npz_arrays(file, limits.SEQUENCES, limits.FILE_BYTES)
    within(8 * sum(each.size for each in arrays.values()), limits.FILE_BYTES, "bytes in float64")
    return arrays


def unpacked(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    # Only for these two does zipfile stop at the size asked for, whatever the stream holds.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Unsafe(f"{member.filename} has a compression other than deflate")
    with archive.open(member) as file:
        return file.read(member.file_size)


def npy_array(content: bytes) -> NDArray[Any]:
    """A read-only view of the bytes, so that a header cannot make us allocate what it claims."""
    file = io.BytesIO(content)
    major, _ = npy.read_magic(file)
    read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
    shape, fortran_order, dtype = read_header(file)
    if dtype.hasobject:
        raise Unsafe("it holds pickled objects, which can run code when loaded")
    promised, held = math.prod(shape) * dtype.itemsize, len(content) - file.tell()
    if promised != held:
        raise ValueError(f"an array's header promises {promised:,} bytes, and {held:,} follow")
    values = np.frombuffer(content, dtype, offset=file.tell())
    return values.reshape(shape, order="F" if fortran_order else "C")
