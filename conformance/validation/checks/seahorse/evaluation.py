"""What only the summary of Seahorse's `run_eval` holds."""

from typing import Any

import numpy as np

from stppcheck.conformance.validation.agreement import is_finite
from stppcheck.conformance.validation.checks.sections import (
    is_ours,
)
from stppcheck.conformance.validation.folder import File, Folder, Outcomes
from stppcheck.reference_impl.evaluation.summaries import (
    Columns,
    average,
    difference,
    ks,
    quantile,
    row_set,
)
from stppcheck.reference_impl.scoring import time_rescaling_pit
from stppcheck.spec.tolerance import tolerance


def nll_section(summary: File, columns: Columns, ours: dict[str, Any]) -> dict[str, Any]:
    """Where Seahorse's `nll` differs from ours: a NaN row is counted, and spoils its mean."""
    nll, defined = columns["nll_v1"], columns["defined"]
    legacy = np.where(defined, nll, 0.0)
    found: dict[str, Any] = {
        "legacy_protocol_mean": average(legacy),
        "legacy_protocol_n": len(legacy),
    }
    for name in ("nll_defined", "nll_common"):
        found[f"{name}_n"] = ours[f"{name}_n"] + ours[f"{name}_n_lost"]
        if ours[f"{name}_n_lost"] and not is_finite(summary.at("nll", f"{name}_mean")):
            found[f"{name}_mean"] = np.nan
    if "nll_pkg" in columns:
        checked = np.isfinite(columns["nll_pkg"])
        found["v1_legacy_mean_on_checked"] = np.mean(legacy[checked]) if checked.any() else np.nan
        due = defined & (columns["seq"] < (summary.at("nll", "pkg_check_seqs") or 0))
        gaps = np.abs(columns["nll_pkg"] - nll)[due]
        compared = len(gaps) and summary.at("adapter", "family") != "nll_only"
        found["max_abs_diff_pkg_vs_v1_defined"] = gaps.max() if compared else np.nan
        found["mean_abs_diff_pkg_vs_v1_defined"] = gaps.mean() if compared else np.nan
    return found


def training_quadrature(columns: Columns, first: int) -> dict[str, Any]:
    coarse = columns["d_lambda_nll_path"]
    return {
        "median_abs_diff": quantile(difference(coarse, columns["d_lambda"]), 0.5),
        "pit_ks_nll_path": ks(time_rescaling_pit(coarse[row_set("common", columns, first)])),
    }


def training_record(summary: File, folder: Folder) -> Outcomes:
    mean, run = summary.at("nll", "nll_defined_mean"), folder["run-result"]
    if mean is None or is_ours(summary):
        return
    if run.at("test_nll_scored_contexts") != summary.at("nll", "nll_defined_n"):
        yield summary.unchecked("the NLL against run_result.json, which scored other targets")
    elif run.at("nll_report_space") == "raw" or summary.at("adapter", "family") == "nll_only":
        within = tolerance("routes", summary.at("adapter", "nll_kind"), "float32")
        message = "is not the evaluation's `nll_defined_mean`"
        yield from run.expect(
            ("test_nll",), mean, message, involves=["nll_v1", f"{run.root} nll"], within=within
        )
