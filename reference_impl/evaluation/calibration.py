"""The section `calibration`: quantiles of the wait and the cell HPD-PIT, with no sampler."""

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.evaluation.summaries import Columns
from stppcheck.reference_impl.law.cells import Cells
from stppcheck.reference_impl.law.forecast import CELLS, Forecast, draws_by_cells
from stppcheck.reference_impl.law.grids import inside
from stppcheck.reference_impl.law.law import Law
from stppcheck.reference_impl.law.queries import POINTS_A_CALL
from stppcheck.spec.contract import Bools, Box, Floats
from stppcheck.spec.metric import metrics

LEVELS = metrics()["predictive_quantiles"].parameters["levels"]
HPD = metrics()["hpd_cell_pit"].parameters


def quantiles(forecast: Forecast) -> dict[str, Floats]:
    waits = forecast.table.quantile(np.tile(list(LEVELS.values()), (len(forecast.waits), 1)))
    return {f"{name}_raw": column for name, column in zip(LEVELS, waits.T, strict=True)}


def grid_side(law: Law) -> int:
    """As on a square."""
    return int(CELLS["conditional"] if draws_by_cells(law) else HPD["cells"])


def spatial(forecast: Forecast, places: Floats, box: Box, rng: Generator) -> dict[str, Floats]:
    law, side = forecast.law, grid_side(forecast.law)
    pit, mass = np.empty((2, len(places)))
    for rows in blocks(len(places), side**2, 4 * POINTS_A_CALL):
        part = forecast.take(np.arange(rows.start, rows.stop))
        if draws_by_cells(law):
            cells = part.cells
        else:
            cells = Cells.of(law, part.contexts, part.waits, box, side)
        pit[rows] = hpd_cell_pit(cells, places[rows], rng.random(len(part.waits)), law.accuracy)
        mass[rows] = cells.mass.sum(axis=1)
    return {"hpd_pit": pit, "spatial_mass_in_box": mass}


def hpd_cell_pit(cells: Cells, places: Floats, uniforms: Floats, tolerance: float) -> Floats:
    """Cells whose masses differ by less than the relative `tolerance` are equally dense."""
    observed = cells.mass_at(places[:, None])
    denser = cells.mass.sum(axis=1, where=cells.mass > observed * (1 + tolerance))
    as_dense = cells.mass.sum(axis=1, where=cells.mass >= observed * (1 - tolerance)) - denser
    with np.errstate(invalid="ignore"):
        pit = (denser + uniforms * as_dense) / cells.mass.sum(axis=1)
    return np.where(inside(cells.box, places), pit.clip(0, 1), np.nan)


def per_target(rows: Columns, common: Bools, c: float) -> Columns:
    """The arrays of `per_target.npz`, from those of every target."""
    sources = {
        "sequence_index": "seq",
        "y_raw": "wait",
        "pit": "pit_exact",
        "crps_raw": "crps_exact",
        "nll_campaign_path": "nll_v1",
    }
    same = ("target", "d_lambda", "surv_at_c", "lambda_grid_at_y", "hpd_pit", "hpd_subset_mask")
    sources |= {
        name: name for name in (*same, "spatial_mass_in_box", *(f"{q}_raw" for q in LEVELS))
    }
    found = {name: rows[source][common] for name, source in sources.items() if source in rows}
    return found | {
        # Version 1 has no `event`. There each sequence has just one event that is no target.
        "target_event_index": rows.get("event", np.arange(len(common)) + rows["seq"] + 1)[common],
        "y_censored": np.minimum(found["y_raw"], c),
        "q50_censored": np.minimum(found["q50_raw"], c),
        "crps_subset_mask": np.ones(common.sum(), dtype=bool),
    }
