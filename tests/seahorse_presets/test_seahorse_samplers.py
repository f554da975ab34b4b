"""Every draw is Seahorse's: the adapter gives what Seahorse's own entry points give."""

import random

import numpy as np
import pytest

import stppcheck
from stppcheck.adapters.loader import load_preset
from stppcheck.reference_impl.law.forecast import exact_places, without_slow_sampler
from stppcheck.reference_impl.law.law import Law
from stppcheck.spec.contract import Contexts, EventSequence
from stppcheck.spec.errors import InputError

torch = pytest.importorskip("torch")
pytest.importorskip("seahorse")

CPU = torch.device("cpu")


def run_evals_adapter(run):
    from seahorse.evaluation.v1.run_eval import make_adapter
    from seahorse.runner import STPPRunner

    runner = STPPRunner.load(run)
    runner.model.eval()
    return make_adapter(runner, CPU)


@pytest.mark.parametrize("name", ["rmtpp_gmm", "deep_stpp", "auto_stpp", "njsde"])
def test_places_are_those_of_run_eval_in_any_batch(fitted, run_of, name):
    preset, theirs = fitted(name), run_evals_adapter(run_of(name))
    first, second = preset.examples[0][:21], preset.examples[1][:24]
    contexts, tau = Contexts.of([first, second]), np.array([0.2, 0.5])
    places, _ = preset.sample_space(contexts, tau, 5, np.random.default_rng(0))
    # The same two histories, of which the first runs on into its future.
    both = [preset.examples[0][:24], second]
    prepared = theirs.prepare([x.times for x in both], [x.locations for x in both])
    times = contexts.events()[0] + tau
    query = prepared, contexts.row, contexts.last, times, 5, np.random.default_rng(0)
    np.testing.assert_allclose(places, theirs.sample_space_k(*query)[0], atol=0.02)
    assert preset.adapter.sampler == "run_eval"


@pytest.fixture(scope="module")
def dead_time(fitted):
    """DeepSTPP, trained on gaps of over 0.1."""
    slower = [
        x.with_events(x.times + 0.1 * np.arange(1, len(x) + 1), x.locations)
        for x in fitted("deep_stpp").examples
    ]
    return load_preset("seahorse:deep_stpp", slower)


def test_waits_keep_run_evals_clamp_at_the_shortest_training_gap(dead_time):
    preset, contexts = dead_time, Contexts.of(dead_time.examples[:1])
    waits = preset.sample_next(contexts, 2000, np.random.default_rng(0))[0]
    assert 0.095 < waits.min() < 0.105
    survival = np.exp(-preset.cumulative_hazard(contexts, np.quantile(waits, [[0.25, 0.75]])))
    assert survival[0] == pytest.approx([0.75, 0.25], abs=0.04)


def test_a_wait_beyond_run_evals_grid_is_not_taken_for_no_event(fitted):
    preset = load_preset(f"seahorse:{fitted('deep_stpp').adapter.model_files[0].parent}")
    sampler, contexts = preset.adapter._sampler, Contexts.of(preset.examples[:1])
    whole = preset.sample_next(contexts, 500, np.random.default_rng(0))[0]
    sampler.grid = sampler.grid * np.median(whole) / sampler.grid[-1]
    short = preset.sample_next(contexts, 500, np.random.default_rng(0))[0]
    np.testing.assert_allclose(short, whole, rtol=0.01, atol=1e-4)


@pytest.mark.parametrize("name", ["hawkes_gmm", "seasonal_poisson"])
def test_draws_are_those_of_predict_next(fitted, run_of, name):
    from seahorse.api import STPPEstimator

    preset = fitted(name)
    sequence = preset.examples[0][:4]
    drawn = preset.sample_next(Contexts.of([sequence[:3]]), 32, np.random.default_rng(0))
    seed = np.random.default_rng(0).integers(2**32)
    given = [{"times": sequence.times, "locations": sequence.locations}]
    expected = STPPEstimator.load(run_of(name)).predict_next(given, seed=seed)
    np.testing.assert_array_equal(drawn[0][0], expected["next_times"][2] - sequence.times[2])
    np.testing.assert_array_equal(drawn[1][0], expected["next_locations"][2])
    assert preset.adapter.sampler == "predict_next"


def test_a_sampler_is_chosen_by_name_and_a_refusal_is_passed_on(run_of, tmp_path):
    preset = load_preset(f"seahorse:{run_of('rmtpp_gmm')}+predict_next")
    assert preset.reloaded(tmp_path).adapter.sampler == "predict_next"
    assert not preset.has("sample_space")
    with pytest.raises(InputError, match=r"predict_next cannot draw from deep_stpp.*spatial_bou"):
        load_preset(f"seahorse:{run_of('deep_stpp')}+predict_next")
    with pytest.raises(InputError, match="run_eval cannot draw from hawkes_gmm"):
        load_preset(f"seahorse:{run_of('hawkes_gmm')}+run_eval")


def test_a_model_that_seahorse_cannot_sample_has_no_sampler(fitted):
    assert not any(map(fitted("poisson_tvcnf").has, ("sample_next", "sample_space", "rollout")))


@pytest.mark.parametrize("name", ["rmtpp_gmm", "hawkes_gmm", "smash", "glide"])
def test_draws_come_from_the_given_generator_alone(fitted, name):
    def global_state():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()

    preset, before = fitted(name), global_state()
    contexts = Contexts.of([each[:6] for each in preset.examples[:2]])
    first, again, other = (
        preset.sample_next(contexts, 50, np.random.default_rng(seed))[1] for seed in (1, 1, 2)
    )
    assert global_state() == before
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert np.nanmedian(first, axis=(0, 1)) == pytest.approx([137, 36], abs=10)


@pytest.mark.parametrize("name", ["smash", "diffusion_stpp"])
def test_a_generative_model_draws_what_run_eval_draws(fitted, run_of, name):
    preset, theirs = fitted(name), run_evals_adapter(run_of(name))
    history = preset.examples[0]
    torch.manual_seed(np.random.default_rng(0).integers(2**63))
    prepared = theirs.prepare(history.times, history.locations)
    expected = theirs.sample_next(prepared, np.array([0]), np.array([len(history) - 1]), 20)
    drawn = preset.sample_next(Contexts.of([history]), 20, np.random.default_rng(0))
    np.testing.assert_allclose(np.dstack(drawn), np.dstack(expected), rtol=1e-3)


def test_a_marked_smash_run_reads_and_draws_its_marks(fitted, tmp_path):
    from stppcheck.adapters.seahorse.fitting import train_tiny

    data = [
        EventSequence(x.times[:20], x.locations[:20], {"type": np.arange(20) % 3})
        for x in fitted("smash").examples[:2]
    ]
    train_tiny("smash", data, 0, CPU, tmp_path)
    preset = load_preset(f"seahorse:{tmp_path}")
    assert preset.space.describe()["marks"] == {"type": 3}
    other = EventSequence(data[0].times, data[0].locations, {"type": np.full(20, 2)})
    (waits, points), (other_waits, _) = (
        preset.sample_next(Contexts.of(preset.space.pack([x])), 60, np.random.default_rng(0))
        for x in (data[0], other)
    )
    assert set(points[0, :, 2]) == {0, 1, 2}
    assert np.median(points[0, :, :2], axis=0) == pytest.approx([137, 36], abs=10)
    assert not np.array_equal(waits, other_waits)


@pytest.mark.parametrize("name", ["rmtpp_gmm", "deep_stpp", "njsde", "static_hawkes"])
def test_derived_places_follow_the_density(fitted, name):
    preset = fitted(name)
    law = without_slow_sampler(Law(preset, preset.examples))
    contexts, tau = Contexts.of([x[:22] for x in preset.examples[:2]]), np.array([0.05, 0.6])
    places = exact_places(law, contexts, tau, 3000, np.random.default_rng(0))[0]
    assert not law.has("own_sampler")
    for row, drawn in enumerate(places):
        low, high = np.quantile(drawn, [0.02, 0.98], axis=0)
        x, y = np.linspace(low, high, 181)[1::2].T
        centres = np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1).reshape(1, -1, 2)
        density = np.exp(preset.spatial_log_density(contexts.take([row]), tau[[row]], centres))
        expected = (
            3000 * density.reshape(3, 30, 3, 30).sum(axis=(1, 3)) * np.prod(high - low) / 8100
        )
        counts = np.histogram2d(*drawn.T, bins=np.linspace(low, high, 4).T)[0]
        assert (abs(counts - expected) < 5 * np.sqrt(expected + 1)).all()


def test_evaluate_says_that_it_derives_its_draws_and_keeps_the_clamp(dead_time):
    from seahorse.evaluation.v1.scoring import crps_fair_censored

    test = [dead_time.examples[0]]
    result = stppcheck.evaluate(dead_time.adapter._trained, test, c=2.0, sections="samples")
    assert result.summary["adapter"]["draws"] == "derived by stppcheck"
    contexts = Contexts.before_targets(test, 20)
    theirs = dead_time.sample_next(contexts, 2000, np.random.default_rng(0))[0]
    expected = crps_fair_censored(theirs, contexts.targets()[0], 2.0).mean()
    found = result.summary["samples"]["common"]["t_crps_fair_mean"]
    assert found == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("name", ["njsde", "auto_stpp"])
def test_an_expensive_model_that_is_no_flow_gets_as_many_draws_as_in_run_eval(fitted, name):
    preset = fitted(name)
    test = [preset.examples[0][: preset.min_history + 3]]
    result = stppcheck.evaluate(preset.adapter._trained, test, c=2.0, sections="samples")
    assert (result.summary["samples"]["K"], result.summary["samples"]["ctx_stride"]) == (200, 1)
