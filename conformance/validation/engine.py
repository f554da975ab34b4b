"""Runs the spec's identities over each result below the paths given."""

import os
from collections import defaultdict
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from stppcheck.conformance.validation import discovery
from stppcheck.conformance.validation.findings import (
    Finding,
    Unchecked,
    Validation,
    one_per_mistake,
)
from stppcheck.conformance.validation.folder import File, Folder, Outcomes
from stppcheck.conformance.validation.given_data import GivenData
from stppcheck.conformance.validation.loading import load
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.errors import InputError
from stppcheck.spec.file_format import file_formats

_CHECKS = "stppcheck.conformance.validation.checks"
# What a file can provoke in a check by meeting its schema in a way that no writer would.
_PROVOKED = (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError, ValueError)


def validate(
    *paths: str | PathLike[str],
    test: Any = None,
    strict: bool = False,
    reading: Reading | None = None,
) -> Validation:
    """Checks result files, folders and trees, and recomputes every number that can be.

    `test` is the test data, as a path or as sequences, and `reading` says how to read it. With
    `strict`, warnings fail too. A fault in a file is a finding; `InputError` is raised only for a
    path that is missing or holds nothing recognisable, and for bad test data.
    """
    if not paths:
        raise InputError("give at least one file or folder to validate")
    data = None if test is None else GivenData(test, reading)
    files: dict[str, str] = {}
    findings: list[Finding] = []
    unchecked: list[Unchecked] = []
    for path in map(Path, paths):
        recognised = False
        for folder, outcomes in _folders(path, data):
            loaded = {str(f.path): f.format.id for each in folder.files.values() for f in each}
            recognised |= bool(loaded) if folder.whole else str(path) in loaded
            if not loaded or not loaded.keys() <= files.keys():
                with np.errstate(all="ignore"):
                    outcomes.extend(_check_folder(folder))
                findings += one_per_mistake(o for o in outcomes if isinstance(o, Finding))
                unchecked += [each for each in outcomes if isinstance(each, Unchecked)]
            files |= loaded
        if not recognised:
            raise InputError(
                f"{path}: nothing here is a result that stppcheck knows, such as the summary.json "
                "of an evaluation, metrics.json or run_result.json"
            )
    return Validation(files, findings, list(dict.fromkeys(unchecked)), strict)


def _folders(path: Path, data: GivenData | None) -> Iterator[tuple[Folder, list[Any]]]:
    """Each result at or below `path`, with what loading its files found."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    whole = path.is_dir()
    results = discovery.folders(path) if whole else dict([_lone_result(path)])
    for home, members in results.items():
        within = Path(os.path.realpath(path if whole else home))
        expected = _expected(members)
        files, outcomes = defaultdict(list), list[Finding | Unchecked]()
        for member in members:
            file, faults = load(member, expected, None if member == path else within)
            outcomes += faults
            if file:
                files[file.format.id].append(file)
            else:
                outcomes.append(Unchecked(str(member), "not a file of any format in the spec"))
        yield Folder(home, dict(files), data, whole), outcomes


def _lone_result(path: Path) -> tuple[Path, list[Path]]:
    named = discovery.candidates(path)
    if not named and (renamed := load(path, (), None)[0]):
        named = [renamed.format]
    return discovery.with_companions(path, named)


def _expected(members: list[Path]) -> set[str]:
    """The formats that the files with unmistakable names make likely beside them."""
    certain = [
        each for path in members for each in discovery.candidates(path) if not each.common_name
    ]
    return {each.part_of[0] for each in certain if each.part_of}


def _check_folder(folder: Folder) -> Outcomes:
    for files in folder.files.values():
        for file in files:
            mains = file.format.part_of
            if mains and not any(map(folder.has, mains)):
                yield from folder.require(mains[0])
            if file.content is None:
                yield file.unchecked("everything that rests on this file, until it is repaired")
    # In the spec's order, so that a cause in one file comes before its symptoms in the next.
    for format_id in file_formats():
        for file in folder.sound(format_id):
            yield from check_identities(file, folder)


def check_named(name: str) -> Any:
    return resolve_name(name if name.startswith("stppcheck.") else f"{_CHECKS}.{name}")


def check_identities(file: File, folder: Folder) -> Outcomes:
    """Runs each identity of the file's format whose needs the folder meets."""
    for identity in file.format.identities:
        if "test" in identity.needs and not folder.test:
            yield file.unchecked("that it was computed on your test data; give --test")
        elif all(need == "test" or folder.get(need) for need in identity.needs):
            check = check_named(identity.check)
            try:
                yield from check(file, folder, **identity.parameters)
            except _PROVOKED as error:
                message = f"too malformed to check ({error!r}) that: {identity.statement}"
                yield file.finding("damaged-file", (), message)
