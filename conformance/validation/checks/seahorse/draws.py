"""Seahorse's predictive scores, by its own definitions, from the draws that it stores."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from stppcheck.conformance.validation.agreement import FLOAT32
from stppcheck.conformance.validation.checks.contexts import targets_in_order
from stppcheck.conformance.validation.checks.metrics import per_event, stored_draws
from stppcheck.conformance.validation.findings import EVERYTHING, Finding
from stppcheck.conformance.validation.folder import File, Folder, Outcomes
from stppcheck.reference_impl.evaluation.summaries import Columns, average, kept
from stppcheck.reference_impl.scoring import crps_empirical, ks_distance
from stppcheck.spec.contract import Floats


def index(report: File, folder: Folder) -> Outcomes:
    yield from (each.involving(*EVERYTHING) for each in _index(folder))
    if stored_draws(folder) is None:
        yield report.unchecked("the scores against their draws, which are not in this folder")


def _index(folder: Folder) -> Iterator[Finding]:
    file, draws = folder["context-index"], stored_draws(folder)
    columns, code = file.content, "broken-index"
    yield from targets_in_order(file, "sequence_index", "target_event_index")
    last = np.diff(columns["sequence_index"], append=-1) != 0
    yield from file.expect_rows("is_last_context", last, "does not end its sequence", code)
    yield from file.expect_rows("history_length", columns["target_event_index"], "is wrong", code)
    counts = {
        "n_sequences": int(last.sum()),
        "n_contexts": len(last),
        "n_last_contexts": int(last.sum()),
        "n_sampling_failures": int((~columns["sampling_succeeded"]).sum()),
    }
    message = "is not what the index gives"
    for each in folder.sound("metrics-manifest") + folder.sound("next-event-summary"):
        yield from each.expect(("evaluation_task",), counts, message, "summary-mismatch")
    if draws:
        for name, expected in columns.items():
            yield from draws.expect_rows(name, expected, f"differs from {file.path.name}", code)
        times, ends = draws.content["true_next_times"], draws.content["history_end_times"]
        before = np.where(draws.content["target_event_index"] > 1, np.roll(times, 1), ends)
        message = "is not the time of the target before"
        yield from draws.expect_rows("history_end_times", before, message, within=FLOAT32)
        size = {"k_pred": draws.content["next_times"].shape[1]}
        yield from folder["metrics-manifest"].expect(("execution",), size, "is not the draws' K")
        for each in folder.sound("predictive-samples-manifest"):
            if each.path.parent == draws.path.parent:
                yield from each.expect(("metadata",), counts | size, "is not what the draws give")


def scores(report: File, folder: Folder, standard_errors: float, **constants: Any) -> Outcomes:
    file, stored = stored_draws(folder), per_event(folder)
    if file is None or not file.content["sampling_succeeded"].any():
        return
    draws, message = file.content, "is not what the stored draws give"
    rows = _rows(draws, constants["pit_margin"]) | _kde_rows(
        draws, stored, constants["density_floor"]
    )
    wrong = [
        finding.involving(name)
        for name, expected in rows.items()
        if name in stored
        for finding in stored[name].expect_rows(
            "values",
            np.where(draws["sampling_succeeded"], expected, np.nan),
            message,
            within=FLOAT32,
        )
    ]
    if energy := stored.get("spatial_energy_score"):
        wrong += _energy(energy, draws, standard_errors)
    whole = {"spatial_pit": _spatial_pit, "coverage_at_distance": _coverage}
    for name, score in whole.items():
        if report.at(name, "available"):
            expected = score(draws, constants)
            wrong += report.expect((name,), expected, message, "summary-mismatch", [name])
    yield from (each.involving("draws") for each in wrong)


def _rows(draws: Columns, margin: float) -> dict[str, Floats]:
    waits = draws["next_times"] - draws["history_end_times"][:, None]
    observed = draws["true_next_times"] - draws["history_end_times"]
    lateness = np.abs(np.median(waits, axis=1) - observed)
    distance = np.linalg.norm(draws["next_locs"].mean(axis=1) - draws["true_next_locs"], axis=1)
    speed = _typical(distance) / _typical(lateness)
    return {
        "temporal_crps": crps_empirical(waits.clip(min=0), observed),
        "temporal_pit": _share_below(waits.clip(min=0), observed, margin),
        "temporal_mae": lateness,
        "temporal_rmse": np.abs(waits.mean(axis=1) - observed),
        "spatial_mae": distance,
        "spatial_rmse": distance,
        "joint_distance": np.hypot(speed * lateness, distance),
    }


def _typical(errors: Floats) -> float:
    return float(np.median(errors[errors > 0])) if (errors > 0).any() else 1.0


def _share_below(draws: Floats, observed: Floats, margin: float) -> Floats:
    return np.asarray((draws < observed[:, None]).mean(axis=1).clip(margin, 1 - margin))


def _kde_rows(draws: Columns, stored: dict[str, File], floor: float) -> dict[str, Floats]:
    """Only where Seahorse has a value: it has none for draws that do not spread."""
    ends = draws["history_end_times"][:, None]
    waits = (draws["next_times"] - ends).clip(min=floor)[..., None]
    cases = {
        "temporal_nll_sample_kde": (
            waits,
            (draws["true_next_times"][:, None] - ends).clip(min=floor),
        ),
        "spatial_nll_sample_kde": (draws["next_locs"], draws["true_next_locs"]),
    }
    found = {}
    for name, (points, observed) in cases.items():
        if name in stored and len(stored[name].content["values"]) == len(points):
            scored = np.isfinite(stored[name].content["values"]) & draws["sampling_succeeded"]
            found[name] = np.full(len(points), np.nan)
            found[name][scored] = -np.log(
                _density(points[scored], observed[scored]).clip(min=floor)
            )
    return found


def _density(points: Floats, at: Floats) -> Floats:
    """The Gaussian kernel estimate with Scott's bandwidth: (N, K, D), (N, D) -> (N,)."""
    _, size, dimensions = points.shape
    centred, offsets = points - points.mean(axis=1, keepdims=True), points - at[:, None]
    kernel = centred.mT @ centred / (size - 1) * size ** (-2 / (dimensions + 4))
    squares = (offsets @ np.linalg.pinv(kernel) * offsets).sum(axis=2)
    return np.asarray(
        np.exp(-squares / 2).mean(axis=1) / np.sqrt(np.linalg.det(2 * np.pi * kernel))
    )


def _distances(draws: Columns) -> Floats:
    return np.asarray(np.linalg.norm(draws["next_locs"] - draws["true_next_locs"][:, None], axis=2))


def _energy(stored: File, draws: Columns, standard_errors: float) -> Iterator[Finding]:
    """2 mean‖x − y‖ − score is the mean distance within random pairs of draws."""
    name, places, scores = "spatial_energy_score", draws["next_locs"], stored.content["values"]
    half = places.shape[1] // 2
    if len(scores) != len(places) or not half:
        return
    most = 2 * _distances(draws).mean(axis=1)
    wrong = scores > most + FLOAT32.at(most)
    yield from stored.reject_rows(
        "values", wrong, "is above 2 mean‖x − y‖", "rows-disagree", [name], most
    )
    paired = most - np.linalg.norm(places[:, :half] - places[:, half : 2 * half], axis=2).mean(
        axis=1
    )
    gaps = kept(scores - paired)
    # Self-normalised, so that the bound holds for few rows and for heavy tails alike.
    if abs(gaps.sum()) > standard_errors * np.linalg.norm(gaps) + FLOAT32.at(kept(most)).sum():
        message = "the mean is further from what the stored draws give than a pairing explains"
        yield stored.finding(
            "rows-disagree", "values", message, average(scores), average(paired), [name]
        )


def _spatial_pit(draws: Columns, constants: dict[str, Any]) -> dict[str, float]:
    rng, drawn = np.random.default_rng(constants["projection_seed"]), draws["sampling_succeeded"]
    places, observed = draws["next_locs"][drawn], draws["true_next_locs"][drawn]
    pits = [
        _share_below(places @ direction, observed @ direction, constants["pit_margin"])
        for direction in rng.standard_normal((constants["projections"], 2))
    ]
    return {"value": max(map(ks_distance, pits))}


def _coverage(draws: Columns, constants: dict[str, Any]) -> dict[str, Any]:
    distances = _distances(draws)
    if np.isnan(distances).any():
        return {}  # Seahorse's radii are then NaN, and the lost rows are reported
    low, high = np.percentile(distances, constants["radius_percentiles"])
    radii = np.geomspace(low, high, constants["radii"])
    shares = (distances.min(axis=1) < radii[:, None]).mean(axis=1)
    curve = {f"{radius:.4g}": share for radius, share in zip(radii, shares, strict=True)}
    return {"value": shares[len(radii) // 2], "curve": curve}
