"""The numbers of an evaluation's `summary.json`, section by section."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import numpy as np

from stppcheck.conformance.validation.checks.contexts import target_ranges
from stppcheck.conformance.validation.checks.seahorse.evaluation import (
    nll_section,
    training_quadrature,
)
from stppcheck.conformance.validation.checks.sections import (
    as_one_if_many,
    is_ours,
    mismatches,
    silent_losses,
    table,
)
from stppcheck.conformance.validation.findings import Finding
from stppcheck.conformance.validation.folder import File, Folder, Outcomes
from stppcheck.reference_impl.evaluation.summaries import (
    summarise,
)


def context_sections(summary: File, folder: Folder) -> Outcomes:
    columns, first = folder["per-context"].content, summary.at("config", "common_min_target")
    wrong: list[Finding] = []
    lost: list[Finding] = []
    for section in filter(summary.content.__contains__, ("nll", "temporal", "samples")):
        if not columns:
            message = f"the archive is empty, so `{section}` has no rows"
            yield folder["per-context"].finding("schema-violation", "", message)
            return
        expected = summarise(section, columns, first)
        if section == "nll" and "nll_v1" in columns and not is_ours(summary):
            expected |= nll_section(summary, columns, expected)
        if section == "nll" and "nll_pkg" in columns and is_ours(summary):
            expected["pkg_check_seqs"] = len(set(columns["seq"][~np.isnan(columns["nll_pkg"])]))
        if section == "temporal" and {"d_lambda_nll_path", "d_lambda"} <= columns.keys():
            expected["thp_nll_path_vs_gauss_legendre"] = training_quadrature(columns, first)
        wrong += mismatches(summary, (section,), section, expected, columns)
        lost += silent_losses(summary, section, expected)
    yield from as_one_if_many(wrong) + lost
    if summary.at("diagnostics", "check_crps_fair_vs_exact"):
        from stppcheck.reference_impl.evaluation.notes import sample_check

        place, involves = (
            ("diagnostics", "check_crps_fair_vs_exact"),
            ["crps_exact", "smp_t_crps_fair"],
        )
        message = "is not what the rows give"
        yield from summary.expect(
            place, sample_check(columns), message, "summary-mismatch", involves
        )
    if is_ours(summary) and (count := summary.at("nll", "nll_defined_n_lost")):
        message = f"{count} defined targets have no NLL, and are left out of its means"
        yield summary.finding("partial-data", ("nll", "nll_defined_n_lost"), message)


def marks(summary: File, folder: Folder) -> Outcomes:
    if "marks" not in summary.content:
        return
    from stppcheck.reference_impl.evaluation.marks import columns_of_mark

    names = list(summary.at("space", "marks"))
    if names != list(summary.at("marks")):
        message = "does not hold the marks of `space`"
        yield summary.finding(
            "records-disagree", ("marks",), message, list(summary.at("marks")), names
        )
        return
    for name in names:
        columns = columns_of_mark(name, folder["per-context"].content)
        wrong = mismatches(summary, ("marks", name), "marks", summarise("marks", columns), columns)
        yield from (each.involving("marks") for each in wrong)


def window(summary: File, folder: Folder) -> Outcomes:
    if "window" not in summary.content:
        return
    from stppcheck.reference_impl.evaluation.windows import window_nll

    place, rows = ("window", "per_sequence"), folder["per-context"].content
    pieces = "first_event", "quiet_before", "quiet_after"
    columns = table(summary.at(*place), "window", "seq", *pieces)
    size = len(range(summary.at("data", "test", "n_sequences"))[: summary.at("data", "max_seqs")])
    if len(columns.get("seq", ())) != size or (columns["seq"] != np.arange(size)).any():
        yield summary.finding(
            "broken-index", place, "is not each sequence once", involves=["window"]
        )
        return
    # A window holds its targets, and one more event if it has no history and is not empty.
    more = columns["n_events"] - np.bincount(rows["seq"], minlength=size)
    wrong = list(mismatches(summary, ("window",), "window", summarise("window", columns), columns))
    if not np.isin(more, (0, 1)).all() or more.sum() != summary.at("events", "first"):
        wrong.append(
            summary.finding("broken-index", place, "does not count the events of the rows")
        )
    for k, due in enumerate(window_nll(columns, rows).tolist()):
        message, involves = "is not the sum of its pieces", ["nll_v1"]
        wrong += summary.expect((*place, k, "nll"), due, message, "summary-mismatch", involves)
    yield from (each.involving("window") for each in wrong)
    yield summary.unchecked(
        "the first events and quiet stretches of `window`: only the model gives them"
    )


def intensity(summary: File, folder: Folder) -> Outcomes:
    if "intensity" not in summary.content:
        return
    columns = table(summary.at("intensity", "per_sequence"), "intensity", "seq")
    if "slice_pearson_mean" in columns and not is_ours(summary):
        columns["slice_pearson_n"] = np.isfinite(columns["slice_pearson_mean"]) * 1.0
    expected = summarise("intensity", columns)
    if is_ours(summary):
        side, slices = summary.at("intensity", "grid"), summary.at("intensity", "slices")
        expected["n_points"] = (
            len(summary.at("intensity", "per_sequence"))
            * slices
            * side ** (summary.at("space", "dimensions") or 2)
        )
    wrong = [
        *_windows(summary, target_ranges(folder)),
        *mismatches(summary, ("intensity",), "intensity", expected, columns),
    ]
    yield from (each.involving("intensity") for each in wrong)
    yield summary.unchecked("the pooled correlations of `intensity`: their grids are not stored")


def _windows(summary: File, targets: dict[int, range]) -> Iterator[Finding]:
    """Each sequence has one row, whose window holds its events after the same first few."""
    rows = summary.at("intensity", "per_sequence")
    if not (rows and targets):
        return
    first = summary.at("adapter", "min_history")
    if is_ours(summary):  # The truth may need more history than the model.
        scored = [(targets.get(row["seq"], range(0)), row["n_events_window"]) for row in rows]
        first = max([first, *(each.stop - n for each, n in scored if n < len(each))])
    counted = [(row["seq"], row["n_events_window"]) for row in rows if row["n_events_window"]]
    due = [
        (seq, each.stop - max(first, each.start))
        for seq, each in targets.items()
        if each.stop > first
    ]
    yield from _same_rows(summary, ("intensity", "per_sequence"), "seq, events", counted, due)


def rollout(summary: File, folder: Folder) -> Outcomes:
    if "rollout" not in summary.content:
        return
    rows = folder["rollout-rows"]
    columns = table(rows.content, "rollout", "seq")
    starts = [(row["k0"], row["seq"]) for row in rows.content]
    due = _starts_due(summary, target_ranges(folder)) or sorted(set(starts))
    expected = summarise("rollout", columns) | {"start_indices": sorted({k0 for k0, _ in starts})}
    wrong = [
        *_same_rows(rows, (), "k0, seq", starts, due),
        *mismatches(summary, ("rollout",), "rollout", expected, columns),
    ]
    yield from (each.involving("rollout") for each in wrong)
    yield from silent_losses(summary, "rollout", expected)


def _starts_due(summary: File, targets: dict[int, range]) -> list[tuple[int, int]]:
    """Ours start in each sequence as far as it goes; Seahorse's stop with the shortest."""
    from stppcheck.reference_impl.evaluation.rollouts import start_indices

    config = summary.at("config", "rollout")
    first = int(max(config["first"], summary.at("adapter", "min_history")))
    stride, horizon = int(config["stride"]), int(config["H"])
    if is_ours(summary):
        starts = {
            seq: start_indices(each.stop, max(first, each.start), stride, horizon)
            for seq, each in targets.items()
        }
    else:
        end = min((each.stop for each in targets.values()), default=0) - 1 - horizon
        starts = dict.fromkeys(targets, np.arange(first - 1, end, stride))
    return sorted((k0, seq) for seq, each in starts.items() for k0 in each.tolist())


def _same_rows(
    file: File, place: tuple[str, ...], label: str, stored: list[Any], due: list[Any]
) -> Iterator[Finding]:
    for row, pair in enumerate(zip_longest(stored, due)):
        if pair[0] != pair[1]:
            message = f"({label}) is not what the sequences and the settings give"
            yield file.finding("broken-index", (*place, row), message, *pair)
            return
