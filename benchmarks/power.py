"""Measures what the suite catches and its false alarms, and writes docs/power.md.

Run: python benchmarks/power.py [STUDY...] [--jobs N] [--limit N]

Each finished job is kept in results/power/STUDY, so a study resumes where it stopped. Delete
that folder to measure again, as is due after any change to the suite.
"""

import os

# Set before NumPy and numba start their thread pools.
os.environ |= {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")}

import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import click
from power_page import page
from power_studies import STUDIES, jobs
from rich.progress import track

from stppcheck.reference_impl.files import write_json, write_text

ROOT = Path(__file__).parents[1]


def file_of(study, job):
    return ROOT / "results" / "power" / study.__name__ / f"{' '.join(map(str, job))}.json"


def keep(study, job):
    file_of(study, job).parent.mkdir(parents=True, exist_ok=True)
    write_json(file_of(study, job), study(*job))


def finished(study):
    """The results so far, by job."""
    files = {job: file_of(study, job) for job in jobs(study)}
    return {job: json.loads(path.read_bytes()) for job, path in files.items() if path.exists()}


def run(study, workers, limit):
    kept = finished(study)
    waiting = [job for job in jobs(study) if job not in kept][:limit]
    title = f"{study.__name__}: {len(kept)} jobs kept, {len(waiting)} to run"
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        list(track(pool.map(partial(keep, study), waiting), title, len(waiting)))


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(STUDIES)))
@click.option("--jobs", "workers", type=click.IntRange(1), default=1, help="Processes to use.")
@click.option("--limit", type=click.IntRange(0), help="Run at most this many jobs of each study.")
def main(names, workers, limit):
    for name in names or STUDIES:
        run(STUDIES[name], workers, limit)
    write_text(
        ROOT / "docs" / "power.md", page({each: finished(each) for each in STUDIES.values()})
    )


if __name__ == "__main__":
    main()
