"""One campaign, run five ways; each must give the same numbers.

Run: python benchmarks/campaign.py [FILE.yaml]. It needs the extra `dask`, and binds loopback only.
"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

EXAMPLE = Path(__file__).parents[1] / "examples/campaign/campaign.yaml"
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def started(*words, stderr=subprocess.DEVNULL):
    command = [sys.executable, "-m", *map(str, words)]
    options = {"stdout": subprocess.DEVNULL, "text": True, "start_new_session": True}
    with subprocess.Popen(command, stderr=stderr, **options) as process:
        try:
            yield process
        finally:
            kill(process)


def kill(process):
    if process.poll() is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def cluster(folder):
    """A scheduler's address, and its two workers."""
    file = folder / "scheduler.json"
    with ExitStack() as stack:
        scheduler = "dask", "scheduler", *LOOPBACK, "--port", 0, "--scheduler-file", file
        stack.enter_context(started(*scheduler))
        deadline = time.monotonic() + 120
        while not (file.exists() and file.stat().st_size):
            if time.monotonic() > deadline:
                sys.exit("the scheduler did not start")
            time.sleep(0.2)
        address = json.loads(file.read_text())["address"]
        worker = "dask", "worker", address, *LOOPBACK, "--nthreads", 1, "--local-directory", folder
        yield address, [stack.enter_context(started(*worker)) for _ in range(2)]


def campaign(file, out, *options, after_four_cells=None):
    """Runs it to its end, and returns the progress lines."""
    words = "stppcheck", "campaign", file, "--out", out, *options
    with started(*words, stderr=subprocess.PIPE) as process:
        lines = []
        for line in process.stderr:
            lines.append(line)
            if after_four_cells and line.startswith("[4/"):
                after_four_cells(process)
        process.wait()
    return [line for line in lines if line.startswith("[")]


def trials(file, folder):
    yield "one process", campaign(file, folder / "one process", "--jobs", 1)
    yield "two processes", campaign(file, folder / "two processes", "--jobs", 2)
    out = folder / "killed and started again"
    campaign(file, out, "--jobs", 2, after_four_cells=kill)
    yield out.name, campaign(file, out, "--jobs", 2)
    with cluster(folder) as (address, workers):
        out = folder / "Dask, two workers"
        yield out.name, campaign(file, out, "--scheduler", address)
        out = folder / "Dask, one worker killed"
        options = "--scheduler", address
        yield out.name, campaign(file, out, *options, after_four_cells=lambda _: kill(workers[0]))


def main(file):
    results = []
    with TemporaryDirectory() as folder:
        start = time.monotonic()
        for name, lines in trials(file, Path(folder)):
            results.append(json.loads(Path(folder, name, "comparison.json").read_text()))
            done, kept = (
                sum(word in line for line in lines) for word in ("evaluated", "up to date")
            )
            same = "the same numbers" if results[-1] == results[0] else "OTHER NUMBERS"
            seconds, start = time.monotonic() - start, time.monotonic()
            print(f"{name:26}{seconds:5.0f} s  {done} cells, {kept} kept  {same}", flush=True)
    return int(not results[0]["datasets"] or any(each != results[0] for each in results))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1] if sys.argv[1:] else EXAMPLE))
