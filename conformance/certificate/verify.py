"""Checks a certificate as a document. Nothing here loads or runs an adapter."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stppcheck.adapters.identity import same_making, same_model
from stppcheck.conformance.certificate.record import (
    Record,
    adapter_requirements,
    conclusion,
    digest,
)
from stppcheck.conformance.validation.folder import File, Folder, Outcomes
from stppcheck.conformance.validation.readers import Unreadable, read_json
from stppcheck.conformance.validation.schemas import schema_errors, too_new
from stppcheck.spec import documents
from stppcheck.spec.documents import is_before
from stppcheck.spec.requirement import Requirement, requirements

# Two machines' quadratures agree on a mean bias far more closely than this, in nats an event.
_BIAS_AGREEMENT = 1e-4
# A later spec may word these differently, or offer more of them.
_OF_ITS_OWN_SPEC = ("reasons", "profiles")
_COMPARED_APART = ("name", "model_sha256", "files", "answers")


def read(path: Path) -> tuple[Any, list[str]]:
    """The record, and why it is not known to be intact. It may be intact and not certify."""
    try:
        record = read_json(path)
    except Unreadable as error:
        return None, [error.reason]
    broken = [f"{place}: {message}" for place, message in schema_errors(record, "certificate")]
    later = too_new(record, "certificate")
    if not broken and is_before(documents.version(), made := record["spec"]["version"]):
        later = f"it was made under spec {made}, and this release has {documents.version()}"
    if later:
        return record, [f"{later}. Upgrade stppcheck to verify it."]
    return record, broken or _defects(record)


def as_findings(file: File, folder: Folder) -> Outcomes:
    """For `stppcheck validate`."""
    for defect in read(file.path)[1]:
        yield file.finding("records-disagree", (), defect, involves=["certificate"])


def _defects(record: Record) -> list[str]:
    """A record is held to the requirements that its version of the spec had."""
    found = [] if record["digest"] == digest(record) else ["the digest does not match the content"]
    version = record["spec"]["version"]
    is_old = is_before(version, documents.version())
    expected = [each for each in adapter_requirements() if not is_before(version, each.since)]
    if gaps := list(_coverage(record, expected, is_old)):
        return found + gaps
    entries = {_present_id(each): each for each in record["requirements"]}
    for requirement in expected:
        contradictions = _contradictions(entries[requirement.id], requirement, record["adapter"])
        found += [f"{requirement.id}: {each}" for each in contradictions]
    return found + [
        f"{key} is {record.get(key)!r}, but the outcomes give {value!r}"
        for key, value in conclusion(record).items()
        if record.get(key) != value and not (is_old and key in _OF_ITS_OWN_SPEC)
    ]


def differences(record: Record, again: Record) -> list[str]:
    """How a re-run differs from the record. Residuals may differ from machine to machine."""
    if again["error"]:
        return [again["error"]]
    before, after = _repeatable(record), _repeatable(again)
    if not can_tell_the_model(record):  # It also had other capabilities and requirements.
        after = {
            key: value
            for key, value in after.items()
            if key not in ("adapter_sha256", "capabilities", "space", "recipe_sha256")
            and "not_applicable" not in (value, before.get(key) if value == "pass" else None)
        }
    found = [
        f"{key} was {before.get(key, 'absent')}, and is now {value}"
        for key, value in after.items()
        if before.get(key) != value and (key in before or value not in ("pass", "not_applicable"))
    ]
    if not can_tell_the_model(record):
        return found
    adapter, now = record["adapter"], again["adapter"]
    if not (same_model if adapter["answers"] else same_making)(adapter, now):
        found.append("the model is another: its code, its files or its answers have changed")
    bias, bias_again = record["nll_bias"] or 0, again["nll_bias"] or 0
    errors = sum(each.get("nll_bias_error") or 0 for each in (record, again))
    if not math.isclose(bias, bias_again, abs_tol=_BIAS_AGREEMENT + errors):
        found.append(f"nll_bias was {bias:.3g}, and is now {bias_again:.3g}")
    return found


def can_tell_the_model(record: Record) -> bool:
    """Spec 1.0 hashed a model in a way that no later release repeats."""
    return "answers" in (record["adapter"] or {})


def _repeatable(record: Record) -> Record:
    adapter = record["adapter"] or {}
    return {
        **{key: value for key, value in adapter.items() if key not in _COMPARED_APART},
        "the data's sha256": record["data"] and record["data"]["sha256"],
        **{_present_id(each): each["outcome"] for each in record["requirements"]},
    }


def _present_id(entry: Record) -> str:
    renamed = (each.id for each in adapter_requirements() if entry["id"] in each.formerly)
    return next(renamed, str(entry["id"]))


def _coverage(record: Record, expected: list[Requirement], is_old: bool) -> Iterator[str]:
    """An old record may also list requirements that have since been changed or withdrawn."""
    listed, known = list(map(_present_id, record["requirements"])), [each.id for each in expected]
    spec = f"spec {record['spec']['version']}"
    yield from (f"{each} of {spec} is missing" for each in known if each not in listed)
    yield from (f"{each} is listed twice" for each in known if listed.count(each) > 1)
    if not is_old:
        yield from (f"{each} is no requirement of {spec}" for each in listed if each not in known)


def _contradictions(
    entry: Record, requirement: Requirement, adapter: Record | None
) -> Iterator[str]:
    outcome = entry["outcome"]
    if entry["level"] != requirement.level:
        yield f"its level is {requirement.level}, not {entry['level']}"
    if outcome == "blocked":
        return
    has = (adapter["capabilities"] if adapter else []).__contains__
    applies = adapter is not None and requirement.applies(has)
    if applies == (outcome == "not_applicable"):
        yield f"its outcome is {outcome}, but it {'applies' if applies else 'does not apply'}"
    if outcome == "pass":
        if entry["details"]:
            yield "it passes, but a failure is described"
        if (entry["residual"] or 0) > (entry["tolerance"] or 0):
            yield f"it passes, but its residual {entry['residual']} is past the tolerance"
        # No check's share of the false-alarm rate is smaller than this.
        share = documents.document("spec.yaml")["false_alarm_rate"] / len(requirements())
        p_values = [each for each in entry["p_values"].values() if each is not None]
        if p_values and min(p_values) * len(p_values) < share:
            yield f"it passes, but it has a p-value of {min(p_values):.2g}"
