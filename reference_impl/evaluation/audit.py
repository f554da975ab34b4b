"""The audit of an evaluation's own targets and windows, as its summary records it."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.audit.atoms import audit_atoms
from stppcheck.reference_impl.audit.bias import Bias
from stppcheck.reference_impl.audit.blindness import audit_rows
from stppcheck.reference_impl.audit.draws import audit_draws
from stppcheck.reference_impl.audit.mass import audit_mass
from stppcheck.reference_impl.audit.targets import Targets
from stppcheck.reference_impl.batches import spread
from stppcheck.reference_impl.evaluation import windows
from stppcheck.reference_impl.evaluation.nll import stored_terms
from stppcheck.reference_impl.evaluation.plan import Plan
from stppcheck.reference_impl.evaluation.summaries import Columns, columns_of, difference
from stppcheck.reference_impl.files import strict
from stppcheck.reference_impl.law.law import SIZES, Law
from stppcheck.reference_impl.seeds import derive_rng
from stppcheck.spec.contract import Contexts, Floats
from stppcheck.spec.documents import document

PART_METRICS = {"time": "temporal_nll", "place": "spatial_nll", "mark": "mark_nll"}
# The rows, the draws, the mass and the windows' openings share the chance of a false alarm.
ALPHA = document("spec.yaml")["false_alarm_rate"] / 4
OPENINGS = SIZES["window_openings"]
_NONE = Bias(0.0, 0.0)


def audited(
    law: Law, rows: Columns, window: Mapping[str, Any] | None, plan: Plan
) -> dict[str, Any]:
    """The summary's `audit`, and under `void` the reason why no score of the result counts."""
    rng = derive_rng(plan.settings.seed, "audit")
    targets = Targets(Contexts.before_targets(law.data, law.preset.min_history))
    if not len(targets):
        return {"void": None, "audit": None}
    stored = {name: each[rows["defined"]] for name, each in stored_terms(rows).items()}
    # No section reads intensity_grid beside these two, and a slow one would be most of the audit.
    is_unread = law.has("no_marks") and law.has("ground_intensity") and law.has("factors")
    read = law.without("intensity_grid") if is_unread else law
    sights, record = [audit_rows(read, targets, stored, ALPHA, rng)], None
    if {"samples", "rollout"} & set(plan.sections):
        sights.append(audit_draws(law, targets, plan.draws, ALPHA, rng))
    if stored and not sights[0].convicted:
        sights[0] = audit_atoms(law, targets, stored.get("total"))
    reasons = [f"{each.convicted}; {each.cause}" for each in sights if each.convicted]
    if stored:
        work = document("spec.yaml")["expensive_factor"] if law.preset.expensive else 1
        stretches = _stretches(law, targets) if window else None
        mass = audit_mass(law, targets, ALPHA, work, rng, stretches)
        reasons += filter(None, (mass.convicted, mass.open))
        whole = mass.bias + ((sights[0].convicted and sights[0].bias) or _NONE)
        parts = {PART_METRICS[name]: _record(each) for name, each in mass.parts.items()}
        record = _record(whole if "total" in stored else None)
        record |= {"weights": mass.weights, "parts": parts}
        if window:
            faults, record["windows"], total = _windows(law, targets, window, mass.quiet, rng)
            reasons += faults
            total += _times(len(targets), whole)
            parts["window_nll"] = _record(_times(1 / window["n_events"], total))
    return {"void": ". Also, ".join(reasons) or None, "audit": record}


def seal(summary: Mapping[str, Any]) -> str:
    """A checksum of the audit's outcome. It shows an edit, and is no signature."""
    audit = summary["audit"] or {}
    blocks = {"": audit} | audit.get("parts", {}) | audit.get("windows", {})
    figures = {
        name: [each.get(key) for key in ("nll_bias", "nll_bias_error", "weights")]
        for name, each in blocks.items()
        if isinstance(each, Mapping)
    }
    outcome = strict([summary["void"] is not None, figures])
    return hashlib.sha256(json.dumps(outcome, sort_keys=True).encode()).hexdigest()


def _stretches(law: Law, targets: Targets) -> Floats:
    """As many of the windows' last quiet stretches as of ordinary waits."""
    start, end = windows.spans(law.data).T
    last = [each.times[-1] if len(each) else t0 for each, t0 in zip(law.data, start, strict=True)]
    waits = targets.waits[spread(len(targets), 1024)]
    lengths = np.append(np.resize(end - last, len(waits)), waits)
    return np.asarray(lengths[lengths > 0])


def _windows(
    law: Law, targets: Targets, window: Mapping[str, Any], quiet: Bias | None, rng: Generator
) -> tuple[list[str], dict[str, Any], Bias]:
    """The faults, the record, and the bias in nats of all that windows add to their targets."""
    faults = list(_disagreement(law, columns_of(window["per_sequence"])))
    record = {"quiet_stretch": _record(quiet)}
    total = _times(sum(len(each) > 0 for each in law.data), quiet or _NONE)
    if count := sum(not each.before_window for each in law.data):
        opening, first = law.from_the_opening(), _first_events(law, targets, rng)
        mass = audit_mass(opening, first, ALPHA, OPENINGS["work"], rng, _stretches(law, first))
        seen = (each for each in (mass.convicted, mass.open) if each)
        faults += [each.replace("the scored targets", "the windows' first events") for each in seen]
        record["opening"] = _record(mass.quiet)
        total += _times(count, mass.quiet or _NONE)
    return faults, record, total


def _first_events(law: Law, targets: Targets, rng: Generator) -> Targets:
    """Openings of windows, each with a first event: its own once, and then those of `targets`.

    The events only show the audit where to look, so their waits are spread out.
    """
    opened, count = [each for each in law.data if not each.before_window], OPENINGS["events"]
    chosen, sequences = np.arange(count) * len(opened) // count, []
    for k, target in enumerate(np.resize(spread(len(targets), count), count)):
        own, last = opened[chosen[k]], targets.contexts.last[target]
        start = windows.spans([own])[0, 0]
        if (k and chosen[k] == chosen[k - 1]) or not len(own) or own.times[0] == start:
            other = targets.contexts.sequences[targets.contexts.row[target]][last + 1 : last + 2]
            time = max(start + targets.waits[target] * rng.lognormal(), np.nextafter(start, np.inf))
            own = replace(own, times=np.array([time]), locations=other.locations, marks=other.marks)
        sequences.append(own)
    return Targets(windows.opened(sequences, sequences[0][:1]))


def _disagreement(law: Law, pieces: Columns) -> Iterator[str]:
    """A model's own likelihood of a window must be the one that its pieces add up to."""
    # After history the scores do not rest on this, and it would cost more than all of them.
    some = [k for k, each in enumerate(law.data) if each.before_window <= SIZES["window_history"]]
    if not (some and law.has("window_log_prob") and law.has("exact_tier")):
        return
    until_end, until_start = windows.own_nll(law, [law.data[k] for k in some])
    own, summed = until_end - until_start, pieces["nll"][some]
    room = law.tolerance("scored_rows").at(until_end)
    room = room + (pieces["n_events"][some] + 1) * law.tolerance("compensator").at(1.0)
    for k in np.flatnonzero(~(difference(own, summed) <= room) & np.isfinite(summed))[:1]:
        yield (
            f"window_log_prob gives sequence {some[k]} (counted from 0) the NLL {own[k]:.6g}, but "
            f"its events and quiet stretches add up to {summed[k]:.6g}"
        )


def _times(factor: float, bias: Bias) -> Bias:
    return Bias(factor * bias.value, factor * bias.error)


def _record(bias: Bias | None) -> dict[str, Any]:
    value, error = (bias.value, bias.error) if bias else (None, None)
    return {"nll_bias": value, "nll_bias_error": error}
