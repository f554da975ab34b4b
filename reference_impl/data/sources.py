"""From a path or an object in memory to the reader that it needs."""

import gzip
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from stppcheck.reference_impl.data import limits
from stppcheck.reference_impl.data.archive import archive_records
from stppcheck.reference_impl.data.catalogue import read_catalogue
from stppcheck.reference_impl.data.events import Events, quoted
from stppcheck.reference_impl.data.json_records import json_records, looks_like_json
from stppcheck.reference_impl.data.records import read_records
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.errors import InputError

_JSON = (".json", ".jsonl", ".ndjson")
_PICKLES = (".pkl", ".pickle", ".pt", ".pth")
_PACKED = (".bz2", ".xz", ".zip", ".zst")
_OTHER_TABLES = (".xlsx", ".xls", ".ods", ".parquet", ".feather")


def read_events(source: Any, name: str, reading: Reading) -> Events:
    """The events of a file, which errors call by its path, or of data that they call `name`."""
    if isinstance(source, str | PathLike):
        try:
            return _read_file(Path(source).expanduser(), reading)
        except OSError as error:
            raise InputError(f"{source}: cannot be read: {error.strerror}") from None
        except MemoryError:
            raise InputError(f"{source}: there is not enough memory to read it") from None
    if hasattr(source, "to_csv"):
        return read_catalogue(source.to_csv(), name, reading)
    if isinstance(source, Mapping) or hasattr(source, "times") or getattr(source, "ndim", 0) == 2:
        source = [source]
    if not isinstance(source, Iterable):
        raise InputError(f"{name}: expected a path or a list of sequences; found {quoted(source)}")
    records = ((f"sequence {i}", each) for i, each in enumerate(source, 1))
    return read_records(records, name, reading)


def _read_file(path: Path, reading: Reading) -> Events:
    _refuse_unreadable(path)
    name, suffix = str(path), path.suffix.lower()
    if suffix == ".npz":
        return read_records(archive_records(path), name, reading)
    text = read_text(path)
    if suffix in _JSON or looks_like_json(text):
        return read_records(json_records(text, name), name, reading)
    return read_catalogue(text, name, reading)


def _refuse_unreadable(path: Path) -> None:
    size, suffix = path.stat().st_size, path.suffix.lower()
    if not path.is_file():
        kind = "a folder" if path.is_dir() else "a pipe or a device"
        raise InputError(f"{path}: expected a file of events; this is {kind}")
    if suffix in _PICKLES:
        load = "torch.load" if suffix in (".pt", ".pth") else "pickle.load"
        raise InputError(
            f"{path}: a pickle can run code when it is loaded, so it is not read. If you trust "
            "it, and it lists sequences of (time, x, y) rows, convert it in Python:\n"
            f"  import numpy, {load.removesuffix('.load')}\n"
            f"  numpy.savez({str(path.with_suffix('.npz'))!r}, *{load}(open({str(path)!r}, 'rb')))"
        )
    if suffix in _PACKED or suffix in _OTHER_TABLES:
        advice = "Unpack it first." if suffix in _PACKED else "Save it as CSV."
        raise InputError(f"{path}: {suffix} files are not read. {advice}")
    if size > limits.FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {limits.FILE_BYTES >> 20} MiB")


def read_text(path: Path) -> str:
    suffix = path.suffix.lower()
    try:
        with (gzip.open if suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(limits.FILE_BYTES + 1)
        if len(text) > limits.FILE_BYTES:
            raise InputError(f"{path}: it unpacks to more than the limit")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: the file is not UTF-8 text. Save it as UTF-8 "
            "('CSV UTF-8' in a spreadsheet)."
        ) from None
    if not text or text.isspace():
        raise InputError(f"{path}: the file is empty")
    return text
