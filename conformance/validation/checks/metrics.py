"""`metrics.json` against its manifest and its rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from stppcheck.conformance.validation.agreement import FLOAT32, FLOAT64, is_finite
from stppcheck.conformance.validation.findings import EVERYTHING, Finding
from stppcheck.conformance.validation.folder import File, Folder, Outcomes
from stppcheck.reference_impl.evaluation.summaries import kept, mean, root_mean_square
from stppcheck.reference_impl.scoring import ks_distance
from stppcheck.spec.contract import Contexts, Floats
from stppcheck.spec.metric import metrics

_SUFFIX = "_per_event.npy"


def entries(report: File) -> dict[str, dict[str, Any]]:
    """The metrics, without the extra keys."""
    members = report.content.items()
    return {name: each for name, each in members if isinstance(each, dict) and "available" in each}


def per_event(folder: Folder) -> dict[str, File]:
    return {each.path.name.removesuffix(_SUFFIX): each for each in folder.sound("per-event")}


def is_ours(report: File) -> bool:
    return all("direction" in each for each in entries(report).values())


def listed(report: File, folder: Folder) -> Outcomes:
    names, manifest = entries(report), folder.get("metrics-manifest")
    if not names:
        yield report.finding("schema-violation", (), "holds no metric", involves=EVERYTHING)
    for name, rows in per_event(folder).items():
        if not names.get(name, {}).get("available"):
            message = f"has no value, though {rows.path.name} holds its rows"
            yield report.finding("records-disagree", (name,), message, involves=[name])
    if names and is_ours(report):
        yield from folder.require("evaluation-summary")
    if manifest is None:
        listing = folder.get("artifacts")
        if is_ours(report) or (listing and listing.at("evaluation_manifest")):
            yield from folder.require("metrics-manifest")
        elif not folder.has("metrics-manifest"):
            yield report.unchecked("its model, units and list of files: it has no manifest")
        return
    recorded = manifest.at("metrics", "result_names")
    for name in sorted(set(recorded).symmetric_difference(names)):
        message = f"is in {'the manifest' if name in recorded else 'this file'} alone"
        yield report.finding("records-disagree", (name,), message, involves=[name, "names"])
    for each in manifest.at("metrics", "value_array_files"):
        yield from folder.require("per-event", each["metric_name"] + _SUFFIX)
    if manifest.at("predictive_benchmark_outputs"):
        yield from folder.require("next-event-summary")
        yield from folder.require("context-index")
    for each in folder.sound("predictive-samples-manifest"):
        draws = each.path.with_name(each.at("payload_file")).relative_to(folder.path)
        yield from folder.require("predictive-samples", str(draws))
    if manifest.at("data", "max_seqs") or manifest.at("data", "max_events"):
        yield report.unchecked("the events past `max_seqs` or `max_events`, which were not scored")


def data(report: File, folder: Folder) -> Outcomes:
    assert folder.test
    manifest, summary = folder["metrics-manifest"], folder.get("evaluation-summary")
    sequences, record = folder.test.on_clock(summary.at("reading", "origin") if summary else None)
    most_sequences, most_events = (
        manifest.at("data", f"max_{each}") for each in ("seqs", "events")
    )
    scored = [each[:most_events] for each in sequences[:most_sequences]]
    expected: dict[str, Any] = {"n_sequences": len(scored), "n_events": sum(map(len, scored))}
    if "sha256" in manifest.at("data"):
        expected["sha256"] = record["sha256"]
    message = "is not the test data's"
    yield from manifest.expect(("data",), expected, message, "data-mismatch", ["data"])
    if draws := stored_draws(folder):
        contexts = Contexts.before_targets(scored)
        times, places = contexts.events(1)
        observed = {"true_next_times": times, "true_next_locs": places}
        for name, values in (observed | {"history_end_times": contexts.events()[0]}).items():
            for finding in draws.expect_rows(name, values, message, "data-mismatch", (), FLOAT32):
                yield finding.involving("data", "draws")


def stored_draws(folder: Folder) -> File | None:
    """The draws that the manifest names; the folder may hold those of earlier runs too."""
    manifest = folder.get("metrics-manifest")
    key = manifest and manifest.at("artifacts", "artifact_resolution", "predictive_samples", "key")
    return next((f for f in folder.sound("predictive-samples") if f.path.parent.name == key), None)


def values(report: File, folder: Folder) -> Outcomes:
    files, manifest = per_event(folder), folder.get("metrics-manifest")
    without_rows = []
    for name, entry in entries(report).items():
        if entry["available"] and name in files:
            yield from _row_count(files[name], name, folder)
            yield from _value(report, name, files[name].content["values"], manifest)
        elif entry["available"]:
            without_rows.append(name)
        counted = "n" in entry  # ours, where null is a value like any other, and is recomputed
        curve_only = entry["value"] is None and entry.get("curve") and name not in files
        if entry["available"] and not (is_finite(entry["value"]) or counted or curve_only):
            message = "is available, and has no finite value"
            yield report.finding("nan-headline", (name, "value"), message, involves=[name, "lost"])
    if stored_draws(folder):
        without_rows = [n for n in without_rows if n not in ("spatial_pit", "coverage_at_distance")]
    if without_rows and not (is_ours(report) and folder.get("evaluation-summary")):
        yield report.unchecked(f"the values that have no stored rows: {', '.join(without_rows)}")


def _row_count(rows: File, name: str, folder: Folder) -> Iterator[Finding]:
    if manifest := folder.get("metrics-manifest"):
        sequences, count = manifest.at("data", "n_sequences"), len(rows.content["values"])
        targets = manifest.at("data", "n_targets") or manifest.at("data", "n_events") - sequences
        if count not in (targets, sequences):
            message = "does not have a row for each target that the manifest counts"
            yield rows.finding("broken-index", "values", message, count, targets, [name, "data"])


def _value(report: File, name: str, rows: Floats, manifest: File | None) -> Iterator[Finding]:
    expected = mean(rows)
    lost, value = expected.pop("n_lost"), expected.pop("mean")
    if name.endswith("_rmse"):
        value = root_mean_square(rows)
    elif name == "temporal_pit":
        value = ks_distance(kept(rows))
    counts = {key: count for key, count in expected.items() if key in report.at(name)}
    within = FLOAT32 if name == "nll" else FLOAT64
    message = "is not what the rows give"
    yield from report.expect(
        (name,), {"value": value} | counts, message, "summary-mismatch", [name], within
    )
    sequences = manifest.at("data", "n_sequences") if manifest else len(rows)
    if lost and not counts and not (name == "nll" and _lack_history(np.isnan(rows), sequences)):
        message = f"rests on {expected['n']} of its {len(rows)} rows; the others are NaN"
        yield report.finding("rows-lost", (name, "value"), message, value, None, [name, "lost"])


def _lack_history(missing: Any, sequences: int) -> bool:
    """Whether the missing rows can be the same first few of each sequence."""
    edges = np.flatnonzero(np.diff(missing, prepend=False))
    starts, ends = edges[::2], edges[1::2]
    if not missing[0] or not len(ends):
        return False
    return bool(
        len(ends) <= sequences and missing.sum() <= (ends - starts[: len(ends)]).min() * sequences
    )


def curves(report: File, folder: Folder, points: dict[str, str]) -> Outcomes:
    for name, key in points.items():
        if (point := report.at(name, "curve", key)) is not None:
            message = f"is not its curve at {key}"
            yield from report.expect((name, "value"), point, message, involves=[name])


def nll_label(report: File, folder: Folder) -> Outcomes:
    manifest = folder.get("metrics-manifest")
    run = manifest.at("source_run") if manifest else {}
    approximate = run.get("nll_kind") in ("approx", "framework_approx")
    for name, entry in entries(report).items():
        estimated = "kde" in name or (approximate and name in ("nll", "test_nll"))
        if estimated and entry["available"] and entry["method"].startswith("exact"):
            place, message = (name, "method"), "the NLL is an approximation"
            yield report.finding("approximate-labelled-exact", place, message, entry["method"])
    if run.get("nll_report_space") == "native" and report.at("nll", "available"):
        message = "the manifest says that it is in the model's own units"
        yield report.finding("nll-not-raw", ("nll", "value"), message, report.at("nll", "value"))


def standing(report: File, folder: Folder, legacy_estimators: dict[str, str]) -> Outcomes:
    ours = is_ours(report)
    for name, entry in entries(report).items():
        if not entry["available"]:
            if entry["reason"].startswith("error"):
                message = "its computation raised an exception"
                yield report.finding(
                    "crash-as-unavailable", (name, "reason"), message, entry["reason"]
                )
        elif name in metrics() and (successor := metrics()[name].successor):
            yield report.finding("deprecated-metric", (name,), f"is replaced by `{successor}`")
        elif name in legacy_estimators and not ours:
            yield report.finding("legacy-estimator", (name,), legacy_estimators[name])
