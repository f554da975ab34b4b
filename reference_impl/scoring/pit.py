"""Probability integral transforms, and their distance from the uniform law."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from stppcheck.reference_impl.scoring.arrays import Numbers, blocks, numbers, shaped
from stppcheck.spec.contract import Bools, Floats


def rank_pit(samples: ArrayLike, observed: ArrayLike, rng: Generator) -> Floats:
    """(r + V (e + 1)) / (K + 1): r draws lie below the observation, e equal it, V is uniform.

    (N, K), (N,) -> (N,). Exactly uniform for a calibrated forecast, for every K and with ties.
    Takes N numbers from `rng`.
    """
    draws, outcomes = shaped(samples=(samples, "NK"), observed=(observed, "N"))
    below, equal, invalid = np.zeros((3, len(draws)))
    for rows in blocks(*draws.shape):
        block, outcome = draws[rows], outcomes[rows, None]
        below[rows] = _count(block < outcome)
        equal[rows] = _count(block == outcome)
        invalid[rows] = _count(np.isnan(block))
    valid = draws.shape[1] - invalid
    u = (below + np.random.default_rng(rng).random(len(draws)) * (equal + 1)) / (valid + 1)
    return np.where((valid > 0) & ~np.isnan(outcomes), u, np.nan)


def time_rescaling_pit(increments: ArrayLike) -> Floats:
    """1 − exp(−ΔΛ) for compensator increments of any shape, accurate also for tiny ones."""
    return -np.expm1(-numbers("increments", increments).astype(np.float64))


def ks_distance(u: ArrayLike) -> float:
    """sup |F_n − U(0, 1)| of (n,) values. NaN if there are none or one is NaN: none is dropped."""
    (values,) = shaped(u=(u, "N"))
    if not len(values):
        return np.nan
    uniform = np.sort(values.astype(np.float64)).clip(0.0, 1.0)
    levels = np.arange(len(uniform) + 1) / len(uniform)
    return float(np.maximum(levels[1:] - uniform, uniform - levels[:-1]).max())


def ks_p_value(distance: float, n: int) -> float:
    """The chance that n uniform values lie at least this far off, by the finite-sample law."""
    from scipy.stats import kstwo

    return float(kstwo.sf(distance, n)) if n else np.nan


def _count(mask: Bools) -> Numbers | int:
    """True values a row. Ties and NaNs are rare, and `any` costs far less than a sum."""
    return mask.sum(axis=1, dtype=np.uint32) if mask.any() else 0
