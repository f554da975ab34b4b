"""Probability integral transforms."""

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.scoring.arrays import numbers, shaped
from stppcheck.spec.contract import Floats


def rank_pit(samples: ArrayLike, observed: ArrayLike, rng: Generator) -> Floats:
    """(r + V (e + 1)) / (K + 1): r draws lie below the observation, e equal it, V is uniform.

    (N, K), (N,) -> (N,). Exactly uniform for a calibrated forecast, for every K and with ties.
    Takes N numbers from `rng`.
    """
    draws, outcomes = shaped(samples=(samples, "NK"), observed=(observed, "N"))
    below, equal, invalid = np.zeros((3, len(draws)))
    for rows in blocks(*draws.shape):
        # Comparing whole arrays is faster than broadcasting a column.
        block, outcome = draws[rows], outcomes[rows, None].repeat(draws.shape[1], axis=1)
        lower = block < outcome
        below[rows] = lower.sum(axis=1, dtype=np.uint32)
        if not (lower | (block > outcome)).all():
            equal[rows] = (block == outcome).sum(axis=1, dtype=np.uint32)
            invalid[rows] = np.isnan(block).sum(axis=1, dtype=np.uint32)
    valid = draws.shape[1] - invalid
    u = (below + np.random.default_rng(rng).random(len(draws)) * (equal + 1)) / (valid + 1)
    return np.where((valid > 0) & ~np.isnan(outcomes), u, np.nan)


def time_rescaling_pit(increments: ArrayLike) -> Floats:
    """1 − exp(−ΔΛ) for compensator increments of any shape, accurate also for tiny ones."""
    return -np.expm1(-numbers("increments", increments).astype(np.float64))
