"""The section `temporal`: the law of the wait against the observed one, with no sampling."""

from collections.abc import Sequence

import numpy as np

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.law.forecast import Forecast
from stppcheck.reference_impl.law.table import CompensatorTable
from stppcheck.reference_impl.quadrature import integrate
from stppcheck.reference_impl.scoring import crps_grid, time_rescaling_pit
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints
from stppcheck.spec.errors import InputError
from stppcheck.spec.metric import metrics

GRID = metrics()["crps_grid"].parameters


def threshold(train: Sequence[EventSequence]) -> float:
    rule = metrics()["threshold"].parameters
    longest = Contexts.before_targets(train).targets()[0].max(initial=0.0)
    if not longest:
        raise InputError("the training data hold no wait to set the threshold c from; give --c")
    steps = np.ceil((longest - rule["allowance"]) * rule["steps_per_unit"])
    return float(max(steps, 1) / rule["steps_per_unit"])


def scores(
    forecast: Forecast, increments: Floats, c: float, grid_nodes: int | None
) -> dict[str, Floats]:
    """`increments` is the likelihood's ΔΛ. `grid_nodes` asks for the fixed grid's CRPS."""
    table, waits = forecast.table, forecast.waits
    tau = np.column_stack(np.broadcast_arrays(waits, c, forecast.horizon))
    at_y, at_c, at_horizon = table(tau).T
    if grid_nodes is None:
        crps = crps_exact(table, waits, c)
    else:
        grid = forecast.horizon * np.linspace(0, 1, grid_nodes) ** GRID["power"]
        crps = np.empty(len(waits))
        for rows in blocks(len(waits), grid_nodes):
            values = table.take(rows)(np.tile(grid, (len(waits[rows]), 1)))
            crps[rows] = crps_grid(-np.expm1(-values), grid, waits[rows], c)
    return {
        "crps_exact": crps,
        "surv_at_c": np.exp(-at_c),
        "surv_at_taumax": np.exp(-np.maximum(at_horizon, at_c)),
        "lambda_grid_at_y": at_y,
        "pit_grid": time_rescaling_pit(at_y),
        "pit_exact": time_rescaling_pit(increments),
    }


def crps_exact(table: CompensatorTable, waits: Floats, c: float) -> Floats:
    """The integral of F² from 0 to min(y, c), plus that of (1 − F)² from there to c."""
    split = np.minimum(waits, c)[:, None]

    def before(rows: Ints, share: Floats) -> Floats:
        return np.expm1(-table.take(rows)(share * split[rows])) ** 2

    def after(rows: Ints, log_ratio: Floats) -> Floats:
        ratio = np.exp(log_ratio)
        return np.exp(-2 * table.take(rows)(ratio * split[rows])) * ratio

    # Both are in units of y, which is the least scale that the score can have.
    tolerance = table.law.accuracy
    first = integrate(before, np.tile([0.0, 1.0], (len(split), 1)), tolerance / 10, tolerance)
    edges = np.log(c / split) * np.linspace(0, 1, 4)
    second = integrate(after, edges, tolerance / 10, tolerance)
    return np.asarray(split[:, 0] * (first.totals[:, -1] + second.totals[:, -1])).clip(0, c)
