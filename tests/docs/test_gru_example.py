from pathlib import Path

import pytest

import stppcheck

pytest.importorskip("torch")

EXAMPLE = Path(__file__).parents[2] / "examples/gru.py"


def test_the_example_passes():
    report = stppcheck.check(EXAMPLE)
    assert report.passed, str(report)


def test_without_the_jacobian_it_fails_as_its_docstring_says(tmp_path):
    source = EXAMPLE.read_text(encoding="utf-8").replace(" - self.log_area\n", "\n")
    (tmp_path / "gru.py").write_text(source, encoding="utf-8")
    result = stppcheck.check(tmp_path / "gru.py", effort="quick")["nll-matches-intensity"]
    assert result.outcome == "fail"
    assert "the Jacobian of standardising is missing" in str(result)
