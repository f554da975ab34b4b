"""What each result offers to be ranked on, and those scores' values on a table's targets."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stppcheck.comparison.outcome import Cell, Targets
from stppcheck.comparison.presets import grouped
from stppcheck.comparison.result import (
    RAW,
    Audit,
    Result,
    name_of_rows,
    read_contexts,
    read_rollouts,
    read_windows,
)
from stppcheck.reference_impl.evaluation.summaries import STATISTICS, Columns, average
from stppcheck.reference_impl.paired import Clusters
from stppcheck.spec.contract import Bools, Floats
from stppcheck.spec.documents import document
from stppcheck.spec.metric import metrics

Entry = Mapping[str, Any]
ENTRIES: Sequence[Entry] = document("comparison.yaml")["scores"]

_OTHER_ROWS = {"rollouts": read_rollouts, "windows": read_windows}


def _truth(result: Result) -> str:
    if not (origin := result.summary["provenance"].get("truth")):
        return "unrecorded"
    return "-".join(str(origin[each])[:8] for each in ("adapter_sha256", "model_sha256"))


def _grid(result: Result) -> str:
    grid, first = result.summary["config"]["intensity"], result.summary["adapter"]["min_history"]
    return f"{grid['slices']} slices of {grid['grid']}² from event {first}"


# For each condition of `comparable_when`, what a table calls it and a result's value of it.
CONDITIONS: Mapping[str, tuple[str, Callable[[Result], str]] | None] = {
    "units": ("units", lambda _: RAW),
    "tier": ("tier", lambda result: result.tier),
    "space": ("forecast", lambda result: result.forecasts),
    "dimension": ("dimension", lambda result: str(result.dimensions)),
    "threshold": ("c", lambda result: f"{result.summary['config'].get('c') or 0:.12g}"),
    "estimator": ("estimator", lambda r: "stppcheck" if "format" in r.summary else "Seahorse"),
    "draws": ("K", lambda result: str(result.summary["config"].get("K"))),
    "truth": ("truth", _truth),
    "grid": ("grid", _grid),
    # These hold in every table, or else a score is refused.
    **dict.fromkeys(["data", "targets", "no_lost_rows", "valid_paths"]),
}


@dataclass(frozen=True)
class Score:
    """A result's score for an entry of `comparison.yaml`. It has every row from index `first` on.

    `conditions` holds what must be the same in a ranking, by name.
    """

    result: Result
    entry: Entry
    conditions: Mapping[str, str]
    first: int
    refusal: str | None


@dataclass(frozen=True)
class Sample:
    """The rows that a table scores: those from index `first` on."""

    first: int
    rows: Bools
    clusters: Clusters
    targets: Targets


@dataclass(frozen=True)
class Value:
    """A preset's cell. For an average, `totals` are the mean seed's sums in each cluster."""

    cell: Cell
    totals: Floats | None
    audit: Audit


def scores(result: Result, from_index: int, audited_apart: bool) -> Iterator[Score]:
    """With `audited_apart`, likelihoods without an audit are not ranked with the others."""
    arrays = [each[key] for each in ENTRIES for key in ("array", "invalid") if key in each]
    contexts = read_contexts(result.folder, "target", "defined", "sampled", *arrays)
    others = {name: read(result) for name, read in _OTHER_ROWS.items()}
    for entry in ENTRIES:
        metric = metrics()[entry["metric"]]
        named = filter(None, (CONDITIONS[each] for each in metric.comparable_when))
        first, refusal = from_index, None
        if "key" in entry:
            if (value := _at_key(result, entry)) is None or np.isnan(value):
                continue
            conditions = {name: of(result) for name, of in named}
            if lost := result.summary[entry["key"][0]].get(f"{metric.id}_n_lost"):
                refusal = f"{lost:,} rows are lost"
        else:
            columns = others.get(entry["rows"], contexts)
            if np.isnan(columns.get(entry["array"], np.nan)).all():
                continue
            if "defined" in columns:
                first = max(first, columns["target"][~columns["defined"]].max(initial=0) + 1)
            if not (rows := _rows(entry, columns, first)).any():
                continue
            conditions = {name: of(result) for name, of in named} | _of_rows(result, entry, columns)
            invalid = columns.get(entry.get("invalid", ""), np.zeros(len(rows)))
            refusal = _refusal(columns[entry["array"]][rows], invalid[rows])
        if entry.get("likelihood"):
            conditions["units"] = result.nll_units
            if result.nll_units != RAW:
                refusal = f"its units are {result.nll_units}"
            if audited_apart:
                conditions["audit"] = "audited" if result.summary.get("audit") else "not audited"
        yield Score(result, entry, conditions, int(first), result.bar or refusal)


def _at_key(result: Result, entry: Entry) -> Any:
    section, key = entry["key"]
    return result.summary.get(section, {}).get(key)


def _rows(entry: Entry, columns: Columns, first: int) -> Bools:
    if entry["rows"] == "windows":
        return np.ones(len(columns["seq"]), dtype=bool)
    rows = columns["target"] >= first
    return np.asarray(rows & columns["sampled"] if entry["rows"] == "sampled" else rows)


def _of_rows(result: Result, entry: Entry, columns: Columns) -> dict[str, str]:
    """The conditions under which two results have the same rows from any index on."""
    if entry["rows"] == "rollouts":
        return {"h": str(entry["h"]), "target set": name_of_rows(columns["seq"], columns["k0"])}
    stride = result.summary["config"]["ctx_stride"] if entry["rows"] == "sampled" else 1
    return {"target set": "all" if stride == 1 else f"one in {stride}"}


def _refusal(values: Floats, invalid: Floats) -> str | None:
    """`invalid` is the share of each row's draws that its score leaves out."""
    limit = metrics()["rollout_invalid_share"].parameters["comparable_up_to"]
    if (share := average(invalid)) > limit:
        return f"{share:.1%} of its draws are invalid, more than {limit:.0%}"
    if lost := int(np.isnan(values).sum()):
        return f"{lost:,} of its {len(values):,} rows are lost"
    if unbeatable := int(np.isneginf(values).sum()):
        return f"{unbeatable:,} of its rows are −∞, which would win whatever the others are"
    return None


def _read(score: Score, *names: str) -> Columns:
    if read := _OTHER_ROWS.get(score.entry["rows"]):
        return read(score.result)
    return read_contexts(score.result.folder, *names)


def sample(offered: Sequence[Score], first: int) -> Sample | None:
    """The rows of these scores from index `first` on. A metric without rows has none."""
    if "key" in offered[0].entry:
        return None
    # Seahorse stores no waits, so the blocks of time are taken from a result of ours if possible.
    score = min(offered, key=lambda each: (bool(each.refusal), not each.result.origin, each.first))
    columns = _read(score, "seq", "target", "sampled", "wait")
    rows = _rows(score.entry, columns, first)
    clock = np.cumsum(columns.get("wait", np.ones(len(rows))))[rows]
    sequence = columns["seq"][rows]
    if score.entry["rows"] == "windows":
        start, count = 0, int(columns["n_events"].sum())
    else:
        start, count = int(columns["target"][rows].min()), len(sequence)
    targets = Targets(start, count, len(np.unique(sequence)), count / _events(score.result))
    return Sample(first, rows, Clusters.of(sequence, np.diff(clock, prepend=0)), targets)


def _events(result: Result) -> int:
    """How many test events there are, without those that are history alone."""
    if "events" in result.summary:
        return int(result.summary["events"]["watched"])
    if "data" in result.summary:
        return int(result.data("test")["n_events"])
    sequence = read_contexts(result.folder, "seq")["seq"]
    return len(sequence) + len(np.unique(sequence))


def value(offered: Sequence[Score], sample: Sample | None) -> Value:
    """One preset's score, over its seeds."""
    seeds = [same[0] for same in grouped(offered, lambda each: each.result.run).values()]
    entry, result, refusal = seeds[0].entry, seeds[0].result, seeds[0].refusal
    means, sums = [], []
    for each in seeds:
        if result.convicted or (sample and each.first > sample.first):
            means.append(np.nan)
        elif sample is None:
            means.append(_at_key(each.result, entry))
        else:
            rows = _read(each, entry["array"])[entry["array"]][sample.rows]
            means.append(STATISTICS[entry["statistic"]](rows))
            if entry["statistic"] == "average" and not refusal and np.isfinite(means[-1]):
                sums.append(sample.clusters.totals(rows))
    audit, audited = Audit(), None
    if entry.get("likelihood"):
        audits = [each.result.audit(entry["metric"]) for each in seeds]
        audited = all(each.measured for each in audits)
        # The audit's bias is a mean over all its targets, and may sit in the table's alone.
        own = result.summary.get("nll", {}).get("nll_defined_n") or 0
        weight = max(own / sample.targets.n, 1) if sample else 1
        flattery, error = max(a.flattery for a in audits), max(a.error for a in audits)
        audit = Audit(weight * flattery, error, audited)
    values = np.sort(means)
    sd = float(values.std(ddof=1)) if len(values) > 1 and np.isfinite(values).all() else None
    cell = Cell(result.preset, float(values.mean()), sd, len(values), None, refusal, audited)
    return Value(cell, np.mean(sums, axis=0) if len(sums) == len(seeds) else None, audit)
