"""The commands in a pipe, whose encoding may lack the field's letters."""

import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from stppcheck.cli import _progress, main


def piped(line, encoding):
    command = [sys.executable, "-m", "stppcheck", *line.split()]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": encoding}, capture_output=True
    )
    return done.returncode, done.stdout.decode(encoding), done.stderr.decode(encoding)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_greek_letters_are_spelt_out(write, encoding):
    status, text, _ = piped("explain nll-matches-intensity", encoding)
    assert (status, "log lambda(t, s)" in text) == (0, True)
    write("bad.py", "raise ValueError('Λ − ∞')")
    status, text, errors = piped("certify --adapter bad.py --out out", encoding)
    assert (status, "ValueError: Lambda - inf" in text) == (1, True), errors


def test_progress_is_a_line_for_each_stage_and_every_few_seconds(monkeypatch, capsys):
    with _progress.shown() as show:
        for second in range(13):
            monkeypatch.setattr(_progress, "monotonic", lambda second=second: second)
            show("targets", 100 * second, 2000)
    lines = capsys.readouterr().err.splitlines()
    assert lines == ["targets: 0 of 2,000", "targets: 600 of 2,000", "targets: 1,200 of 2,000"]


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("campaign", ["seeds", "datasets.NAME.train", "reading.date_order", "evaluate.roll_H"]),
        ("certificate", ["nll_bias_error", "adapter.model_sha256", "requirements[].outcome"]),
    ],
)
def test_explain_lists_a_formats_keys(name, keys):
    text = CliRunner().invoke(main, ["explain", name]).output
    assert [key for key in keys if key not in text] == []
