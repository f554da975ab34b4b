"""The CRPS of draws, in O(K log K) a row.

With the errors d = x − y sorted, and i = 0..K−1, both estimators are one sum:

    2 / (K (K − 1 + s)) · Σ [ max(d_i, 0) (K − 1 − i + s/2) + max(−d_i, 0) (i + s/2) ]

where s is 1 if a draw is also paired with itself, and 0 if not. No term is negative and none
holds the common offset of x and y, so nothing cancels on a clock near 1e9.
"""

import numpy as np
from numpy.typing import ArrayLike

from stppcheck.reference_impl.scoring.arrays import blocks, number, shaped
from stppcheck.spec.contract import Floats


def crps_fair(samples: ArrayLike, observed: ArrayLike, threshold: float = np.inf) -> Floats:
    """mean|x − y| − Σ_{i≠j} |x_i − x_j| / (2K(K − 1)), with x and y censored at `threshold`.

    (N, K), (N,) -> (N,), in the units of the draws; unbiased for every K. A row with fewer than
    two valid draws is NaN. One that still holds an infinite value after censoring is `inf`.
    """
    return _crps(samples, observed, number("threshold", threshold), self_pairs=0)


def crps_empirical(samples: ArrayLike, observed: ArrayLike) -> Floats:
    """mean|x − y| − Σ_{i,j} |x_i − x_j| / (2K²): the CRPS of the draws' own distribution.

    (N, K), (N,) -> (N,). As an estimate of the sampled law's CRPS it is E|X − X′| / 2K too high.
    """
    return _crps(samples, observed, np.inf, self_pairs=1)


def _crps(samples: ArrayLike, observed: ArrayLike, threshold: float, self_pairs: int) -> Floats:
    draws, outcomes = shaped(samples=(samples, "NK"), observed=(observed, "N"))
    outcomes = np.minimum(outcomes, threshold, dtype=np.float64)
    # Centring on an infinite outcome would make valid draws look invalid.
    centres = np.where(np.isfinite(outcomes), outcomes, 0.0)[:, None]
    sums, valid = np.zeros(len(draws)), np.zeros(len(draws))
    with np.errstate(invalid="ignore", divide="ignore"):
        for rows in blocks(*draws.shape) if draws.size else ():
            errors = np.subtract(draws[rows], centres[rows], dtype=np.float64, order="C")
            if threshold < np.inf:
                np.minimum(errors, threshold - centres[rows], out=errors)
            errors.sort()
            sums[rows], valid[rows] = _weighted_sum(errors, self_pairs)
        pairs = valid * (valid - 1 + self_pairs)
        scores = np.where(np.isfinite(sums + outcomes), 2 * sums / pairs, np.inf)
    return np.where((pairs > 0) & ~np.isnan(outcomes), scores, np.nan)


def _weighted_sum(errors: Floats, self_pairs: int) -> tuple[Floats, Floats | int]:
    """The module's sum and K, for sorted rows. Sorting has put the NaNs last."""
    size = errors.shape[1]
    rank = np.arange(size) + self_pairs / 2
    weights_above, valid = rank[::-1].copy(), size
    if np.isnan(errors[:, -1]).any():
        invalid = np.isnan(errors)
        missing = invalid.sum(axis=1)
        errors[invalid] = 0.0
        weights_above, valid = weights_above - missing[:, None], size - missing
    above = np.maximum(errors, 0.0)
    errors -= above
    return np.vecdot(above, weights_above) - errors @ rank, valid
