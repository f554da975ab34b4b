"""An evaluation's page and its figures."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from stppcheck.reference_impl.evaluation.headlines import headlines
from stppcheck.reference_impl.evaluation.result import Evaluation
from stppcheck.reference_impl.evaluation.summaries import Columns
from stppcheck.reference_impl.files import write_text
from stppcheck.report.pages import render
from stppcheck.report.plots import (
    Axes,
    Plot,
    picture,
    pit_plots,
    save_figures,
    surface_plot,
    transformed_time_plot,
)
from stppcheck.report.residuals import residual_plots
from stppcheck.spec.contract import Floats
from stppcheck.spec.metric import metrics

_PITS = {
    "Waits, by time rescaling": "pit_exact",
    "Waits, by rank among draws": "smp_t_pit_rand",
    "Places, by density (HPD)": "smp_s_hpd_cond",
    **{f"{axis}, by rank among draws": f"smp_s_pit_{axis}" for axis in "xyz"},
}


def write_evaluation_page(result: Evaluation, path: Path) -> None:
    """The page, and beside it each of its pictures as a PDF."""
    summary, columns = result.summary, result.per_context
    rows = {name: each[columns["defined"]] for name, each in columns.items()}
    sections = {
        "Calibration": list(_calibration(rows, summary)),
        "Scores by horizon": list(_horizons(summary.get("rollout", {}))),
        "True and model intensity": list(_intensities(result.intensity_slice)),
    }
    page = render(
        "evaluation.html", summary=summary, headlines=headlines(result), sections=sections
    )
    write_text(path, page)
    save_figures((plot for plots in sections.values() for plot in plots), path.parent, "evaluation")


def _calibration(rows: Columns, summary: Mapping[str, Any]) -> Iterator[Plot]:
    if len(rows.get("d_lambda", ())) and not np.isnan(rows["d_lambda"]).any():
        compensators = {"model": rows["d_lambda"]}
        yield transformed_time_plot("transformed-time", "Counts in transformed time", compensators)
    yield from residual_plots("residuals", "Residuals of the places", rows, summary)
    yield from pit_plots({title: rows[name] for title, name in _PITS.items() if name in rows})


def _horizons(rollout: Mapping[str, Any]) -> Iterator[Plot]:
    horizons = metrics()["rollout_time_energy_score"].parameters["horizons"]
    for part, title in {"time": "The next h times", "space": "The next h places"}.items():
        scores = np.array([rollout.get(f"es_{part}_h{h}") for h in horizons], float)
        if np.isfinite(scores).any():
            yield _by_horizon(f"rollout-{part}", title, horizons, scores, rollout["n_starts"])


@picture
def _by_horizon(axes: Axes, horizons: list[int], scores: Floats, starts: int) -> str:
    axes.plot(horizons, scores, "o-", markersize=4)
    axes.set(xlabel="h, events ahead", ylabel="energy score", xticks=horizons, ylim=(0, None))
    return f"The mean over {starts:,} starts. Lower is better."


def _intensities(grid: Columns) -> Iterator[Plot]:
    surfaces = {name: grid[name] for name in ("true", "model") if name in grid}
    top = max((each[np.isfinite(each)].max(initial=0) for each in surfaces.values()), default=0)
    for name, values in surfaces.items():
        caption = f"Sequence {grid['seq']} at time {grid['time']:.6g}."
        title = f"{name.title()} intensity"
        yield surface_plot(f"{name}-intensity", title, caption, grid["x"], grid["y"], values, top)
