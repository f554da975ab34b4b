"""An evaluation from start to end."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from stppcheck.reference_impl.data import Splits
from stppcheck.reference_impl.evaluation import (
    audit,
    calibration,
    intensity,
    marks,
    notes,
    record,
    rollouts,
    windows,
)
from stppcheck.reference_impl.evaluation.plan import Plan, make_plan
from stppcheck.reference_impl.evaluation.profiles import Profiles
from stppcheck.reference_impl.evaluation.result import Evaluation, per_event_file
from stppcheck.reference_impl.evaluation.settings import Settings
from stppcheck.reference_impl.evaluation.summaries import Columns, summarise
from stppcheck.reference_impl.evaluation.targets import Targets
from stppcheck.reference_impl.evaluation.watch import Progress, Watch
from stppcheck.reference_impl.law.forecast import without_slow_sampler
from stppcheck.reference_impl.law.grids import cells_a_side
from stppcheck.reference_impl.law.law import Law
from stppcheck.reference_impl.preset import Preset
from stppcheck.reference_impl.seeds import derive_seed, global_streams_kept, seed_global_streams
from stppcheck.spec.contract import Contexts
from stppcheck.spec.errors import InputError
from stppcheck.spec.file_format import file_formats

PER_CONTEXT = file_formats()["per-context"]


def run_evaluation(
    preset: Preset,
    truth: Preset | None,
    splits: Splits,
    settings: Settings,
    sources: Mapping[str, Any],
    progress: Progress | None,
) -> Evaluation:
    test, train, watch = splits["test"][: settings.max_seqs], splits.get("train"), Watch(progress)
    if not len(Contexts.before_targets(test)):
        raise InputError(
            "the test data hold nothing to predict: no sequence has two events"
            + ", the later of them in its window" * any(each.window for each in test)
        )
    preset.spent.taken()  # Loading is no part of the total.
    with watch.timing("total"), global_streams_kept():
        # A Monte Carlo likelihood is given no generator, so it draws from these.
        seed_global_streams(derive_seed(settings.seed, "evaluate"))
        law = without_slow_sampler(Law(preset, preset.space.pack(test)))
        true_law = Law(truth, truth.space.pack(test)) if truth else None
        plan = make_plan(law, true_law, train, settings)
        targets = Targets(law, test, plan)
        targets.score(watch)
        summary = record.head(law, truth, splits, plan, sources) | _target_sections(targets)
        result = Evaluation(summary, _per_context(targets.rows, law.space.of_places.names))
        distances: dict[str, float] = {}
        if "window" in plan.sections:
            with watch.timing("window"):
                summary["window"] = windows.section(law, targets.rows)
        if "marks" in plan.sections:
            summary["marks"] = marks.section([each.name for each in law.space.marks], targets.rows)
        if "intensity" in plan.sections:
            with watch.timing("intensity"):
                summary["intensity"], picture = intensity.section(law, true_law, watch)
            result = replace(result, intensity_slice=picture)
        if "rollout" in plan.sections:
            with watch.timing("rollout"):
                summary["rollout"], rows, distances = rollouts.section(law, plan, watch)
            result = replace(result, rollout_rows=rows)
        if "calibration" in plan.sections and targets.common.any():
            summary["calibration"], arrays = _calibration(targets, plan)
            result = replace(result, per_target=arrays)
        with watch.timing("audit"), np.errstate(all="ignore"):
            watch.begin("audit", 0)
            summary |= audit.audited(law, targets.rows, summary.get("window"), plan)
            summary["audit_sha256"] = audit.seal(summary)
        if plan.metrics:
            profiles = Profiles(law, true_law, train, plan, targets.rows, summary, distances)
            entries = {name: profiles.entry(name) for name in plan.metrics}
            files = {name: per_event_file(name) for name in profiles.per_event}
            manifest = record.manifest(summary, plan, test, files)
            result = replace(
                result, metrics=entries, manifest=manifest, per_event=profiles.per_event
            )
    summary["timings_sec"] = watch.seconds | {
        f"adapter.{method}": seconds for method, seconds in preset.spent.taken().items()
    }
    summary["diagnostics"]["quadrature_error"] = law.errors
    if check := notes.sample_check(targets.rows):
        summary["diagnostics"]["check_crps_fair_vs_exact"] = check
    summary["notes"] = notes.notes(law, targets.rows, summary)
    return result


def _target_sections(targets: Targets) -> dict[str, Any]:
    plan, rows, kind = targets.plan, targets.rows, targets.law.preset.nll_kind
    checked = rows["seq"][~np.isnan(rows["nll_pkg"])] if "nll_pkg" in rows else np.empty(0)
    fixed: dict[str, dict[str, Any]] = {
        "nll": {
            "nll_kind_preset": kind,
            "capabilities_nll_kind": "exact" if targets.law.has("exact_tier") else "approx",
            "pkg_check_seqs": len(np.unique(checked)),
        },
        "temporal": {},
        "samples": {"K": plan.draws, "ctx_stride": plan.stride},
    }
    return {
        name: block | summarise(name, rows, plan.common_min_target)
        for name, block in fixed.items()
        # A model with no likelihood still says which kind of NLL it has.
        if name in plan.sections or (name == "nll" and name in plan.requested)
    }


def _calibration(targets: Targets, plan: Plan) -> tuple[dict[str, Any], Columns]:
    assert plan.c is not None
    arrays = calibration.per_target(targets.rows, targets.common, plan.c)
    summary = {"c_raw": plan.c} | summarise("calibration", arrays)
    if "hpd_pit" in arrays:
        summary |= {
            "spatial_grid_n": cells_a_side(calibration.grid_side(targets.law), len(targets.box)),
            "spatial_box": targets.box,
        }
    return summary, arrays


def _per_context(rows: Columns, axes: list[str]) -> Columns:
    """The rows that the format declares. Seahorse's readers expect every array of the samples."""
    arrays = {name: rows[name] for spec in PER_CONTEXT.arrays for name in filter(spec.covers, rows)}
    if "sampled" in rows and axes == ["x", "y"]:
        drawn = [each.name for each in PER_CONTEXT.arrays if each.only_where == "sampled"]
        drawn.remove("smp_s_pit_z")
        arrays = {name: np.full(len(rows["seq"]), np.nan) for name in drawn} | arrays
    return arrays
