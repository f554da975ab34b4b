"""A comparison's pictures: when and where one likelihood gains on another."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from stppcheck.comparison.likelihoods import shared_terms
from stppcheck.comparison.outcome import Likelihood, LikelihoodTable
from stppcheck.comparison.result import read_contexts
from stppcheck.comparison.scores import ENTRIES
from stppcheck.conformance.validation.readers import read_json
from stppcheck.reference_impl.evaluation.summaries import Columns
from stppcheck.report.plots import GUIDE, Axes, Plot, curves, label, picture, transformed_time_plot
from stppcheck.report.residuals import COLUMNS, residual_plots
from stppcheck.spec.contract import Floats

_MOST_CURVES, _MOST_MAPS, _LARGE_EVENTS = 8, 3, 5
_LABEL_WIDTH = 0.1  # of the time axis


def pictures(table: LikelihoodTable, suffix: str) -> Iterator[Plot]:
    """Of the table's first presets. `suffix` ends each figure's name."""
    shown = table.rows[:_MOST_CURVES]
    yield from _gains(table, shown, suffix)
    if gained := [row for row in table.rows if row.gain and np.isfinite(row.gain.high)]:
        title = f"Information gain over {table.baseline}"
        yield _intervals(f"intervals{suffix}", title, gained[: 2 * _MOST_CURVES])
    compensators = {}
    for row in shown:
        rows = _rows(table, table.folders[row.preset][0], "d_lambda")
        if not np.isnan(rows.get("d_lambda", np.nan)).any():
            compensators[row.preset] = rows["d_lambda"]
    if compensators:
        title = f"Counts in transformed time: {', '.join(compensators)}"
        yield transformed_time_plot(f"transformed-time{suffix}", title, compensators)
    for place, row in enumerate(shown[:_MOST_MAPS], 1):
        folder = table.folders[row.preset][0]
        name, title = f"residuals-{place}{suffix}", f"Residuals of {row.preset}"
        yield from residual_plots(name, title, _rows(table, folder, *COLUMNS), _summary(folder))


def _summary(folder: Path) -> Any:
    return read_json(folder / "summary.json")


def _rows(table: LikelihoodTable, folder: Path, *names: str) -> Columns:
    columns = read_contexts(folder, "target", *names)
    return {name: each[columns["target"] >= table.targets.first] for name, each in columns.items()}


def cumulative_gain(
    table: LikelihoodTable, row: Likelihood, reference: Likelihood
) -> Floats | None:
    """The log-likelihood ratio up to each target, of what both forecast, averaged over seeds."""

    def nll(preset: str, metric_ids: Sequence[str]) -> Floats:
        arrays = [each["array"] for each in ENTRIES if each["metric"] in metric_ids]
        seeds = (_rows(table, folder, *arrays) for folder in table.folders[preset])
        sums = [
            np.sum([rows[a] for a in arrays], axis=0)
            for rows in seeds
            if rows.keys() >= set(arrays)
        ]
        return np.asarray(np.mean(sums, axis=0))

    if not (shared := shared_terms(row, reference)):
        return None
    with np.errstate(invalid="ignore"):
        return np.cumsum(nll(reference.preset, shared[2]) - nll(row.preset, shared[1]))


def _gains(table: LikelihoodTable, shown: Sequence[Likelihood], suffix: str) -> Iterator[Plot]:
    """Over the baseline, or else over the last preset that forecasts what the first does."""
    last = [row for row in table.rows if row.forecasts == table.rows[0].forecasts][-1]
    reference = next((row for row in table.rows if row.preset == table.baseline), last)
    gains, events = {}, dict[str, Any]()
    for row in shown:
        events |= _rows(table, table.folders[row.preset][0], "wait", "mark_magnitude")
        gain = None if row is reference else cumulative_gain(table, row, reference)
        if gain is not None and np.isfinite(gain).all():
            is_partial = row.gain_on not in (None, reference.forecasts)
            gains[f"{row.preset} ({row.gain_on})" if is_partial else row.preset] = gain
    if gains:
        unit = _summary(table.folders[reference.preset][0]).get("units", {}).get("time_unit")
        title = f"Cumulative information gain over {reference.preset}"
        magnitudes = events.get("mark_magnitude", np.empty(0))
        yield _cumulative(f"gain{suffix}", title, gains, magnitudes, *_clock(table, events, unit))


def _clock(table: LikelihoodTable, events: Columns, unit: str | None) -> tuple[Floats, str]:
    """Each target's time since the first, and the axis's label."""
    if "wait" not in events:
        return np.arange(1.0, table.targets.n + 1), "target"
    clock = np.cumsum(events["wait"]) - events["wait"][0]
    if table.targets.n_sequences == 1:
        return clock, f"{unit or 'time'} since the first target"
    return clock, f"{unit or 'time'}, with the sequences end to end"


@picture
def _cumulative(
    axes: Axes, gains: Mapping[str, Floats], magnitudes: Floats, clock: Floats, name: str
) -> str:
    axes.axhline(0, **GUIDE)
    curves(axes, {preset: (clock, gain) for preset, gain in gains.items()})
    axes.set(xlabel=name, ylabel="log-likelihood ratio (nats)")
    largest = np.argsort(-magnitudes, kind="stable")[:_LARGE_EVENTS]
    labelled: list[float] = []
    for event in largest[np.isfinite(magnitudes[largest])]:
        axes.axvline(clock[event], color="0.6", linewidth=0.5, zorder=0)
        if all(abs(clock[event] - each) > _LABEL_WIDTH * clock[-1] for each in labelled):
            labelled.append(clock[event])
            above = {"transform": axes.get_xaxis_transform(), "ha": "center", "va": "bottom"}
            axes.text(clock[event], 1.005, f"M{magnitudes[event]:.1f}", above, fontsize=6.5)
    caption = f"It rises where events had the greater chance under {' or '.join(gains)}."
    return caption + " Vertical lines mark the largest events." * bool(labelled)


@picture
def _intervals(axes: Axes, rows: Sequence[Likelihood]) -> str:
    axes.axvline(0, **GUIDE)
    for place, row in enumerate(rows):
        assert row.gain
        axes.plot([row.gain.low, row.gain.high], [place, place], "C0")
        face = "C0" if row.gain.resolved else "white"
        axes.plot(row.gain.difference, place, "C0o", markerfacecolor=face, markersize=4)
    is_mixed = len({row.gain_on for row in rows}) > 1
    names = [label(row.preset) + f"\n{row.gain_on}" * is_mixed for row in rows]
    axes.set_yticks(range(len(rows)), names)
    axes.set(xlabel="information gain (nats an event)", ylim=(len(rows) - 0.5, -0.5))
    axes.figure.set_layout_engine("tight")  # type: ignore[union-attr]
    return "With its 95% interval. A filled dot is resolved."
