"""The CRPS of draws, in O(K log K) a row.

With the errors d = x − y sorted, and i = 0..K−1,

    Σ_{i,j} |x_i − x_j| / 2 = Σ_i (2i − K + 1) d_i.

The errors do not hold the common offset of x and y, so nothing cancels on a clock near 1e9.
"""

import numpy as np
from numpy.typing import ArrayLike

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.scoring.arrays import Numbers, number, shaped
from stppcheck.spec.contract import Floats


def crps_fair(samples: ArrayLike, observed: ArrayLike, threshold: float = np.inf) -> Floats:
    """mean|x − y| − Σ_{i≠j} |x_i − x_j| / (2K(K − 1)), with x and y censored at `threshold`.

    (N, K), (N,) -> (N,), in the units of the draws; unbiased for every K. A row with fewer than
    two valid draws is NaN. One that still holds an infinite value after censoring is `inf`.
    """
    return _crps(samples, observed, number("threshold", threshold), self_pairs=False)


def crps_empirical(samples: ArrayLike, observed: ArrayLike) -> Floats:
    """mean|x − y| − Σ_{i,j} |x_i − x_j| / (2K²): the CRPS of the draws' own distribution.

    (N, K), (N,) -> (N,). As an estimate of the sampled law's CRPS it is E|X − X′| / 2K too high.
    """
    return _crps(samples, observed, np.inf, self_pairs=True)


def _crps(samples: ArrayLike, observed: ArrayLike, threshold: float, self_pairs: bool) -> Floats:
    draws, outcomes = shaped(samples=(samples, "NK"), observed=(observed, "N"))
    y = np.minimum(outcomes, threshold, dtype=np.float64)
    with np.errstate(invalid="ignore", divide="ignore"):
        # Centring on an infinite outcome would make valid draws look invalid.
        to_outcome, between, valid = _sums(draws, np.where(np.isfinite(y), y, 0.0), threshold)
        pairs = valid * (valid if self_pairs else valid - 1)
        scores: Floats = np.maximum(to_outcome / valid - between / pairs, 0.0)
    scores[np.isinf(to_outcome) | np.isinf(y)] = np.inf
    scores[np.isnan(y) | (pairs == 0)] = np.nan
    return scores


def _sums(draws: Numbers, y: Floats, threshold: float) -> tuple[Floats, Floats, Floats]:
    """Σ |d_i|, Σ (2i − K + 1) d_i and K of each row."""
    size = draws.shape[1]
    weights, ones = np.arange(1.0 - size, size, 2), np.ones(size)
    to_outcome, between, missing = np.zeros((3, len(draws)))
    for rows in blocks(*draws.shape):
        errors = y[rows, None].repeat(size, axis=1)
        np.subtract(draws[rows], errors, out=errors)
        if threshold < np.inf:
            np.minimum(errors, threshold - y[rows, None], out=errors)
        errors.sort()
        if np.isnan(errors[:, -1:]).any():
            # NaNs sort last. Each one lowers K, and so raises its row's weights by 1.
            invalid = np.isnan(errors)
            errors[invalid] = 0.0
            missing[rows] = invalid.sum(axis=1)
            between[rows] = missing[rows] * (errors @ ones)
        between[rows] += errors @ weights
        to_outcome[rows] = np.abs(errors, out=errors) @ ones
    return to_outcome, between, size - missing
