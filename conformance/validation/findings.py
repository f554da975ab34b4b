"""What validation found. The terminal, the JSON output and `compare` all read these."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from stppcheck.spec.file_format import Severity, finding_codes

EVERYTHING = frozenset({"*"})


@dataclass(frozen=True)
class Finding:
    """One mistake, at `place` (a JSON path, or an array and its row) in `file`.

    `related` are further symptoms of the same mistake. `involves` names the arrays or facts
    that the finding casts doubt on, which is how symptoms are told to belong together.
    """

    code: str
    file: str
    place: str
    message: str
    claimed: Any = None
    recomputed: Any = None
    related: tuple["Finding", ...] = ()
    involves: frozenset[str] = field(default=frozenset(), repr=False)

    @property
    def severity(self) -> Severity:
        return finding_codes()[self.code].severity

    @property
    def advice(self) -> str:
        return finding_codes()[self.code].advice

    def explains(self, other: "Finding") -> bool:
        """Whether `other`, found later, can be a symptom of this mistake."""
        shared = self.involves & other.involves or EVERYTHING <= self.involves | other.involves
        return bool(shared) and self.severity == other.severity


def one_per_mistake(symptoms: Iterable[Finding]) -> list[Finding]:
    """The symptoms, each listed under the first earlier one that explains it."""
    groups: list[tuple[Finding, list[Finding]]] = []
    for symptom in symptoms:
        for index, (first, related) in enumerate(groups):
            if first.explains(symptom):
                related.append(symptom)
                groups[index] = replace(first, involves=first.involves | symptom.involves), related
                break
        else:
            groups.append((symptom, []))
    return [replace(first, related=tuple(related)) for first, related in groups]


@dataclass(frozen=True)
class Unchecked:
    """Something that was not checked, and why."""

    file: str
    reason: str


@dataclass(frozen=True)
class Validation:
    """The outcome of `validate`. It is true when the files passed.

    `files` maps the path of each recognised file to its format's id.
    """

    files: dict[str, str]
    findings: list[Finding]
    unchecked: list[Unchecked]
    strict: bool = False

    @property
    def errors(self) -> list[Finding]:
        return [each for each in self.findings if each.severity == "error"]

    @property
    def warnings(self) -> list[Finding]:
        return [each for each in self.findings if each.severity == "warning"]

    @property
    def passed(self) -> bool:
        return not (self.findings if self.strict else self.errors)

    def __bool__(self) -> bool:
        return self.passed
