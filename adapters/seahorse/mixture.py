"""Mixtures of Gaussians with diagonal covariance, one mixture for each history."""

import numpy as np

from stppcheck.reference_impl.batches import blocks
from stppcheck.spec.contract import Floats

# Terms of the sum that are worked on at a time, so that they stay in the processor's cache.
TERMS = 1 << 15
# A term this far below the largest adds nothing, and `exp` is slow where it underflows.
FLOOR = -200.0


def log_density(log_weights: Floats, means: Floats, scales: Floats, points: Floats) -> Floats:
    """Weights (R, C) in any scale, means and scales (R, C, 2), points (R, M, 2) → (R, M).

    A weight of zero pads a row, and such weights come last.
    """
    log_weights = log_weights - _log_sum_exp(log_weights.copy())[:, None]
    peaks = log_weights - np.log(2 * np.pi * scales[..., 0] * scales[..., 1])
    x, y = grids(points)
    if y.shape[2] > 1:
        density = _on_grid(peaks, means, scales, x[:, 0], y[:, 0])
        if density.min() > FLOOR:
            return density
    return _at_points(peaks, means, scales, points)


def grids(points: Floats) -> tuple[Floats, Floats]:
    """Points (R, M, 2) as P grids: x (R, P, A) and y (R, P, B), with M = P · A · B.

    Scattered points are M grids of one point. Work on a real grid separates by axis.
    """
    height = int(np.argmax(points[0, :, 0] != points[0, 0, 0]))
    if height > 1 and points.shape[1] % height == 0:
        x, y = np.moveaxis(points.reshape(len(points), -1, height, 2), -1, 0)
        if (x == x[:, :, :1]).all() and (y == y[:, :1]).all():
            return x[:, None, :, 0], y[:, :1]
    return points[:, :, :1], points[:, :, 1:]


def _on_grid(peaks: Floats, means: Floats, scales: Floats, x: Floats, y: Floats) -> Floats:
    """The Gaussians separate by axis, so the sum is a matrix product. Far tails are cut off."""
    across, up = (
        -(((each[:, :, None] - means[:, None, :, axis]) / scales[:, None, :, axis]) ** 2) / 2
        for axis, each in enumerate((x, y))
    )
    across, up = (np.exp(np.maximum(each, 1.5 * FLOOR)) for each in (across + peaks[:, None], up))
    return np.log(across @ up.mT).reshape(len(x), -1)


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
    """Over axis 1, overwriting the terms."""
    largest = terms.max(axis=1, keepdims=True)
    terms -= largest
    np.exp(np.maximum(terms, FLOOR, out=terms), out=terms)
    return np.asarray(np.log(terms.sum(axis=1)) + largest[:, 0])
