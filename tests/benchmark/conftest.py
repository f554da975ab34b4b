import json
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from compared_results import Poisson, write_result

from stppcheck.cli import main

MODELS = '''
import numpy as np

class Right:
    """A Poisson process with standard normal places."""
    rate = 1.0
    def ground_intensity(self, contexts, tau):
        return np.full_like(tau, self.rate)
    def cumulative_hazard(self, contexts, tau):
        return self.rate * tau
    def spatial_log_density(self, contexts, tau, points):
        return -(points**2).sum(-1) / 2 - np.log(2 * np.pi)

class Fitted(Right):
    def fit(self, train, rng):
        gaps = np.concatenate([np.diff(each.times) for each in train])
        self.rate = 1 / rng.choice(gaps, len(gaps)).mean()

class Wrong(Right):
    def cumulative_hazard(self, contexts, tau):
        return 1.3 * tau
'''


def write_events(path, seed, lengths=(32,) * 10):
    rng = np.random.default_rng(seed)
    rows = [
        {
            "times": np.cumsum(rng.exponential(size=n)).tolist(),
            "locations": rng.normal(size=(n, 2)).tolist(),
        }
        for n in lengths
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """The current folder of a module's tests: models.py, train.jsonl, test.jsonl, other.jsonl."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "models.py").write_text(MODELS)
    for seed, name in enumerate(("train", "test", "other")):
        write_events(folder / f"{name}.jsonl", seed)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(sys, "path", list(sys.path))
        yield folder


@pytest.fixture(scope="module")
def cli(project):
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def run(project, tmp_path):
    """Evaluates a Poisson model of this name and rate, and gives its folder."""

    def make(name, rate, declared=(), **options):
        adapter = Poisson(name, rate, **dict(declared))
        return write_result(tmp_path, adapter, **{"train": "train.jsonl"} | options)

    return make
