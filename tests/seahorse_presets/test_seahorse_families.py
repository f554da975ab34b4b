"""Each family against Seahorse's own likelihood."""

import json

import numpy as np
import pytest

from stppcheck.adapters.loader import load_preset
from stppcheck.reference_impl.data import as_sequences, unit_examples
from stppcheck.spec.contract import Contexts
from stppcheck.spec.space import Space

torch = pytest.importorskip("torch")
pytest.importorskip("seahorse")

FAMILIES = [
    *("rmtpp_gmm", "thp_gmm", "hawkes_gmm", "selfcorrecting_gmm", "poisson_tvcnf"),
    *("deep_stpp", "auto_stpp", "nsmpp", "njsde", "static_hawkes"),
    *("seasonal_poisson", "hawkes_exp_gaussian"),
]
FLOW, RADIAL = "neural_jumpcnf", "neural_stpp_jump_sc"


def short(preset, extra=(6, 3)):
    return [each[: preset.min_history + n] for each, n in zip(preset.examples, extra, strict=False)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [*FAMILIES, FLOW, "dnsk"])
def test_log_prob_is_what_seahorse_reports_in_raw_units(fitted, run_of, name):
    from seahorse.evaluation.likelihood import compute_next_event_test_nll
    from seahorse.runner import STPPRunner

    from stppcheck.adapters.seahorse.run import record

    preset, runner = fitted(name), STPPRunner.load(run_of(name))
    sequences = short(preset)
    report = compute_next_event_test_nll(
        runner, list(map(record, sequences)), device=torch.device("cpu")
    )
    expected = -report["per_context_nll"]
    if report["report_space"] == "native" and runner.norm_stats["normalize"]:
        expected -= np.log(runner.norm_stats["time_std"] * np.prod(runner.norm_stats["loc_std"]))
    scores = np.concatenate([each[1:] for each in preset.log_prob(sequences)])
    assert np.isfinite(scores).sum() == 9
    np.testing.assert_allclose(
        scores, expected, atol=2e-3 if preset.nll_kind == "exact_ode" else 1e-4
    )


@pytest.mark.parametrize("name", [*FAMILIES, FLOW, RADIAL])
def test_the_formulas_give_the_models_own_likelihood(fitted, name):
    preset = fitted(name)
    sequences = short(preset)
    contexts = Contexts.before_targets(sequences, preset.min_history)
    waits, places = contexts.targets()
    assembled = (
        np.log(preset.ground_intensity(contexts, waits[:, None]))
        + preset.spatial_log_density(contexts, waits, places[:, None])
        - preset.cumulative_hazard(contexts, waits[:, None])
    )
    scores = np.concatenate([each[preset.min_history :] for each in preset.log_prob(sequences)])
    np.testing.assert_allclose(assembled[:, 0], scores, atol=3e-3)
    if name not in ("njsde", FLOW, RADIAL):
        whole, cut = preset.total_log_prob([sequences[0], sequences[0][:-1]])
        assert whole - cut == pytest.approx(scores[5], abs=3e-3)


def test_dnsks_ground_intensity_is_the_slope_of_its_own_compensator(fitted):
    preset = fitted("dnsk")
    contexts = Contexts.of(short(preset))
    tau = np.tile(np.linspace(0, 0.3, 301), (2, 1))
    ground, own = preset.ground_intensity(contexts, tau), preset.cumulative_hazard(contexts, tau)
    # Past 0.25 only the background is left. What the events add to it is far smaller.
    added = np.trapezoid(ground - ground[:, -1:], tau)
    assert added == pytest.approx(own[:, -1] - 0.3 * ground[:, -1], rel=0.02)
    assert np.abs(added).min() > 1e-5


@pytest.mark.parametrize("name", ["rmtpp_gmm", "deep_stpp", "auto_stpp"])
def test_a_run_on_standardised_data_is_in_raw_units_too(fitted, name, monkeypatch):
    from stppcheck.adapters.seahorse.fitting import TINY

    monkeypatch.setitem(TINY, name, f"{TINY[name]} data.protocol=standard data.normalize=true")
    preset = load_preset(f"seahorse:{name}")
    assert preset.adapter.run.units.duration != 1
    test_the_formulas_give_the_models_own_likelihood(lambda _: preset, name)
    contexts = Contexts.of([preset.examples[0][:20]])
    tau, points = np.array([0.3]), np.array([[[137.0, 36.0]]])
    density = np.exp(preset.spatial_log_density(contexts, tau, points))
    joint = preset.ground_intensity(contexts, tau[:, None]) * density
    assert preset.intensity_grid(contexts, tau, points) == pytest.approx(joint, rel=1e-2)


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
    adapter = load_preset("seahorse:neural_attncnf", [unit_examples(Space())[0][:5]]).adapter
    decoder, rng = adapter.model.event_model.spatial_decoder, np.random.default_rng(0)
    # Attention starts switched off, and brief training leaves it so.
    for name, weights in decoder.odefunc.named_parameters():
        scale = 1.0 if "attn_gates" in name else 0.05
        weights += torch.tensor(rng.normal(scale=scale, size=weights.shape), dtype=torch.float32)
    # Two histories of one sequence, whose places also share a group, and one of another.
    events, tau = adapter.examples[0], np.array([0.5, 1.0, 0.2])
    contexts = Contexts([events, events[1:]], np.array([0, 0, 1]), np.array([3, 1, 2]))
    places, rows, columns = rng.random((3, 50, 2)), [0, 0, 1, 1, 2], [0, 49, 0, 49, 30]
    density = adapter.spatial_log_density(contexts, tau, places)
    chosen = zip(contexts.take(rows), tau[rows], places[rows, columns], strict=True)
    scores = adapter.log_prob([history.then(wait, place) for history, wait, place in chosen])
    wait = contexts, tau[:, None]
    timing = np.log(adapter.ground_intensity(*wait)) - adapter.cumulative_hazard(*wait)
    expected = (timing + density)[rows, columns]
    np.testing.assert_allclose([each[-1] for each in scores], expected, atol=3e-4)


def test_large_calls_are_tiled_without_a_seam(fitted, monkeypatch):
    preset = fitted("deep_stpp")
    contexts = Contexts.before_targets(short(preset), preset.min_history)
    tau = np.random.default_rng(0).exponential(size=(len(contexts), 7))
    whole = preset.cumulative_hazard(contexts, tau)
    monkeypatch.setattr("stppcheck.adapters.seahorse.formulas.TILE", 160)
    np.testing.assert_allclose(preset.cumulative_hazard(contexts, tau), whole, rtol=1e-4)


def test_a_seasonal_rate_is_read_on_the_calendar(tmp_path):
    from seahorse.evaluation.likelihood import compute_next_event_test_nll
    from seahorse.runner import STPPRunner

    rng, records = np.random.default_rng(0), []
    for start in ("2020-01-01T06:00", "2020-05-02T18:00", "2020-09-04T03:00"):
        times = np.sort(rng.random(60) ** 3 * 6 + 0.01)
        places = rng.random((60, 2)).tolist()
        records.append({"times": times.tolist(), "locations": places, "window_start": start})
    (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, records)))
    preset = load_preset("seahorse:seasonal_poisson", as_sequences(tmp_path / "data.jsonl", "data"))
    runner = STPPRunner.load(preset.adapter.model_files[0].parent)
    undated = [{key: each[key] for key in ("times", "locations")} for each in records]
    expected, without = (
        -compute_next_event_test_nll(runner, each, device=None)["per_context_nll"]
        for each in (records, undated)
    )
    scores = np.concatenate([each[1:] for each in preset.log_prob(preset.examples)])
    np.testing.assert_allclose(scores, expected, atol=1e-9)
    assert expected.mean() > without.mean() + 0.05
    test_the_formulas_give_the_models_own_likelihood(lambda _: preset, "")


@pytest.mark.parametrize("name", ["rmtpp_gmm", "thp_gmm", "deep_stpp"])
def test_what_was_encoded_before_changes_no_answer(run_of, name):
    stepwise, at_once = (load_preset(f"seahorse:{run_of(name)}") for _ in range(2))
    tau, points = np.full((2, 1), 0.3), np.full((2, 3, 2), [137.0, 36.0])
    for length in 20, 21, 22:
        contexts = Contexts.of([each[:length] for each in stepwise.examples[:2]])
        ground = stepwise.ground_intensity(contexts, tau)
    np.testing.assert_allclose(ground, at_once.ground_intensity(contexts, tau), rtol=1e-4)
    joint = ground * np.exp(stepwise.spatial_log_density(contexts, tau[:, 0], points))
    np.testing.assert_allclose(
        at_once.intensity_grid(contexts, tau[:, 0], points), joint, rtol=1e-3
    )
