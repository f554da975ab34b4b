"""The section `window`: the NLL of all that happened between t0 and t1, and of all that did not.

It is put together from pieces that the audit has seen:

    NLL = the first event's + Σ the targets' − Λ(t0 − the last time before) + Λ(t1 − the last time).

A window with history has no first event but its targets, and one with none has no time before t0.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.evaluation.summaries import Columns, rows_of, summarise
from stppcheck.reference_impl.law import likelihood
from stppcheck.reference_impl.law.law import SIZES, Law, checked
from stppcheck.reference_impl.law.queries import calls_of
from stppcheck.reference_impl.preset import closed
from stppcheck.spec.contract import Bools, Contexts, EventSequence, Floats, Ints


def lacking(law: Law) -> str | None:
    """Why this data has no window NLL, under a model that has a likelihood and a compensator."""
    if not all(each.window for each in law.data):
        return "needs a window, t0 and t1, on every sequence"
    needed = law.preset.min_history
    if min(each.before_window for each in law.data) >= needed:
        return None
    if needed > 1:
        return f"needs {needed} events of history before each t0"
    return (
        None if law.has("window_log_prob") else "needs window_log_prob, or history before each t0"
    )


def section(law: Law, rows: Columns) -> dict[str, Any]:
    data, opening = law.data, law.from_the_opening()
    start, end = spans(data).T
    lengths, history = np.array([(len(each), each.before_window) for each in data]).T
    first, before, after = np.zeros((3, len(data)))

    some = np.flatnonzero(history)
    before[some] = _quiet(law, Contexts(data, some, history[some] - 1), start[some])
    some = np.flatnonzero(lengths)
    after[some] = _quiet(law, Contexts(data, some, lengths[some] - 1), end[some])

    anchor = max(data, key=len)[:1]
    some = np.flatnonzero(lengths == 0)
    if len(some):
        after[some] = _quiet(opening, opened([data[k] for k in some.tolist()], anchor), end[some])
    some = np.flatnonzero((lengths > 0) & (history == 0))
    if len(some):
        scores = likelihood.own_scores(opening, opened([data[k] for k in some.tolist()], anchor))
        first[some] = -checked("window_log_prob", scores)

    columns = {
        "seq": np.arange(len(data)),
        "n_events": lengths - history,
        "first_event": first,
        "quiet_before": before,
        "quiet_after": after,
    }
    columns["nll"] = window_nll(columns, rows)
    return summarise("window", columns) | {"per_sequence": rows_of(columns)}


def window_nll(windows: Columns, rows: Columns) -> Floats:
    """Each window's, from its own pieces and from the `rows` of the targets."""

    def total(values: Floats | Bools) -> Floats:
        return np.asarray(np.bincount(rows["seq"], values, len(windows["seq"])), np.float64)

    # The rows after an impossible event may be lost, and change nothing.
    targets = np.where(total(np.isposinf(rows["nll_v1"])) > 0, np.inf, total(rows["nll_v1"]))
    with np.errstate(invalid="ignore"):
        quiet = windows["quiet_after"] - windows["quiet_before"]
        return np.asarray(windows["first_event"] + targets + quiet)


def own_nll(law: Law, data: Sequence[EventSequence]) -> tuple[Floats, Floats]:
    """By `window_log_prob`, the NLL up to each t1 and up to each t0, which is 0 with no history."""
    start, end = spans(data).T
    some = [k for k, each in enumerate(data) if each.before_window]
    earlier = np.zeros(len(data))
    earlier[some] = _nll(law, [closed(data[k][: data[k].before_window], start[k]) for k in some])
    return _nll(law, list(map(closed, data, end))), earlier


def spans(sequences: Sequence[EventSequence]) -> Floats:
    """(B, 2): each t0 and t1."""
    return np.array([each.window for each in sequences], dtype=np.float64)


def opened(windows: Sequence[EventSequence], anchor: EventSequence) -> Contexts:
    """For `Law.from_the_opening`: each window's empty history, and its first event as the target.

    `anchor` is any one event. It is moved to t0, which is all that it stands for.
    """
    sequences = [
        replace(
            each,
            times=np.append(start, each.times[:1]),
            locations=np.vstack([anchor.locations, each.locations[:1]]),
            marks={
                name: np.append(one, each.marks[name][:1]).astype(one.dtype)
                for name, one in anchor.marks.items()
            },
        )
        for each, start in zip(windows, spans(windows)[:, 0], strict=True)
    ]
    return Contexts(sequences, np.arange(len(sequences)), np.zeros(len(sequences), np.int64))


def _quiet(law: Law, contexts: Contexts, ends: Floats) -> Floats:
    """Λ from the end of each history to its time in `ends`."""
    waits, values = ends - contexts.events()[0], np.zeros(len(ends))
    some: Ints = np.flatnonzero(waits > 0)
    for block in blocks(len(some), limit=SIZES["blocks"]["contexts"]):
        rows = some[block]
        values[rows] = likelihood.compensators(law, contexts.take(rows), waits[rows, None])[:, 0]
    return checked("the compensator of a quiet stretch", values)


def _nll(law: Law, windows: list[EventSequence]) -> Floats:
    calls = calls_of(np.array([len(each) + 1 for each in windows], dtype=np.int64))
    return -np.concatenate([[], *(law.preset.window_log_prob(windows[each]) for each in calls)])
