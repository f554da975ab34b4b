"""What a reader of the headlines should know: why one is missing, and which checks failed."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from stppcheck.reference_impl.evaluation.summaries import Columns, average, difference, kept
from stppcheck.reference_impl.law.law import Law
from stppcheck.spec.contract import Floats
from stppcheck.spec.tolerance import Tolerance, tolerance

# A sound model's sample CRPS is this many standard errors off about once in a million runs.
STANDARD_ERRORS, ENOUGH_ROWS = 5.0, 100
WORTH_SAYING = 1e-4
MISSING_MASS = 0.05
ADVICE = "`pytest conformance` will say which is wrong"


def notes(law: Law, rows: Columns, summary: Mapping[str, Any]) -> list[str]:
    return [
        *_unfitted(law, summary),
        *_empty_sets(rows, summary),
        *_infinite(law, rows),
        *_lost_rows(rows, summary),
        *_disagreements(law, rows, summary),
        *_missing_mass(summary),
        *_derived_draws(law, summary),
    ]


def sample_check(rows: Columns) -> dict[str, float] | None:
    """The fair sample CRPS less the exact one: 0 but for Monte Carlo error."""
    if "smp_t_crps_fair" not in rows or "crps_exact" not in rows:
        return None
    gaps = kept(rows["smp_t_crps_fair"] - rows["crps_exact"])
    if len(gaps) < 2:
        return None
    error = gaps.std(ddof=1) / np.sqrt(len(gaps))
    return {"mean_difference": gaps.mean(), "standard_error": error, "n": len(gaps)}


def _unfitted(law: Law, summary: Mapping[str, Any]) -> Iterator[str]:
    if not summary["data"]["train"] and callable(getattr(law.preset.adapter, "fit", None)):
        yield "The adapter has `fit` but was given no --train, so it was not fitted to your data."


def _empty_sets(rows: Columns, summary: Mapping[str, Any]) -> Iterator[str]:
    config, events = summary["config"], rows["target"].max() + 1
    if not rows["defined"].any():
        needed = summary["adapter"]["min_history"]
        yield (
            f"No target is defined: the model needs {needed} events of history, and the longest "
            f"test sequence has {events} in all."
        )
    if "rollout" in summary and not summary["rollout"]["n_starts"]:
        needed = config["rollout"]["first"] + config["rollout"]["H"] + 1
        yield f"There are no rollouts: a start needs a sequence of {needed} events."


def _infinite(law: Law, rows: Columns) -> Iterator[str]:
    infinite = np.flatnonzero(np.isinf(rows.get("nll_v1", np.empty(0))))
    if len(infinite):
        row = infinite[0]
        place = np.array([rows[axis][row] for axis in law.space.of_places.names])
        at = f"at ({', '.join(f'{each:g}' for each in place)}), " if len(place) else ""
        why = (
            "has no density under the model"
            if law.space.of_places.contains(place)
            else f"lies outside the model's domain {law.preset.domain}"
        )
        yield (
            f"The NLL is infinite at {len(infinite)} of {rows['defined'].sum()} targets. "
            f"The first is {_event(rows, row)}, {at}which {why}."
        )


def _lost_rows(rows: Columns, summary: Mapping[str, Any]) -> Iterator[str]:
    blocks = summary.get("samples", {}).get("all_sampled", {}), summary.get("rollout", {})
    for block in blocks:
        lost = {
            key.removesuffix("_n_lost"): n
            for key, n in block.items()
            if key.endswith("_n_lost") and n
        }
        if lost:
            counts = ", ".join(
                f"{n} of {n + block[f'{key}_n']} in {key}" for key, n in lost.items()
            )
            yield f"Some rows have too few usable draws to be scored: {counts}."
    if share := blocks[0].get("frac_invalid_time_mean"):
        yield f"{share:.2%} of the drawn waits are NaN or not above 0, and were left out."
    if (share := average(rows.get("frac_invalid_place", np.empty(0)))) > 0:
        yield f"{share:.2%} of the draws have a wait but no finite place, which was left out."
    if share := blocks[1].get("frac_invalid"):
        yield f"{share:.2%} of the rollout paths ended early or were invalid, and were left out."
    if flat := summary.get("intensity", {}).get("slice_pearson_n_lost"):
        yield f"{flat} slices have no Pearson correlation, because an intensity is flat in space."


def _disagreements(law: Law, rows: Columns, summary: Mapping[str, Any]) -> Iterator[str]:
    if (negative := rows.get("d_lambda", np.empty(0)) < 0).any():
        first = _event(rows, negative.argmax())
        yield f"The compensator is below 0 at {negative.sum()} targets, first at {first}."
    if "nll_pkg" in rows:
        routes = tolerance("routes", law.preset.nll_kind, law.preset.precision)
        if where := _worst(rows, rows["nll_v1"], rows["nll_pkg"], routes):
            yield f"The NLL from its parts differs from log_prob's {where}; {ADVICE}."
    if "lambda_grid_at_y" in rows:
        # The table's error is controlled on average over the wait, and is larger at a kink.
        table = Tolerance(law.accuracy**0.5, law.accuracy**0.5)
        if where := _worst(rows, rows["d_lambda"].clip(min=0), rows["lambda_grid_at_y"], table):
            yield f"The tabulated compensator differs from the NLL's {where}; {ADVICE}."
    check = summary["diagnostics"].get("check_crps_fair_vs_exact")
    if check and check["n"] >= ENOUGH_ROWS:
        slack = law.accuracy * np.nanmean(rows["crps_exact"])
        if abs(check["mean_difference"]) > STANDARD_ERRORS * check["standard_error"] + slack:
            yield (
                f"The sample CRPS differs from the exact one by {check['mean_difference']:.2g} ± "
                f"{check['standard_error']:.1g}, so the sampler and the compensator disagree; "
                f"{ADVICE}."
            )
    for integral, error in law.errors.items():
        if error > max(10 * law.accuracy, WORTH_SAYING):
            yield (
                f"The kit's own numerics give {integral} only to about {error:.0e} relative, and "
                "the scores that rest on it are no closer."
            )


def _missing_mass(summary: Mapping[str, Any]) -> Iterator[str]:
    """Missing mass never flatters a model and never voids its result, but it is worth knowing."""
    audit = summary["audit"] or {}
    pieces = {
        "the next event": audit,
        "the opening of a window": audit.get("windows", {}).get("opening", {}),
    }
    for what, each in pieces.items():
        bias, error = each.get("nll_bias"), each.get("nll_bias_error")
        if (
            bias is not None
            and bias > MISSING_MASS + 3 * error
            and not summary["adapter"]["defective"]
        ):
            yield (
                f"The audit found a mass of only {np.exp(-bias):.2g} for {what}. Unless it missed "
                f"a narrow mode, the NLL is too high; {ADVICE}."
            )


def _derived_draws(law: Law, summary: Mapping[str, Any]) -> Iterator[str]:
    run, made = summary["sections"]["run"], []
    if {"samples", "rollout"} & set(run) and not law.has("own_sampler"):
        made.append("the next event")
    if "samples" in run and law.has("place_sampler") and not law.has("sample_space"):
        made.append("the place at a given time")
    if made:
        yield (
            f"stppcheck derived the draws of {' and of '.join(made)} from the model's densities, "
            "so their scores say nothing of a sampler of its own."
        )


def _worst(rows: Columns, values: Floats, others: Floats, allowed: Tolerance) -> str | None:
    gaps = difference(values, others)
    gaps = np.where(gaps > allowed.at(values), gaps, 0.0)
    return f"by {gaps.max():.2g} at {_event(rows, gaps.argmax())}" if gaps.any() else None


def _event(rows: Columns, row: np.intp) -> str:
    return f"event {rows['target'][row]} of sequence {rows['seq'][row]} (counted from 0)"
