import itertools
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats

from stppcheck.reference_impl import scoring
from stppcheck.reference_impl.scoring import (
    crps_empirical,
    crps_fair,
    crps_grid,
    energy_score,
    ks_distance,
    ks_p_value,
    rank_pit,
)
from stppcheck.spec.errors import InputError
from stppcheck.spec.metric import metrics

INF, NAN = np.inf, np.nan
VECTORS = [
    pytest.param(name, case, id=f"{name}: {case['description']}")
    for name, metric in metrics().items()
    if metric.chapter == "scoring" and name in scoring.__all__
    for case in metric.vectors()
]
GRID = np.arange(6.0)
# Each function on draws (N, 6) of whole numbers, which every dtype holds exactly.
CALLS = {
    "crps_fair": lambda x, y: crps_fair(x, y, 3.1),
    "crps_empirical": crps_empirical,
    "crps_grid": lambda x, y: crps_grid(x, GRID, y, 3.1),
    "rank_pit": lambda x, y: rank_pit(x, y, np.random.default_rng(0)),
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def by_pairs(draws, outcome, fair=True):
    """The energy form, pair by pair, for one row of draws (K, D)."""
    draws = draws[~np.isnan(draws).any(axis=1)]
    k = len(draws)
    between = sum(np.linalg.norm(a - b) for a, b in itertools.combinations(draws, 2))
    if k <= fair:
        return NAN
    return np.linalg.norm(draws - outcome, axis=1).mean() - between / (k * (k - fair))


@pytest.mark.parametrize(("name", "case"), VECTORS)
def test_vectors(name, case, rng):
    arguments = {key: np.array(value, float) for key, value in case["input"].items()}
    if name == "rank_pit":
        low, high = (np.array(case["expected"][end], float) for end in ("low", "high"))
        expected = low + np.random.default_rng(0).random(len(low)) * (high - low)
        arguments["rng"] = rng
    else:
        expected = np.array(case["expected"], float)
    assert_allclose(getattr(scoring, name)(**arguments), expected, rtol=1e-14)


@pytest.mark.parametrize("size", [1, 2, 3, 8, 17])
@pytest.mark.parametrize("invalid", [0, 0.4])
def test_sample_scores_equal_their_sums_over_pairs(size, invalid, rng):
    x, y = rng.normal(size=(30, size, 3)).round(1), rng.normal(size=(30, 3)).round(1)
    x[rng.random(x.shape) < invalid / 2] = NAN
    assert_allclose(energy_score(x, y), list(map(by_pairs, x, y)), atol=1e-14)
    x, y = x[..., :1], y[:, :1]
    censored = list(map(by_pairs, np.minimum(x, 0.3), np.minimum(y, 0.3)))
    assert_allclose(crps_fair(x[..., 0], y[:, 0], 0.3), censored, atol=1e-14)
    empirical = [by_pairs(*row, fair=False) for row in zip(x, y, strict=True)]
    assert_allclose(crps_empirical(x[..., 0], y[:, 0]), empirical, atol=1e-14)


def test_five_thousand_draws_on_a_lattice():
    # For 0..K−1 against 0: (K − 1)/2 − (K + 1)/6.
    x = np.tile(np.arange(5000.0)[::-1], (30, 1))
    assert_allclose(crps_fair(x, np.zeros(30)), 4998 / 3, rtol=1e-13)
    assert_allclose(energy_score(x[:2, :, None], np.zeros((2, 1))), 4998 / 3, rtol=1e-13)


@pytest.mark.parametrize("score", [crps_fair, crps_empirical])
def test_a_large_offset_does_not_cancel(score, rng):
    x, y = 1.7e9 + 1e-3 * rng.random((20, 64)), 1.7e9 + 1e-3 * rng.random(20)
    assert_allclose(score(x, y), score(x - 1.7e9, y - 1.7e9), rtol=1e-12)
    assert score(np.full((1, 64), 1.7e9 + 0.1), [1.7e9 + 0.1]) == 0


@pytest.mark.filterwarnings("error")
def test_infinite_values_give_an_infinite_score(rng):
    x, y = np.array([[1, 2, INF], [INF] * 3, [-INF, 1, 2], [1, 2, 3]]), np.array([0, INF, 0, INF])
    for scores in crps_fair(x, y), crps_empirical(x, y), energy_score(x[..., None], y[:, None]):
        assert_array_equal(scores, INF)
    assert_allclose(crps_fair(x[[1, 3]], y[[1, 3]], 5), [0, 7 / 3])
    u = rank_pit(np.tile([1, INF, INF], (500, 1)), np.full(500, INF), rng)
    assert 0.25 <= u.min() < 0.3 and u.max() > 0.95


@pytest.mark.parametrize("rate", [0.1, 1, 5, 50, 1000])
def test_the_standard_grid_meets_its_bound_for_the_exponential(rate):
    p = metrics()["crps_grid"].parameters
    grid = p["span"] * np.linspace(0, 1, p["nodes"]) ** p["power"]
    y = np.append(0, np.geomspace(1e-6, 9, 200))
    z = np.minimum(y, 1)
    exact = z + (2 * np.exp(-rate * z) - 1.5 - np.exp(-2 * rate) / 2) / rate
    cdf = np.tile(-np.expm1(-rate * grid), (len(y), 1))
    assert np.abs(crps_grid(cdf, grid, y, 1) - exact).max() < p["exponential_error"] <= 2e-6


@pytest.mark.parametrize("threshold", [0.2, 0.5, 1.7, 3.0, 4.0])
def test_the_grid_integral_is_exact(threshold, rng):
    grid = np.array([0, 0.5, 0.6, 2, 3, 4])
    y = np.array([-1, 0, 0.1, 0.5, 0.55, 1.6, 1.8, 3, 3.5, 4, 9, INF])
    cdf = np.sort(rng.random((len(y), len(grid))))

    def exact(f, y):
        def gap(t):
            return (np.interp(t, grid, f) - (t >= y)) ** 2

        return integrate.quad(gap, 0, threshold, points=np.clip([*grid, y], 0, threshold))[0]

    assert_allclose(crps_grid(cdf, grid, y, threshold), list(map(exact, cdf, y)), atol=1e-13)


def test_a_nan_in_the_cdf_spoils_only_its_row_and_only_below_the_threshold():
    cdf = np.where(np.eye(6, dtype=bool), NAN, 0.5)
    for y in 0.5, 2.2, 9:
        assert_allclose(crps_grid(cdf, GRID, np.full(6, y), 2.5), [NAN] * 4 + [0.625] * 2)


@pytest.mark.parametrize(
    ("grid", "threshold"),
    [([0, 1], c) for c in (1.001, INF, 0, NAN, [1, 1])]
    + [(grid, 1) for grid in ([0.5, 1], [-1, 1], [0, 2, 1], [0, 1, 1], [0, NAN], [0, INF], [0])],
)
def test_a_grid_that_cannot_give_the_integral_is_refused(grid, threshold):
    with pytest.raises(InputError, match=r"grid|threshold"):
        crps_grid(np.ones((1, len(grid))), grid, [0.5], threshold)


def test_a_float32_grid_reaches_the_threshold_that_it_was_built_for():
    assert_allclose(crps_grid([[0, 0]], np.float32([0, 0.7]), [0], 0.7), 0.7, rtol=1e-7)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_the_container_and_dtype_do_not_matter(call, rng):
    x, y = rng.integers(0, 9, (12_000, 6)), rng.integers(0, 9, 12_000)
    expected = call(x.astype(float), y.astype(float))
    forms = np.ndarray.tolist, np.float32, np.uint8, np.asfortranarray, np.ma.array
    for form in (*forms, lambda a: np.repeat(a, 2, axis=-1)[..., ::2]):
        assert_allclose(call(form(x), form(y)), expected, rtol=1e-13, strict=True)
    assert call(x[:0], y[:0]).shape == (0,)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_read_only_arguments_are_enough(call):
    x, y = np.broadcast_to([0, 1, NAN, 1, 0, 1], (3, 6)), np.broadcast_to(0.5, 3)
    assert call(x, y).shape == (3,)


def test_tensors_and_masked_draws():
    torch = pytest.importorskip("torch")
    x = torch.tensor([[1, 3]], dtype=torch.bfloat16, requires_grad=True)
    assert crps_fair(x, torch.zeros(1), torch.tensor(9)) == 1
    assert energy_score(x[..., None], torch.zeros(1, 1)) == 1
    assert crps_fair(np.ma.masked_equal([[1, -999, 3]], -999), [0]) == 1


def test_no_draws_and_no_rows(rng):
    x, y = np.empty((2, 0)), np.zeros(2)
    for scores in crps_fair(x, y), rank_pit(x, y, rng), energy_score(x[..., None], y[:, None]):
        assert_array_equal(scores, [NAN, NAN])
    assert energy_score(np.empty((0, 3, 2)), np.empty((0, 2))).shape == (0,)


@pytest.mark.parametrize("call", [*CALLS.values(), energy_score])
@pytest.mark.parametrize(
    ("x", "y"), [((6, 6), (6, 1)), ((6, 6), (1,)), ((6,), (6,)), ((6, 6), ()), ((6, 6, 2), (6, 1))]
)
def test_shapes_are_never_broadcast(call, x, y):
    with pytest.raises(InputError, match=r"expected the shapes .*; got"):
        call(np.zeros(x), np.zeros(y))


@pytest.mark.parametrize("x", [[["1", "2"]], [[1j, 2]], [[1, None]], [[1, 2], [3]]])
def test_what_is_not_real_numbers_is_refused(x):
    with pytest.raises(InputError, match="samples"):
        crps_fair(x, [0])


def test_ks_distance_and_p_value(rng):
    u = rng.random(37) ** 1.3
    expected = stats.kstest(u, "uniform", method="exact")
    assert_allclose(ks_distance(u), expected.statistic)
    # One value lies at least d away with probability 2 (1 − d); the asymptotic law gives 0.54.
    assert_allclose(ks_p_value(0.8, 1), 0.4)
    assert np.isnan([ks_distance([]), ks_p_value(NAN, 0)]).all()


def test_numba_loads_only_for_the_energy_score_and_needs_no_cache_folder():
    script = """
import sys, stppcheck
stppcheck.crps_fair([[1, 3]], [0]), stppcheck.rank_pit([[1]], [0], 0)
stppcheck.crps_grid([[0, 1]], [0, 1], [0], 1)
assert not {"numba", "scipy.stats", "torch"} & set(sys.modules)
from numba.core import caching
caching.CacheImpl._locator_classes = []  # What numba finds when no folder can be written.
assert stppcheck.energy_score([[[1], [3]]], [[0]]) == 1
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("n", [2, 3, 10, 140])
def test_the_p_value_meets_its_closed_form_in_the_far_tail(n):
    # At a distance above 1 − 1/n, all n values lie within 1 − distance of one end.
    assert_allclose(ks_p_value(1 - 0.9 / n, n), 2 * (0.9 / n) ** n)
