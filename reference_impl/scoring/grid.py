"""The threshold-weighted CRPS of a distribution function that is linear between nodes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.scoring.arrays import Numbers, number, shaped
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

    def f(cell: Ints | np.intp, at: Floats | float) -> Floats:
        left, right = (values[np.arange(len(values)), cell + j].astype(np.float64) for j in (0, 1))
        return np.asarray(left + (right - left) * (at - nodes[cell]) / np.diff(nodes)[cell])

    # Up to node `last`, take the step to rise linearly across its cell; then redo that cell.
    start, stop = nodes[split], np.minimum(nodes[split + 1], end)
    f_start, f_outcome, f_stop = f(split, start), f(split, outcomes), f(split, stop)
    ramp = _square_integral(f_start, f_stop - 1, stop - start)
    rest = _square_integral(f(last, nodes[last]) - 1, f(last, end) - 1, end - nodes[last])
    scores = (
        _whole_cells(values[:, : last + 1], nodes[: last + 1], split)
        + np.where(split < last, rest - ramp, 0.0)
        + _square_integral(f_start, f_outcome, outcomes - start)
        + _square_integral(f_outcome - 1, f_stop - 1, stop - outcomes)
    )
    return np.maximum(scores, 0.0)


def _square_integral(a: Floats, b: Floats, width: Floats) -> Floats:
    """∫ g² over a cell in which g runs linearly from a to b."""
    return width * (a * a + a * b + b * b) / 3


def _whole_cells(values: Numbers, nodes: Floats, split: Ints) -> Floats:
    """`_square_integral` of step − F summed over the cells; the step is 1 after node `split`."""
    size, widths = len(nodes), np.diff(nodes)
    node_weights = np.append(widths, 0.0) + np.append(0.0, widths)
    steps = sliding_window_view(np.repeat([0.0, 1.0], size), size)[size - 1 :: -1]
    totals = np.empty(len(values))
    for rows in blocks(*values.shape):
        gaps = steps[split[rows]]
        gaps -= values[rows]
        totals[rows] = (gaps[:, :-1] * gaps[:, 1:]) @ widths
        totals[rows] += np.square(gaps, out=gaps) @ node_weights
    return totals / 3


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
