"""An evaluation's page."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from stppcheck.reference_impl.evaluation.headlines import headlines
from stppcheck.reference_impl.evaluation.result import Evaluation
from stppcheck.reference_impl.evaluation.summaries import Columns, row_set
from stppcheck.reference_impl.files import write_text
from stppcheck.report.pages import render
from stppcheck.report.plots import Axis, Plot, pit_plots, surface_plot
from stppcheck.spec.metric import metrics

_PITS = {
    "Waits, by time rescaling": "pit_exact",
    "Waits, by rank among draws": "smp_t_pit_rand",
    "Places, by density (HPD)": "smp_s_hpd_cond",
    "x, by rank among draws": "smp_s_pit_x",
    "y, by rank among draws": "smp_s_pit_y",
}


def write_evaluation_page(result: Evaluation, path: Path) -> None:
    summary = result.summary
    sections = {
        "Calibration": _calibration(result.per_context, summary["config"]["common_min_target"]),
        "Scores by horizon": _horizons(summary.get("rollout", {})),
        "True and model intensity": _intensities(result.intensity_slice),
    }
    page = render(
        "evaluation.html", summary=summary, headlines=headlines(result), sections=sections
    )
    write_text(path, page)


def _calibration(columns: Columns, first_target: int) -> list[Plot]:
    """On the common targets, or on the defined ones where there are none."""
    common = row_set("common", columns, first_target)
    rows = common if common.any() else columns["defined"]
    return pit_plots(
        {title: columns[name][rows] for title, name in _PITS.items() if name in columns}
    )


def _horizons(rollout: Mapping[str, Any]) -> list[Plot]:
    horizons = metrics()["rollout_time_energy_score"].parameters["horizons"]
    plots = []
    for part, title in {"time": "The next h times", "space": "The next h places"}.items():
        scores = np.array([rollout.get(f"es_{part}_h{h}") for h in horizons], float)
        if np.isfinite(scores).any():
            plot = Plot(
                title,
                f"The mean over {rollout['n_starts']:,} starts. Lower is better.",
                Axis.over("h", 0, horizons),
                Axis.over("energy score", 0, scores),
            )
            plots.append(plot.line(horizons, scores).dots(horizons, scores))
    return plots


def _intensities(grid: Columns) -> list[Plot]:
    surfaces = {name: grid[name] for name in ("true", "model") if name in grid}
    if not surfaces:
        return []
    top = max(each[np.isfinite(each)].max(initial=0) for each in surfaces.values())
    caption = f"Sequence {grid['seq']} at time {grid['time']:.6g}. The darkest shade is {top:.3g}."
    return [
        surface_plot(f"{name.title()} intensity", caption, grid["x"], grid["y"], values, top)
        for name, values in surfaces.items()
    ]
