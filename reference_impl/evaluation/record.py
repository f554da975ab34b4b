"""The parts of a result that say what was evaluated, on what, and how."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from stppcheck.reference_impl.data import Splits
from stppcheck.reference_impl.evaluation import intensity, rollouts, temporal
from stppcheck.reference_impl.evaluation.plan import Plan
from stppcheck.reference_impl.evaluation.settings import ROLLOUTS
from stppcheck.reference_impl.law.forecast import draws_by_cells
from stppcheck.reference_impl.law.law import Law
from stppcheck.reference_impl.preset import Preset
from stppcheck.spec import documents
from stppcheck.spec.contract import EventSequence

FORMAT_VERSIONS = {"evaluation": 2, "metrics": 1}


def head(
    law: Law, truth: Preset | None, splits: Splits, plan: Plan, sources: Mapping[str, Any]
) -> dict[str, Any]:
    """`summary.json` before any section. `sources` names the files and the device."""
    preset, settings = law.preset, plan.settings
    history = sum(each.before_window for each in law.data)
    return {
        **_format("evaluation"),
        "stppcheck_version": version("stppcheck"),
        "complete": True,
        "void": None,
        "audit": None,
        "audit_sha256": None,
        "sections": {
            "requested": plan.requested,
            "run": plan.sections,
            "unavailable": plan.unavailable,
        },
        "notes": [],
        "units": {"space": "raw", "nll": "nats per event", "time_unit": splits.time_unit},
        "reading": splits.record(),
        "data": {
            "test": splits.describe("test"),
            "train": splits.describe("train") if "train" in splits else None,
            "max_seqs": settings.max_seqs,
            "region": law.data[0].source.region,
        },
        "events": {
            "history": history,
            "first": sum(len(each) > 0 == each.before_window for each in law.data),
            "watched": sum(map(len, law.data)) - history,
        },
        "space": law.space.describe(),
        "provenance": {
            "preset": law.name,
            **sources,
            "seed": settings.seed,
            "torch": getattr(sys.modules.get("torch"), "__version__", None),
            # Seahorse's readers expect these. A result is for sharing, so it names no machine.
            **dict.fromkeys(("code_commit", "host", "load")),
            "origin": asdict(preset.origin),
            "truth": None if truth is None else asdict(truth.origin),
        },
        "adapter": {
            "family": str(getattr(preset.adapter, "family", "adapter")),
            "preset": law.name,
            "nll_kind": preset.nll_kind,
            "spatial_domain": "R2" if preset.domain is None else "support_box",
            "spatial_sampler": str(getattr(preset.adapter, "spatial_sampler", _sampler(law, plan))),
            "draws": _draws(law),
            "min_history": preset.min_history,
            "has_intensity": law.has("compensator"),
            "precision": preset.precision,
            "domain": preset.domain,
            "defective": preset.defective,
        },
        "config": {
            "c": plan.c,
            "tau_max": plan.c and temporal.GRID["span"] * plan.c,
            "tau_grid_n": settings.tau_grid_n,
            "K": plan.draws,
            "ctx_stride": plan.stride,
            "common_min_target": plan.common_min_target,
            "rollout": {
                "stride": settings.roll_stride,
                "first": rollouts.first_history(law),
                "M": settings.roll_M,
                "H": settings.roll_H,
                "max_starts": ROLLOUTS["max_starts"],
            },
            "intensity": intensity.grid_of(law),
        },
        "timings_sec": {},
        "diagnostics": {},
    }


def manifest(
    summary: Mapping[str, Any], plan: Plan, test: Sequence[EventSequence], arrays: Mapping[str, str]
) -> dict[str, Any]:
    """`evaluation_manifest.json`. `arrays` names the file of each metric that has one."""
    provenance, config = summary["provenance"], summary["config"]
    unit = "held_out_next_event_context"
    return {
        "schema_version": 2,
        **_format("metrics"),
        "created_at": datetime.now(UTC).isoformat(),
        "source_run": {
            "preset": provenance["preset"],
            "run_dir": provenance["run_dir"],
            "nll_kind": summary["adapter"]["nll_kind"],
            "nll_report_space": "raw",
        },
        "data": {
            "path": provenance["test_path"],
            "split": "test",
            "max_seqs": plan.settings.max_seqs,
            "n_sequences": len(test),
            "n_events": sum(map(len, test)),
            "n_targets": summary["events"]["watched"] - summary["events"]["first"],
            "sha256": summary["data"]["test"]["sha256"],
        },
        "metrics": {
            "profile": plan.profile,
            "explicit_metric_names": plan.settings.named_metrics() or None,
            "result_names": plan.metrics,
            "report": "metrics.json",
            "value_array_files": [
                {"metric_name": name, "path": path, "aggregation_unit": unit}
                for name, path in arrays.items()
            ],
        },
        "execution": {
            "seed": provenance["seed"],
            "k_pred": config["K"],
            "k_gen": config["rollout"]["M"],
        },
    }


def _format(name: str) -> dict[str, Any]:
    return {
        "format": f"stppcheck.{name}",
        "format_version": FORMAT_VERSIONS[name],
        "spec_version": documents.version(),
    }


def _draws(law: Law) -> str | None:
    """Whose code makes the draws."""
    if law.has("own_sampler"):
        return str(getattr(law.preset.adapter, "sampler", None) or "adapter")
    return "derived by stppcheck" if law.has("wait_sampler") else None


def _sampler(law: Law, plan: Plan) -> str:
    if "samples" not in plan.sections:
        return "none"
    if draws_by_cells(law):
        return "fine_grid"
    return "native" if law.has("event_sampler") or law.has("place_sampler") else "none"
