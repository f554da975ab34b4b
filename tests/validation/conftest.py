import shutil

import pytest
import seahorse_results

from stppcheck import evaluate
from stppcheck.adapters.loader import load_preset


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    """A sound result of each kind, and the test data behind them."""
    root = tmp_path_factory.mktemp("results")
    for kind in ("evaluation", "calibration", "metrics", "bench"):
        getattr(seahorse_results, kind)(root / kind)
    seahorse_results.write(root / "run/run_result.json", seahorse_results.run_result())
    seahorse_results.write_events(test := root / "test.jsonl", seahorse_results.events())
    small = {"K": 4, "roll_M": 3, "truth": "hawkes", "profile": "full"}
    sections = ["nll", "temporal", "samples", "intensity", "rollout", "calibration"]
    train = load_preset("hawkes").examples
    evaluate("hawkes", test, train, root / "ours", sections=sections, **small)
    return root


@pytest.fixture
def results(originals, tmp_path):
    """A copy to spoil."""
    return shutil.copytree(originals, tmp_path / "results")
