"""Reads the spec's YAML, and decides what a set of capabilities unlocks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

ROOT = Path(__file__).parent


@cache
def document(name: str) -> Any:
    """The content of one YAML file, by its path below the spec's folder."""
    return yaml.load((ROOT / name).read_bytes(), Loader=yaml.CSafeLoader)


def entries(folder: str) -> Iterator[tuple[str, Any]]:
    """Each entry of each file in a folder, with its chapter: the file's stem."""
    for path in sorted((ROOT / folder).glob("*.yaml")):
        for entry in document(f"{folder}/{path.name}"):
            yield path.stem, entry


def version() -> str:
    return str(document("spec.yaml")["version"])


def is_before(first: str, second: str) -> bool:
    """Of two versions of the spec."""
    return list(map(int, first.split("."))) < list(map(int, second.split(".")))


@dataclass(frozen=True)
class Needs:
    """Alternative sets of capabilities; any one complete set is enough."""

    alternatives: tuple[tuple[str, ...], ...]

    @classmethod
    def parse(cls, listed: list[list[str]] | None) -> "Needs":
        return cls(tuple(map(tuple, listed or [[]])))

    def met_by(self, has: Callable[[str], bool]) -> bool:
        return any(all(map(has, each)) for each in self.alternatives)

    def __str__(self) -> str:
        return ", or ".join(" + ".join(each) or "nothing" for each in self.alternatives)
