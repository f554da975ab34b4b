"""`easytpp:RUN_DIR` is the model that EasyTPP's own runner trained, or is refused."""

import json
import pickle
import shutil
from contextlib import chdir
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import yaml

import stppcheck
from stppcheck.adapters.libraries.typed import clustered_examples
from stppcheck.adapters.loader import open_adapter
from stppcheck.spec.errors import InputError

pytest.importorskip("easy_tpp")

import torch
from easy_tpp.config_factory import RunnerConfig
from easy_tpp.runner import Runner
from easy_tpp.utils import RunnerPhase, logger

DATA = clustered_examples(types=3, mean_wait=0.5)
SPLITS = {"train": DATA[:12], "dev": DATA[12:18], "test": DATA[18:]}
RUNS = {
    "RMTPP": ({}, {}),
    "THP": ({"num_heads": 4, "use_mc_samples": False}, {}),
    "AttNHP": ({"num_heads": 1}, {}),
    "IntensityFree": ({"model_specs": {"num_mix_components": 2}}, {"rescale_time": True}),
}
CUT = {"truncation_strategy": "longest_first", "truncation_side": "right", "max_len": 8}
# Runs whose scores are not those of each sequence's own events, and what the kit says of them.
OTHER_EVENTS = {
    "SAHP": ({"num_heads": 4}, {"padding_side": "left"}, "pads on the left"),
    "NHP": ({}, CUT | {"padding_strategy": "max_length"}, "cuts each sequence to 8 events"),
}


def columns(sequence):
    """The first wait is counted from time 0, and the numbers are NumPy's."""
    return {
        "time_since_start": sequence.times,
        "time_since_last_event": np.diff(sequence.times, prepend=0),
        "type_event": sequence.marks["type"],
    }


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A model's project folder, and the runner's test score in the data's units."""

    @cache
    def train(model):
        folder, (settings, specs, *_) = tmp_path_factory.mktemp(model), (RUNS | OTHER_EVENTS)[model]
        for split, sequences in SPLITS.items():
            events = [
                [dict(zip(each, event, strict=True)) for event in zip(*each.values(), strict=True)]
                for each in map(columns, sequences)
            ]
            (folder / f"{split}.pkl").write_bytes(pickle.dumps({"dim_process": 3, split: events}))
        data = {"train_dir": "train.pkl", "valid_dir": "dev.pkl", "test_dir": "test.pkl"}
        data["data_specs"] = {
            "num_event_types": 3,
            "pad_token_id": 3,
            "padding_side": "right",
        } | specs
        base = {"stage": "train", "backend": "torch", "runner_id": "std_tpp", "base_dir": "runs"}
        config = {
            "data_config": data,
            "base_config": base | {"model_id": model},
            "trainer_config": {"max_epoch": 4, "batch_size": 4, "learning_rate": 0.02},
            "model_config": {"hidden_size": 8, "time_emb_size": 4, "num_layers": 1} | settings,
        }
        with chdir(folder), pytest.MonkeyPatch.context() as patch:
            patch.setattr(logger, "handlers", [])
            patch.setenv("PYTHONHASHSEED", "0")
            runner = Runner.build_from_config(
                RunnerConfig.parse_from_yaml_config(config, direct_parse=True)
            )
            runner.run()
            runner._load_model(runner.get_model_dir())
            loader = runner._data_loader
            score = runner.run_one_epoch(loader.test_loader(), RunnerPhase.VALIDATE)["loglike"]
            logger.handlers[0].close()
        return folder, score - np.log(loader.time_scale or 1)

    return train


@pytest.fixture
def copied(trained, tmp_path):
    """A copy of a model's project, the run in it, and its score."""

    def copy(model):
        folder, score = trained(model)
        project = Path(shutil.copytree(folder, tmp_path / "project"))
        return project, next((project / "runs").iterdir()), score

    return copy


def score_of(run):
    return np.nanmean(np.concatenate(open_adapter(f"easytpp:{run}").log_prob(SPLITS["test"])))


def edit(run, section, **settings):
    (path,) = run.glob("*_output.yaml")
    config = yaml.safe_load(path.read_text())
    config[section] |= settings
    path.write_text(yaml.safe_dump(config))


@pytest.mark.parametrize("model", RUNS)
def test_omitted_settings_are_recovered(trained, model):
    folder, score = trained(model)
    assert score_of(folder / "runs") == pytest.approx(score, abs=2e-6)


def test_evaluate_gives_the_runners_test_score(trained):
    folder, score = trained("THP")
    result = stppcheck.evaluate(f"easytpp:{folder / 'runs'}", SPLITS["test"], sections="nll")
    assert result.summary["nll"]["nll_defined_mean"] == pytest.approx(-score, abs=1e-5)


@pytest.mark.parametrize("model", OTHER_EVENTS)
def test_padding_and_truncation_do_not_hide_the_settings(trained, model):
    settings, _, said = OTHER_EVENTS[model]
    with pytest.warns(UserWarning, match=said) as warned:
        adapter = open_adapter(f"easytpp:{trained(model)[0] / 'runs'}")
    assert not [each for each in warned if "unconfirmed" in str(each.message)]
    assert getattr(adapter.network.model, "n_head", None) == settings.get("num_heads")


def test_waits_that_are_not_the_steps_of_the_times_leave_a_run_unconfirmed(copied):
    project, run, _ = copied("RMTPP")
    data = pickle.loads((project / "dev.pkl").read_bytes())
    data["dev"][0][-1]["time_since_start"] += 1  # RMTPP reads no time at a sequence's last event.
    (project / "dev.pkl").write_bytes(pickle.dumps(data))
    with pytest.warns(UserWarning, match="not the step in time_since_start"):
        score_of(run)


def test_settings_are_recovered_from_json_data(copied):
    project, run, score = copied("THP")
    records = [
        {name: values.tolist() for name, values in columns(each).items()} for each in SPLITS["dev"]
    ]
    (project / "dev.json").write_text(json.dumps(records))
    edit(run, "data_config", valid_dir="dev.json")
    assert score_of(run) == pytest.approx(score, abs=2e-6)


@pytest.mark.parametrize("lost", ["dev.pkl", "runs/*/log"])
def test_heads_that_cannot_be_recovered_must_be_stated(copied, lost):
    project, run, score = copied("THP")
    next(project.glob(lost)).unlink()
    with pytest.raises(InputError, match="omits num_heads, use_mc_samples"):
        score_of(run)
    edit(run, "model_config", num_heads=4, use_mc_samples=False)
    with pytest.warns(UserWarning, match="unconfirmed"):
        assert score_of(run) == pytest.approx(score, abs=2e-6)
        assert open_adapter(f"easytpp:{run}").name.endswith("(unconfirmed)")


def test_heads_that_contradict_the_log_are_refused(copied):
    _, run, _ = copied("THP")
    edit(run, "model_config", num_heads=2)
    with pytest.raises(InputError, match="in its log"):
        score_of(run)


def test_log_wait_moments_are_never_guessed(copied):
    project, run, _ = copied("IntensityFree")
    (project / "train.pkl").unlink()
    with pytest.raises(InputError, match="omits mean_log_inter_time"):
        score_of(run)
    (run / "log").unlink()
    with pytest.raises(InputError, match="Set time_scale"):
        score_of(run)


def test_weights_of_another_model_are_refused(copied):
    _, run, _ = copied("RMTPP")
    edit(run, "model_config", model_id="NHP")
    with pytest.raises(InputError, match="Missing key"):
        score_of(run)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_reading_a_run_runs_no_code(copied):
    project, run, score = copied("RMTPP")
    witness = project / "witness"
    (project / "dev.pkl").write_bytes(pickle.dumps(Touch(witness)))
    with pytest.warns(UserWarning, match="use_mc_samples is taken to be true"):
        assert score_of(run) == pytest.approx(score, abs=2e-6)
    torch.save(Touch(witness), run / "models/saved_model")
    with pytest.raises(InputError, match="more than weights"):
        score_of(run)
    next(run.glob("*.yaml")).write_text(f"!!python/object/apply:os.mkdir ['{witness}']")
    with pytest.raises(InputError, match="cannot be read as an EasyTPP run"):
        score_of(run)
    assert not witness.exists()
