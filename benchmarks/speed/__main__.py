"""Times the kit beside its peers and an earlier release, in CPU seconds on one thread.

Run: python benchmarks/speed [WORD...] [--released PYTHON] [--full] [--work DIR]

It prints a Markdown table of the jobs whose title holds a WORD, or else of all. The exit status is
1 if a program fails, or if a peer's values differ from ours. The jobs are in commands.py and
calls.py, and inputs.py simulates their data.
"""

import os

# The programs that are timed inherit these. Users have their bytecode cached.
os.environ |= {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")}
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

import argparse
import json
import platform
import re
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from commands import COMMANDS, WARM_UPS
from inputs import need
from rows import HEAD, OURS, RELEASED, Row, is_chosen

PACKAGES = "numpy numba scipy torch seahorse-stpp easy-tpp scoringrules properscoring pandas"


@cache
def timed(python, folder, command):
    """The CPU seconds and peak megabytes of `python -m COMMAND`, which is run only once."""
    with (folder / "output.txt").open("w+") as output:
        words = [python, "-m", *command.split()]
        process = subprocess.Popen(words, cwd=folder, stdout=output, stderr=output)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        text = output.read()
    # A third party's model may fail the suite. That is a verdict too.
    if process.returncode and not (
        re.search("deep_stpp|seahorse:", command) and " FAILS (" in text
    ):
        raise ChildProcessError(f"{' '.join(words)} failed:\n{text[-2000:]}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def command_rows(programs, work, options):
    for job in COMMANDS:
        if not is_chosen(job, options.words, options.full):
            continue
        row = Row(job.title)
        try:
            for name in programs if job.released else [OURS]:
                for command in (*WARM_UPS, *job.before, job.command):
                    need(work, command)
                    row.costs[name], row.megabytes[name] = timed(*programs[name], command)
            if job.peer:
                name, command, agrees = job.peer
                row.costs[name], row.megabytes[name] = timed(*programs[OURS], command)
                row.agrees = agrees(programs[OURS][1])
        except ChildProcessError as error:
            print(error, file=sys.stderr)
            row.costs, row.agrees = {}, False
        yield row


def call_rows(programs, options):
    """Each Python times its own calls. They are all done before the first row can be shown."""
    found = {}
    for name, (python, folder) in programs.items():
        words = [python, Path(__file__).with_name("calls.py"), name, json.dumps(options.full)]
        lines = subprocess.check_output([*words, *options.words], cwd=folder, text=True)
        for row in (Row(**json.loads(line)) for line in lines.splitlines()):
            found.setdefault(row.title, row).costs |= row.costs
    yield from found.values()


def main(options, work):
    pythons = {OURS: sys.executable, RELEASED: options.released}
    programs = {
        name: (str(Path(python).absolute()), Path(mkdtemp(dir=work)))
        for name, python in pythons.items()
        if python
    }
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES.split())
    print(f"Python {platform.python_version()}, {versions}\n\n{HEAD}", flush=True)
    all_agree = True
    for rows in command_rows(programs, work, options), call_rows(programs, options):
        for row in rows:
            print(row, flush=True)
            all_agree &= row.agrees
    return int(not all_agree)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", metavar="WORD", help="a part of a job's title")
    parser.add_argument("--released", metavar="PYTHON", help="a Python with the earlier release")
    parser.add_argument("--full", action="store_true", help="add the jobs that take minutes each")
    parser.add_argument("--work", type=Path, help="keeps the data and trained models for next time")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        (folder := Path(given.work or scratch).resolve()).mkdir(parents=True, exist_ok=True)
        sys.exit(main(given, folder))
