"""The fair energy score."""

import numpy as np
from numpy.typing import ArrayLike

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.compiling import compiled
from stppcheck.reference_impl.cores import on_cores
from stppcheck.reference_impl.scoring.arrays import shaped
from stppcheck.spec.contract import Floats


def energy_score(samples: ArrayLike, observed: ArrayLike) -> Floats:
    """mean‖x − y‖ − Σ_{i≠j} ‖x_i − x_j‖ / (2K(K − 1)), in the Euclidean norm.

    (N, K, D), (N, D) -> (N,), in the units of the draws; unbiased for every K. A draw with a NaN
    coordinate is invalid. A row with fewer than two valid draws is NaN, and one with an infinite
    coordinate is `inf`.
    """
    draws, outcomes = shaped(samples=(samples, "NKD"), observed=(observed, "ND"))
    scores, score_rows = np.empty(len(draws)), compiled(_score_rows)

    def score(rows: slice) -> None:
        # Fresh float64 copies, so that one compiled signature serves every input.
        block, outcome = (np.array(each[rows], np.float64, order="C") for each in (draws, outcomes))
        score_rows(block, outcome, scores[rows])

    on_cores(score, blocks(len(draws), draws[:1].size))
    return np.where(np.isnan(outcomes).any(axis=1), np.nan, scores)


def _score_rows(draws: Floats, outcomes: Floats, scores: Floats) -> None:
    rows, size, dimension = draws.shape
    # There are at least two axes, since the last two are summed in the loop of the square roots.
    points, squares = np.zeros((max(dimension, 2), 2 * size)), np.zeros(size)
    for row in range(rows):
        valid, to_outcome = 0, 0.0
        for draw in range(size):
            square, is_valid = 0.0, True
            for axis in range(dimension):
                points[axis, valid] = x = draws[row, draw, axis]
                square += (x - outcomes[row, axis]) ** 2
                is_valid &= x == x
            if is_valid:
                valid += 1
                to_outcome += np.sqrt(square)
        if valid < 2 or not to_outcome < np.inf:
            scores[row] = np.nan if valid < 2 else np.inf
            continue
        # With the draws on a ring, shifts up to K/2 meet every pair once, in loops of full
        # length that vectorise. A shift of exactly K/2 meets its pairs twice.
        for axis in range(dimension):
            for i in range(valid):
                points[axis, valid + i] = points[axis, i]
        between = 0.0
        for shift in range(1, valid // 2 + 1):
            for axis in range(dimension - 2):
                here, there = points[axis], points[axis, shift:]
                for i in range(valid):
                    squares[i] = (squares[i] if axis else 0.0) + (here[i] - there[i]) ** 2
            u, v, u_on, v_on = points[-2], points[-1], points[-2, shift:], points[-1, shift:]
            for i in range(valid // 2 if 2 * shift == valid else valid):
                between += np.sqrt(squares[i] + (u[i] - u_on[i]) ** 2 + (v[i] - v_on[i]) ** 2)
        scores[row] = to_outcome / valid - between / (valid * (valid - 1))
