"""The threshold-weighted CRPS of a distribution function that is linear between nodes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from stppcheck.reference_impl.scoring.arrays import Numbers, blocks, number, shaped
from stppcheck.spec.contract import Floats, Ints
from stppcheck.spec.errors import InputError


def crps_grid(cdf: ArrayLike, grid: ArrayLike, observed: ArrayLike, threshold: float) -> Floats:
    """∫ from 0 to `threshold` of (F(τ) − 1{τ ≥ y})² dτ, exact for F linear between the nodes.

    (N, G), (G,), (N,) -> (N,), in the units of the grid. The grid rises from 0 and must reach
    the threshold; the threshold and the observations need not be nodes.
    """
    values, nodes, outcomes = shaped(cdf=(cdf, "NG"), grid=(grid, "G"), observed=(observed, "N"))
    nodes = nodes.astype(np.float64)
    end = _end(nodes, number("threshold", threshold))
    outcomes = np.clip(outcomes.astype(np.float64), 0.0, end)
    # Cell j runs from node j to node j + 1. `last` holds the threshold and `split` the outcome.
    last = np.searchsorted(nodes, end) - 1
    split = np.searchsorted(nodes[1 : last + 1], outcomes)

    def part(cell: Ints | np.intp, start: Floats, stop: Floats | float, step: int) -> Floats:
        """∫ (F − step)² from `start` to `stop`, both within the cell."""
        left, right = (values[np.arange(len(values)), cell + j].astype(np.float64) for j in (0, 1))
        slope = (right - left) / (nodes[cell + 1] - nodes[cell])
        a, b = (left - step + slope * (at - nodes[cell]) for at in (start, stop))
        return np.asarray((stop - start) * (a * a + a * b + b * b) / 3)

    split_end = np.minimum(nodes[split + 1], end)
    return (
        _whole_cells(values[:, : last + 1], nodes[: last + 1], split)
        + part(split, nodes[split], outcomes, step=0)
        + part(split, outcomes, split_end, step=1)
        + part(last, np.maximum(nodes[last], split_end), end, step=1)
    )


def _whole_cells(values: Numbers, nodes: Floats, split: Ints) -> Floats:
    """Σ width · (a² + ab + b²) / 3 over all cells but `split`; a, b are F − step at their ends."""
    size, thirds = len(nodes), np.append(np.diff(nodes), 0.0) / 3
    steps = sliding_window_view(np.repeat([0.0, 1.0], size), size)[::-1][1:]
    totals = np.empty(len(values))
    for rows in blocks(*values.shape):
        gaps = steps[split[rows]]
        gaps -= values[rows]
        # On the flat block each loop is long. A row's last "cell" has no width.
        a, b = gaps.ravel()[:-1], gaps.ravel()[1:]
        cells = np.zeros_like(gaps)
        cells.ravel()[:-1] = a * (a + b) + b * b
        cells[:, -1] = cells[np.arange(len(cells)), split[rows]] = 0.0
        totals[rows] = cells @ thirds
    return totals


def _end(nodes: Floats, threshold: float) -> float:
    if len(nodes) < 2 or nodes[0] != 0 or not (np.diff(nodes) > 0).all() or np.isinf(nodes[-1]):
        raise InputError(f"grid must rise strictly from 0, through finite nodes; got {nodes}")
    # A float32 grid that was built to end at the threshold may fall short by its rounding.
    if not 0 < threshold <= nodes[-1] * (1 + np.finfo(np.float32).eps):
        raise InputError(
            f"threshold must be above 0 and within the grid, which ends at {nodes[-1]}; got "
            f"{threshold}. The integral up to it needs the distribution function that far."
        )
    return min(threshold, float(nodes[-1]))
