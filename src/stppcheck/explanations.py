"""The spec's entries in words, for `stppcheck explain` and the reference pages."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from textwrap import fill
from typing import Any

from stppcheck.spec.documents import ROOT, document
from stppcheck.spec.errors import unknown
from stppcheck.spec.file_format import file_formats, finding_codes
from stppcheck.spec.metric import metrics
from stppcheck.spec.requirement import requirements


@dataclass(frozen=True)
class Explanation:
    """`facts` are labelled; each is a text or a list of texts, and empty ones are not shown."""

    id: str
    chapter: str
    kind: str
    summary: str
    facts: Mapping[str, str | list[str] | None]
    alias: str | None = None

    def listed(self) -> Iterator[tuple[str, list[str]]]:
        for label, fact in self.facts.items():
            if fact:
                yield label, [fact] if isinstance(fact, str) else fact

    def text(self) -> str:
        lines = [f"{self.id} ({self.kind})", fill(self.summary, 100), ""]
        for label, items in self.listed():
            for k, item in enumerate(items):
                first = f"  {label if k == 0 else '':<17}{'- ' * (len(items) > 1)}"
                lines.append(
                    fill(item, 100, initial_indent=first, subsequent_indent=" " * len(first))
                )
        return "\n".join(lines).rstrip()


def explain(name: str) -> list[Explanation]:
    """The entries with this id, or with this name of a file or of a check."""
    everything = [each for entries in KINDS.values() for each in entries()]
    found = [each for each in everything if name in (each.id, each.alias)]
    if not found:
        raise unknown("entry of the spec", name, {each.id for each in everything})
    return found


def index() -> str:
    return "\n\n".join(
        f"{kind}:\n"
        + fill(
            ", ".join(dict.fromkeys(each.id for each in entries())),
            100,
            initial_indent="  ",
            subsequent_indent="  ",
            break_on_hyphens=False,
        )
        for kind, entries in KINDS.items()
    )


def _requirements() -> Iterator[Explanation]:
    for each in requirements().values():
        facts = {
            "rationale": each.rationale,
            "needs": str(each.needs),
            "unless": str(each.unless or ""),
            "method": each.method,
            "tolerance": _tolerance(each.tolerance),
            "parameters": _pairs(each.parameters),
            "check": each.check,
        }
        yield Explanation(
            each.id,
            each.chapter,
            f"{each.level}, {each.subject}",
            each.statement,
            facts,
            each.check,
        )


def _capabilities() -> Iterator[Explanation]:
    for name, each in document("capabilities.yaml").items():
        ways = [" + ".join(way) for way in each.get("from", [])]
        meaning = f"The adapter has {each['means']}."
        yield Explanation(name, "capabilities", "capability", meaning, {"any of": ", ".join(ways)})


def _metrics() -> Iterator[Explanation]:
    for each in metrics().values():
        facts = {
            "deprecated for": each.successor,
            "definition": each.definition,
            "units": each.units,
            "best": each.direction,
            "targets": each.target_set,
            "estimator": each.estimator,
            "needs": str(each.needs),
            "profiles": ", ".join(each.profiles),
            "parameters": _pairs(each.parameters),
            "comparable with": "; ".join(each.conditions()),
            "decisions": each.decisions,
            "source": each.citation,
        }
        yield Explanation(each.id, each.chapter, "metric", each.title, facts)


def _formats() -> Iterator[Explanation]:
    for each in file_formats().values():
        arrays = [
            f"{a.name} ({a.dtype}, {' × '.join(map(str, a.shape)) or 'scalar'}): {a.meaning}"
            for a in each.arrays
        ]
        facts = {
            "file": each.file,
            "content": each.description,
            "schema": each.schema and f"spec/schemas/{each.schema}",
            "keys": list(_keys(_schema(each.schema))) if each.schema else [],
            "arrays": arrays,
            "identities": [identity.statement for identity in each.identities],
        }
        yield Explanation(each.id, each.chapter, "file format", each.title, facts, each.file)


def _schema(name: str) -> Any:
    return json.loads((ROOT / "schemas" / name).read_bytes())


def _keys(schema: Any, path: str = "") -> Iterator[str]:
    """Each key that a JSON Schema names, by its path, with what the schema says of it."""
    if not isinstance(schema, dict):
        return
    listed = dict.fromkeys(schema.get("propertyNames", {}).get("enum", ()), True)
    for key, entry in (listed | schema.get("properties", {})).items():
        said = entry if isinstance(entry, dict) else {}
        remarks = [
            said.get("description"),
            f"One of {', '.join(map(json.dumps, said['enum']))}." if "enum" in said else None,
            f"By default {json.dumps(said['default'])}." if "default" in said else None,
        ]
        name = f"{path}{key}" + " (required)" * (key in schema.get("required", ()))
        yield f"{name}: {' '.join(filter(None, remarks))}".removesuffix(": ")
        yield from _keys(entry, f"{path}{key}.")
    yield from _keys(schema.get("additionalProperties"), f"{path}NAME.")
    yield from _keys(schema.get("items"), path and f"{path[:-1]}[].")


def _findings() -> Iterator[Explanation]:
    for each in finding_codes().values():
        yield Explanation(
            each.id, "findings", each.severity, each.meaning, {"what to do": each.advice}
        )


def _tolerance(name: str | None) -> str:
    entry = document("tolerances.yaml").get(name, {})
    return "; ".join(
        f"{kind} {limits[0]:g}" + f" + {limits[1]:g} × the value" * (limits[1] > 0)
        for kind, limits in entry.items()
        if kind != "meaning"
    )


def _pairs(values: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items()
    )


KINDS: dict[str, Callable[[], Iterator[Explanation]]] = {
    "requirements": _requirements,
    "capabilities": _capabilities,
    "metrics": _metrics,
    "file formats": _formats,
    "findings": _findings,
}
