"""Files written by earlier releases must open, whole, in this one.

Each folder in `released` holds a certificate and an evaluation of one model: unit rate, standard
normal places. Add a folder for a new format version, and never write an old one again. If a new
requirement breaks a test here, it lacks its `since`.
"""

from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from stppcheck import compare, evaluate, load_sequences, validate
from stppcheck.cli import main

RELEASED = Path(__file__).with_name("released")
TEST = RELEASED / "test.jsonl"


@pytest.fixture(params=sorted(filter(Path.is_dir, RELEASED.iterdir())), ids=lambda path: path.name)
def folder(request):
    return request.param


def test_the_certificate_verifies(folder):
    result = CliRunner().invoke(main, ["verify", str(folder)])
    assert result.exit_code == 0, result.output


def test_every_file_is_recognised_and_valid(folder):
    validation = validate(folder, test=TEST)
    assert validation.passed, str(validation)
    assert set(map(Path, validation.files)) == set(folder.iterdir())


def test_the_result_is_certified_and_ranked_with_a_new_one(folder, tmp_path):
    class Doubled:
        def ground_intensity(self, contexts, tau):
            return np.full_like(tau, 2.0)

        def spatial_log_density(self, contexts, tau, points):
            return -(points**2).sum(-1) / 2 - np.log(2 * np.pi)

    evaluate(Doubled, TEST, TEST, tmp_path, sections="nll,temporal")
    found = compare(folder, tmp_path)
    [dataset] = found.datasets
    assert not found.left_out
    assert {each.preset: each.certificate for each in dataset.presets}["steady"] == "certified"

    waits = np.concatenate([np.diff(each.times) for each in load_sequences(TEST)])
    rankings = {each.metric: each for each in dataset.rankings}
    [gap] = rankings["nll"].differences
    assert (gap.a, gap.difference) == ("Doubled", pytest.approx(waits.mean() - np.log(2)))
    assert len(rankings["crps_exact"].cells) == 2
    assert {"temporal_crps", "rollout_time_energy_score", "log_rmse"} <= rankings.keys()
