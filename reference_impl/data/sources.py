"""From a path or an object in memory to the reader that it needs."""

import gzip
import io
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from os import PathLike
from pathlib import Path, PurePath
from typing import Any

from stppcheck.reference_impl.data import limits
from stppcheck.reference_impl.data.archive import archive_arrays, unpacked
from stppcheck.reference_impl.data.events import Events, quoted
from stppcheck.reference_impl.data.json_records import json_records, looks_like_json
from stppcheck.reference_impl.data.marks import in_one_spelling
from stppcheck.reference_impl.data.record import TIMES
from stppcheck.reference_impl.data.records import read_records
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.errors import InputError

_JSON = (".json", ".jsonl", ".ndjson", ".geojson")
_DATA = (*_JSON, ".csv", ".tsv", ".npz", ".parquet", ".xlsx")
_PICKLES = (".pkl", ".pickle", ".pt", ".pth")
_PACKED = (".gz", ".zip", ".bz2", ".xz", ".zst", ".tar", ".tgz", ".7z")
_OTHER_TABLES = (".xls", ".ods", ".feather", ".shp")


def read_events(source: Any, name: str, reading: Reading) -> Events:
    """The events of a file, which errors call by its path, or of data that they call `name`."""
    if isinstance(source, str | PathLike):
        try:
            return _with_typed_labels_mended(_read_file(Path(source).expanduser(), reading))
        except MemoryError:
            raise InputError(f"{source}: there is not enough memory to read it") from None
    if hasattr(source, "to_csv"):
        return _read_table(source.to_csv(lineterminator="\n"), "", name, reading)
    if isinstance(source, Mapping) or hasattr(source, "times") or getattr(source, "ndim", 0) == 2:
        source = [source]
    if not isinstance(source, Iterable):
        raise InputError(f"{name}: expected a path or a list of sequences; found {quoted(source)}")
    return read_records(((f"sequence {i}", x) for i, x in enumerate(source, 1)), name, reading)


def read_text(path: Path) -> str:
    return _text(_content(path)[0], str(path))


def _read_file(path: Path, reading: Reading) -> Events:
    name, (content, suffix) = str(path), _content(path)
    if suffix == ".npz":
        with _as(name, "an npz of arrays"):
            arrays = archive_arrays(io.BytesIO(content))
        if arrays.keys() & {*TIMES, reading.time_column}:
            return read_records([("its arrays", arrays)], name, reading)
        return read_records(((f"array {quoted(k)}", x) for k, x in arrays.items()), name, reading)
    if suffix in (".parquet", ".xlsx"):
        return _read_table(content, suffix, name, reading)
    text = _text(content, name)
    del content
    if suffix not in _JSON and not looks_like_json(text):
        return _read_table(text, "", name, reading)
    records = json_records(text, name)
    first = [each for _, each in zip(range(1), records, strict=False)]
    if first and _holds_single_events(first[0][1]):
        return _read_table((each for _, each in chain(first, records)), ".json", name, reading)
    return read_records(chain(first, records), name, reading)


def _with_typed_labels_mended(events: Events) -> Events:
    marks, notes = dict(events.marks), list(events.notes)
    for name, each in events.marks.items():
        if each.dtype.kind == "U":
            marks[name], changed = in_one_spelling(each)
            notes += [f"{name} is respelt: {quoted(changed)}"] * bool(changed)
    return replace(events, marks=marks, notes=tuple(notes))


def _holds_single_events(record: Any) -> bool:
    """Whether a JSON file that starts so is a table, and not a list of sequences."""
    if not isinstance(record, dict) or not record or "events" in record:
        return False
    lists = {key.lower() for key, value in record.items() if isinstance(value, list)}
    single = "features" in lists or not lists or record.keys() & {*TIMES}
    return bool(single) and not lists & {*TIMES}


def _read_table(content: Any, suffix: str, name: str, reading: Reading) -> Events:
    """pyarrow is loaded only here."""
    from stppcheck.reference_impl.data import containers
    from stppcheck.reference_impl.data.catalogue import read_catalogue
    from stppcheck.reference_impl.data.delimited import read_delimited

    with _as(name, f"a {suffix} table" if suffix else "a table"):
        if suffix == ".parquet":
            table = containers.read_parquet(content, name)
        elif suffix == ".xlsx":
            table = containers.read_workbook(content, name, reading)
        elif suffix == ".json":
            table = containers.read_objects(content, name)
        else:
            table = read_delimited(content, name, reading)
    return read_catalogue(table, reading)


def _content(path: Path) -> tuple[bytes, str]:
    """The file's bytes and suffix, or those of the one file that it packs."""
    inner: PurePath = path
    with _as(str(path), "a file"):
        size, suffix = path.stat().st_size, path.suffix.lower()
        if not path.is_file():
            kind = "a folder" if path.is_dir() else "a pipe or a device"
            raise InputError(f"{path}: expected a file; this is {kind}")
        if size > limits.FILE_BYTES:
            raise InputError(f"{path}: larger than the limit of {limits.FILE_BYTES >> 20} MiB")
        if suffix == ".gz":
            with gzip.open(path) as file:
                limits.refuse_swollen(str(path), file.seek(limits.FILE_BYTES + 1))
            content, inner = gzip.decompress(path.read_bytes()), path.with_suffix("")
        elif suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                member = _data_member(archive, path)
                limits.refuse_swollen(str(path), member.file_size)
                content, inner = unpacked(archive, member), PurePath(member.filename)
        else:
            content = path.read_bytes()
    _refuse_other_formats(path, inner.suffix.lower())
    return content, inner.suffix.lower()


def _data_member(archive: zipfile.ZipFile, path: Path) -> zipfile.ZipInfo:
    """The only file, or the only one with the suffix of data."""
    files = [x for x in archive.infolist() if not x.is_dir() and "__MACOSX" not in x.filename]
    data = [each for each in files if each.filename.lower().endswith(_DATA)] or files
    if len(data) != 1:
        names = quoted([each.filename for each in data])
        raise InputError(
            f"{path}: expected one file of events; it has {names}. Unpack the right one."
        )
    return data[0]


def _text(content: bytes, name: str) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{name}, line {line}: the file is not UTF-8 text. Save it as UTF-8 "
            "('CSV UTF-8' in a spreadsheet)."
        ) from None
    if not text or text.isspace():
        raise InputError(f"{name}: the file is empty")
    return text


@contextmanager
def _as(name: str, kind: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The libraries raise dozens of kinds for a damaged file.
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"{name}: cannot be read as {kind}: {reason}") from None


def _refuse_other_formats(path: Path, suffix: str) -> None:
    if suffix in _PICKLES:
        load = "torch.load" if suffix in (".pt", ".pth") else "pickle.load"
        loaded = f"{load}(open({str(path)!r}, 'rb'))"
        jsonl, npz = (str(path.with_suffix(each)) for each in (".jsonl", ".npz"))
        raise InputError(
            f"{path}: a pickle can run code when it is loaded, so it is not read. If you trust "
            "it, and it lists sequences of (time, x, y) rows, convert it in Python:\n"
            f"  import json, numpy, {load.removesuffix('.load')}\n"
            f"  numpy.savez({npz!r}, *{loaded})\n"
            "  # Or, for one of EasyTPP's, with its split in place of 'test': "
            f"json.dump([{{'events': x}} for x in {loaded}['test']], open({jsonl!r}, 'w'), "
            "default=float)"
        )
    if suffix in _PACKED or suffix in _OTHER_TABLES:
        advice = "Unpack it first." if suffix in _PACKED else "Save it as CSV."
        raise InputError(f"{path}: {suffix} files are not read. {advice}")
