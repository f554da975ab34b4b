"""Requirements: the typed form of `requirements/*.yaml`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from stppcheck.spec.documents import Needs, entries


@dataclass(frozen=True)
class Requirement:
    """`metaschemas/requirements.json` describes the fields."""

    id: str
    chapter: str
    level: Literal["MUST", "SHOULD"]
    statement: str
    check: str
    needs: Needs
    subject: Literal["adapter", "scorer"] = "adapter"
    method: Literal["exact", "statistical"] = "exact"
    tolerance: str | None = None
    unless: Needs | None = None
    rationale: str = ""
    parameters: dict[str, float] = field(default_factory=dict)
    rests_on: list[str] = field(default_factory=list)
    halts: bool = False
    since: str = "1.0"
    formerly: list[str] = field(default_factory=list)

    def applies(self, has: Callable[[str], bool]) -> bool:
        return self.needs.met_by(has) and not (self.unless and self.unless.met_by(has))


@cache
def requirements() -> dict[str, Requirement]:
    """By id, in the order in which they are checked."""
    found = {}
    for chapter, entry in entries("requirements"):
        gates = {key: Needs.parse(entry[key]) for key in ("needs", "unless") if key in entry}
        found[entry["id"]] = Requirement(**entry | gates, chapter=chapter.lstrip("0123456789-"))
    return found
