"""The paired difference of two presets' scores: `paired_difference` in the spec."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from stppcheck.spec.contract import Floats, Ints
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


@dataclass(frozen=True)
class Clusters:
    """Groups of targets, whose sums of scores are all that an interval needs.

    Target i is in cluster `index[i]`, and `sizes` (G,) counts them. A cluster is a sequence or,
    where there are too few of those, a part of the block of time `block` (G,).
    """

    index: Ints
    sizes: Floats
    block: Ints | None = None

    @classmethod
    def of(cls, sequence: NDArray[Any], waits: Floats) -> "Clusters":
        """Targets (N,) in order of sequence and time, each with its wait."""
        spec = metrics()["paired_difference"].parameters
        index = np.cumsum(np.append(0, sequence[1:] != sequence[:-1]))
        if index[-1] + 1 >= spec["min_sequences"]:
            return cls(index, np.bincount(index).astype(float))
        clock = np.cumsum(np.append(0, waits[1:]))  # with the sequences laid end to end
        edges = np.linspace(0, clock[-1], spec["blocks"] + 1)[1:-1]
        _, starts, block, counts = np.unique_all(np.searchsorted(edges, clock))
        part = (np.arange(len(block)) - starts[block]) * spec["parts"] // counts[block]
        _, starts, index, counts = np.unique_all(block * spec["parts"] + part)
        return cls(index, counts.astype(float), block[starts])

    def totals(self, scores: Floats) -> Floats:
        return np.bincount(self.index, scores).astype(float)


def paired_comparison(
    a: ArrayLike, b: ArrayLike, sequence: ArrayLike, rng: Generator, times: ArrayLike | None = None
) -> PairedComparison:
    """Compares per-target scores `a` (N,) and `b` (N,); `sequence` (N,) labels their sequences.

    Targets of one sequence may depend on each other; sequences are taken to be independent. A few
    sequences are cut into blocks by the targets' `times` (N,), or else by their order.
    """
    a, b, sequence = np.asarray(a, float), np.asarray(b, float), np.asarray(sequence)
    if a.ndim != 1 or not a.size or not a.shape == b.shape == sequence.shape:
        raise InputError(
            "a, b and sequence must have one shape (N,), with N ≥ 1; "
            f"got {a.shape}, {b.shape} and {sequence.shape}"
        )
    if lost := np.count_nonzero(~np.isfinite(a) | ~np.isfinite(b)):
        raise InputError(f"{lost} of the {len(a)} targets have a score that is NaN or infinite")
    if times is None:
        order, waits = np.argsort(sequence, kind="stable"), np.ones(len(a))
    else:
        times = np.asarray(times, float)
        if times.shape != a.shape or not np.isfinite(times).all():
            raise InputError(f"times must be {len(a)} finite numbers, one for each target")
        order = np.lexsort((times, sequence))
        waits = np.append(0, np.diff(times[order]) * (sequence[order][1:] == sequence[order][:-1]))
    clusters = Clusters.of(sequence[order], waits)
    return paired_totals(clusters.totals((a - b)[order])[None], clusters, rng)[0]


def paired_totals(totals: Floats, clusters: Clusters, rng: Generator) -> list[PairedComparison]:
    """P pairs on the same resamples. `totals` (P, G) are the sums of a − b in the G clusters."""
    spec, sizes = metrics()["paired_difference"].parameters, clusters.sizes
    differences = totals.sum(axis=1) / sizes.sum()
    residuals = totals - differences[:, None] * sizes
    if clusters.block is None:
        above = np.maximum(
            _bootstrap_half_width(residuals, sizes, spec["level"], spec["resamples"], rng),
            _jackknife_half_width(residuals, sizes, spec["level"]),
        )
        below = -above
    else:
        below, above = _block_interval(residuals, sizes, clusters.block)
    ends = np.column_stack([differences, differences + below, differences + above])
    return [PairedComparison(*each) for each in ends.tolist()]


def _block_interval(e: Floats, n: Floats, block: Ints) -> tuple[Floats, Floats]:
    """The k-th least and greatest of the means over every subset of the B blocks, less d."""
    spec = metrics()["paired_difference"].parameters
    count = int(block[-1]) + 1
    k = int(2**count * (1 - spec["block_level"]) / 2)
    if k < 1:
        return np.full(len(e), -np.inf), np.full(len(e), np.inf)
    member = block[:, None] == np.arange(count)
    block_e, block_n = e @ member, n @ member
    between_blocks = (block_e**2 / block_n).sum(axis=1) / (count - 1)
    between_parts = (e**2 / n).sum(axis=1) / (len(n) - 1)
    ranks = np.where(between_blocks > spec["persistent_above"] * between_parts, 1, k)
    subsets = (np.arange(1, 2**count) >> np.arange(count)[:, None]) & 1
    means = np.sort(block_e @ subsets / (block_n @ subsets))
    pairs = np.arange(len(e))
    return means[pairs, ranks - 1], means[pairs, -ranks]


def _bootstrap_half_width(
    e: Floats, n: Floats, level: float, resamples: int, rng: Generator
) -> Floats:
    """q se. A resample's d* − d and se* follow from its sums of n, n², e, e² and e n."""
    sums = _resampled_sums(np.vstack([n, n * n, e, e * e, e * n]), resamples, rng)
    (sum_n, sum_nn), (sum_e, sum_ee, sum_en) = sums[:2], sums[2:].reshape(3, len(e), -1)
    shift = sum_e / np.maximum(sum_n, 1)  # a resample of empty windows has no events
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
