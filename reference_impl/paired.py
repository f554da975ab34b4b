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
    a, b, sequence = np.asarray(a, float), np.asarray(b, float), np.asarray(sequence)
    if a.ndim != 1 or not a.size or not a.shape == b.shape == sequence.shape:
        raise InputError(
            "a, b and sequence must have one shape (N,), with N ≥ 1; "
            f"got {a.shape}, {b.shape} and {sequence.shape}"
        )
    with np.errstate(invalid="ignore"):
        totals, sizes = by_sequence(a - b, sequence)
    if not np.isfinite(totals).all():
        lost = np.count_nonzero(~np.isfinite(a) | ~np.isfinite(b))
        raise InputError(f"{lost} of the {len(a)} targets have a score that is NaN or infinite")
    return paired_totals(totals[None], sizes, rng)[0]


def by_sequence(scores: Floats, sequence: np.ndarray) -> tuple[Floats, Floats]:
    """Each sequence's sum of the scores, and its number of targets."""
    # Sorting one label for each run of equal labels costs far less than sorting them all.
    starts = np.flatnonzero(np.append(True, sequence[1:] != sequence[:-1]))
    _, group = np.unique(sequence[starts], return_inverse=True)
    totals = np.bincount(group, np.add.reduceat(scores, starts))
    sizes = np.bincount(group, np.diff(starts, append=len(scores)))
    return totals.astype(float), sizes.astype(float)


def paired_totals(totals: Floats, sizes: Floats, rng: Generator) -> list[PairedComparison]:
    """P pairs on the same resamples. `totals` (P, G) are the sums of a − b in G sequences."""
    spec = metrics()["paired_difference"].parameters
    differences = totals.sum(axis=1) / sizes.sum()
    residuals = totals - differences[:, None] * sizes
    if len(sizes) < spec["min_sequences"]:
        half_widths = np.full(len(totals), np.inf)
    else:
        half_widths = np.maximum(
            _bootstrap_half_width(residuals, sizes, spec["level"], spec["resamples"], rng),
            _jackknife_half_width(residuals, sizes, spec["level"]),
        )
    ends = np.column_stack([differences, differences - half_widths, differences + half_widths])
    return [PairedComparison(*each) for each in ends.tolist()]


def _bootstrap_half_width(
    e: Floats, n: Floats, level: float, resamples: int, rng: Generator
) -> Floats:
    """q se. A resample's d* − d and se* follow from its sums of n, n², e, e² and e n."""
    sums = _resampled_sums(np.vstack([n, n * n, e, e * e, e * n]), resamples, rng)
    (sum_n, sum_nn), (sum_e, sum_ee, sum_en) = sums[:2], sums[2:].reshape(3, len(e), -1)
    shift = sum_e / sum_n
    squares = np.maximum(sum_ee - 2 * shift * sum_en + shift**2 * sum_nn, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = np.where(sum_e == 0, 0, np.abs(sum_e) / np.sqrt(squares))
    rank = math.ceil(level * resamples)
    return np.asarray(np.partition(t, rank)[:, rank] * np.linalg.norm(e, axis=1) / n.sum())


def _resampled_sums(terms: Floats, resamples: int, rng: Generator) -> Floats:
    """(T, G) -> (T, resamples): sums over the G sequences, drawn G times with replacement."""
    count = terms.shape[1]
    step = math.ceil(resamples / math.ceil(resamples * count / _DRAWS_PER_BLOCK))
    step = max(step, len(terms) // 4)  # many terms are read once for many resamples
    offsets = np.repeat(np.arange(step) * count, count)
    sums = []
    for _ in range(math.ceil(resamples / step)):
        drawn = rng.integers(count, size=step * count)
        drawn += offsets
        times_drawn = np.zeros(step * count)
        np.add.at(times_drawn, drawn, 1.0)
        sums.append(terms @ times_drawn.reshape(step, count).T)
    return np.hstack(sums)[:, :resamples]


def _jackknife_half_width(e: Floats, n: Floats, level: float) -> Floats:
    """t_ν se_J, where ν falls from G − 1 towards 1 as a few sequences come to dominate."""
    standard_error = np.sqrt(1 - 1 / len(n)) * np.linalg.norm(e / (n.sum() - n), axis=1)
    p = n / n.sum()
    w = p**2 / (1 - p)
    degrees_of_freedom = 1 / (p @ p + w.sum() ** 2 - w @ w)
    return np.asarray(stdtrit(degrees_of_freedom, (1 + level) / 2) * standard_error)
