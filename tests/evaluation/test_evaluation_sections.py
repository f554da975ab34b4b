"""The numbers of each section against independent routes, for every shape of adapter."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from evaluation_toys import Decay, Drift, drift_data, only, unprobed, with_waits
from scipy import integrate, special, stats

from stppcheck import AdapterError, evaluate, validate
from stppcheck.adapters.loader import load_preset
from stppcheck.reference_impl.evaluation import intensity, samples
from stppcheck.reference_impl.evaluation.rollouts import start_indices
from stppcheck.reference_impl.law.cells import Cells
from stppcheck.reference_impl.law.law import SIZES, Law
from stppcheck.reference_impl.law.rollout import chain
from stppcheck.reference_impl.law.table import CompensatorTable
from stppcheck.reference_impl.seeds import derive_rng
from stppcheck.spec.contract import Contexts, EventSequence

pytestmark = pytest.mark.usefixtures("unaudited")

DATA = drift_data()
WAITS = np.concatenate([np.diff(each["times"]) for each in DATA])
WIDE_BOX = ((-2.0, 5.0), (-4.0, 2.0))


def weibull_crps(shape, y, c):
    def survival_area(power, end):
        return (
            special.gamma(1 + 1 / shape)
            * special.gammainc(1 / shape, power * end**shape)
            / power ** (1 / shape)
        )

    y = np.minimum(y, c)
    return y - 2 * survival_area(1, y) + survival_area(2, c)


@pytest.fixture(scope="module")
def whole():
    return evaluate(Drift(), DATA, c=3, profile="full", truth=Drift())


def test_the_truth_recovers_itself(whole):
    for name in "slice_pearson", "pooled_pearson", "spearman", "mass_ratio_model_over_true":
        assert whole.metrics[name]["value"] == pytest.approx(1)
    for name in "log_rmse", "intensity_rmse", "gt_nll_gap", "rollout_invalid_share":
        assert whole.metrics[name]["value"] == pytest.approx(0, abs=1e-12)
    assert (whole.summary["void"], whole.summary["notes"]) == (None, [])


def test_the_likelihood_splits_into_its_closed_forms(whole):
    value = {name: entry["value"] for name, entry in whole.metrics.items()}
    assert value["temporal_nll"] == pytest.approx(-stats.weibull_min(2).logpdf(WAITS).mean())
    assert value["temporal_nll"] + value["spatial_nll"] == pytest.approx(value["test_nll"])
    assert whole.summary["nll"]["max_abs_diff_pkg_vs_v1_defined"] < 1e-12
    assert whole.summary["nll"]["nll_common_n"] == 50 + 25 + 70


@pytest.mark.parametrize(
    "methods",
    [
        ["log_prob"],
        ["total_log_prob"],
        ["log_prob", "ground_intensity"],
        ["ground_intensity", "spatial_log_density"],
        ["ground_intensity", "intensity_grid"],
        ["cumulative_hazard", "intensity_grid"],
    ],
    ids="+".join,
)
def test_every_route_to_the_likelihood_gives_the_same_rows(whole, methods):
    result = evaluate(only(Drift(), *methods), DATA, profile="core")
    np.testing.assert_allclose(result.per_context["nll_v1"], whole.per_context["nll_v1"], atol=1e-7)
    for name in "temporal_nll", "spatial_nll":
        expected = whole.metrics[name]["value"] if "ground_intensity" in methods else None
        assert result.metrics[name]["value"] == pytest.approx(expected)


def test_a_joint_intensity_on_a_box_is_enough_for_every_section(whole):
    adapter = only(Drift(), "intensity_grid", domain=WIDE_BOX)
    result = evaluate(adapter, DATA[:1], c=1, truth=Drift(), roll_M=2, roll_H=2, ctx_stride=4)
    assert result.summary["sections"]["unavailable"].keys() == {"window", "marks", "nll.mark_nll"}
    rows = result.per_context
    np.testing.assert_allclose(rows["nll_v1"], whole.per_context["nll_v1"][:69], atol=1e-5)
    np.testing.assert_allclose(rows["crps_exact"], weibull_crps(2, WAITS[:69], 1), rtol=1e-5)


def test_a_narrow_peak_that_the_coarse_rules_on_the_box_all_miss_is_found():
    class Peak:
        domain = ((0, 1), (0, 1))

        def intensity_grid(self, contexts, tau, points):
            return 1 + stats.norm(0.437, 0.008).pdf(points).prod(axis=2)

    rows = evaluate(Peak(), with_waits([1.0]), sections="nll").per_context
    assert rows["d_lambda"][0] == pytest.approx(2, rel=1e-3)


@pytest.mark.parametrize("method", ["ground_intensity", "cumulative_hazard"])
@pytest.mark.parametrize("shape", [0.5, 1.0, 7.0])
def test_the_crps_meets_its_closed_form_through_a_pole_and_a_steep_rise(method, shape):
    waits = np.array([1e-6, 1e-2, 0.9, 2.5, 13])
    result = evaluate(only(Drift(shape=shape), method), with_waits(waits), c=3, sections="temporal")
    rows = result.per_context
    np.testing.assert_allclose(rows["crps_exact"], weibull_crps(shape, waits, 3), rtol=1e-6)
    np.testing.assert_allclose(rows["lambda_grid_at_y"], waits**shape, rtol=1e-6, atol=1e-6)
    assert result.summary["notes"] == []


@pytest.mark.parametrize("method", ["ground_intensity", "cumulative_hazard"])
def test_an_intensity_that_overflows_before_the_horizon_is_scored(method):
    result = evaluate(only(Decay(1, -90), method), with_waits([0.05]), c=4, sections="temporal")
    cdf = stats.gompertz(1 / 90, scale=1 / 90).cdf
    below, above = (
        integrate.quad(lambda t: cdf(t) ** 2, 0, 0.05),
        integrate.quad(lambda t: (1 - cdf(t)) ** 2, 0.05, 0.2),
    )
    assert result.per_context["crps_exact"][0] == pytest.approx(below[0] + above[0], rel=1e-6)


@pytest.mark.parametrize("method", ["ground_intensity", "cumulative_hazard"])
def test_a_formula_may_break_down_once_an_event_is_certain_and_not_before(method):
    class Ratio:
        def __init__(self, limit):
            self.limit = limit

        def ground_intensity(self, contexts, tau):
            return np.where(tau < self.limit, 1.0, np.nan)

        def cumulative_hazard(self, contexts, tau):
            return tau * self.ground_intensity(contexts, tau)

    options = {"test": with_waits([0.7]), "c": 100, "sections": "temporal"}
    crps = evaluate(only(Ratio(45), method), **options).per_context["crps_exact"]
    np.testing.assert_allclose(crps, weibull_crps(1, 0.7, 100), rtol=1e-6)
    with pytest.raises(AdapterError, match=f"{method} returned nan"):
        evaluate(only(Ratio(5), method), **options)


@pytest.mark.parametrize("method", ["ground_intensity", "cumulative_hazard"])
def test_the_crps_of_a_nearly_regular_clock(method):
    waits = np.array([0.99, 0.999, 1.0, 1.002])
    rows = evaluate(only(Drift(shape=400), method), with_waits(waits), c=1.01).per_context
    np.testing.assert_allclose(rows["crps_exact"], weibull_crps(400, waits, 1.01), rtol=1e-6)


def test_a_narrow_peak_of_the_intensity_in_time_is_found():
    class Peak:
        def ground_intensity(self, contexts, tau):
            return 1 + stats.norm(0.61, 0.008).pdf(tau)

    rows = evaluate(Peak(), with_waits([1.0]), c=1).per_context
    assert rows["d_lambda"][0] == pytest.approx(2, rel=1e-6)


def test_the_crps_of_an_omori_model_matches_scipy():
    preset = load_preset("etas")
    data = [preset.examples[-1][:60]]
    found = evaluate(preset, data, c=5, sections="temporal").per_context
    for row in [*np.argsort(found["crps_exact"])[:4], 10, 30, 58]:
        context, y = Contexts.of([data[0][: row + 1]]), found["wait"][row]

        def integrand(tau, context=context, y=y):
            compensator = preset.cumulative_hazard(context, np.array([[tau]]))[0, 0]
            return (-np.expm1(-compensator) - (tau >= y)) ** 2

        cuts = np.unique([0, min(y, 5), *np.geomspace(1e-6, 5, 6)])
        parts = [
            integrate.quad(integrand, *span, epsabs=0, epsrel=1e-8)[0] for span in pairwise(cuts)
        ]
        assert found["crps_exact"][row] == pytest.approx(sum(parts), rel=1e-6)


def test_the_fixed_grid_is_there_for_the_asking():
    crps = [
        evaluate(Drift(), DATA, c=3, sections="temporal", tau_grid_n=nodes).per_context[
            "crps_exact"
        ]
        for nodes in (32, 1024)
    ]
    coarse, fine = (np.abs(each - weibull_crps(2, WAITS, 3)).max() for each in crps)
    assert fine < 1e-4 < coarse


@pytest.mark.parametrize(
    "adapter",
    [
        only(Drift(), "sample_next"),
        only(Drift(), "ground_intensity", "sample_space"),
        only(Drift(), "cumulative_hazard", "spatial_log_density", domain=WIDE_BOX),
    ],
    ids=["its own", "by inversion", "by cells"],
)
def test_every_sampler_draws_the_same_law(whole, adapter):
    rows = evaluate(adapter, DATA, c=3, sections="samples").per_context
    for name in "smp_t_crps_fair", "smp_s_es_marg", "smp_t_pit_rand", "smp_s_pit_x", "smp_s_pit_y":
        gaps = rows[name] - whole.per_context[name]
        assert abs(gaps.mean()) < 5 * stats.sem(gaps)
        assert gaps.std() < 0.06


def test_both_hpd_estimators_find_the_mass_inside_the_contour(whole):
    mass = 1 - np.exp(whole.per_context["log_ps"]) * 2 * np.pi * 0.3**2
    assert np.abs(whole.per_context["smp_s_hpd_cond"] - mass).max() < 0.18
    adapter = only(Drift(), "cumulative_hazard", "spatial_log_density", domain=WIDE_BOX)
    cells = evaluate(adapter, DATA, c=3, sections="calibration").per_target
    np.testing.assert_allclose(cells["hpd_pit"], mass[whole.per_context["target"] >= 20], atol=0.09)
    np.testing.assert_allclose(cells["spatial_mass_in_box"], 1, atol=1e-4)
    np.testing.assert_allclose(cells["q90_raw"], stats.weibull_min(2).ppf(0.9), rtol=1e-7)


def test_single_draws_from_many_rows_of_cells_fall_in_the_cell_that_has_the_mass():
    rng = np.random.default_rng(0)
    cell = rng.integers(9, size=10_000)
    places = Cells(((0, 3), (0, 3)), 3, np.eye(9)[cell]).sample(1, rng)
    np.testing.assert_array_equal(np.floor(places[:, 0]).T, np.divmod(cell, 3))


def test_rounding_does_not_rank_the_draws_of_a_flat_density():
    class Flat(Decay):
        def sample_space(self, contexts, tau, n, rng):
            return rng.random((len(tau), n, 2)), np.full((len(tau), n), 1e-15)

    summary = evaluate(Flat(), with_waits(np.ones(300)), c=1, K=20).summary
    assert summary["samples"]["common"]["s_hpd_cond_ks"]["p_value"] > 1e-6
    assert summary["calibration"]["spatial"]["hpd_pit_ks"]["p_value"] > 1e-6


@pytest.mark.parametrize("kind", ["numerical_quadrature", "framework_approx"])
def test_an_error_in_the_likelihood_does_not_reach_the_rank_of_the_place(kind):
    class Rough(Decay):
        nll_kind = kind

        def log_prob(self, sequences):
            return [np.log(2) - 2.01 * np.diff(each.times, prepend=0) for each in sequences]

        def sample_space(self, contexts, tau, n, rng):
            return rng.random((len(tau), n, 2)), np.zeros((len(tau), n))

    methods = "log_prob", "ground_intensity", "spatial_log_density", "sample_space"
    adapter = only(Rough(), *methods, nll_kind=kind)
    rows = evaluate(adapter, with_waits([0.5] * 300), c=2, K=20, sections="samples").per_context
    assert stats.kstest(rows["smp_s_hpd_cond"], "uniform").pvalue > 1e-4


def test_an_impossible_event_makes_a_total_likelihood_infinite_and_loses_the_later_rows(tmp_path):
    class Totals:
        def total_log_prob(self, sequences):
            return [-np.inf if len(each) > 25 else -float(len(each)) for each in sequences]

    block = evaluate(Totals(), with_waits([0.5] * 30), out=tmp_path).summary["nll"]
    assert block["nll_common_mean"] == np.inf
    assert (block["nll_common_n_infinite"], block["nll_common_n_lost"]) == (1, 5)
    assert validate(tmp_path).passed


def test_the_seed_decides_a_likelihood_that_draws_from_a_global_stream():
    class MonteCarlo:
        nll_kind = "framework_approx"

        def log_prob(self, sequences):
            return [np.random.normal(size=len(each)) for each in sequences]

    before = np.random.get_state()[1:3]
    a, b, c = (evaluate(MonteCarlo(), DATA, seed=seed).summary["nll"] for seed in (0, 0, 1))
    assert a == b != c
    np.testing.assert_equal(np.random.get_state()[1:3], before)


@pytest.mark.parametrize("method", ["ground_intensity", "cumulative_hazard"])
@pytest.mark.parametrize("shape", [0.5, 1, 4])
def test_quantiles_meet_their_closed_form_in_every_row(method, shape):
    sequences = [EventSequence(**each) for each in DATA]
    contexts = Contexts.before_targets(sequences)
    model = Law(load_preset(only(Drift(shape=shape), method)), sequences)
    levels = np.random.default_rng(0).random((len(contexts), 70))
    waits = CompensatorTable.up_to(model, contexts, np.ones(len(contexts))).quantile(levels)
    np.testing.assert_allclose(-np.expm1(-(waits**shape)), levels, atol=1e-6)


def test_a_model_that_expects_no_event_still_has_a_place_scored_for_every_target():
    result = evaluate(Decay(1e-4, 1.0), with_waits(np.ones(70)), c=2)
    block = result.summary["samples"]["all_sampled"]
    # From the centre of the unit square, a uniform place is 0.38260 away; two are 0.52141 apart.
    assert block["s_es_marg_mean"] == pytest.approx(0.38260 - 0.52141 / 2, abs=0.005)
    assert (block["s_es_marg_n"], block["frac_invalid_time_mean"]) == (70, 0)
    assert block["t_crps_fair_mean"] == pytest.approx(1, abs=1e-3)
    assert result.summary["rollout"]["es_time_h1_n_lost"] == 1
    assert any("ended early" in note for note in result.summary["notes"])


def test_a_wait_far_beyond_the_threshold_is_still_an_event():
    result = evaluate(Decay(1e-3), with_waits(np.ones(70)), c=1, sections="rollout,calibration")
    assert result.summary["rollout"]["frac_invalid"] == 0
    np.testing.assert_allclose(result.per_target["q50_raw"], 1e3 * np.log(2), rtol=1e-6)


def test_the_sample_kde_is_scipys():
    rng = np.random.default_rng(0)
    waits, places = rng.lognormal(size=(3, 40)), rng.normal(size=(3, 40, 2)) @ [[1e3, 1], [0, 1e-3]]
    wait, place = np.array([0.2, 1, 1e9]), np.array([[0, 0], [5e2, 0.5], [0, 0]])
    expected = [
        np.log(y) - stats.gaussian_kde([np.log(w), *s.T]).logpdf([np.log(y), *at])[0]
        for w, s, y, at in zip(waits, places, wait, place, strict=True)
    ]
    np.testing.assert_allclose(samples.kde_nll(waits, places, wait, place), expected, rtol=1e-7)


def test_pooled_correlations_are_scipys_over_all_sequences():
    calls = {0.5: [], 0.3: []}

    class Recorded(Drift):
        def intensity_grid(self, contexts, tau, points):
            values = super().intensity_grid(contexts, tau, points)
            if points.shape[1] > 1:
                calls[self.spread].append(values.ravel())
            return values

    model, truth = (
        unprobed(only(each, "intensity_grid")) for each in (Recorded(spread=0.5), Recorded())
    )
    block = evaluate(model, DATA, truth=truth, sections="intensity").summary["intensity"]
    surfaces = [np.concatenate(each) for each in calls.values()]
    assert block["pooled_pearson"] == pytest.approx(stats.pearsonr(*surfaces)[0])
    assert block["spearman"] == pytest.approx(stats.spearmanr(*surfaces)[0])
    assert block["spearman_n"] == block["n_points"] == 3 * 50 * 32**2


def test_the_pooled_ranks_are_thinned_beyond_their_limit(monkeypatch):
    def run():
        return evaluate(Drift(spread=0.5), DATA, truth=Drift(), sections="intensity").summary[
            "intensity"
        ]

    exact = run()
    monkeypatch.setattr(intensity, "RANKED_POINTS", 25_000)
    thinned = run()
    assert 20_000 < thinned["spearman_n"] <= 25_000
    assert thinned["spearman"] == pytest.approx(exact["spearman"], abs=1e-3)


class Shuffled(Drift):
    """The true paths, with their events in a random order."""

    def rollout(self, contexts, n, horizon, rng):
        waits, places = chain(Drift(), contexts, n, horizon, rng)
        return rng.permuted(waits, axis=2), rng.permuted(places, axis=2)


def proper_scores(model, data):
    result = evaluate(
        model, data, c=3, K=40, roll_M=12, roll_H=5, roll_stride=6, sections="samples,rollout"
    )
    summary, rows = result.summary, result.per_context
    of_rows = "nll_v1", "crps_exact", "smp_t_crps_fair", "smp_s_es_marg", "smp_s_es_cond"
    of_paths = "es_time_h1", "es_time_h5", "es_space_h1", "es_space_h5"
    return {name: rows[name].mean() for name in of_rows} | {
        key: summary["rollout"][key] for key in of_paths
    }


@pytest.mark.parametrize("seed", range(2))
def test_each_proper_score_prefers_the_truth(seed):
    data = drift_data([350] * 4, seed)
    true = proper_scores(Drift(), data)
    rivals = [
        (Drift(scale=1.6, shift=0.3), true),
        (Drift(scale=0.9, shape=25, spread=0.03), true),
        (Shuffled(), ["es_space_h1"]),
    ]
    for rival, names in rivals:
        scores = proper_scores(rival, data)
        assert [name for name in names if scores[name] <= true[name]] == []


class Paced(Drift):
    """The scale of each wait follows the last place."""

    def __init__(self, shuffle=False):
        super().__init__(memory=9 if shuffle else 0)
        self.shuffle = shuffle

    def _scales(self, contexts):
        """Shuffled, each history gets the law of an unrelated one: the margins stay right."""
        x = np.array([each.locations[-1, 0] for each in contexts])
        return np.exp(np.sin(x * (1e6 if self.shuffle else 3)))[:, None]

    def ground_intensity(self, contexts, tau):
        scales = self._scales(contexts)
        return super().ground_intensity(contexts, tau / scales) / scales

    def cumulative_hazard(self, contexts, tau):
        return super().cumulative_hazard(contexts, tau / self._scales(contexts))

    def sample_next(self, contexts, n, rng):
        waits = self._scales(contexts) * rng.weibull(self.shape, (len(contexts), n))
        return waits, rng.normal(self._centres(contexts, waits), self.spread)


@pytest.mark.parametrize("seed", range(2))
def test_each_proper_score_prefers_the_truth_to_the_laws_of_other_histories(seed):
    start = Contexts.of([EventSequence(np.zeros(1), np.array([[1.3, -0.9]]))])
    waits, places = chain(Paced(), start, 4, 350, np.random.default_rng(seed))
    data = list(map(EventSequence, waits[0].cumsum(axis=1), places[0]))
    methods = "ground_intensity", "cumulative_hazard", "spatial_log_density"
    true, shuffled = (
        proper_scores(only(each, *methods, "sample_next", "sample_space"), data)
        for each in (Paced(), Paced(shuffle=True))
    )
    assert [name for name in true if shuffled[name] <= true[name]] == []


def test_each_generative_distance_is_smaller_for_the_truth_than_for_a_shifted_law():
    data = drift_data([200] * 4)
    true, wrong = (
        evaluate(model, data, profile="generative", roll_M=8, roll_stride=10).metrics
        for model in (Drift(), Drift(scale=2, shift=0.5, spread=0.6))
    )
    del true["rollout_invalid_share"]
    assert len(true) == 6
    assert [name for name in true if not true[name]["value"] < wrong[name]["value"] / 1.5] == []


def test_each_sequence_has_its_own_starts():
    result = evaluate(Drift(), drift_data([30, 101, 61, 60]), sections="rollout", roll_M=2)
    assert [(row["k0"], row["seq"]) for row in result.rollout_rows] == [(49, 1), (49, 2), (89, 1)]
    assert len(start_indices(100_000, 50, 40, 10)) == 50


def test_a_chained_path_sees_its_own_past_and_stops_for_good():
    class Counter:
        def sample_next(self, contexts, n, rng):
            assert all((np.diff(each.times) > 0).all() for each in contexts)
            waits = [[np.inf if len(each) == 5 else 1e-9 * len(each)] * n for each in contexts]
            return np.array(waits), np.array([[each.locations[-1] + 1] * n for each in contexts])

    sequence = EventSequence(1.7e9 + np.arange(6.0), np.arange(12.0).reshape(6, 2))
    contexts = Contexts([sequence], np.array([0, 0]), np.array([0, 3]))
    waits, places = chain(Counter(), contexts, 2, 4, np.random.default_rng(0))
    np.testing.assert_allclose(waits[:, 1] * 1e9, [[1, 2, 3, 4], [4, np.inf, np.inf, np.inf]])
    np.testing.assert_array_equal(places[:, 0, :, 0], [[1, 2, 3, 4], [7, 8, np.nan, np.nan]])
    assert sequence.locations[4, 0] == 8


def test_a_block_draws_from_the_seed_of_its_first_context(monkeypatch):
    monkeypatch.setitem(SIZES["blocks"], "contexts", 100)
    firsts = []

    class Recorded(Drift):
        def sample_next(self, contexts, n, rng):
            firsts.append(rng.random())
            return super().sample_next(contexts, n, rng)

    evaluate(unprobed(Recorded()), DATA, c=3, seed=7, sections="samples")
    starts = (0, 1), (1, 32), (2, 88)
    assert firsts[1:] == [derive_rng(7, "Recorded", "samples", *each).random() for each in starts]


def test_a_section_does_not_depend_on_which_others_run():
    every = evaluate(Drift(), DATA, c=3)
    assert (
        evaluate(Drift(), DATA, c=3, sections="samples").summary["samples"]
        == every.summary["samples"]
    )
    assert evaluate(Drift(), DATA, sections="rollout").rollout_rows == every.rollout_rows
    assert evaluate(Drift(), DATA, sections="rollout", seed=1).rollout_rows != every.rollout_rows


def test_the_model_is_asked_for_nothing_twice_and_a_likelihood_needs_no_draws():
    calls = Counter()

    class Counted:
        def __getattr__(self, name):
            method = getattr(Drift(), name)
            return lambda *arguments: (
                calls.update([name] * (len(arguments[0]) > 1)) or method(*arguments)
            )

    evaluate(unprobed(Counted()), DATA, profile="core")
    once = dict.fromkeys(
        ["log_prob", "cumulative_hazard", "ground_intensity", "spatial_log_density"], 1
    )
    assert +calls == once
    evaluate(unprobed(Counted()), DATA, c=3, sections="temporal")
    for_the_table = calls["cumulative_hazard"] - 1
    calls.clear()
    evaluate(unprobed(Counted()), DATA, c=3, sections="samples")
    assert +calls == once | {
        "cumulative_hazard": for_the_table,
        "sample_next": 1,
        "sample_space": 1,
    }


@pytest.mark.parametrize(
    ("attributes", "options", "sizes"),
    [
        ({}, {"K_flow": 5}, (200, 1)),
        ({"expensive": True}, {}, (64, 4)),
        ({"spatial_sampler": "exact_inverse_flow_cnf"}, {"K": 9, "ctx_stride_flow": 3}, (9, 3)),
        ({"expensive": True, "spatial_sampler": "exact_gmm"}, {}, (200, 1)),
    ],
)
def test_flows_get_the_smaller_sizes(attributes, options, sizes):
    result = evaluate(
        only(Drift(), "sample_next", **attributes), DATA, c=3, sections="samples", **options
    )
    assert (result.summary["config"]["K"], result.summary["config"]["ctx_stride"]) == sizes
    scored = np.isfinite(result.per_context["smp_kde_nll"])
    np.testing.assert_array_equal(scored, np.arange(202) % sizes[1] == 0)
