"""`pytest conformance` from a user's folder, and other pytest runs beside the plugin."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from stppcheck.reference_impl.user_code import KIT_FOLDERS

OWN_OPTIONS = """
    def pytest_addoption(parser):
        for flag in ("--adapter", "--seed", "--suite"):
            parser.addoption(flag)
"""


def install(site):
    """A copy of the kit, laid out as the wheel is."""
    package, *layers = KIT_FOLDERS
    shutil.copytree(package, site / "stppcheck")
    for each in layers:
        shutil.copytree(each, site / "stppcheck" / each.name, dirs_exist_ok=True)


def run(line, **variables):
    """The exit status and output of `python -m pytest LINE`."""
    # Other packages' plugins would only slow these runs down.
    only_ours = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "stppcheck.plugin"}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", *shlex.split(line)],
        env=os.environ | only_ours | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    return done.returncode, done.stdout


def test_workers_report_to_the_summary_and_to_junit(write, sound):
    write("mine.py", sound)
    status, text = run("-p xdist --adapter=mine conformance/ -n 2 -k wiring --junitxml out.xml")
    assert status == 0, text
    assert "mine passes what was run" in text
    [case] = ElementTree.parse("out.xml").iter("testcase")
    assert case.get("classname") == "conformance.test_wiring"


def test_a_failure_ends_with_the_verdict_and_can_be_replayed(write, sound):
    write("mine.py", sound.replace("rng.exponential", "rng.normal"))
    status, text = run("conformance --adapter mine --effort quick --seed 3 -x")
    assert status == 1, text
    assert any(each.startswith("mine FAILS") for each in text.splitlines()[-3:])
    assert "Traceback" not in text
    failure = text.partition("FAILURES")[2].partition("short test summary")[0]
    replay = failure.partition("replay")[2].splitlines()[0].strip()
    status, again = run(replay.removeprefix("pytest"))
    assert (status, failure in again) == (1, True), again


@pytest.mark.parametrize(
    ("source", "phrase"),
    [("raise SystemExit(0)", "mine.py, line 1"), (None, "nothing was checked")],
)
def test_a_run_that_only_skips_is_no_success(write, sound, source, phrase):
    write("mine.py", source or sound)
    status, text = run("conformance --adapter mine -k compensator-never-falls")
    assert (status, phrase in text) == (1, True), text


@pytest.mark.parametrize(
    ("line", "expected", "phrase"),
    [
        ("conformance", 4, "say what to check"),
        ("conformance --adapter hawks", 4, "Did you mean hawkes"),
        ("conformance --help", 0, "--effort"),
        ("conformance/test_mass.py --adapter poisson --collect-only -q", 0, "5 tests collected"),
    ],
)
def test_the_command_answers(write, line, expected, phrase):
    status, text = run(line)
    assert (status, phrase in text) == (expected, True), text


def test_a_projects_settings_do_not_reach_the_suite(write, sound):
    """The kit is installed inside the project, as it is with a virtual environment there."""
    site = Path(".venv/site-packages").resolve()
    install(site)
    write("mine.py", "import warnings; warnings.warn('old weights')", sound)
    write("conftest.py", OWN_OPTIONS)
    write(
        "pytest.ini",
        """
        [pytest]
        addopts = --suite unit -m unit --doctest-modules
        filterwarnings = error
        testpaths = checks
        python_files = check_*.py
        python_functions = check_*
        """,
    )
    line = "conformance --adapter mine -k wiring --import-mode=importlib"
    status, text = run(line, PYTHONPATH=str(site))
    assert (status, "1 passed" in text) == (0, True), text


def test_nothing_is_left_beside_the_data(write, sound, tmp_path, monkeypatch):
    sequence = {"times": [1, 2, 4], "locations": [[0.1, 0.2], [0.9, 0.7], [0.5, 0.1]]}
    data = write("data/train.jsonl", json.dumps(sequence)).resolve()
    monkeypatch.chdir(write("project/mine.py", sound).parent)
    status, text = run(f"conformance --adapter mine --data {data.as_posix()} -k wiring")
    assert status == 0, text
    assert {each.name for each in tmp_path.rglob("*")} == {"data", data.name, "project", "mine.py"}


@pytest.mark.parametrize(
    ("folder", "line"),
    [
        ("conformance", "conformance --adapter theirs"),
        ("tests", "-k conformance --adapter conformance"),
        ("tests", "--suite conformance"),
    ],
)
def test_other_runs_are_left_alone(write, folder, line):
    write("conftest.py", OWN_OPTIONS)
    write(
        f"{folder}/test_own.py",
        """
        import sys

        def test_conformance(pytestconfig):
            assert "stppcheck" not in str(vars(pytestconfig.option))
            assert {"numpy", "stppcheck.spec"}.isdisjoint(sys.modules)
        """,
    )
    status, text = run(line)
    assert (status, "1 passed" in text) == (0, True), text


def test_a_working_copy_is_checked_and_not_the_installed_library(write, sound):
    site = Path("site-packages").resolve()
    install(site)
    write("site-packages/library.py", sound)
    write("checkout/library.py", "raise RuntimeError('the working copy')")
    write("mine.py", "from library import Mine as adapter")
    paths = os.pathsep.join([str(Path("checkout").resolve()), str(site)])
    status, text = run("conformance --adapter mine -k wiring", PYTHONPATH=paths)
    assert (status, "RuntimeError: the working copy" in text) == (1, True), text


def test_a_failure_names_a_test_that_can_be_run(write, sound, monkeypatch):
    sequence = {"times": [1, 2, 4], "locations": [[0.1, 0.2], [0.9, 0.7], [0.5, 0.1]]}
    data = write("data/far/train.jsonl", json.dumps(sequence)).resolve()
    crashes = "class Mine:\n def log_prob(self, sequences): raise ValueError('λ < 0')"
    monkeypatch.chdir(write("project/mine.py", crashes).parent)
    line = f"conformance --adapter mine --data {data.as_posix()} -k wiring"
    status, text = run(line, PYTHONIOENCODING="ascii")
    assert (status, "ValueError: lambda < 0\n" in text) == (1, True), text
    [failed] = [each.split()[1] for each in text.splitlines() if each.startswith("FAILED")]
    assert failed.startswith("conformance/test_wiring.py::")
    assert "1 failed" in run(f"{failed} --adapter mine")[1]


def test_a_project_with_its_own_conformance_folder_is_told_how_to_run_the_suite(write, sound):
    write("conformance/test_own.py", "def test_own(): ...")
    write("mine.py", sound)
    status, text = run("conformance --adapter mine -k wiring")
    [advice] = [each.strip() for each in text.splitlines() if each.strip().startswith("pytest ")]
    assert status == 4
    status, text = run(advice.removeprefix("pytest"))
    assert (status, "mine passes what was run" in text) == (0, True), text
