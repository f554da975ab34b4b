"""Seahorse's summary of a calibration, against its `per_target.npz`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from stppcheck.conformance.validation.agreement import FLOAT32, FLOAT64, is_finite
from stppcheck.conformance.validation.checks.calibration import quantiles_in_order
from stppcheck.conformance.validation.checks.contexts import (
    at_most,
    pit_rows,
    tabulated_compensator,
)
from stppcheck.conformance.validation.checks.sections import as_one_if_many, mismatches
from stppcheck.conformance.validation.findings import EVERYTHING, Finding
from stppcheck.conformance.validation.folder import File, Folder, Outcomes
from stppcheck.reference_impl.evaluation.summaries import (
    Columns,
    average,
    difference,
    quantile,
    summarise,
)
from stppcheck.spec.contract import Bools, Floats, NllKind
from stppcheck.spec.metric import metrics
from stppcheck.spec.tolerance import tolerance

_COPIED_BLOCKS = ("pit", "crps", "point_forecast", "spatial")
_REPRODUCTION = "campaign_nll_reproduction"


def left_behind(checkpoint: File, folder: Folder) -> Outcomes:
    yield checkpoint.finding("unfinished-run", "", "a calibration stopped here before its end")


def finished(summary: File, folder: Folder) -> Outcomes:
    yield from folder.require("per-target")
    if errors := summary.at("errors"):
        message = f"{len(errors)} batches of targets raised an exception"
        yield summary.finding("unfinished-run", ("errors",), message, errors[0], None, EVERYTHING)
    scored, total = summary.at("n_targets_scored"), summary.at("n_targets_total")
    if scored != total:
        code = "partial-data" if summary.at("args", "limit") == scored else "unfinished-run"
        message = "is not `n_targets_total`"
        yield summary.finding(code, ("n_targets_scored",), message, scored, total, ["size"])


def settings(summary: File, folder: Folder) -> Outcomes:
    message = "differs from the same record elsewhere"
    campaign = summary.at("campaign_binding") or {}
    shared = {key: campaign[key] for key in summary.at("evaluation_binding") if key in campaign}
    yield from summary.expect(("evaluation_binding",), shared, message, involves=["binding"])
    if c := summary.at("c_raw"):
        derived = {"c_hours": c * _hours(summary), "tau_max_raw": c * summary.at("tau_factor")}
        yield from summary.expect((), derived, "does not follow from c", involves=EVERYTHING)
    scales = summary.at("coordinate_transform") or {}
    if {"time_scale", "space_scale"} <= scales.keys():
        key = "log_raw_volume_per_normalized_volume"
        volume = np.log([scales["time_scale"], *scales["space_scale"]]).sum()
        expected = {key: volume, "coordinate_transform": {key: volume}}
        message = "is not the log of the product of the scales"
        yield from summary.expect((), expected, message, "unit-conversion", ["volume"])


def _hours(summary: File) -> float:
    return float(summary.at("hours_per_raw_unit") or np.nan)


def rows(summary: File, folder: Folder) -> Outcomes:
    file = folder["per-target"]
    for name, least in (("sequence_index", 0), ("target_event_index", 1)):
        falls = np.diff(file.content[name], prepend=-1) < least
        yield from file.reject_rows(name, falls, "is out of order", "broken-index", EVERYTHING)
    size = {"n_targets_scored": len(file.content["pit"])}
    message = "is not the number of rows"
    yield from summary.expect((), size, message, "summary-mismatch", ["size", *EVERYTHING])
    yield from pit_rows(file, "pit", "d_lambda")
    yield from at_most(file, "crps_raw", summary.at("c_raw"), "c")
    yield from quantiles_in_order(file)
    if "c_raw" in summary.content and "tau_grid_raw" in file.content:
        nodes = len(file.content["tau_grid_raw"])
        yield from summary.expect(("tau_grid_n",), nodes, "is not the length of the stored grid")
        power = metrics()["crps_grid"].parameters["power"]
        grid = summary.at("c_raw") * summary.at("tau_factor") * np.linspace(0, 1, nodes) ** power
        yield from file.expect_rows("tau_grid_raw", grid, "does not follow from c", involves=["c"])


def data(summary: File, folder: Folder) -> Outcomes:
    assert folder.test
    file, lengths = folder["per-target"], folder.test.lengths
    events, message = file.content["target_event_index"], "is not the test data's"
    times = np.concatenate([each.times for each in folder.test.sequences])
    beyond = events >= len(times)
    yield from file.reject_rows("target_event_index", beyond, message, "data-mismatch", ["data"])
    if beyond.any():
        return
    numbers = np.repeat(np.arange(len(lengths)), lengths)
    yield from file.expect_rows(
        "sequence_index", numbers[events], message, "data-mismatch", ["data"]
    )
    # The models see float32 times.
    waits, allowed = times[events] - times[events - 1], FLOAT32.at(times[events])
    wrong = np.abs(file.content["y_raw"] - waits) > allowed
    yield from file.reject_rows("y_raw", wrong, message, "data-mismatch", ["data"], waits)
    if summary.at("evaluation_binding", "test_split_sha256") != folder.test.file_sha256:
        yield summary.unchecked("the locations: its hash is of the campaign's own copy of the data")


def summary(file: File, folder: Folder) -> Outcomes:
    columns = folder["per-target"].content
    everything = _block(file, columns, np.ones(len(columns["pit"]), dtype=bool))
    copies = {name: everything[name] for name in _COPIED_BLOCKS}
    blocks = {("all_targets",): everything, (): copies | _checks(file, columns)}
    if "mask_excluded" in columns and file.at("masked", "n_unmatched_targets") == 0:
        blocks["masked", "retained_targets"] = _block(file, columns, ~columns["mask_excluded"])
    elif "masked" in file.content:
        yield file.unchecked("`masked`: the rows do not say which targets it retains")
    sources = _with_censored(columns)
    yield from as_one_if_many(
        [
            each
            for at, block in blocks.items()
            for each in mismatches(file, at, "calibration", block, sources)
        ]
    )
    if not is_finite(file.at("pit", "mean")):
        yield file.finding("nan-headline", ("pit", "mean"), "no target has a PIT", involves=["pit"])
    elif lost := everything["pit"]["n_nonfinite"]:
        yield file.finding("partial-data", ("pit", "n_nonfinite"), f"{lost} targets have no PIT")


def _with_censored(columns: Columns) -> dict[str, Any]:
    """Seahorse leaves out a quantile that lies beyond its grid, where we censor it at c."""
    median = np.where(np.isfinite(columns["q50_raw"]), columns["q50_raw"], np.nan)
    reached = np.isfinite(columns["q10_raw"] + columns["q90_raw"])
    ends = {name: np.where(reached, columns[name], np.nan) for name in ("q10_raw", "q90_raw")}
    return {
        **columns,
        **ends,
        "q50_raw": median,
        "q50_censored": median,
        "y_censored": columns["y_raw"],
    }


def _block(file: File, columns: Columns, chosen: Bools) -> dict[str, Any]:
    """Seahorse's results on the chosen rows: ours, and its values in hours."""
    lone = ("tau_grid_raw", "predictive_subset_ids")
    rows = _with_censored(
        {name: each[chosen] for name, each in columns.items() if name not in lone}
    )
    block = {name: dict[str, Any]() for name in _COPIED_BLOCKS} | summarise("calibration", rows)
    block["pit"]["n_nonfinite"] = int(np.isnan(rows["pit"]).sum())
    hours, waits = _hours(file), rows["y_raw"]
    if block["crps"]["n"]:
        scored = rows["crps_subset_mask"] & np.isfinite(rows["crps_raw"])
        block["crps"] |= _in_hours("crps_c_{}_hours", rows["crps_raw"][scored], hours)
        block["crps"]["frac_y_above_c"] = np.mean(waits[scored] > (file.at("c_raw") or np.inf))
    if block["point_forecast"]["n"]:
        block["point_forecast"] |= {
            **_in_hours("median_abs_error_hours_{}", np.abs(rows["q50_raw"] - waits), hours),
            **_in_hours("observed_wait_hours_{}", waits, hours),
            "frac_median_censored_beyond_grid": np.isnan(rows["q50_raw"]).mean(),
        }
    return block


def _in_hours(key: str, values: Any, hours: float) -> dict[str, float]:
    return {
        key.format("mean"): average(values) * hours,
        key.format("median"): quantile(values, 0.5) * hours,
    }


def _checks(file: File, columns: Columns) -> dict[str, Any]:
    """The stored checks, as far as the rows give them."""
    found: dict[str, Any] = {}
    if "c_raw" in file.content:
        gaps = difference(columns["lambda_grid_at_y"], columns["d_lambda"])
        relative = gaps / np.maximum(np.abs(columns["d_lambda"]), 1e-6)
        found["check_grid_vs_nll_compensator"] = {
            "n": int(np.isfinite(columns["lambda_grid_at_y"]).sum()),
            "max_abs": quantile(gaps, 1),
            "median_rel": quantile(relative, 0.5),
            "max_rel": quantile(relative, 1),
        }
        found["crps_scope"] = {"n_crps_targets": int(columns["crps_subset_mask"].sum())}
    if file.at(_REPRODUCTION, "n") is not None:
        nll = _nll(columns)
        found[_REPRODUCTION] = {
            "n": len(nll),
            "mean_nll_here": average(nll),
            "n_nonfinite_here": int((~np.isfinite(nll)).sum()),
        }
    return found


def _nll(columns: Columns) -> Floats:
    return columns.get("nll_campaign_path", np.full(len(columns["pit"]), np.nan))


def routes(summary: File, folder: Folder, grid_error: float) -> Outcomes:
    columns = folder["per-target"].content
    kind: NllKind = "exact" if summary.at("nll_path") == "closed_form" else "exact_ode"
    nll = _nll(columns)
    allowed = float(tolerance("routes", kind, "float32").at(quantile(np.abs(nll), 1)))
    stored = [("checks_max", key) for key in summary.at("checks_max") if key.startswith("check_")]
    for place in [*stored, (_REPRODUCTION, "max_abs_diff"), (_REPRODUCTION, "mean_abs_diff")]:
        if (summary.at(*place) or 0) > allowed:
            message = f"is past the tolerance of {allowed:.2g}"
            yield summary.finding(
                "routes-disagree", place, message, summary.at(*place), None, ["routes"]
            )
    yield from _campaign_nll(summary, average(nll))
    if "c_raw" in summary.content:
        inside = columns["y_raw"] <= summary.at("tau_max_raw")
        hazards = {name: columns[name][inside] for name in ("lambda_grid_at_y", "d_lambda")}
        within = tolerance("compensator", kind, "float32")
        yield from tabulated_compensator(
            summary,
            ("check_grid_vs_nll_compensator",),
            hazards,
            within,
            grid_error,
            summary.at("tau_grid_n"),
        )


def _campaign_nll(summary: File, mean: float) -> Iterator[Finding]:
    """The campaign's NLL is the mean of these rows, but for the gap that the file records."""
    gap, message = summary.at(_REPRODUCTION, "mean_abs_diff"), "is not the mean of the rows' NLL"
    if not is_finite(gap):
        return
    if summary.at(_REPRODUCTION, "targets_aligned") is False:
        place = (_REPRODUCTION, "targets_aligned")
        yield summary.finding("broken-index", place, "the campaign scored other targets")
    expected: dict[str, Any] = {_REPRODUCTION: {"mean_nll_stored": mean}}
    if summary.at("n_targets_scored") == summary.at("n_targets_total"):
        expected["campaign_raw_next_event_nll"] = mean
    within = replace(FLOAT64, absolute=FLOAT64.absolute + gap)
    yield from summary.expect((), expected, message, "summary-mismatch", [_REPRODUCTION], within)
