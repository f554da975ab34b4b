"""The section `rollout`: generated paths against the events that followed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stppcheck.reference_impl.batches import blocks, spread
from stppcheck.reference_impl.evaluation import generative
from stppcheck.reference_impl.evaluation.plan import Plan
from stppcheck.reference_impl.evaluation.settings import ROLLOUTS
from stppcheck.reference_impl.evaluation.summaries import columns_of, rows_of, summarise
from stppcheck.reference_impl.evaluation.watch import Watch
from stppcheck.reference_impl.law.forecast import Sampler
from stppcheck.reference_impl.law.law import SIZES, Law
from stppcheck.reference_impl.law.rollout import is_event
from stppcheck.reference_impl.scoring import energy_score
from stppcheck.reference_impl.seeds import derive_rng
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints
from stppcheck.spec.metric import metrics

COMPARED_STARTS = metrics()["wasserstein"].parameters["starts"]


def first_history(law: Law) -> int:
    return int(max(ROLLOUTS["first"], law.preset.min_history))


def section(
    law: Law, plan: Plan, watch: Watch
) -> tuple[dict[str, Any], list[dict[str, Any]], dict[str, float]]:
    """The summary, its rows, and those metrics of the profile `generative` that were asked for."""
    paths, horizon = plan.settings.roll_M, plan.settings.roll_H
    contexts = starts(law.data, first_history(law), plan.settings.roll_stride, horizon)
    wanted = [
        name
        for name in generative.DISTANCES
        if name in plan.metrics and not law.lacking(metrics()[name].needs)
    ]
    kept_columns = slice(1 + law.space.dimensions)  # the time and the place
    compared = np.zeros(len(contexts), dtype=bool)
    compared[spread(len(contexts), COMPARED_STARTS if wanted else 0)] = True
    rows: list[dict[str, Any]] = []
    kept = []
    watch.begin("rollouts", len(contexts))
    for block in blocks(len(contexts), paths * horizon, SIZES["blocks"]["rollout_draws"]):
        part, seq, last = contexts.take(block), contexts.row[block], contexts.last[block]
        rng = derive_rng(plan.settings.seed, law.name, "rollout", seq[0], last[0] + 1)
        generated = generated_paths(*Sampler(law).rollout(part, paths, horizon, rng))
        generated, observed = (
            generated[..., kept_columns],
            observed_paths(part, horizon)[..., kept_columns],
        )
        rows += rows_of({"seq": seq, "k0": last} | scores(generated, observed))
        kept.append((generated[compared[block]], observed[compared[block]]))
        watch.advance(len(part))
    rows.sort(key=lambda row: (row["k0"], row["seq"]))
    summary = {
        "H": horizon,
        "M": paths,
        "n_starts": 0,
        "start_indices": np.unique(contexts.last).tolist(),
    }
    distances = dict.fromkeys(wanted, np.nan)
    if wanted and kept:
        generated, observed = map(np.concatenate, zip(*kept, strict=True))
        if generative.is_valid(generated).any():
            distances = {name: generative.DISTANCES[name](generated, observed) for name in wanted}
    return summary | summarise("rollout", columns_of(rows)), rows, distances


def start_indices(length: int, first: int, stride: int, horizon: int) -> Ints:
    """The last history event of each start in a sequence; the earliest has `first` events."""
    every = np.arange(first - 1, length - 1 - horizon, stride)
    return every[:: max(-(-len(every) // ROLLOUTS["max_starts"]), 1)]


def starts(test: Sequence[EventSequence], first: int, stride: int, horizon: int) -> Contexts:
    last = [
        start_indices(len(each), max(first, each.before_window), stride, horizon) for each in test
    ]
    row = np.repeat(np.arange(len(test)), [len(each) for each in last])
    return Contexts(test, row, np.concatenate(last))


def observed_paths(contexts: Contexts, horizon: int) -> Floats:
    """(R, H, 1 + W): the offset in time and the point of each event after each start."""
    paths = [
        (contexts.sequences[row], last, slice(last + 1, last + 1 + horizon))
        for row, last in zip(contexts.row, contexts.last, strict=True)
    ]
    return np.array(
        [
            np.column_stack([each.times[span] - each.times[last], each.locations[span]])
            for each, last, span in paths
        ]
    )


def generated_paths(waits: Floats, places: Floats) -> Floats:
    """(R, M, H, 1 + W), as `observed_paths`. An invalid path is NaN throughout."""
    valid = np.asarray(is_event(waits, places).all(axis=2, keepdims=True))
    offsets = np.cumsum(np.where(valid, waits, np.nan), axis=2)
    return np.where(valid[..., None], np.concatenate([offsets[..., None], places], axis=3), np.nan)


def scores(generated: Floats, observed: Floats) -> dict[str, Floats]:
    starts, paths, horizon, columns = generated.shape
    found = {"frac_invalid": np.isnan(generated[:, :, 0, 0]).mean(axis=1)}
    for h in (each for each in ROLLOUTS["horizons"] if each <= horizon):
        found[f"es_time_h{h}"] = energy_score(generated[:, :, :h, 0], observed[:, :h, 0])
        if columns == 1:
            continue
        found[f"es_space_h{h}"] = energy_score(
            generated[:, :, :h, 1:].reshape(starts, paths, -1),
            observed[:, :h, 1:].reshape(starts, -1),
        )
    return found
