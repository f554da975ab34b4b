"""The CRPS on a grid, by way of the one sorting kernel.

Inside the grid the trapezoid rule sees a step function only at the nodes. It therefore gives the
exact integral for a step that is moved to the middle of its cell (g_j, g_{j+1}]. Outside the grid
the integral is exact as it is. So the score is `crps_empirical` of the values so moved.
"""

import numpy as np

from stppcheck.reference_impl.scoring import crps_empirical
from stppcheck.spec.contract import Floats


def to_cell_middles(values: Floats, grid: Floats) -> Floats:
    """The moved values, measured from the first node so that a large offset costs no digits."""
    nodes = grid - grid[0]
    middles = np.r_[np.nan, (nodes[:-1] + nodes[1:]) / 2, np.nan]
    moved: Floats = middles[np.searchsorted(grid, values)]
    np.subtract(values, grid[0], out=moved, where=np.isnan(moved))
    return moved


def crps_against_draws(samples: Floats, reference: Floats) -> Floats:
    """mean|x − r| − mean|x − x′| / 2: the mean of `crps_empirical` over the reference draws.

    (N, S), (N, R) -> (N,). The pairs between the two sets are those of the pooled draws, less
    the pairs within each set.
    """
    (_, size), (_, reference_size) = samples.shape, reference.shape
    within = _pair_sum(samples)
    between = _pair_sum(np.hstack([samples, reference])) - within - _pair_sum(reference)
    scores: Floats = between / (size * reference_size) - within / size**2
    return scores.clip(min=0.0)


def _pair_sum(draws: Floats) -> Floats:
    """Σ_{i<j} |x_i − x_j| of each row, from its CRPS at its own first draw."""
    size, first = draws.shape[1], draws[:, :1]
    spread = np.abs(draws - first).mean(axis=1) - crps_empirical(draws, first[:, 0])
    return np.asarray(spread * size**2)
