"""Requirements: the typed form of `requirements/*.yaml`."""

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
    exact_tier_only: bool = False
    rationale: str = ""
    parameters: dict[str, float] = field(default_factory=dict)


@cache
def requirements() -> dict[str, Requirement]:
    return {
        entry["id"]: Requirement(
            **entry | {"chapter": chapter, "needs": Needs.parse(entry["needs"])}
        )
        for chapter, entry in entries("requirements")
    }
