"""The paired difference of two presets' scores: `paired_difference` in the spec."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from stppcheck.spec.contract import Floats
from stppcheck.spec.errors import InputError
from stppcheck.spec.metric import metrics

_DRAWS_PER_BLOCK = 12_000  # keeps a block of resamples in the processor's cache


@dataclass(frozen=True)
class PairedComparison:
    """The mean of a − b and its interval."""

    difference: float
    low: float
    high: float

    @property
    def resolved(self) -> bool:
        return self.low > 0 or self.high < 0


def paired_comparison(
    a: ArrayLike, b: ArrayLike, sequence: ArrayLike, rng: Generator
) -> PairedComparison:
    """Compares per-target scores `a` (N,) and `b` (N,); `sequence` (N,) labels their sequences.

    Targets of one sequence may depend on each other; sequences are taken to be independent.
    """
    spec = metrics()["paired_difference"].parameters
    totals, sizes = _by_sequence(np.asarray(a, float), np.asarray(b, float), np.asarray(sequence))
    difference = float(totals.sum() / sizes.sum())
    residuals = totals - difference * sizes
    if len(sizes) < spec["min_sequences"]:
        half_width = math.inf
    elif not residuals.any():
        half_width = 0.0
    else:
        half_width = max(
            _bootstrap_half_width(residuals, sizes, spec["level"], spec["resamples"], rng),
            _jackknife_half_width(residuals, sizes, spec["level"]),
        )
    return PairedComparison(difference, difference - half_width, difference + half_width)


def _by_sequence(a: Floats, b: Floats, sequence: np.ndarray) -> tuple[Floats, Floats]:
    """Each sequence's sum of a − b, and its number of targets."""
    if a.ndim != 1 or not a.size or not a.shape == b.shape == sequence.shape:
        raise InputError(
            "a, b and sequence must have one shape (N,), with N ≥ 1; "
            f"got {a.shape}, {b.shape} and {sequence.shape}"
        )
    # Sorting one label for each run of equal labels costs far less than sorting them all.
    starts = np.flatnonzero(np.append(True, sequence[1:] != sequence[:-1]))
    _, group = np.unique(sequence[starts], return_inverse=True)
    with np.errstate(invalid="ignore"):
        totals = np.bincount(group, np.add.reduceat(a - b, starts))
    if not np.isfinite(totals).all():
        lost = np.count_nonzero(~np.isfinite(a) | ~np.isfinite(b))
        raise InputError(f"{lost} of the {len(a)} targets have a score that is NaN or infinite")
    return totals.astype(float), np.bincount(group, np.diff(starts, append=len(a))).astype(float)


def _bootstrap_half_width(
    e: Floats, n: Floats, level: float, resamples: int, rng: Generator
) -> float:
    """q se. A resample's d* − d and se* follow from its sums of e, n, e², e n and n²."""
    sum_e, sum_n, sum_ee, sum_en, sum_nn = _resampled_sums(
        np.column_stack([e, n, e * e, e * n, n * n]), resamples, rng
    ).T
    shift = sum_e / sum_n
    squares = np.maximum(sum_ee - 2 * shift * sum_en + shift**2 * sum_nn, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.where(sum_e == 0, 0, np.abs(sum_e) / np.sqrt(squares))
    rank = math.ceil(level * resamples)
    return float(np.partition(t, rank)[rank] * np.linalg.norm(e) / n.sum())


def _resampled_sums(rows: Floats, resamples: int, rng: Generator) -> Floats:
    """(resamples, columns): column sums of the G rows, drawn G times with replacement."""
    count = len(rows)
    step = math.ceil(resamples / math.ceil(resamples * count / _DRAWS_PER_BLOCK))
    offsets = np.repeat(np.arange(step) * count, count)
    sums = []
    for _ in range(math.ceil(resamples / step)):
        drawn = rng.integers(count, size=step * count)
        drawn += offsets
        times_drawn = np.zeros(step * count)
        np.add.at(times_drawn, drawn, 1.0)
        sums.append(times_drawn.reshape(step, count) @ rows)
    return np.concatenate(sums)[:resamples]


def _jackknife_half_width(e: Floats, n: Floats, level: float) -> float:
    """t_ν se_J, where ν falls from G − 1 towards 1 as a few sequences come to dominate."""
    standard_error = np.sqrt(1 - 1 / len(n)) * np.linalg.norm(e / (n.sum() - n))
    p = n / n.sum()
    w = p**2 / (1 - p)
    degrees_of_freedom = 1 / (p @ p + w.sum() ** 2 - w @ w)
    return float(stdtrit(degrees_of_freedom, (1 + level) / 2) * standard_error)
