"""The audit of an evaluation's own targets, as its summary records it."""

from typing import Any

import numpy as np

from stppcheck.reference_impl.audit.bias import Bias
from stppcheck.reference_impl.audit.blindness import audit_draws, audit_rows
from stppcheck.reference_impl.audit.mass import audit_mass
from stppcheck.reference_impl.audit.targets import Targets
from stppcheck.reference_impl.evaluation.nll import stored_terms
from stppcheck.reference_impl.evaluation.plan import Plan
from stppcheck.reference_impl.evaluation.summaries import Columns
from stppcheck.reference_impl.law.law import Law
from stppcheck.reference_impl.seeds import derive_rng
from stppcheck.spec.contract import Contexts
from stppcheck.spec.documents import document

PART_METRICS = {"time": "temporal_nll", "place": "spatial_nll", "mark": "mark_nll"}


def audited(law: Law, rows: Columns, plan: Plan) -> dict[str, Any]:
    """The summary's `audit`, and under `void` the reason why no score of the result counts."""
    spec, rng = document("spec.yaml"), derive_rng(plan.settings.seed, "audit")
    targets = Targets(Contexts.before_targets(law.data, law.preset.min_history))
    alpha, work = (
        spec["false_alarm_rate"] / 3,
        spec["expensive_factor"] if law.preset.expensive else 1,
    )
    found: dict[str, Any] = {"void": None, "audit": None}
    if not len(targets):
        return found
    with np.errstate(all="ignore"):
        stored = {name: each[rows["defined"]] for name, each in stored_terms(rows).items()}
        sights = [audit_rows(law, targets, stored, alpha, rng)]
        if {"samples", "rollout"} & set(plan.sections):
            sights.append(audit_draws(law, targets, plan.draws, alpha, rng))
        reasons = [f"{each.convicted}; {each.cause}" for each in sights if each.convicted]
        if stored:
            mass = audit_mass(law, targets, alpha, work, rng)
            reasons += [each for each in (mass.convicted, mass.open) if each]
            leaked = (sights[0].convicted and sights[0].bias) or Bias(0.0, 0.0)
            parts = {PART_METRICS[name]: _record(each) for name, each in mass.parts.items()}
            whole = mass.bias + leaked if "total" in stored else None
            found["audit"] = _record(whole) | {"weights": mass.weights, "parts": parts}
    return found | {"void": ". Also, ".join(reasons) or None}


def _record(bias: Bias | None) -> dict[str, float | None]:
    value, error = (bias.value, bias.error) if bias else (None, None)
    return {"nll_bias": value, "nll_bias_error": error}
