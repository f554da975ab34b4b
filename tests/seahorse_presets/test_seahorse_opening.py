"""Naming a run or a preset, and what is said when that goes wrong."""

import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from stppcheck.adapters.loader import load_preset
from stppcheck.spec.contract import Contexts
from stppcheck.spec.errors import InputError

seahorse = pytest.importorskip("seahorse")


@pytest.fixture
def run(run_of, tmp_path):
    return shutil.copytree(run_of("rmtpp_gmm"), tmp_path / "fit" / "rmtpp_gmm" / "first")


def refusal(target, **options):
    with pytest.raises(InputError) as caught:
        load_preset(f"seahorse:{target}", **options)
    return str(caught.value)


def test_a_run_is_trained_already_and_knows_its_scales(fitted, run):
    preset = load_preset(f"seahorse:{run}")
    trained_on = np.concatenate([each.locations for each in fitted("rmtpp_gmm").examples])
    examples = np.concatenate([each.locations for each in preset.examples])
    assert not hasattr(preset.adapter, "fit")
    assert examples.mean(axis=0) == pytest.approx(trained_on.mean(axis=0), abs=1)
    assert examples.std(axis=0) == pytest.approx(trained_on.std(axis=0), rel=0.1)


def test_reading_a_run_does_not_import_lightning(run):
    script = (
        "import sys; from stppcheck.adapters.loader import load_preset;"
        "preset = load_preset(sys.argv[1]); preset.log_prob(preset.examples);"
        "sys.exit('pytorch_lightning' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, f"seahorse:{run}"], check=True)


@pytest.mark.parametrize("name", ["rmtpp_gmm", "deep_stpp", "seasonal_poisson"])
def test_save_and_load_keep_the_likelihood(fitted, name, tmp_path):
    preset = fitted(name)
    sequences = preset.examples[:1]
    np.testing.assert_array_equal(
        preset.reloaded(tmp_path).log_prob(sequences), preset.log_prob(sequences)
    )


def test_a_fit_depends_on_its_seed_alone(fitted):
    presets = fitted("rmtpp_gmm"), *(load_preset("seahorse:rmtpp_gmm", seed=k) for k in (0, 1))
    first, again, other = (each.log_prob(each.examples[:1])[0][-1] for each in presets)
    assert first == again != other
    assert len({each.adapter.recipe for each in presets}) == 1
    assert presets[0].adapter.recipe != fitted("hawkes_gmm").adapter.recipe


def test_a_preset_that_a_user_registered_gets_log_prob(fitted):
    from seahorse.models.configs import ConfigRegistry, PoissonGMMConfig
    from seahorse.models.temporal_models.parametric_processes import HomogeneousPoissonProcess

    class Mine(HomogeneousPoissonProcess):
        pass

    @ConfigRegistry.register("my_own")
    class Config(PoissonGMMConfig):
        def build_model(self):
            model = super().build_model()
            model.event_model.temporal_model = Mine()
            return model

    preset = load_preset("seahorse:my_own")
    history, model = preset.examples[0][:1], preset.adapter.model
    scores = preset.log_prob([history.then(wait, history.locations[0]) for wait in (1.0, 3.0)])
    rate = model.event_model.temporal_model.log_lambda.exp().log1p().item()
    rate /= np.concatenate([each.times for each in preset.examples]).std()
    assert scores[0][1] - scores[1][1] == pytest.approx(2 * rate, abs=1e-5)
    assert not preset.has("ground_intensity")


MINE = """
from seahorse.models.configs import ConfigRegistry, SMASHConfig
from stppcheck.adapters.seahorse import open_adapter

ConfigRegistry.register("my_smash")(type("Mine", (SMASHConfig,), {}))
adapter = open_adapter("run")
"""


def test_a_file_registers_a_sampler_only_preset(fitted, run_of, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for config in Path(shutil.copytree(run_of("smash"), "run")).glob("*config.yaml"):
        config.write_text(config.read_text().replace("preset: smash", "preset: my_smash"))
    assert "'my_smash' is not registered. For a preset of your own, name a file" in refusal("run")
    Path("mine.py").write_text(MINE)
    contexts = Contexts.of([fitted("smash").examples[0]])
    mine, original = (
        np.dstack(each.sample_next(contexts, 5, np.random.default_rng(0)))
        for each in (load_preset("mine"), fitted("smash"))
    )
    np.testing.assert_array_equal(mine, original)


def test_the_folder_given_to_seahorse_fit_names_its_one_run(run, tmp_path):
    (run.parent / "latest").symlink_to(run.name)
    assert load_preset(f"seahorse:{tmp_path}").adapter.model_files[0].parent == run
    shutil.copytree(run, run.parent / "second")
    assert "holds 2 runs" in refusal(tmp_path)


def test_wrong_names_are_explained(tmp_path, run, monkeypatch):
    assert "Did you mean rmtpp_gmm" in refusal("rmtp_gmm")
    assert "Did you mean predict_next" in refusal("rmtpp_gmm+predict")
    assert "is not a directory" in refusal(tmp_path / "missing")
    (tmp_path / "empty").mkdir()
    assert "has no config.yaml" in refusal(tmp_path / "empty")
    assert "cannot use the device 'abacus'" in refusal(run, device="abacus")
    monkeypatch.chdir(run.rename(tmp_path / "njsde").parent)
    assert "both a Seahorse preset and a run directory" in refusal("njsde")


def test_an_unsupported_version_is_refused(monkeypatch):
    monkeypatch.setattr(seahorse, "__version__", "1.1.0")
    assert "needs seahorse-stpp 1.0.x, but 1.1.0 is installed" in refusal("rmtpp_gmm")


def test_a_run_without_weights_is_refused(run):
    (run / "model.ckpt").unlink()
    assert "neither checkpoints/best.ckpt nor model.ckpt" in refusal(run)


def test_a_checkpoint_cannot_run_code(run):
    class Touch:
        def __reduce__(self):
            return Path.touch, (run / "touched",)

    (run / "model.ckpt").write_bytes(pickle.dumps(Touch(), protocol=2))
    assert "cannot be read as a Seahorse run" in refusal(run)
    assert not (run / "touched").exists()
