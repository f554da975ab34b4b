"""Presets for every kind of event, against scipy's integrals and the laws of their draws."""

import json
from functools import cache
from itertools import product

import numpy as np
import pytest
import shapely
from scipy import integrate, stats

from stppcheck.adapters.loader import load_preset
from stppcheck.adapters.presets.multivariate import Multivariate
from stppcheck.adapters.presets.toys import LAND, Window
from stppcheck.adapters.presets.uniform import Uniform
from stppcheck.reference_impl.preset import Preset
from stppcheck.spec.contract import Contexts, EventSequence

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SMALLEST_P = 1e-6
TOYS = "temporal", "typed", "magnitudes", "marked", "covariate", "polygon", "line", "volume"
BUILT = {
    "two decays": Multivariate(decays=(0.7, 9.0), weights=(0.4, 0.6)),
    "one type": Multivariate(marks={}, branching=0.5),
    "types in a box": Multivariate(dimensions=1, domain=((-2, 3),), marks={"m": (1, 4), "type": 4}),
    "catalogue": Uniform(2.0, 2, json.loads(shapely.to_geojson(LAND)), {"m": (2.5, np.inf)}),
    "plateau": Uniform(dimensions=1, sides=((0, 1, 0.2),), marks={"type": ("a", "b")}),
}


@cache
def opened(name):
    return Preset(BUILT[name]) if name in BUILT else load_preset(name)


@pytest.fixture(params=[*(f"toy-{each}" for each in TOYS), "multivariate", *BUILT])
def preset(request):
    return opened(request.param)


def one_context(preset):
    sequence = max(preset.examples, key=len)
    return Contexts([sequence], np.array([0]), np.array([70])), np.diff(sequence.times).mean()


def rule(preset):
    """Points and weights over the whole space: a product of Gauss-Legendre rules and sums."""
    space, seen = preset.space, max(preset.examples, key=len).locations
    nodes = {1: 400, 2: 200}.get((space.classes == 0).sum(), 70)
    u, w = np.polynomial.legendre.leggauss(20 if space.polygon else nodes)
    u, w, factors = (u + 1) / 2, w / 2, []
    if space.polygon:
        a, b = (each.ravel()[:, None] for each in np.meshgrid(u, u))
        parts = shapely.get_parts(shapely.constrained_delaunay_triangles(space.polygon))
        corners = [np.array(each.exterior.coords[:3]) for each in parts]
        places = np.vstack([p + a * (q - p) + a * b * (r - q) for p, q, r in corners])
        factors = [(places, np.kron(shapely.area(parts), 2 * a[:, 0] * np.outer(w, w).ravel()))]
    for column in range(2 * bool(space.polygon), space.width):
        (low, high), size = space.bounds[:, column], seen[:, column].std()
        if space.classes[column]:
            x, dx = np.arange(high), np.ones(int(high))
        elif high < np.inf:
            x, dx = low + (high - low) * u, (high - low) * w
        elif low > -np.inf:
            x, dx = low + size * u / (1 - u), size * w / (1 - u) ** 2
        else:
            x = seen[:, column].mean() + size * np.tan(np.pi * (u - 0.5))
            dx = size * np.pi * w / np.cos(np.pi * (u - 0.5)) ** 2
        factors.append((x[:, None], dx))
    points, weights = np.empty((1, 0)), np.ones(1)
    for x, dx in factors:
        points = np.hstack([points.repeat(len(x), axis=0), np.tile(x, (len(points), 1))])
        weights = np.kron(weights, dx)
    return points, weights


def test_the_compensator_is_the_integral_of_the_intensity(preset):
    context, gap = one_context(preset)
    for wait in (0.01 * gap, 5 * gap):
        expected, _ = integrate.fixed_quad(
            lambda tau: preset.ground_intensity(context, tau[None])[0], 0, wait, n=80
        )
        assert preset.cumulative_hazard(context, np.array([[wait]])) == pytest.approx(expected)


def test_points_have_unit_mass_and_draws_follow_them(preset):
    (context, _), (points, weights) = one_context(preset), rule(preset)
    waits, drawn = preset.sample_next(context, 40_000, np.random.default_rng(0))
    assert preset.space.contains(drawn).all()
    assert stats.kstest(preset.cumulative_hazard(context, waits)[0], "expon").pvalue > SMALLEST_P
    # Among draws of nearly the same wait, the points have nearly the density at that wait.
    for level in (0.1, 0.9):
        low, wait, high = np.quantile(waits, level + np.array([-0.05, 0, 0.05]))
        tau = np.array([wait])
        masses = weights * preset.intensity_grid(context, tau, points[None])[0]
        masses /= preset.ground_intensity(context, tau[None])[0]
        continuous = (preset.space.classes == 0).sum()
        assert masses.sum() == pytest.approx(1, abs=1e-3 if continuous else 1e-12)
        near = drawn[(low < waits) & (waits < high)]
        for column, shift in product(range(near.shape[1]), (-1, 0, 1)):
            middle, size = near[:, column].mean(), near[:, column].std()
            ours, theirs = (np.tanh((x[:, column] - middle) / size - shift) for x in (near, points))
            assert abs(ours.mean() - theirs @ masses) < 5 * stats.sem(ours)


def test_the_likelihood_routes_agree(preset):
    contexts = Contexts.before_targets(preset.examples)
    waits, points = contexts.targets()
    tau, points = waits[:, None], points[:, None]
    expected = np.log(preset.ground_intensity(contexts, tau))
    expected -= preset.cumulative_hazard(contexts, tau)
    for method in filter(preset.has, ["spatial_log_density", "mark_log_density"]):
        expected += getattr(preset, method)(contexts, waits, points)
    scores = [each[1:] for each in preset.log_prob(preset.examples)]
    np.testing.assert_allclose(np.concatenate(scores), expected[:, 0], atol=1e-10)
    np.testing.assert_allclose(preset.total_log_prob(preset.examples), list(map(sum, scores)))


def test_a_saved_preset_scores_the_same(preset, tmp_path):
    loaded = preset.reloaded(tmp_path)
    assert loaded.space.describe() == preset.space.describe()
    assert (loaded.total_log_prob(preset.examples) == preset.total_log_prob(preset.examples)).all()


def test_a_rollout_has_the_one_step_law():
    preset, rng = opened("two decays"), np.random.default_rng(0)
    history = preset.examples[0]
    (waits,), (points,) = preset.rollout(Contexts.of([history]), 2000, 3, rng)
    paths = [history.then(w[0], x[0]).then(w[1], x[1]) for w, x in zip(waits, points, strict=True)]
    contexts = Contexts.of(paths)
    compensators = preset.cumulative_hazard(contexts, waits[:, 2:])[:, 0]
    assert stats.kstest(compensators, "expon").pvalue > SMALLEST_P
    chances = np.exp(preset.mark_log_density(contexts, waits[:, 2], points[:, 1:2]))[:, 0]
    surprises = (points[:, 2, 0] == points[:, 1, 0]) - chances
    assert abs(surprises.mean()) < 5 * stats.sem(surprises)


TIMES, TYPES = np.array([1.0, 1.2, 4.0, 4.1]), np.array([2, 0, 1, 1])


@pytest.mark.parametrize("count, window", [(4, (0.5, 7)), (4, (1, 4.1)), (4, (2, 5)), (0, (3, 9))])
@pytest.mark.parametrize("name", ["two decays", "toy-window", "plateau"])
def test_a_window_has_the_textbook_likelihood(name, count, window):
    model, times, types = opened(name).adapter, TIMES[:count], TYPES[:count]

    def intensities(t):
        ages = t - times[times < t]
        if isinstance(model, Window):
            return [0.02 + (0.06 * np.exp(-0.1 * ages)).sum()] * 3
        if not isinstance(model, Multivariate):
            return [1 / 2 / 1.4] * 3
        kernel = 0.28 * np.exp(-0.7 * ages) + 5.4 * np.exp(-9 * ages)
        return 0.2 + kernel @ model.branching[types[times < t]]

    ground = {"two decays": sum, "toy-window": max, "plateau": lambda _: 1}[name]
    area, _ = integrate.quad(lambda t: ground(intensities(t)), *window, points=TIMES)
    logs = [np.log(intensities(t)[k]) for t, k in zip(times, types, strict=True) if t >= window[0]]
    marks = {"type": types % 2 if name == "plateau" else types}
    sequence = EventSequence(times, np.full((count, model.dimensions), 0.5), marks, window)
    assert model.window_log_prob([sequence] * 2) == pytest.approx([sum(logs) - area] * 2, abs=1e-8)


def test_nothing_lies_outside_the_space():
    for name, points in {
        "toy-typed": [[-1], [0.5], [5], [np.nan]],
        "multivariate": [[-1], [0.5], [3]],
        "toy-magnitudes": [[2.49]],
        "toy-polygon": [[428, -81], [430, -60], [463, -68], [1e9, 1e9]],
    }.items():
        context, gap = one_context(opened(name))
        assert not opened(name).intensity_grid(context, np.array([gap]), np.array([points])).any()
