"""Times `stppcheck validate`, start-up included: one run, a tree of runs, and one large run.

python benchmarks/validation.py [--runs 1000] [--large 100000]
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from stppcheck import evaluate


def write_run(folder: Path, sequences: int, **options: object) -> None:
    """An evaluation with every section, of sequences with 100 targets each."""
    rng = np.random.default_rng(0)
    test = [
        {"times": np.cumsum(rng.exponential(size=101)), "locations": rng.random((101, 2))}
        for _ in range(sequences)
    ]
    evaluate("poisson", test, test, folder, K=8, roll_M=4, **options)


def report(label: str, path: Path) -> None:
    def cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, cpu = time.perf_counter(), cpu_seconds()
    command = [sys.executable, "-m", "stppcheck", "validate", "--strict", str(path)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    print(f"{label:<34} {time.perf_counter() - start:6.2f} s wall {cpu_seconds() - cpu:6.2f} s CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="runs in the tree")
    parser.add_argument("--large", type=int, default=100_000, help="targets in the large run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        write_run(root / "one", 10, truth="hawkes")
        report("one run of 1,000 targets", root / "one")
        for run in range(arguments.runs):
            shutil.copytree(root / "one", root / "tree" / str(run))
        report(f"{arguments.runs:,} such runs", root / "tree")
        write_run(root / "large", arguments.large // 100, sections=["nll", "samples", "rollout"])
        report(f"one run of {arguments.large:,} targets", root / "large")


if __name__ == "__main__":
    main()
