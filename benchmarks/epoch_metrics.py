"""Times the three epoch CRPS metrics beside stagereg's on one thread, as a Markdown table.

Run, on Python 3.12 or newer with stagereg installed: python benchmarks/epoch_metrics.py [UNITS]
The exit status is 1 if the two libraries' values differ.
"""

import os

# Set before NumPy starts its thread pool.
os.environ |= {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL")}

import sys
import time

import numpy as np
import stagereg.core

import stppcheck.epoch

DRAWS, NODES = 64, 201
METRICS = ("SampleContinuous", "PointContinuous", "Continuous")


def timed(library, metric, arrays):
    """The value and least CPU seconds of up to 5 calls, or fewer once 3 s are spent."""
    grid = library.EvaluationGrid(np.linspace(-8, 8, NODES))
    data = library.EpochPredictionData(**arrays, evaluation_grid=grid)
    score, seconds = getattr(library, f"{metric}RankedProbabilityScore")(), []
    while len(seconds) < 5 and sum(seconds) < 3:
        started = time.process_time()
        value = score(data)
        seconds.append(time.process_time() - started)
    return score.name, value, min(seconds)


def main(units=100_000):
    rng = np.random.default_rng(0)
    arrays = {
        "targets": rng.normal(size=units),
        "mean": np.zeros(units),
        "predictive_samples": rng.normal(size=(units, DRAWS)),
        "reference_samples": rng.normal(size=(units, DRAWS)),
    }
    print(f"{units:,} units, {DRAWS} draws, {NODES} nodes; CPU seconds\n")
    print("| Metric | stppcheck | stagereg | Speed-up |\n|---|---|---|---|")
    agree = True
    for metric in METRICS:
        name, value, ours = timed(stppcheck.epoch, metric, arrays)
        _, their_value, theirs = timed(stagereg.core, metric, arrays)
        agree &= bool(np.isclose(value, their_value, rtol=1e-10, atol=0))
        print(f"| `{name}` | {ours:.3f} | {theirs:.3f} | {theirs / ours:.1f}× |")
    return 0 if agree else "the values differ"


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
