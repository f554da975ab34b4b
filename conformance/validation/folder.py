"""What a check is given: a file, and the folder of files that belong with it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from stppcheck.conformance.validation.agreement import (
    FLOAT64,
    Key,
    agree,
    json_path,
    leaves,
    rows_agree,
)
from stppcheck.conformance.validation.findings import EVERYTHING, Finding, Unchecked
from stppcheck.conformance.validation.given_data import GivenData
from stppcheck.spec.contract import Bools
from stppcheck.spec.file_format import FileFormat, file_formats
from stppcheck.spec.tolerance import Tolerance

Outcomes = Iterator[Finding | Unchecked]
Place = str | tuple[Key, ...]


@dataclass(frozen=True)
class File:
    """A recognised file. `content` is `None` if it is damaged or breaks its schema.

    `root` is the JSON path of `content`, where that is one entry of a larger document.
    """

    path: Path
    format: FileFormat
    content: Any = None
    root: tuple[Key, ...] = ()

    def finding(
        self,
        code: str,
        place: Place,
        message: str,
        claimed: Any = None,
        recomputed: Any = None,
        involves: Iterable[str] = (),
    ) -> Finding:
        """A finding at `place`: the keys of a JSON path, or an array and its row as text."""
        where = place if isinstance(place, str) else json_path(self.root + place)
        claimed, recomputed = (
            each.tolist() if hasattr(each, "tolist") else each for each in (claimed, recomputed)
        )
        return Finding(
            code, str(self.path), where, message, claimed, recomputed, (), frozenset(involves)
        )

    def unchecked(self, reason: str) -> Unchecked:
        return Unchecked(str(self.path), reason)

    def at(self, *keys: Key) -> Any:
        """The value at a JSON path, or `None` if there is none."""
        value = self.content
        try:
            for key in keys:
                value = value[key]
        except (LookupError, TypeError):
            return None
        return value

    def expect(
        self,
        place: tuple[Key, ...],
        expected: Any,
        message: str,
        code: str = "records-disagree",
        involves: Iterable[str] = (),
        within: Tolerance = FLOAT64,
    ) -> Iterator[Finding]:
        """A finding for each value at or below `place` that is not the one expected."""
        involves = frozenset(involves) or {json_path(self.root + place)}
        for keys, value in leaves(expected, place):
            if not agree(self.at(*keys), value, within, keys[-1]):
                yield self.finding(code, keys, message, self.at(*keys), value, involves)

    def expect_rows(
        self,
        name: str,
        expected: ArrayLike,
        message: str,
        code: str = "rows-disagree",
        involves: Iterable[str] = (),
        within: Tolerance = FLOAT64,
    ) -> Iterator[Finding]:
        """One finding if the array `name` differs from the one expected."""
        stored, expected = self.content[name], np.asarray(expected)
        if stored.shape == expected.shape:
            wrong = ~rows_agree(stored, expected, within)
            yield from self.reject_rows(name, wrong, message, code, involves, expected)
        else:
            yield self.finding(
                code,
                name,
                f"{message}: its shape differs",
                stored.shape,
                expected.shape,
                [*involves, *EVERYTHING],
            )

    def reject_rows(
        self,
        name: str,
        wrong: Bools,
        message: str,
        code: str,
        involves: Iterable[str] = (),
        expected: ArrayLike | None = None,
    ) -> Iterator[Finding]:
        """One finding, at the first `wrong` row of the array `name`, if there is any."""
        if wrong.any():
            row = tuple(int(each) for each in np.unravel_index(wrong.argmax(), wrong.shape))
            yield self.finding(
                code,
                f"{name}{list(row)}",
                f"{message}, in {wrong.sum()} of {wrong.size} rows",
                self.content[name][row],
                None if expected is None else np.asarray(expected)[row],
                [name, *involves],
            )


@dataclass(frozen=True)
class Folder:
    """The files of one result. `whole` is false if the user named single files, not the folder."""

    path: Path
    files: Mapping[str, list[File]] = field(default_factory=dict)
    test: GivenData | None = None
    whole: bool = True

    def has(self, format_id: str) -> bool:
        """Whether such a file is present, sound or not."""
        return bool(self.files.get(format_id))

    def sound(self, format_id: str) -> list[File]:
        return [each for each in self.files.get(format_id, []) if each.content is not None]

    def get(self, format_id: str) -> File | None:
        return next(iter(self.sound(format_id)), None)

    def __getitem__(self, format_id: str) -> File:
        return self.sound(format_id)[0]

    def require(self, format_id: str, name: str | None = None) -> Iterator[Finding]:
        """A finding if the folder has no file of this format, or none of this name."""
        paths = [each.path for each in self.files.get(format_id, [])]
        path = self.path / (name or file_formats()[format_id].file)
        if path not in paths if name else not paths:
            code = "missing-file" if self.whole else "lone-file"
            message = "belongs to this result and is absent, so what rests on it was not checked"
            yield Finding(code, str(path), "", message, involves=frozenset({"missing-file"}))
