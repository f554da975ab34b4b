"""Times the commands as a user meets them: python benchmarks/startup.py [--repeats N]

Each runs in a new process, from an empty folder. Run it where a wheel is installed: pytest reads
the list of a plugin's files in every run, and an editable install has almost none.
"""

import argparse
import os
import resource
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

COMMANDS = (
    "stppcheck --help",
    "stppcheck explain wiring",
    "pytest conformance --adapter hawkes -k wiring",
    "pytest conformance --adapter hawkes",
)
# `-p no:stppcheck` still lets pytest read the package's list of files, so this hides the package.
UNRELATED = """
import importlib.metadata as metadata, sys
import pytest
everything = metadata.distributions
metadata.distributions = lambda: (each for each in everything() if each._path.name != sys.argv[1])
sys.exit(pytest.main(["test_unrelated.py"]))
"""


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(arguments, folder):
    """The wall and CPU seconds of `python ARGUMENTS`, with bytecode cached as it is by default."""
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    wall, cpu = time.perf_counter(), cpu_seconds()
    command = [sys.executable, *arguments]
    subprocess.run(command, cwd=folder, env=variables, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - wall, cpu_seconds() - cpu


def row(label, runs):
    wall, cpu = (median(each) for each in zip(*runs, strict=True))
    print(f"| {label} | {wall:.3f} | {cpu:.3f} |", flush=True)


def main(repeats, folder):
    print("| Command | Wall seconds | CPU seconds |\n|---|---|---|")
    for command in COMMANDS:
        row(f"`{command}`", [timed(["-m", *command.split()], folder) for _ in range(repeats)])
    (folder / "test_unrelated.py").write_text("def test_sum():\n    assert 1 + 1 == 2\n")
    hidden = f"stppcheck-{version('stppcheck')}.dist-info"
    # The difference is small, so the two take turns, and many more of them.
    pairs = [
        [timed(["-c", UNRELATED, name], folder) for name in ("", hidden)]
        for _ in range(10 * repeats)
    ]
    row("An unrelated pytest run, with the plugin", [each[0] for each in pairs])
    row("The same, without it", [each[1] for each in pairs])
    row("Added by the plugin", [(a[0] - b[0], a[1] - b[1]) for a, b in pairs])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the median of")
    with TemporaryDirectory() as directory:
        main(parser.parse_args().repeats, Path(directory))
