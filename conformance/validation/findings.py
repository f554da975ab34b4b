"""What validation found. The terminal, the JSON output and `compare` all read these."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from reprlib import Repr
from typing import Any

from stppcheck.reference_impl.files import strict
from stppcheck.reference_impl.text import printable
from stppcheck.spec.file_format import Severity, finding_codes

# A finding that involves this explains every later one in its folder.
EVERYTHING = ("*",)
_RELATED_SHOWN = 4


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

    def involving(self, *names: str) -> "Finding":
        return replace(self, involves=self.involves.union(names))

    def to_json(self) -> dict[str, Any]:
        names = ["code", "severity", "file", "place", "message", "claimed", "recomputed", "advice"]
        related = [each.to_json() for each in self.related]
        return {name: strict(getattr(self, name)) for name in names} | {"related": related}

    def statement(self) -> str:
        """The message and the two values, on one line."""
        values = {"claimed": self.claimed, "recomputed": self.recomputed}
        shown = [f"{name} {_brief(each)}" for name, each in values.items() if each is not None]
        return self.message + (f" ({', '.join(shown)})" if shown else "")

    def __str__(self) -> str:
        lines = [f"{self.severity} {self.code}: {self.file} {self.place}", f"  {self.statement()}"]
        for each in self.related[:_RELATED_SHOWN]:
            file = "" if each.file == self.file else f"{Path(each.file).name} "
            lines.append(f"  also {file}{each.place}: {each.statement()}")
        if len(self.related) > _RELATED_SHOWN:
            lines.append(f"  and {len(self.related) - _RELATED_SHOWN} more; see --format json")
        return _printable([*lines, f"  {self.advice}"])


def one_per_mistake(symptoms: Iterable[Finding]) -> list[Finding]:
    """The symptoms, each under the earliest one of its severity that involves the same thing."""
    groups: list[list[Finding]] = []
    group_of: dict[tuple[str, str], int] = {}
    for symptom in symptoms:
        keys = [(symptom.severity, name) for name in symptom.involves]
        earlier = [group_of[key] for key in [*keys, (symptom.severity, "*")] if key in group_of]
        group = min(earlier, default=len(groups))
        if not earlier:
            groups.append([])
        groups[group].append(symptom)
        for key in keys:
            group_of.setdefault(key, group)
    return [replace(first, related=tuple(related)) for first, *related in groups]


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

    def to_json(self) -> dict[str, Any]:
        return {
            "format": "stppcheck.validation",
            "format_version": 1,
            "passed": self.passed,
            "errors": len(self.errors),
            "warnings": len(self.warnings),
            "findings": [each.to_json() for each in self.findings],
            "unchecked": [asdict(each) for each in self.unchecked],
            "files": self.files,
        }

    def __str__(self) -> str:
        counts = Counter(each.reason for each in self.unchecked)
        first = {each.reason: each.file for each in reversed(self.unchecked)}
        unchecked = [
            f"not checked: {first[reason]}{f' and {n - 1} more' if n > 1 else ''}: {reason}"
            for reason, n in counts.items()
        ]
        sizes = {"file": self.files, "error": self.errors, "warning": self.warnings}
        totals = [f"{len(each)} {name}{'s' * (len(each) != 1)}" for name, each in sizes.items()]
        verdict = f"{'passed' if self.passed else 'FAILED'}: {', '.join(totals)}"
        blocks = [*map(str, self.errors), *_once_each(self.warnings), _printable(unchecked)]
        return "\n\n".join(filter(None, [*blocks, verdict]))


def _once_each(warnings: Iterable[Finding]) -> Iterator[str]:
    """A warning that many files share is shown once, so that it does not bury the errors."""
    alike: dict[str, list[Finding]] = {}
    for each in warnings:
        alike.setdefault(str(replace(each, file="")), []).append(each)
    for first, *others in alike.values():
        more = f" (and {len(others)} more; see --format json)" if others else ""
        yield str(replace(first, place=first.place + more))


def _brief(value: Any) -> str:
    brief = Repr()
    brief.maxstring = 70
    return brief.repr(value)


def _printable(lines: Iterable[str]) -> str:
    """Names and keys come from strangers, and must not move the cursor or forge a line."""
    return "\n".join(printable(line).rstrip() for line in lines)
