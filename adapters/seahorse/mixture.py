"""Mixtures of Gaussians with diagonal covariance, one mixture for each history."""

import numpy as np

from stppcheck.adapters.separable import gaussians_on_grid
from stppcheck.reference_impl.batches import blocks
from stppcheck.spec.contract import Floats

# Terms of the sum that are worked on at a time, so that they stay in the processor's cache.
TERMS = 1 << 15


def log_density(log_weights: Floats, means: Floats, scales: Floats, points: Floats) -> Floats:
    """Weights (R, C) in any scale, means and scales (R, C, 2), points (R, M, 2) → (R, M).

    A weight of zero pads a row, and such weights come last.
    """
    log_weights = log_weights - _log_sum_exp(log_weights.copy())[:, None]
    peaks = log_weights - np.log(2 * np.pi * scales[..., 0] * scales[..., 1])
    density = gaussians_on_grid(peaks, means, scales, points)
    return _at_points(peaks, means, scales, points) if density is None else density


def _at_points(peaks: Floats, means: Floats, scales: Floats, points: Floats) -> Floats:
    density: Floats = np.empty(points.shape[:2])
    used = peaks.shape[1] - np.argmax(peaks[:, ::-1] != -np.inf, axis=1)
    # A component's log-density is linear in (x², y², x, y, 1), measured from a point near it.
    means, points = means - means[:, :1], points - means[:, :1]
    precisions = np.broadcast_to(scales**-2.0, means.shape)
    pulls = precisions * means
    constant = peaks - np.einsum("rcd,rcd->rc", pulls, means) / 2
    slopes = np.dstack([-precisions / 2, pulls, np.maximum(constant, -1e300)])
    features = np.dstack([points**2, points, np.ones(density.shape)]).swapaxes(1, 2).copy()
    for rows in blocks(len(density), density.shape[1] * slopes.shape[1], TERMS):
        count = used[rows].max()
        for part in blocks(density.shape[1], count, TERMS):
            density[rows, part] = _log_sum_exp(slopes[rows, :count] @ features[rows, :, part])
    return density


def _log_sum_exp(terms: Floats) -> Floats:
    """Over axis 1, overwriting the terms. Like the models, it takes exponentials in float32."""
    largest = terms.max(axis=1, keepdims=True)
    terms -= largest
    shares = np.exp(np.maximum(terms, -80, out=terms), dtype=np.float32)
    return np.asarray(np.log(shares.sum(axis=1), dtype=np.float64) + largest[:, 0])
