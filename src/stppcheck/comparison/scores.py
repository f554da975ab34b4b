"""One evaluation's scores, each with the conditions under which it was made."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from stppcheck.comparison.ranking import Score
from stppcheck.reference_impl.evaluation.summaries import STATISTICS, Columns, row_set
from stppcheck.reference_impl.paired import by_sequence
from stppcheck.spec.contract import Floats, Ints
from stppcheck.spec.metric import metrics

RAW = "raw"


@dataclass(frozen=True)
class Run:
    """A valid evaluation. Runs of one preset with the same `seed` count once."""

    preset: str
    seed: object
    summary: Mapping[str, Any]
    tier: str
    nll_units: str
    nll_bias: float


def target_set(sequence: Ints, target: Ints) -> str:
    """A name for these targets, which others do not share."""
    keys = np.column_stack([sequence, target]).astype("<i8")
    return f"{len(keys):,} rows ({hashlib.sha256(keys.tobytes()).hexdigest()[:8]})"


def score(run: Run, entry: Mapping[str, Any], columns: Columns, first_target: int) -> Score | None:
    """The run's value for an entry of `comparison.yaml`, if it has one.

    `columns` are the rows that the entry names. The score keeps none of them.
    """
    metric = metrics()[entry["metric"]]
    is_nll = metric.id == "nll"
    same = _circumstances(run, is_nll)
    conditions = dict(same[each] for each in metric.comparable_when if each in same)
    if "key" in entry:
        section, key = entry["key"]
        value = run.summary.get(section, {}).get(key)
        if value is None or np.isnan(value):
            return None
        lost = run.summary[section].get(f"{metric.id}_n_lost")
        refusal = f"{lost:,} rows are lost" if lost else None
        return Score(run.preset, run.seed, value, conditions, refusal)

    if np.isnan(columns.get(entry["array"], np.nan)).all():
        return None
    row_name, target = entry["rows"], "target"
    if row_name == "rollouts":
        row_name, target, conditions["h"] = "all", "k0", str(entry["h"])
    rows = row_set(row_name, columns, first_target)
    if not rows.any():
        return None
    values, sequence = columns[entry["array"]][rows], columns["seq"][rows]
    conditions["target set"] = target_set(sequence, columns[target][rows])
    refusal = _refusal(metric.comparable_when, values, columns)
    if is_nll and run.nll_units != RAW:
        refusal = f"its units are {run.nll_units}"
    paired = entry["statistic"] == "average" and not refusal
    totals, sizes = by_sequence(values, sequence) if paired else (None, None)
    value, bias = STATISTICS[entry["statistic"]](values), run.nll_bias if is_nll else 0.0
    return Score(run.preset, run.seed, value, conditions, refusal, totals, sizes, bias)


def _circumstances(run: Run, is_nll: bool) -> dict[str, tuple[str, str]]:
    """For each phrase of `comparable_when`, its subject and this run's value of it."""
    config, adapter = run.summary["config"], run.summary["adapter"]
    truth, grid = run.summary["provenance"].get("truth"), config["intensity"]
    return {
        "units": ("units", run.nll_units if is_nll else RAW),
        "tier": ("tier", run.tier),
        "threshold": ("c", f"{config.get('c') or 0:.12g}"),
        "estimator": ("estimator", "stppcheck" if "format" in run.summary else "Seahorse"),
        "draws": ("K", str(config.get("K"))),
        "truth": ("truth", _name_of_truth(truth) if truth else "unrecorded"),
        "grid": (
            "grid",
            f"{grid['slices']} slices of {grid['grid']}² from event {adapter['min_history']}",
        ),
    }


def _name_of_truth(origin: Mapping[str, Any]) -> str:
    return "-".join(str(origin[each])[:8] for each in ("adapter_sha256", "model_sha256"))


def _refusal(phrases: list[str], values: Floats, columns: Columns) -> str | None:
    if "valid_paths" in phrases:
        share = columns["frac_invalid"].mean()
        limit = metrics()["rollout_invalid_share"].parameters["comparable_up_to"]
        if not share <= limit:
            return f"{share:.1%} of its paths are invalid, more than {limit:.0%}"
    if lost := int(np.isnan(values).sum()):
        return f"{lost:,} of its {len(values):,} rows are lost"
    if unbeatable := int(np.isneginf(values).sum()):
        return f"{unbeatable:,} of its rows are −∞, which would win whatever the others are"
    return None
