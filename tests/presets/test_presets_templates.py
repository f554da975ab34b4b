"""What `stppcheck new` writes is a sound adapter of the kind asked for."""

import pytest
from click.testing import CliRunner

import stppcheck
from stppcheck.adapters.loader import load_preset
from stppcheck.cli import main


@pytest.mark.parametrize("kind, columns", [("temporal", []), ("marked", ["type"]), ("window", [])])
def test_a_template_passes(kind, columns, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert CliRunner().invoke(main, ["new", f"my_{kind}", "--kind", kind]).exit_code == 0
    assert load_preset(f"my_{kind}").space.names == columns
    report = stppcheck.check(f"my_{kind}", effort="quick")
    assert report.passed, report
