"""The content of `certificate.json`, and what follows from its outcomes."""

import hashlib
import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from stppcheck.adapters.local_files import text_sha256
from stppcheck.reference_impl.files import strict
from stppcheck.reference_impl.law.facts import declared_facts
from stppcheck.spec.capability import follows
from stppcheck.spec.contract import METHODS
from stppcheck.spec.documents import ROOT, Needs, document, is_before
from stppcheck.spec.requirement import Requirement, requirements
from stppcheck.spec.space import Space

Record = dict[str, Any]

FILE, FORMAT, FORMAT_VERSION = "certificate.json", "stppcheck.certificate", 1
RULES = document("certificate.yaml")


def adapter_requirements() -> list[Requirement]:
    return [each for each in requirements().values() if each.subject == "adapter"]


def capabilities(has: Callable[[str], bool]) -> list[str]:
    """The preset's answers to everything that a requirement may ask of it."""
    gates = [gate for each in adapter_requirements() for gate in (each.needs, each.unless) if gate]
    names = {name for gate in gates for needed in gate.alternatives for name in needed}
    return sorted(filter(has, names.union(METHODS, document("capabilities.yaml"))))


def sealed(facts: Mapping[str, Any]) -> Record:
    """The record of a run's facts, with their conclusion and its digest."""
    facts = strict(facts)
    record = {"format": FORMAT, "format_version": FORMAT_VERSION, **conclusion(facts), **facts}
    record["limits"] = RULES["limits"]
    return record | {"digest": digest(record)}


def digest(record: Mapping[str, Any]) -> str:
    """SHA-256 of the record without its digest, as ASCII JSON with sorted keys and no spaces."""
    content = {key: value for key, value in record.items() if key != "digest"}
    text = json.dumps(content, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def spec_sha256() -> str:
    return text_sha256(path for path in ROOT.rglob("*") if path.suffix in (".yaml", ".json", ".py"))


def conclusion(facts: Mapping[str, Any]) -> Record:
    """The verdict and what it earns. `certify` writes this, and `verify` derives it again."""
    results = facts["requirements"]
    reasons = _reasons(facts)
    crashed = facts["error"] or any(each["outcome"] == "error" for each in blocking(facts))
    biases = [each["measured"] for each in results if each["measured"].get("nll_bias") is not None]
    bias: Record = max(biases, key=lambda each: abs(each["nll_bias"]), default={})
    return {
        "certified": not reasons,
        "verdict": "error" if crashed else "not_certified" if reasons else "certified",
        "reasons": reasons,
        "tier": None if reasons else next(iter(_earned("tiers", facts["adapter"])), None),
        "profiles": [] if reasons else _earned("profiles", facts["adapter"]),
        "nll_bias": bias.get("nll_bias"),
        "nll_bias_error": bias.get("nll_bias_error"),
        "not_tested": [
            each["id"] for each in results if each["outcome"] in ("not_applicable", "blocked")
        ],
    }


def caveat(record: Mapping[str, Any]) -> str | None:
    """What a certificate's version of the spec left unchecked."""
    version = record["spec"]["version"]
    unaudited = f"a spec {version} certificate did not check the scored targets"
    return unaudited if is_before(version, RULES["audited_since"]) else None


def blocking(facts: Mapping[str, Any]) -> list[Record]:
    """The MUST requirements that were checked and did not pass."""
    return [
        each
        for each in facts["requirements"]
        if each["level"] == "MUST" and each["outcome"] in ("fail", "error", "inconclusive")
    ]


def _reasons(facts: Mapping[str, Any]) -> list[str]:
    outcomes = [each["outcome"] for each in facts["requirements"]]
    reasons = [facts["error"]] if facts["error"] else []
    reasons += [f"{each['id']}: {each['outcome']}" for each in blocking(facts)]
    if not reasons and ("blocked" in outcomes or not facts["adapter"]):
        reasons.append("not every requirement was checked")
    if facts["run"]["effort"] not in RULES["efforts"]:
        reasons.append(f"a {facts['run']['effort']} run does not certify")
    return reasons


def _earned(kind: str, adapter: Mapping[str, Any]) -> list[str]:
    """The tiers or profiles that the checked capabilities unlock."""
    checked = {name.removeprefix("approximate_") for name in adapter["capabilities"]}
    # Certificates of spec 1.0 list no facts, and all are of unmarked events in the plane.
    if "no_places" not in checked and "places" not in checked:
        known = declared_facts(Space.declared(domain=adapter["domain"]), adapter["nll_kind"])
        checked |= set(filter(known.__getitem__, known))
    has = partial(follows, given=checked.__contains__)
    return [name for name, needs in RULES[kind].items() if Needs.parse(needs).met_by(has)]
