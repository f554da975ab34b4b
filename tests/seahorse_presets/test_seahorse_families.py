"""Each family against Seahorse's own likelihood, and its samplers against its densities."""

import random

import numpy as np
import pytest
from scipy import stats

from stppcheck.adapters.loader import load_preset
from stppcheck.reference_impl.data import unit_examples
from stppcheck.spec.contract import Contexts

torch = pytest.importorskip("torch")
pytest.importorskip("seahorse")

CONDITIONAL = [
    *("rmtpp_gmm", "thp_gmm", "hawkes_gmm", "selfcorrecting_gmm", "poisson_tvcnf", "hawkes_cnf"),
    *("deep_stpp", "auto_stpp", "nsmpp", "njsde", "static_hawkes"),
    *("seasonal_poisson", "hawkes_exp_gaussian", "hawkes_omori_pareto"),
]
FLOW = "neural_jumpcnf"


def short(preset, extra=(6, 3)):
    return [each[: preset.min_history + n] for each, n in zip(preset.examples, extra, strict=False)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [*CONDITIONAL, FLOW, "dnsk"])
def test_log_prob_is_what_seahorse_reports_in_raw_units(fitted, run_of, name):
    from seahorse.evaluation.likelihood import compute_next_event_test_nll
    from seahorse.runner import STPPRunner

    preset, runner = fitted(name), STPPRunner.load(run_of(name))
    sequences = short(preset)
    report = compute_next_event_test_nll(
        runner, list(map(vars, sequences)), device=torch.device("cpu")
    )
    expected = -report["per_context_nll"]
    if report["report_space"] == "native" and runner.norm_stats["normalize"]:
        expected -= np.log(runner.norm_stats["time_std"] * np.prod(runner.norm_stats["loc_std"]))
    scores = np.concatenate([each[1:] for each in preset.log_prob(sequences)])
    assert np.isfinite(scores).sum() == 9
    np.testing.assert_allclose(
        scores, expected, atol=2e-3 if preset.nll_kind == "exact_ode" else 1e-4
    )


@pytest.mark.parametrize("name", [*CONDITIONAL, FLOW])
def test_the_law_gives_the_models_own_likelihood(fitted, name):
    preset = fitted(name)
    sequences = short(preset)
    contexts = Contexts.before_targets(sequences, preset.min_history)
    waits, places = contexts.targets()
    law = (
        np.log(preset.ground_intensity(contexts, waits[:, None]))
        + preset.spatial_log_density(contexts, waits, places[:, None])
        - preset.cumulative_hazard(contexts, waits[:, None])
    )
    scores = np.concatenate([each[preset.min_history :] for each in preset.log_prob(sequences)])
    whole, cut = preset.total_log_prob([sequences[0], sequences[0][:-1]])
    np.testing.assert_allclose(law[:, 0], scores, atol=3e-3)
    assert whole - cut == pytest.approx(scores[5], abs=3e-3)


@pytest.mark.parametrize("name", CONDITIONAL)
def test_draws_follow_the_intensity(fitted, name):
    preset, rng = fitted(name), np.random.default_rng(0)
    contexts = Contexts.of(short(preset, [8]))
    waits = np.sort(preset.sample_next(contexts, 1500, rng)[0][0])
    grid = np.linspace(0, 1, 600) ** 3 * waits[1400]
    rate = preset.ground_intensity(contexts, grid[None])[0]
    hazard = np.append(0, np.cumsum(np.diff(grid) * (rate[1:] + rate[:-1]) / 2))
    gaps = np.searchsorted(waits, grid) / len(waits) + np.expm1(-hazard)
    assert stats.kstwo.sf(abs(gaps).max(), len(waits)) > 1e-4

    wait = waits[300:301]
    places = preset.sample_space(contexts, wait, 1500, rng)[0][0]
    low, high = np.quantile(places, [0.02, 0.98], axis=0)
    edges = np.linspace(low, high, 4).T
    x, y = np.linspace(low, high, 181)[1::2].T
    centres = np.stack(np.meshgrid(x, y, indexing="ij"), axis=-1).reshape(1, -1, 2)
    density = np.exp(preset.spatial_log_density(contexts, wait, centres))
    shares = density.reshape(3, 30, 3, 30).sum(axis=(1, 3)) * np.prod(high - low) / 90**2
    counts = np.histogram2d(*places.T, bins=edges)[0]
    assert (abs(counts - 1500 * shares) < 5 * np.sqrt(1500 * shares + 1)).all()


@pytest.mark.parametrize("name", ["rmtpp_gmm", "deep_stpp", "auto_stpp", "njsde"])
def test_a_run_on_standardised_data_is_in_raw_units_too(fitted, name, monkeypatch):
    from stppcheck.adapters.seahorse.fitting import TINY

    monkeypatch.setitem(TINY, name, f"{TINY[name]} data.protocol=standard data.normalize=true")
    preset = load_preset(f"seahorse:{name}")
    assert preset.adapter.run.units.duration != 1
    test_the_law_gives_the_models_own_likelihood(lambda _: preset, name)
    contexts = Contexts.of([preset.examples[0][:20]])
    tau, points = np.array([0.3]), np.array([[[137.0, 36.0]]])
    density = np.exp(preset.spatial_log_density(contexts, tau, points))
    joint = preset.ground_intensity(contexts, tau[:, None]) * density
    assert preset.intensity_grid(contexts, tau, points) == pytest.approx(joint, rel=1e-2)


@pytest.mark.parametrize("name", CONDITIONAL)
def test_a_carried_state_is_the_state_of_the_longer_history(fitted, name):
    adapter = fitted(name).adapter
    sequences, units = short(fitted(name)), adapter.units
    before = Contexts.of([each[:-1] for each in sequences])
    waits, places = Contexts(sequences, before.row, before.last).targets()
    tau, points = np.full(2, 0.1 / units.duration), units.native(places[:, None] - 0.1)
    with np.errstate(divide="ignore"):
        carried = adapter.law(before).then(waits / units.duration, units.native(places))
        fresh = adapter.law(Contexts.of(sequences))
        answers = [(x.hazard(tau[:, None]), x.log_density(tau, points)) for x in (carried, fresh)]
    np.testing.assert_allclose(*answers, atol=1e-3)


@pytest.mark.parametrize("name", ["rmtpp_gmm", "hawkes_cnf", "smash", "diffusion_stpp", "glide"])
def test_draws_come_from_the_given_generator_alone(fitted, name):
    def global_state():
        return torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate()

    before = global_state()
    preset = fitted(name)
    contexts = Contexts.of(short(preset))
    first, again, other = (
        preset.sample_next(contexts, 50, np.random.default_rng(seed))[1] for seed in (1, 1, 2)
    )
    assert global_state() == before
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert np.median(first, axis=(0, 1)) == pytest.approx([137, 36], abs=10)


@pytest.mark.parametrize("name", ["smash", "diffusion_stpp"])
def test_a_sampler_draws_what_seahorses_evaluation_draws(fitted, run_of, name):
    from seahorse.evaluation.v1.run_eval import make_adapter
    from seahorse.runner import STPPRunner

    preset, runner = fitted(name), STPPRunner.load(run_of(name))
    history = preset.examples[0]
    theirs = make_adapter(runner, torch.device("cpu"))
    runner.model.eval()
    torch.manual_seed(np.random.default_rng(0).integers(2**63))
    prepared = theirs.prepare(history.times, history.locations)
    expected = theirs.sample_next(prepared, np.array([0]), np.array([len(history) - 1]), 20)
    drawn = preset.sample_next(Contexts.of([history]), 20, np.random.default_rng(0))
    np.testing.assert_allclose(np.dstack(drawn), np.dstack(expected), rtol=1e-3)


@pytest.mark.parametrize("name", ["hawkes_gmm", "deep_stpp", "auto_stpp"])
@pytest.mark.parametrize("reach", [5, 500])
def test_a_grid_gives_the_densities_of_its_points(fitted, name, reach):
    preset = fitted(name)
    contexts, tau = Contexts.of(short(preset)), np.array([0.1, 0.3])
    axes = (137 + np.linspace(-reach, reach, 5), 36 + np.linspace(-5, 5, 4))
    grid = np.tile(np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2), (2, 1, 1))
    order = np.random.default_rng(0).permutation(20)
    np.testing.assert_allclose(
        preset.spatial_log_density(contexts, tau, grid)[:, order],
        preset.spatial_log_density(contexts, tau, grid[:, order]),
        rtol=1e-5,
    )


def test_places_that_share_a_history_get_the_attentive_flows_own_density():
    adapter = load_preset("seahorse:neural_attncnf", [unit_examples()[0][:5]]).adapter
    decoder, rng = adapter.model.event_model.spatial_decoder, np.random.default_rng(0)
    # Attention starts switched off, and brief training leaves it so.
    for name, weights in decoder.odefunc.named_parameters():
        scale = 1.0 if "attn_gates" in name else 0.05
        weights += torch.tensor(rng.normal(scale=scale, size=weights.shape), dtype=torch.float32)
    histories, tau = [adapter.examples[0][:n] for n in (4, 2)], np.array([0.5, 1.0])
    places, tracked = adapter.sample_space(Contexts.of(histories), tau, 50, rng)
    density = adapter.spatial_log_density(Contexts.of(histories), tau, places)
    np.testing.assert_allclose(tracked, density, atol=5e-3)
    scores = adapter.log_prob([histories[0].then(tau[0], places[0, k]) for k in (0, 30, 49)])
    wait = Contexts.of(histories[:1]), tau[:1, None]
    timing = np.log(adapter.ground_intensity(*wait)) - adapter.cumulative_hazard(*wait)
    expected = timing[0] + density[0, [0, 30, 49]]
    np.testing.assert_allclose([each[-1] for each in scores], expected, atol=3e-4)


def test_large_calls_are_tiled_without_a_seam(fitted, monkeypatch):
    preset = fitted("deep_stpp")
    contexts = Contexts.before_targets(short(preset), preset.min_history)
    tau = np.random.default_rng(0).exponential(size=(len(contexts), 7))
    whole = preset.cumulative_hazard(contexts, tau)
    monkeypatch.setattr("stppcheck.adapters.seahorse.conditional.TILE", 160)
    np.testing.assert_allclose(preset.cumulative_hazard(contexts, tau), whole, rtol=1e-4)
    waits, places = preset.rollout(contexts, 7, 2, np.random.default_rng(0))
    assert (waits > 0).all() and np.isfinite(places[:, :, 0]).all()
