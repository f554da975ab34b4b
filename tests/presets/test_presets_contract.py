"""Every preset against routes that share no code with it: quadrature, and the laws of its draws."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy import stats

from stppcheck.adapters.loader import load_preset
from stppcheck.reference_impl import batches
from stppcheck.spec.contract import METHODS, Contexts, EventSequence

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

WITH_DENSITY = ["poisson", "hawkes", "rmtpp", "wave"]
WITH_DENSITY += ["windowed", "quadrature", "flow", "ode"]
# The relative error of a compensator that is not exact in float64.
ERROR = {"windowed": 1e-5, "ode": 1e-5, "quadrature": 0.007}
SMALLEST_P = 1e-6


@cache
def opened(name):
    if name in ("flow", "ode"):
        pytest.importorskip("torchdiffeq")
    return load_preset(name)


@pytest.fixture(params=WITH_DENSITY)
def preset(request):
    return opened(request.param)


def one_context(preset):
    """A context whose sequence runs on, and the mean gap."""
    sequence = max(preset.examples, key=len)
    return Contexts([sequence], np.array([0]), np.array([70])), np.diff(sequence.times).mean()


def plane_rule(preset, nodes):
    """Gauss-Legendre on the box, or on the plane through a tangent: axes, points and weights."""
    u, w = np.polynomial.legendre.leggauss(nodes)
    if preset.domain:
        axes = [((a + b + (b - a) * u) / 2, w * (b - a) / 2) for a, b in preset.domain]
    else:
        seen = max(preset.examples, key=len).locations
        slope = w * np.pi / 2 / np.cos(u * np.pi / 2) ** 2
        axes = [
            (each.mean() + each.std() * np.tan(u * np.pi / 2), each.std() * slope)
            for each in seen.T
        ]
    (x, wx), (y, wy) = axes
    return np.stack(np.meshgrid(x, y, indexing="ij"), -1).reshape(-1, 2), np.outer(wx, wy).ravel()


def wait_levels(preset, contexts, waits, rng):
    """F(wait), with "no event" spread evenly over the levels that it owns."""
    levels = -np.expm1(-preset.cumulative_hazard(contexts, np.nan_to_num(waits, posinf=1e15)))
    return np.where(np.isfinite(waits), levels, rng.uniform(levels, 1)).ravel()


def assert_places_follow(preset, contexts, waits, places, rng):
    """The places are exchangeable with those that `sample_space` draws at the same waits."""
    others, log_others = preset.sample_space(contexts, waits, 1, rng)
    log_density = preset.spatial_log_density(contexts, waits, places[:, None])
    for ours, theirs in [
        (log_density[:, 0], log_others[:, 0]),
        *zip(places.T, others[:, 0].T, strict=True),
    ]:
        assert stats.ks_2samp(ours, theirs, method="asymp").pvalue > SMALLEST_P


def test_capabilities(preset):
    lacking = [method for method in METHODS if not preset.has(method)]
    assert lacking == ["window_log_prob", "mark_log_density"]
    assert [method for method in METHODS if opened("sampler").has(method)] == ["sample_next"]


def test_hazard_is_the_integral_of_the_intensity(preset):
    context, gap = one_context(preset)
    edges = gap * np.append(0, np.geomspace(1e-6, 30, 40))
    u, w = np.polynomial.legendre.leggauss(20)
    tau = edges[:-1, None] + np.diff(edges)[:, None] * (u + 1) / 2
    rates = preset.ground_intensity(context, tau.reshape(1, -1)).reshape(tau.shape)
    areas = np.append(0, np.cumsum(rates @ w * np.diff(edges) / 2))
    hazards = preset.cumulative_hazard(context, edges[None])[0]
    assert hazards[0] == 0
    np.testing.assert_allclose(hazards, areas, rtol=ERROR.get(preset.name, 1e-8), atol=1e-12)


def test_places_have_unit_mass_and_draws_follow_them(preset):
    context, gap = one_context(preset)
    tau = np.array([0.3 * gap])
    points, weights = plane_rule(preset, 300)
    masses = np.exp(preset.spatial_log_density(context, tau, points[None])[0]) * weights
    assert masses.sum() == pytest.approx(1, abs=1e-4)

    drawn, tracked = preset.sample_space(context, tau, 20_000, np.random.default_rng(0))
    np.testing.assert_allclose(tracked, preset.spatial_log_density(context, tau, drawn), atol=1e-4)
    for anchor in drawn[0, :4]:
        for width in drawn[0].std(axis=0) * [[0.1], [1]]:
            at_nodes, at_draws = (
                np.exp(-(((each - anchor) / width) ** 2).sum(axis=1))
                for each in (points, drawn[0, 4:])
            )
            assert abs(at_draws.mean() - at_nodes @ masses) < 5 * stats.sem(at_draws) + 1e-3


def test_the_likelihood_routes_agree(preset):
    sequences = preset.examples
    contexts = Contexts.before_targets(sequences, preset.min_history)
    waits, places = contexts.targets()
    joint = preset.intensity_grid(contexts, waits, places[:, None])
    expected = np.log(joint) - preset.cumulative_hazard(contexts, waits[:, None])
    scores = [each[preset.min_history :] for each in preset.log_prob(sequences)]
    np.testing.assert_allclose(np.concatenate(scores), expected[:, 0], atol=1e-5)
    np.testing.assert_allclose(
        preset.total_log_prob(sequences),
        [each.sum() for each in scores],
        rtol=1e-5 if preset.name in ("windowed", "ode") else 1e-11,
    )


def test_next_events_follow_the_density(preset):
    (context, _), rng = one_context(preset), np.random.default_rng(0)
    waits, places = preset.sample_next(context, 10_000, rng)
    assert stats.kstest(wait_levels(preset, context, waits, rng), "uniform").pvalue > SMALLEST_P
    came = np.isfinite(waits)
    assert came.all() != preset.defective
    assert np.isnan(places[~came]).all()
    copies = context.take(np.zeros(came.sum(), dtype=int))
    assert_places_follow(preset, copies, waits[came], places[came], rng)


def test_a_rollout_follows_the_one_step_law(preset):
    sequence, rng = max(preset.examples, key=len), np.random.default_rng(0)
    histories = [sequence[:25], sequence[:70]]
    waits, places = preset.rollout(Contexts.of(histories), 1000, 4, rng)
    paths = [
        EventSequence(
            np.append(history.times, history.times[-1] + np.cumsum(wait)),
            np.vstack([history.locations, place]),
        )
        for history, *draws in zip(histories, waits, places, strict=True)
        for wait, place in zip(*draws, strict=True)
    ]
    waits, places = waits.reshape(-1, 4), places.reshape(-1, 4, 2)
    row, step = np.nonzero(np.column_stack([np.ones(len(waits)), np.isfinite(waits[:, :-1])]))
    contexts = Contexts(paths, row, np.array([len(each) for each in paths])[row] - 5 + step)
    waits, places = waits[row, step], places[row, step]
    levels = wait_levels(preset, contexts, waits[:, None], rng)
    assert stats.kstest(levels, "uniform").pvalue > SMALLEST_P
    came = np.isfinite(waits)
    assert_places_follow(preset, contexts.take(came), waits[came], places[came], rng)


def test_only_the_history_matters(preset, monkeypatch):
    """Not the future, batch mates, or the size of a block."""
    contexts = Contexts.before_targets(preset.examples, preset.min_history).take(
        slice(None, None, -37)
    )
    waits, places = contexts.targets()

    def forecast(contexts, rows):
        joint = preset.intensity_grid(contexts, waits[rows], places[rows, None] + np.zeros((3, 2)))
        return np.hstack([joint, preset.cumulative_hazard(contexts, waits[rows, None])])

    together = forecast(contexts, slice(None))
    monkeypatch.setattr(batches, "IN_CACHE", 7)
    alone = [forecast(Contexts.of([each]), [row])[0] for row, each in enumerate(contexts)]
    np.testing.assert_allclose(
        together, alone, rtol=1e-5 if preset.name in ("windowed", "ode") else 1e-11
    )


@pytest.mark.parametrize("time_unit, space_unit", [(1, 1), (1e-9, 1e6), (1e9, 1e-6)])
def test_extreme_inputs_give_numbers(preset, time_unit, space_unit):
    # The adapter itself, since the kit's wrapper silences floating-point warnings.
    model, seen, rng = preset.adapter, max(preset.examples, key=len), np.random.default_rng(0)
    sequence = EventSequence(seen.times * time_unit, seen.locations * space_unit)
    contexts = Contexts([sequence], np.zeros(2, dtype=int), np.array([preset.min_history - 1, 120]))
    tau = np.tile(np.diff(seen.times).mean() * np.append(0, np.geomspace(1e-9, 1e12, 8)), (2, 1))
    hazards = model.cumulative_hazard(contexts, tau)
    assert np.isfinite(hazards).all() and (np.diff(hazards) >= 0).all()
    assert np.isfinite(model.ground_intensity(contexts, tau)).all()
    far = np.full((2, 1, 2), 1e9)
    for waits in tau.T[[0, 4, -1]]:
        log_density = model.spatial_log_density(contexts, waits, far)
        assert (log_density == -np.inf if preset.domain else np.isfinite(log_density)).all()
        assert all(np.isfinite(each).all() for each in model.sample_space(contexts, waits, 50, rng))
    waits, places = model.rollout(contexts, 20, 3, rng)
    assert (waits > 0).all() and np.isfinite(places[np.isfinite(waits)]).all()
    assert not np.isnan(model.log_prob([sequence])[0][preset.min_history :]).any()


def test_a_very_long_history(preset):
    seen, (_, gap) = max(preset.examples, key=len), one_context(preset)
    sequence = EventSequence(gap * np.arange(100_000), np.resize(seen.locations, (100_000, 2)))
    whole, recent = (
        preset.intensity_grid(Contexts.of([each]), np.array([gap]), seen.locations[None])
        for each in (sequence, sequence[-10_000:])
    )
    np.testing.assert_allclose(whole, recent, rtol=1e-12)


def test_nothing_to_score(preset):
    short = preset.examples[0][:1]
    assert np.isnan(preset.log_prob([short])[0]).all()
    assert preset.total_log_prob([short]) == 0
    assert preset.ground_intensity(Contexts.of([]), np.empty((0, 3))).shape == (0, 3)


def test_load_restores_the_saved_parameters(preset, tmp_path):
    name = next(each for each, value in vars(preset.adapter).items() if isinstance(value, float))
    changed = replace(preset.adapter, **{name: 0.123})
    changed.save(tmp_path)
    assert preset.adapter.load(tmp_path) == changed != preset.adapter


@pytest.mark.parametrize("name", [*WITH_DENSITY, "sampler"])
def test_examples_are_valid_and_uneven(name):
    examples = opened(name).examples
    lengths = set(map(len, examples))
    assert len(lengths) == len(examples) >= 5 and min(lengths) <= 30 and max(lengths) > 100
    assert all((np.diff(each.times) > 0).all() for each in examples)
