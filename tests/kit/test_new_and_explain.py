"""`stppcheck new` and `stppcheck explain`."""

from pathlib import Path

import pytest
from click.testing import CliRunner

import stppcheck
from stppcheck.cli import main
from stppcheck.explanations import KINDS


def run(*words):
    return CliRunner().invoke(main, words)


def test_the_new_adapter_passes(write):
    assert "pytest conformance --adapter my-preset" in run("new", "my-preset.py").output
    report = stppcheck.check("my-preset", effort="quick")
    assert report, report


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("mine", "already exists"),
        ("hawkes", "built-in"),
        ("random", "would hide the module"),
        ("my preset", "not a name"),
    ],
)
def test_new_refuses_a_name_and_writes_nothing(write, name, message):
    write("mine.py", "# my work")
    result = run("new", name)
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert {each.name: each.read_text() for each in Path().iterdir()} == {"mine.py": "# my work"}


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("compensator-integrates-intensity", "(MUST, adapter)"),
        ("test_methods_answer_with_the_shapes_of_the_contract", "wiring (MUST"),
        ("temporal_crps", "(metric)"),
        ("metrics.json", "(file format)"),
        ("point_method", "factors, intensity_grid"),
        ("event_sampler", "compensator + point_sampler"),
    ],
)
def test_explain_shows_an_entry(name, phrase):
    assert phrase in run("explain", name).output


def test_every_entry_is_listed_and_has_a_text():
    listed = run("explain").output.replace(",", " ").split()
    for entry in (each for entries in KINDS.values() for each in entries()):
        assert entry.id in listed
        assert entry.summary.split()[0] in entry.text()


def test_a_misspelt_entry_lists_the_near_ones():
    result = run("explain", "pit_is_uniform")
    assert result.exit_code == 2
    assert "Did you mean pit-is-uniform" in result.stderr
