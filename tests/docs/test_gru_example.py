import re
import subprocess
import sys
from pathlib import Path

import pytest

import stppcheck

pytest.importorskip("torch")

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/gru.py"


def words(text):
    """Trained weights, and so the numbers, differ between machines."""
    return re.findall(r"[^\W\d]{2,}", text)


def test_the_example_passes():
    report = stppcheck.check(EXAMPLE)
    assert report.passed, str(report)


def test_without_the_jacobian_it_fails_as_the_readme_shows(tmp_path):
    source = EXAMPLE.read_text(encoding="utf-8").replace(" - self.log_area\n", "\n")
    (tmp_path / "gru.py").write_text(source, encoding="utf-8")
    arguments = ["conformance", "--adapter", "gru", "-k", "nll-matches-intensity"]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 1, run.stdout + run.stderr
    assert "the Jacobian of standardising is missing" in run.stdout

    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    [shown] = re.findall(r"```text\n(.*?)```", readme, re.DOTALL)
    assert " ".join(words(shown)) in " ".join(words(run.stdout))
