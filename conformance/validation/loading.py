"""From paths to files that meet their schemas, so that no check has to doubt a type."""

import os
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from stppcheck.conformance.validation import arrays, readers
from stppcheck.conformance.validation.agreement import json_path
from stppcheck.conformance.validation.discovery import candidates, recognise
from stppcheck.conformance.validation.findings import EVERYTHING, Finding
from stppcheck.conformance.validation.folder import File
from stppcheck.conformance.validation.schemas import schema_errors, too_new

_READERS: dict[str, Callable[[Path], Any]] = {
    ".json": readers.read_json,
    ".jsonl": readers.read_first_line,
    ".csv": readers.read_csv,
    ".npz": readers.read_npz,
    ".npy": lambda path: {"values": readers.read_npy(path)},
    ".yaml": lambda path: {},
}
_MOST_SCHEMA_ERRORS = 20


def load(
    path: Path, expected: Collection[str], within: Path | None
) -> tuple[File | None, list[Finding]]:
    """The file, if it is recognised, and its faults. No link may lead out of `within`."""
    named = candidates(path)
    if not named and path.suffix != ".json":
        return None, []
    try:
        if within and not Path(os.path.realpath(path)).is_relative_to(within):
            raise readers.Unreadable(path, "unsafe-file", "a link that leads out of the folder")
        content = _READERS[path.suffix](path)
    except readers.Unreadable as error:
        if not named:
            return None, []
        file = File(path, recognise(path, None, expected) or named[0])
        return file, [file.finding(error.code, "", error.reason)]
    file_format = recognise(path, content, expected)
    return conforming(File(path, file_format, content)) if file_format else (None, [])


def conforming(file: File) -> tuple[File, list[Finding]]:
    """The file, without its content if that breaks the schema or the array specs."""
    specs = file.format.arrays
    if specs:
        errors = arrays.structure_errors(file.content, specs)
    elif file.format.encoding == "json" and file.format.schema:
        if reason := too_new(file.content, file.format.id):
            finding = file.finding("newer-format", ("format_version",), reason, involves=EVERYTHING)
            return replace(file, content=None), [finding]
        errors = schema_errors(file.content, file.format.id, json_path(file.root))
    else:
        errors = iter(())
    findings = [
        file.finding("schema-violation", place, message, involves=[f"{file.path} schema"])
        for place, message in islice(errors, _MOST_SCHEMA_ERRORS)
    ]
    if findings:
        return replace(file, content=None), findings
    if specs:
        file = replace(file, content=arrays.declared(file.content, specs))
    return file, list(arrays.value_findings(file))
