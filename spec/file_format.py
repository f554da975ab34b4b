"""File formats and finding codes: the typed form of `formats/*.yaml` and `validation.yaml`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, Literal

from stppcheck.spec.documents import ROOT, document, entries

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class ArraySpec:
    """One stored array. `metaschemas/formats.json` describes the fields."""

    name: str
    dtype: Literal["float", "int", "bool", "text"]
    shape: list[str | int]
    meaning: str
    required: bool = False
    minimum: float | None = None
    maximum: float | None = None
    nan: bool = False
    only_where: str | None = None

    def covers(self, name: str) -> bool:
        """A `*` in a spec's name stands for the name of any mark."""
        return fnmatchcase(name, self.name)


@dataclass(frozen=True)
class Identity:
    """Something that must hold of a result, and the Python function that checks it."""

    statement: str
    check: str
    needs: list[str] = field(default_factory=list)
    parameters: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class FileFormat:
    """`metaschemas/formats.json` describes the fields."""

    id: str
    chapter: str
    title: str
    description: str
    file: str
    encoding: Literal["json", "jsonl", "npz", "npy", "csv", "yaml"]
    marks: list[str] = field(default_factory=list)
    common_name: bool = False
    part_of: list[str] = field(default_factory=list)
    schema: str | None = None
    arrays: list[ArraySpec] = field(default_factory=list)
    identities: list[Identity] = field(default_factory=list)

    def json_schema(self) -> dict[str, Any]:
        schema: dict[str, Any] = json.loads((ROOT / "schemas" / str(self.schema)).read_bytes())
        return schema

    def examples(self) -> list[dict[str, Any]]:
        """Cases of `description`, `data` and `valid`, for the schema or the array specs."""
        path = ROOT / "schemas" / "examples" / f"{self.id}.json"
        return json.loads(path.read_bytes()) if path.exists() else []


@dataclass(frozen=True)
class FindingCode:
    id: str
    severity: Severity
    meaning: str
    advice: str


@cache
def file_formats() -> dict[str, FileFormat]:
    return {entry["id"]: _parse(chapter, entry) for chapter, entry in entries("formats")}


def _parse(chapter: str, entry: dict[str, Any]) -> FileFormat:
    arrays = [ArraySpec(**each) for each in entry.get("arrays", [])]
    identities = [Identity(**each) for each in entry.get("identities", [])]
    parsed: dict[str, Any] = {"chapter": chapter, "arrays": arrays, "identities": identities}
    return FileFormat(**entry | parsed)


@cache
def finding_codes() -> dict[str, FindingCode]:
    return {each["id"]: FindingCode(**each) for each in document("validation.yaml")["findings"]}


def limit(name: str) -> int:
    """A bound on what is read from a stranger's file."""
    return int(document("validation.yaml")["limits"][name])
