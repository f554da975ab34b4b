"""Our `metrics.json` against the evaluation in its folder, which it is read off."""

from typing import Any

import numpy as np

from stppcheck.conformance.validation.checks.metrics import entries, is_ours, per_event
from stppcheck.conformance.validation.folder import File, Folder, Outcomes
from stppcheck.reference_impl.evaluation import profiles
from stppcheck.reference_impl.evaluation.summaries import Columns, mean
from stppcheck.spec.contract import Floats
from stppcheck.spec.metric import metrics

Entry = dict[str, Any]
_COUNTS = ("n", "n_infinite", "n_lost")
_ARRAYS_BEHIND = {
    "mean_seq_nll": ["nll_v1"],
    "temporal_pit": ["smp_t_pit_rand"],
    "spatial_pit": ["smp_s_pit_x", "smp_s_pit_y", "smp_s_pit_z"],
}


def read_off(report: File, folder: Folder) -> Outcomes:
    summary, columns = folder["evaluation-summary"], folder["per-context"].content
    if not is_ours(report):
        return
    if manifest := folder.get("metrics-manifest"):
        same = {
            "source_run": {key: summary.at("adapter", key) for key in ("preset", "nll_kind")},
            "data": {"sha256": summary.at("data", "test", "sha256")},
        }
        yield from manifest.expect((), same, "differs from summary.json", involves=["data", "kind"])
    stored, scores = per_event(folder), _scores(columns)
    for name, entry in entries(report).items():
        if not entry["available"] or name not in metrics():
            continue
        section = str(metrics()[name].section)
        involves = [name, section, *scores.get(name, (None, _ARRAYS_BEHIND.get(name, [])))[1]]
        if name in stored and name in scores:
            message = "does not follow from per_context.npz"
            yield from stored[name].expect_rows(
                "values", scores[name][0], message, involves=involves
            )
        if name in stored:
            rows = stored[name].content["values"]
            due = columns.get("defined" if section == "nll" else "sampled", np.zeros(0, bool))
            expected: Entry = {"n_lost": int(due.sum() - (~np.isnan(rows)).sum())}
        else:
            expected = _from_summary(name, summary, columns)
        message = "is not what the evaluation gives"
        yield from report.expect((name,), expected, message, "summary-mismatch", involves)
        if name not in stored and "value" not in expected:
            yield report.unchecked(f"`{name}`, whose rows are not stored")


def _scores(columns: Columns) -> dict[str, tuple[Floats, list[str]]]:
    """The rows of each metric that follow from these arrays, and the arrays that they use."""
    copies = profiles.SAMPLE_ARRAYS | profiles.NLL_PARTS | {"test_nll": "nll_v1"}
    found = {name: (columns[each], [each]) for name, each in copies.items() if each in columns}
    # Version 1 stores the terms of the NLL, and not its parts.
    if "log_ps" in columns and "nll_place" not in columns:
        found["spatial_nll"] = -columns["log_ps"], ["log_ps"]
    if {"d_lambda", "log_lambda_ground"} <= columns.keys() and "nll_time" not in columns:
        compensator = columns["d_lambda"]
        scores = np.where(
            np.isposinf(compensator), np.inf, compensator - columns["log_lambda_ground"]
        )
        found["temporal_nll"] = scores, ["d_lambda", "log_lambda_ground"]
    return found


def _from_summary(name: str, summary: File, columns: Columns) -> Entry:
    def copied(*block: str, **keys: str) -> Entry:
        values = summary.at(*block) or {}
        return {field: values[key] for field, key in keys.items() if key in values}

    def with_counts(block: str, key: str) -> Entry:
        return copied(block, value=key, **{count: f"{key}_{count}" for count in _COUNTS})

    sampled = ("samples", "all_sampled")
    if name == "mean_seq_nll" and "nll_v1" in columns:
        defined = columns["defined"]
        ranks = np.unique(columns["seq"][defined], return_inverse=True)[1]
        block = mean(profiles.sequence_means(columns["nll_v1"][defined], ranks))
        return {"value": block.pop("mean")} | block
    if name == "window_nll":
        return profiles.of_windows(summary.at("window"))
    if metrics()[name].section == "marks":
        return profiles.of_marks(name, summary.at("marks"))
    if name == "temporal_pit":
        return copied(*sampled, "t_pit_rand_ks", value="ks", n="n")
    if name == "spatial_pit":
        return copied(*sampled, value="s_pit_marg_ks_mean") | copied(*sampled, "s_pit_x_ks", n="n")
    if name == "rollout_invalid_share":
        return with_counts("rollout", "frac_invalid")
    if stem := profiles.ROLLOUT_KEYS.get(name):
        keys = {
            str(h): f"{stem}{h}"
            for h in metrics()["rollout_time_energy_score"].parameters["horizons"]
        }
        curve = copied("rollout", **keys)
        return with_counts("rollout", keys[[*curve][-1]]) | {"curve": curve} if curve else {}
    if metrics()[name].section == "intensity":
        value = copied("intensity", value=profiles.SURFACE_KEYS.get(name, name), n="n_points")
        return value | copied("intensity", n=f"{name}_n", n_lost=f"{name}_n_lost")
    return copied("rollout", n="n_starts") if metrics()[name].section == "rollout" else {}
