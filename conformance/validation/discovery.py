"""Finds the files below a path, and tells which format each one has."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any

from stppcheck.reference_impl.files import is_vacant
from stppcheck.spec.file_format import FileFormat, file_formats


def candidates(path: PurePath) -> list[FileFormat]:
    """The formats that a file at this path can have."""
    return _candidates(path.parent.name, path.name)


@lru_cache(maxsize=1024)
def _candidates(folder: str, name: str) -> list[FileFormat]:
    return [each for each in file_formats().values() if PurePath(folder, name).match(_tail(each))]


def _tail(file_format: FileFormat) -> str:
    """The pattern of a format's name; with its folder, if the name is only an extension."""
    folder, _, name = file_format.file.rpartition("/")
    return file_format.file if folder and name.startswith("*") else name


def home(path: Path, root: Path) -> Path:
    """The folder of the result that a file belongs to, which is never above `root`."""
    for each in candidates(path):
        if "/" in each.file and path.relative_to(root).match(each.file):
            return path.parents[each.file.count("/")]
    return path.parent


def folders(root: Path) -> dict[Path, list[Path]]:
    """The files below `root` by result. Hidden names are skipped, and no link is followed."""
    found = defaultdict(list)
    for path in sorted(_walk(root)):
        found[home(path, root)].append(path)
    return found


def _walk(root: Path) -> Iterator[Path]:
    pending = [root]
    while pending:
        folder = pending.pop()
        try:
            entries = [each for each in os.scandir(folder) if not each.name.startswith(".")]
        except OSError:
            yield folder  # so that it is reported as not checked
            continue
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                pending.append(folder / entry.name)
            elif not is_vacant(folder / entry.name):
                yield folder / entry.name


def with_companions(path: Path, named: list[FileFormat]) -> tuple[Path, list[Path]]:
    """The folder of a file that was named on its own, and the files that are checked with it."""
    mains = {main for each in named for main in [each.id, *each.part_of]}
    mains |= {need for each in named for identity in each.identities for need in identity.needs}
    family = [each for each in file_formats().values() if mains & {each.id, *each.part_of}]
    folder = home(path, Path(path.anchor))
    beside = (folder.glob(each.file) for each in family if each.encoding != "jsonl")
    return folder, sorted({path}.union(*beside))


def recognise(path: Path, content: Any, expected: Collection[str]) -> FileFormat | None:
    """A file's format, by its name and, where that is not enough, by its keys.

    A file that has lost its keys is still known if its neighbours make its format `expected`.
    """
    own = set(content) if isinstance(content, dict) else set()
    entries = content.values() if own else content if isinstance(content, list) else []
    keys = own.union(*(each for each in entries if isinstance(each, dict)))
    named = candidates(path)
    for each in named:
        if not each.common_name or keys.intersection(each.marks):
            return each
    for each in file_formats().values():
        if each.marks and not each.part_of and own.issuperset(each.marks):
            return each
    return next((each for each in named if each.id in expected), None)
