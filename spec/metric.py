"""Metrics: the typed form of `metrics/*.yaml`, and their test vectors."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from stppcheck.spec.documents import ROOT, Needs, document, entries


@dataclass(frozen=True)
class Metric:
    id: str
    chapter: str
    title: str
    definition: str
    units: str
    direction: str
    target_set: str
    estimator: str
    needs: Needs
    comparable_when: list[str]
    citation: str
    section: str | None = None
    profiles: list[str] = field(default_factory=list)
    parameters: Mapping[str, Any] = field(default_factory=dict)
    decisions: list[str] = field(default_factory=list)
    successor: str | None = None

    def conditions(self) -> list[str]:
        """`comparable_when` in words."""
        return [document("comparison.yaml")["conditions"][each] for each in self.comparable_when]

    def vectors(self) -> list[dict[str, Any]]:
        """Cases of `description`, `input`, `expected` and `derivation`."""
        cases: list[dict[str, Any]] = json.loads(
            (ROOT / "vectors" / f"{self.id}.json").read_bytes()
        )
        return cases


@cache
def metrics() -> dict[str, Metric]:
    return {
        entry["id"]: Metric(**entry | {"chapter": chapter, "needs": Needs.parse(entry["needs"])})
        for chapter, entry in entries("metrics")
    }
