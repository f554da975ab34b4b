"""What users install: a wheel with all of the kit, whose core never needs torch."""

import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

from hatchling.builders.wheel import WheelBuilder

CHECKOUT = Path(__file__).parents[2]
WITHOUT_TORCH = """
import sys
sys.path.insert(0, sys.argv[1])
sys.modules.update(torch=None, torchdiffeq=None, seahorse=None)

import pytest, stppcheck
from stppcheck.cli import main

assert stppcheck.__file__.startswith(sys.argv[1])
main(["new", "mine"], standalone_mode=False)
status = pytest.main("conformance --adapter mine -k wiring".split())
for name in dir(stppcheck):
    getattr(stppcheck, name)
sys.exit(status)
"""


def test_the_wheel_holds_the_whole_kit_and_runs_without_torch(tmp_path):
    [wheel] = WheelBuilder(str(CHECKOUT)).build(directory=str(tmp_path), versions=["standard"])
    site = tmp_path / "site"
    with ZipFile(wheel) as archive:
        archive.extractall(site)
        names = archive.namelist()
    assert {name.split("/")[0] for name in names if ".dist-info" not in name} == {"stppcheck"}
    for base, pattern in [
        ("", "spec/**/*.yaml"),
        ("", "spec/**/*.json"),
        ("", "conformance/**/*.py"),
        ("src/stppcheck", "report/templates/*"),
    ]:
        wanted = {each.relative_to(CHECKOUT / base) for each in (CHECKOUT / base).glob(pattern)}
        assert wanted
        assert [each for each in wanted if not (site / "stppcheck" / each).is_file()] == []
    command = [sys.executable, "-c", WITHOUT_TORCH, str(site)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
