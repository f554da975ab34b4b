"""Times the kit beside its peers on one thread, and prints a Markdown table.

Run: python benchmarks/speed.py [WORD...]    Only the jobs whose title holds a WORD are run.
The rows are in speed_jobs.py. The exit status is 1 if a peer's values differ from ours.
"""

import os

# Set before NumPy and numba start their thread pools.
os.environ |= {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")}

import sys
import time
import tracemalloc
from importlib.metadata import version

import numpy as np
from speed_jobs import JOBS

PACKAGES = "numpy", "numba", "scipy", "seahorse-stpp", "scoringrules", "properscoring"


def timed(call):
    """The result and least CPU seconds of up to 40 calls, or fewer once 3 s are spent."""
    seconds = []
    while len(seconds) < 2 or (len(seconds) < 40 and sum(seconds) < 3):
        started = time.process_time()
        result = call()
        seconds.append(time.process_time() - started)
    return np.asarray(result, dtype=float), min(seconds)


def peak_megabytes(call):
    """What the call allocates, beyond its inputs."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{1e3 * seconds:.3g} ms"


def compare(job):
    """The job's row of the table, and whether every peer agrees with us."""
    ours, peers = job.prepare(np.random.default_rng(0))
    expected, our_seconds = timed(ours)
    seconds, differences = {}, []
    for name, call in peers.items():
        found, seconds[name] = timed(call)
        differences.append(np.abs(found - expected).max() / np.abs(expected).max())
    fastest, *others = sorted(seconds, key=seconds.get)
    ratio, difference = seconds[fastest] / our_seconds, np.max(differences)
    agrees = difference <= job.tolerance
    target = f"{job.target}x, {'met' if ratio >= job.target else 'MISSED'}" if job.target else ""
    cells = [
        job.title,
        f"{duration(our_seconds)}, {peak_megabytes(ours):.1f} MB",
        f"{fastest} {duration(seconds[fastest])}, {peak_megabytes(peers[fastest]):.1f} MB",
        f"{ratio:.3g}x",
        target,
        f"{difference:.0e}" + ("" if agrees else " DISAGREES"),
        ", ".join(f"{name} {duration(seconds[name])}" for name in others),
    ]
    return f"| {' | '.join(cells)} |", agrees


def main(words):
    print(", ".join(f"{name} {version(name)}" for name in PACKAGES), end="\n\n")
    print("| Job | stppcheck | Fastest peer | Ratio | Target | Relative difference | Other peers |")
    print("|---" * 7 + "|")
    status = 0
    for job in JOBS:
        if not words or any(word.lower() in job.title.lower() for word in words):
            row, agrees = compare(job)
            print(row, flush=True)
            status |= not agrees
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
