"""The rows of `per_context.npz` against each other, and against the test data."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from stppcheck.conformance.validation.agreement import FLOAT32, FLOAT64
from stppcheck.conformance.validation.checks.sections import is_ours
from stppcheck.conformance.validation.findings import EVERYTHING, Finding
from stppcheck.conformance.validation.folder import File, Folder, Outcomes
from stppcheck.reference_impl.data import same_data
from stppcheck.reference_impl.evaluation.summaries import difference, quantile
from stppcheck.reference_impl.scoring import time_rescaling_pit
from stppcheck.spec.contract import Contexts, Floats, Ints, Precision
from stppcheck.spec.metric import metrics
from stppcheck.spec.tolerance import Tolerance, tolerance


def targets_in_order(
    rows: File, sequence: str, target: str, with_history: bool = False
) -> Iterator[Finding]:
    """Sequences never go back, and within each the targets run 1, 2, 3 and so on.

    `with_history`, they may start later.
    """
    numbers = rows.content[sequence]
    falls = np.diff(numbers, prepend=numbers[:1]) < 0
    yield from rows.reject_rows(sequence, falls, "is out of order", "broken-index", EVERYTHING)
    if not falls.any():
        start = np.searchsorted(numbers, numbers)
        first = rows.content[target][start] if with_history else 1
        message = "does not count each target once"
        expected = np.arange(len(numbers)) - start + first
        yield from rows.expect_rows(target, expected, message, "broken-index", EVERYTHING)


def target_ranges(folder: Folder) -> dict[int, range]:
    """The targets of each sequence that has one, if the rows are at hand. Each stops at its end."""
    rows = folder.get("per-context")
    if not (rows and rows.content):
        return {}
    numbers, start, counts = np.unique(rows.content["seq"], return_index=True, return_counts=True)
    firsts = rows.content["target"][start]
    ranges = map(range, firsts.tolist(), (firsts + counts).tolist())
    return dict(zip(numbers.tolist(), ranges, strict=True))


def index(summary: File, folder: Folder) -> Outcomes:
    rows = folder["per-context"]
    if not rows.content:
        return
    yield from targets_in_order(rows, "seq", "target", bool(summary.at("events", "history")))
    defined = rows.content["target"] >= summary.at("adapter", "min_history")
    message = "is not `target` ≥ `min_history`"
    yield from rows.expect_rows("defined", defined, message, "broken-index", EVERYTHING)
    if "sampled" in rows.content:
        sampled = defined & (np.arange(len(defined)) % summary.at("config", "ctx_stride") == 0)
        message = "is not every `ctx_stride`-th row that is defined"
        involves = ["samples", *EVERYTHING]
        yield from rows.expect_rows("sampled", sampled, message, "broken-index", involves)
    if is_ours(summary):
        size, most = summary.at("data", "test"), summary.at("data", "max_seqs")
        counts = summary.at("events") or {"history": 0, "first": size["n_sequences"]}
        watched, message = (
            len(defined) + counts["first"],
            "is not the rows and the events that have none",
        )
        if "watched" in counts:
            yield from summary.expect(
                ("events", "watched"), watched, message, "broken-index", EVERYTHING
            )
        if most is None or most >= size["n_sequences"]:
            events = {"n_events": watched + counts["history"]}
            yield from summary.expect(("data", "test"), events, message, "broken-index", EVERYTHING)
        else:
            yield summary.unchecked("the sequences after `max_seqs`, which were not scored")


def rows(summary: File, folder: Folder, together: dict[str, list[list[str]]]) -> Outcomes:
    file = folder["per-context"]
    for group in together["ours" if is_ours(summary) else "seahorse"]:
        absent = [name for name in group if name not in file.content]
        if 0 < len(absent) < len(group):
            message = "the array is missing, though those written with it are here"
            yield file.finding("schema-violation", absent[0], message, involves=absent)
    yield from _sum(file, "d_lambda", "nll_v1", "log_lambda", "NLL is not ΔΛ − log λ")
    if not summary.at("space", "marks"):
        yield from _sum(
            file, "log_lambda", "log_lambda_ground", "log_ps", "log λ is not log λ_g + log p"
        )
    yield from _parts(summary, file)
    yield from pit_rows(file, "pit_exact", "d_lambda")
    yield from pit_rows(file, "pit_grid", "lambda_grid_at_y")
    for name in ("crps_exact", "smp_t_crps_fair"):
        yield from at_most(file, name, summary.at("config", "c"), "c")
    yield from at_most(file, "surv_at_taumax", file.content.get("surv_at_c"), "surv_at_c")


def _parts(summary: File, file: File) -> Iterator[Finding]:
    """The NLL's parts add up to it, if there is one for each thing that the model forecasts."""
    space = summary.at("space") or {}
    names = [
        "nll_time",
        *["nll_place"] * bool(space.get("dimensions")),
        *["nll_mark"] * bool(space.get("marks")),
    ]
    if space and {"nll_v1", *names} <= file.content.keys():
        parts = np.array([file.content[name] for name in names])
        total, allowed = parts.sum(axis=0), FLOAT64.at(np.abs(parts).sum(axis=0))
        wrong = np.isfinite(parts).all(axis=0) & ~(
            difference(file.content["nll_v1"], total) <= allowed
        )
        message = "is not the sum of its parts"
        yield from file.reject_rows("nll_v1", wrong, message, "rows-disagree", names, total)


def _sum(file: File, total: str, first: str, second: str, message: str) -> Iterator[Finding]:
    """first = total − second, wherever that is not ∞ − ∞."""
    if {total, first, second} <= file.content.keys():
        whole, stored, part = (file.content[name] for name in (total, first, second))
        allowed = FLOAT64.at(whole) + FLOAT64.at(part)
        same = (difference(stored, whole - part) <= allowed) | (np.isinf(whole) & np.isinf(part))
        wrong = ~same & ~(np.isnan(stored) & np.isnan(whole - part))
        involves = [total, second]
        yield from file.reject_rows(first, wrong, message, "rows-disagree", involves, whole - part)


def pit_rows(file: File, pit: str, compensator: str) -> Iterator[Finding]:
    if {pit, compensator} <= file.content.keys():
        expected = time_rescaling_pit(file.content[compensator])
        yield from file.expect_rows(
            pit, expected, f"is not 1 − exp(−{compensator})", involves=[compensator]
        )


def at_most(file: File, name: str, bound: Floats | float | None, called: str) -> Iterator[Finding]:
    if name in file.content and bound is not None:
        above = file.content[name] > bound + FLOAT32.at(bound)
        yield from file.reject_rows(name, above, f"is above {called}", "impossible-value", [called])


def data(summary: File, folder: Folder) -> Outcomes:
    assert folder.test
    file = folder["per-context"]
    sequences, record = folder.test.on_clock(summary.at("reading", "origin"))
    message = "is not the test data's"
    if is_ours(summary):
        whole_and_hash = {key: record[key] for key in ("n_sequences", "n_events", "sha256")}
        yield from summary.expect(
            ("data", "test"), whole_and_hash, message, "data-mismatch", ["data"]
        )
        if summary.at("data", "test", "sha256") == record["sha256"] and not same_data(
            summary.at("data", "test"), record
        ):
            differing = "has other windows or marks than the test data, or another region"
            yield summary.finding(
                "data-mismatch", ("data", "test", "content"), differing, involves=["data"]
            )
        sequences = sequences[: summary.at("data", "max_seqs")]
    else:
        yield summary.unchecked(
            "the test events themselves: it records only the sequences' lengths"
        )
    if not file.content:
        return
    if summary.at("format_version") != 2:  # Earlier writers knew no windows.
        sequences = [replace(each, window=None) for each in sequences]
    contexts = Contexts.before_targets(sequences)
    if not np.array_equal(file.content["seq"], contexts.row):
        stored, due = (_size(each) for each in (file.content["seq"], contexts.row))
        start = np.array_equal(file.content["seq"], contexts.row[: len(file.content["seq"])])
        message = (
            f"the rows are {'only the first' if start else 'not the'} targets of the test data"
        )
        yield file.finding("data-mismatch", "seq", message, stored, due, ["data"])
        return
    waits, locations = contexts.targets()
    observed = {"target": contexts.last + 1, "time": contexts.events(1)[0], "wait": waits}
    for name, expected in (observed | dict(zip("xyz", locations.T, strict=False))).items():
        if name in file.content:
            yield from file.expect_rows(name, expected, message, "data-mismatch", ["data"])


def _size(sequence_of_row: Ints) -> str:
    counts = np.unique(sequence_of_row, return_counts=True)[1]
    return f"{counts.sum()} targets in {len(counts)} sequences: {counts[:4].tolist()}"


def _tolerance(name: str, summary: File) -> Tolerance:
    """Seahorse's models compute in float32, and do not say so."""
    precision: Precision = summary.at("adapter", "precision") or "float32"
    return tolerance(name, summary.at("adapter", "nll_kind"), precision)


def nll_routes(summary: File, folder: Folder) -> Outcomes:
    columns = folder["per-context"].content
    if not {"nll_v1", "nll_pkg"} <= columns.keys():
        return
    gaps = difference(columns["nll_pkg"], columns["nll_v1"])
    allowed = _tolerance("routes", summary).at(columns["nll_v1"])
    if summary.at("adapter", "nll_kind") == "numerical_quadrature" and "d_lambda" in columns:
        allowed = allowed + _tolerance("compensator", summary).at(columns["d_lambda"])
    if (gaps > allowed).any():
        row = np.nanargmax(gaps - allowed)
        message = (
            f"`nll_pkg` and `nll_v1` differ by {gaps[row]:.2g} at row {row}, where "
            f"{allowed[row]:.2g} is allowed; {(gaps > allowed).sum()} rows are past the tolerance"
        )
        place = ("nll", "max_abs_diff_pkg_vs_v1_defined")
        values = columns["nll_pkg"][row], columns["nll_v1"][row]
        yield summary.finding("routes-disagree", place, message, *values, ["nll_pkg", "routes"])


def compensator_routes(summary: File, folder: Folder, grid_error: float) -> Outcomes:
    columns = folder["per-context"].content
    if {"lambda_grid_at_y", "d_lambda", "surv_at_taumax"} <= columns.keys():
        inside = columns["lambda_grid_at_y"] < -np.log(columns["surv_at_taumax"]) * (1 - 1e-9)
        yield from tabulated_compensator(
            summary,
            ("temporal", "check_grid_vs_nll_compensator"),
            {name: columns[name][inside] for name in ("lambda_grid_at_y", "d_lambda")},
            _tolerance("compensator", summary),
            grid_error,
            summary.at("config", "tau_grid_n"),
        )


def tabulated_compensator(
    summary: File,
    place: tuple[str, ...],
    columns: dict[str, Any],
    within: Tolerance,
    grid_error: float,
    nodes: int | None,
) -> Iterator[Finding]:
    """The median, because a sound model has single rows where the grid is too coarse."""
    standard = metrics()["crps_grid"].parameters["nodes"]
    allowed = within.relative + grid_error * max(standard / (nodes or standard), 1) ** 2
    gap = quantile(difference(columns["lambda_grid_at_y"], columns["d_lambda"], relative=True), 0.5)
    if gap > allowed:
        message = (
            f"the tabulated compensator and the NLL's differ by {gap:.1%} on the median "
            f"row, where {allowed:.1%} is allowed"
        )
        involves = ["lambda_grid_at_y", "routes"]
        yield summary.finding("routes-disagree", place, message, involves=involves)
