"""Tables that come as Parquet, as a spreadsheet, or as JSON with one event a record."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stppcheck.reference_impl.data import limits
from stppcheck.reference_impl.data.delimited import read_delimited
from stppcheck.reference_impl.data.events import quoted
from stppcheck.reference_impl.data.names import LATITUDE, LONGITUDE, plain, resemblance
from stppcheck.reference_impl.data.table import Table, distinct, refuse_large
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.errors import InputError

_SHEET_ROWS = 2**20  # all that the format allows


def read_parquet(content: bytes, name: str) -> Table:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(pa.BufferReader(content)) as file:
        about = file.metadata
        nested = [each.name for each in file.schema_arrow if pa.types.is_nested(each.type)]
        names = [each for each in file.schema_arrow.names if each not in nested]
    refuse_large(name, about.num_rows, about.num_columns)
    groups = map(about.row_group, range(about.num_row_groups))
    limits.refuse_swollen(name, sum(each.total_byte_size for each in groups))
    # Texts stay in their dictionaries until it is known what their repetitions come to.
    stored = ParquetFile(pa.BufferReader(content), read_dictionary=names)
    columns, size = [], 0
    for column in stored.read(names, use_threads=False).columns:
        if pa.types.is_dictionary(column.type):
            for each in column.chunks:
                size += pc.sum(pc.binary_length(each.dictionary).take(each.indices)).as_py() or 0
            limits.refuse_swollen(name, size)
            column = column.cast(column.type.value_type)
        columns.append(_texts(column))
    return Table(name, distinct(names), columns, np.arange(about.num_rows) + 1, "row")


def _texts(column: Any) -> Any:
    if pa.types.is_binary(column.type):  # GeoParquet keeps its geometry so.
        import shapely

        shapes = shapely.from_wkb(column.to_numpy(), on_invalid="ignore")
        column = pa.chunked_array([shapely.to_wkt(shapes, rounding_precision=-1)], pa.string())
    return pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null("").combine_chunks())


def read_workbook(content: bytes, name: str, reading: Reading) -> Table:
    """The sheet that names most of the usual columns."""
    try:
        from openpyxl import load_workbook
    except ImportError:
        raise InputError(
            f"{name}: reading xlsx needs openpyxl, which the extra `xlsx` installs "
            "(pip install openpyxl). Or save the sheet as CSV."
        ) from None
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        limits.refuse_swollen(name, sum(each.file_size for each in archive.infolist()))
    book = load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    known = {}
    for sheet in book.worksheets:
        sheet.reset_dimensions()
        top = sheet.iter_rows(max_row=limits.LINES_ABOVE_HEADER, values_only=True)
        rows = [[str(each)[:100] for each in row if each is not None] for row in top]
        if any(rows):
            known[sheet.title] = max(resemblance(row, reading.columns) for row in rows)
    best = [title for title in known if known[title] == max(known.values())]
    if len(best) != 1:
        found = f"the sheets {quoted(best)} may all hold" if best else "no sheet has"
        raise InputError(f"{name}: {found} the events. Save the right one as CSV.")
    rows = list(_sheet_rows(book[best[0]], name))
    width, text = max(map(len, rows)), io.StringIO()
    refuse_large(name, len(rows), width)
    csv.writer(text, lineterminator="\n").writerows(row + [""] * (width - len(row)) for row in rows)
    table = read_delimited(text.getvalue(), f"{name}, sheet {quoted(best[0])}", reading)
    return replace(table, unit="row")


def _sheet_rows(sheet: Any, name: str) -> Iterator[list[str]]:
    size = 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > _SHEET_ROWS:
            raise InputError(f"{name}: more than the limit of {_SHEET_ROWS:,} rows")
        refuse_large(name, number, len(row))
        cells = ["" if each is None else " ".join(str(each).split()) for each in row]
        limits.refuse_swollen(name, size := size + sum(map(len, cells)))
        yield cells


def read_objects(records: Iterable[Any], name: str) -> Table:
    """From GeoJSON features, their collections, or plain objects: each is an event."""
    rows: list[Mapping[str, Any]] = []
    unit = "record"
    for record in records:
        collection = isinstance(record, dict) and isinstance(record.get("features"), list)
        for each in record["features"] if collection else [record]:
            where = f"{name}, {'feature' if collection else unit} {len(rows) + 1}"
            if not isinstance(each, dict):
                raise InputError(f"{where}: expected an object; found {quoted(each)}")
            if "geometry" in each and "properties" in each:
                each, unit = _feature(each, where), "feature"
            rows.append(each)
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    refuse_large(name, len(rows), len(keys))
    columns = [pa.array([_text(row.get(key)) for row in rows], pa.string()) for key in keys]
    numbers = np.arange(len(rows)) + 1
    return Table(name, distinct(list(map(_text, keys))), columns, numbers, unit, epoch=True)


def _feature(feature: Mapping[str, Any], where: str) -> dict[str, Any]:
    """Its properties, with its point in place of any that claim to be the coordinates."""
    match feature["geometry"]:
        case {"type": "Point", "coordinates": [x, y, *z]}:
            point = {"longitude": x, "latitude": y} | ({"z": z[0]} if z else {})
        case None | {"type": "Point", "coordinates": [] | None}:
            point = {"longitude": None, "latitude": None}
        case other:
            raise InputError(f"{where}: an event is a Point; found {quoted(other)}")
    properties = feature["properties"] if isinstance(feature["properties"], dict) else {}
    return {key: each for key, each in properties.items() if not _is_coordinate(key)} | point


@lru_cache
def _is_coordinate(key: str) -> bool:
    return bool(re.fullmatch(f"{LONGITUDE}|{LATITUDE}", plain(key)))


def _text(value: Any) -> str:
    return "" if value is None else str(value).strip().encode(errors="replace").decode()
