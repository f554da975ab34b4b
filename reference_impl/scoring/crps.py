"""The CRPS of draws, in O(K log K) a row.

With the errors d = x − y sorted, and i = 0..K−1,

    Σ_{i,j} |x_i − x_j| / 2 = Σ_i (2i − K + 1) d_i.

The errors do not hold the common offset of x and y, so nothing cancels on a clock near 1e9.
"""

import numpy as np
from numpy.typing import ArrayLike

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.cores import on_cores
from stppcheck.reference_impl.scoring.arrays import Numbers, number, shaped
from stppcheck.spec.contract import Floats


def crps_fair(samples: ArrayLike, observed: ArrayLike, threshold: float = np.inf) -> Floats:
    """`mean|x − y| − Σ_{i≠j} |x_i − x_j| / (2K(K − 1))`, with x and y censored at `threshold`.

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
    size, scores = draws.shape[1], np.empty(len(draws))
    weights, ones = np.arange(1.0 - size, size, 2), np.ones(size)

    def score(rows: slice) -> None:
        y = np.minimum(outcomes[rows], threshold, dtype=np.float64)
        # Centring on an infinite outcome would make valid draws look invalid.
        errors = _sorted_errors(draws[rows], np.where(np.isfinite(y), y, 0.0), threshold)
        between, valid = np.zeros(1), np.full(1, size)
        if np.isnan(errors[:, -1:]).any():
            # NaNs sort last. Each one lowers K, and so raises its row's weights by 1.
            invalid = np.isnan(errors)
            errors[invalid] = 0.0
            valid = size - invalid.sum(axis=1)
            between = (size - valid) * (errors @ ones)
        between = between + errors @ weights
        to_outcome = np.abs(errors, out=errors) @ ones
        pairs = valid * (valid if self_pairs else valid - 1)
        found = np.maximum(to_outcome / valid - between / pairs, 0.0, out=scores[rows])
        found[np.isinf(to_outcome) | np.isinf(y)] = np.inf
        found[np.isnan(y) | (pairs == 0)] = np.nan

    with np.errstate(invalid="ignore", divide="ignore"):
        on_cores(score, blocks(*draws.shape))
    return scores


def _sorted_errors(draws: Numbers, y: Floats, threshold: float) -> Floats:
    errors = y[:, None].repeat(draws.shape[1], axis=1)
    np.subtract(draws, errors, out=errors)
    if threshold < np.inf:
        np.minimum(errors, threshold - y[:, None], out=errors)
    errors.sort()
    return errors
