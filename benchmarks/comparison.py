"""False alarms of `paired_comparison`. Run: python benchmarks/comparison.py [TRIALS]"""

import sys

import numpy as np
from scipy.stats import bootstrap

from stppcheck import paired_comparison

LENGTHS = {
    "alike": lambda rng, count: rng.integers(80, 130, count),
    "log-normal": lambda rng, count: np.ceil(60 * rng.lognormal(size=count)).astype(int),
    "one dominant": lambda rng, count: np.append(1000, rng.integers(20, 80, count - 1)),
}


def equal_models(rng, lengths):
    """Two models' skewed scores, each with an effect of its own on every sequence."""
    sequence = np.repeat(np.arange(len(lengths)), lengths)
    effects = 0.3 * rng.normal(size=(2, len(lengths)))
    a, b = effects[:, sequence] + rng.exponential(size=(2, len(sequence)))
    return a, b, sequence


def scipy_interval(a, b, sequence, rng):
    """The percentile interval of the same cluster bootstrap."""
    sums = np.bincount(sequence, a - b), np.bincount(sequence)
    return bootstrap(
        sums,
        lambda totals, sizes, axis: totals.sum(axis) / sizes.sum(axis),
        paired=True,
        n_resamples=5000,
        method="percentile",
        rng=rng,
    ).confidence_interval


def false_alarms(rng, trials):
    print(f"Equal models called different, of {trials} comparisons")
    for count in (5, 10, 30):
        for name, lengths in LENGTHS.items():
            ours = percentile = 0
            for _ in range(trials):
                scores = equal_models(rng, lengths(rng, count))
                ours += paired_comparison(*scores, rng).resolved
                low, high = scipy_interval(*scores, rng)
                percentile += not low <= 0 <= high
            print(
                f"{count:4} sequences, {name:13} {ours / trials:6.1%}"
                f"   percentile interval {percentile / trials:6.1%}"
            )


if __name__ == "__main__":
    false_alarms(np.random.default_rng(0), int(sys.argv[1]) if sys.argv[1:] else 2000)
