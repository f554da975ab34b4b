"""ETAS against its formulas, and against catalogues that share no code with it."""

import runpy
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import shapely
from scipy import integrate, stats

from stppcheck.adapters.loader import load_preset
from stppcheck.adapters.presets.etas import Etas, fitting
from stppcheck.adapters.presets.etas.omori import ERROR, MOST_P, REACH, Omori
from stppcheck.adapters.presets.magnitudes import GutenbergRichter
from stppcheck.spec.contract import Contexts, EventSequence, Source
from stppcheck.spec.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SCRIPT = runpy.run_path(str(Path(__file__).parents[2] / "examples/earthquakes/simulate.py"))
TRUTH = SCRIPT["EARTHQUAKES"]
GIVEN = TRUTH | {"region": TRUTH["region"].__geo_interface__}
# As EarthquakeNPP stores them. The numbers are made up.
STORED = {
    **{"area": TRUTH["region"].area, "mc": 2.5, "delta_m": 0.1, "beta": 2.2},
    "final_parameters": {
        **{"log10_mu": -4.5, "log10_k0": -2.6, "a": 1.7, "log10_c": -3.0, "omega": -0.1},
        **{"log10_tau": 2.5, "log10_d": -0.8, "gamma": 1.0, "rho": 0.6},
    },
}


@cache
def catalogue(days, kind="EARTHQUAKES", seed=0):
    truth = SCRIPT[kind]
    times, places, magnitudes = SCRIPT["simulate"](np.random.default_rng(seed), days, **truth)
    marks = {"magnitude": magnitudes} if "cut" in truth else {}
    source = Source("", truth["region"].__geo_interface__, dict.fromkeys(marks, 2.5))
    return EventSequence(times, places, marks, (days / 10, days), source)


def fitted(*data, **given):
    model = Etas(**given)
    model.fit(data, np.random.default_rng(0))
    return model


def gain(model, other, data):
    return (model.window_log_prob([data]) - other.window_log_prob([data])).item()


@pytest.mark.parametrize("p", [0.05, 0.5, 1, 1.3, 2, 3.5, MOST_P])
@pytest.mark.parametrize("c", [1e-9, 1e-3, 1e3])
def test_the_exponentials_add_up_to_the_omori_law(p, c):
    weights, decays = Omori(c, p, 1.0).exponentials()
    ages = np.append(0, np.geomspace(1e-12, REACH, 3000))
    exact = (1 + ages / c) ** -p * np.exp(-ages)
    np.testing.assert_allclose(np.exp(-np.outer(ages, decays)) @ weights, exact, rtol=ERROR)


def test_stored_parameters_give_the_benchmarks_own_formulas():
    model, data = Etas.from_params(STORED), catalogue(300)
    model.fit([data], np.random.default_rng(0))
    mu, k0, c, tau, d = 10 ** np.array([-4.5, -2.6, -3.0, 2.5, -0.8])
    m, ages, wait = data.marks["magnitude"] - 2.5, data.times[-1] - data.times, 0.3
    k, d, place = k0 * np.exp(1.7 * m), d * np.exp(m), data.locations[-2] + 0.1

    def g(wait):
        return np.exp(-(ages + wait) / tau) * (ages + wait + c) ** -0.9

    def ground(wait):
        return mu * STORED["area"] + k * np.pi / (0.6 * d**0.6) @ g(wait)

    joint = mu + (k * g(wait)) @ (((data.locations - place) ** 2).sum(axis=1) + d) ** -1.6
    query, point = (Contexts.of([data]), np.array([[wait]])), np.array([[[*place, 3.0]]])
    assert model.ground_intensity(*query) == pytest.approx(ground(wait), rel=1e-9)
    compensator = integrate.quad(ground, 0, wait, epsrel=1e-12, limit=200)[0]
    assert model.cumulative_hazard(*query) == pytest.approx(compensator, rel=1e-9)
    expected = joint * stats.expon(2.45, 1 / 2.2).pdf(3.0)
    assert model.intensity_grid(query[0], query[1][0], point) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("dimensions, tail", [(0, 1), (1, 1.5), (2, 0.2), (3, 20)])
def test_offspring_follow_students_t_in_any_dimension(dimensions, tail):
    model = Etas(rate=1e-30, spread=0.3, tail=tail, sides=[(0, 1, 1)] * dimensions)
    history = Contexts.of([EventSequence(np.zeros(1), np.zeros((1, dimensions)))])
    places, found = model.sample_space(history, np.ones(1), 5000, np.random.default_rng(0))
    if not dimensions:
        assert np.abs(found).max() < 1e-12
        return
    law = stats.multivariate_t(shape=np.eye(dimensions) * 0.3**2 / (2 * tail), df=2 * tail)
    np.testing.assert_allclose(found[0], law.logpdf(places[0]), rtol=0, atol=1e-10)
    assert (
        stats.kstest(places[0, :, -1], stats.t(2 * tail, scale=0.3 / (2 * tail) ** 0.5).cdf).pvalue
        > 1e-6
    )


def test_a_window_is_its_events_less_the_quiet_stretches():
    model, data = Etas(**GIVEN), catalogue(300)
    (start, end), before = data.window, data.before_window
    ends = Contexts([data], np.zeros(2, dtype=int), np.array([before - 1, len(data) - 1]))
    head, tail = model.cumulative_hazard(ends, ([start, end] - ends.events()[0])[:, None])[:, 0]
    nothing = replace(data[:0], window=(2.0, 6.0))
    expected = [-1.0, model.log_prob([data])[0][before:].sum() + head - tail, -1.0]
    np.testing.assert_allclose(model.window_log_prob([nothing, data, nothing]), expected)


def test_each_step_of_a_rollout_follows_the_law_of_the_next_event():
    model, rng, start = Etas(**GIVEN), np.random.default_rng(0), catalogue(300)[:1]
    waits, points = model.rollout(Contexts.of([start]), 1000, 30, rng)
    assert (waits > 0).all() and (points[..., 2] >= 2.45).all()
    paths = [
        EventSequence(
            np.append(start.times, start.times + np.cumsum(wait)),
            np.vstack([start.locations, point[:, :2]]),
            {"magnitude": np.append(start.marks["magnitude"], point[:, 2])},
        )
        for wait, point in zip(waits[0], points[0], strict=True)
    ]
    contexts = Contexts.before_targets(paths)
    rescaled = model.cumulative_hazard(contexts, waits.reshape(-1, 1))
    assert stats.kstest(rescaled.ravel(), "expon").pvalue > 1e-6
    drawn = model.spatial_log_density(contexts, waits.ravel(), points.reshape(-1, 1, 3)[..., :2])
    again = model.sample_space(contexts, waits.ravel(), 1, rng)[1]
    assert stats.binomtest(int((drawn < again).sum()), drawn.size).pvalue > 1e-6


@pytest.mark.parametrize("kind", ["EARTHQUAKES", "CRIMES"])
def test_the_fit_recovers_the_parameters(kind):
    data, truth = catalogue(12_000, kind), SCRIPT[kind]
    model, true = fitted(data), Etas(**truth | {"region": data.source.region})
    # Twice the gain of a maximum over the truth is χ², with a degree for each parameter.
    free = len(model.parameters.keys() - {"cut", "bin"})
    assert 0 < 2 * gain(model, true, data) < stats.chi2(free).isf(1e-6)
    for name in model.parameters.keys() - {"c", "p", "taper"}:
        assert model.parameters[name] == pytest.approx(truth[name], rel=0.2), name


def test_no_small_change_improves_the_fit():
    data = catalogue(3000)
    model = fitted(data)
    for name in fitting.NAMES:
        for factor in (0.97, 1.03):
            other = replace(model, **{name: getattr(model, name) * factor})
            assert gain(other, model, data) < 0.05, name


def test_a_fit_on_some_of_the_targets_loses_what_is_stated(monkeypatch):
    data = catalogue(3000)
    whole = fitted(data)
    monkeypatch.setattr(fitting, "MOST_TARGETS", 400)
    extra = (len(data) - data.before_window) / 400 - 1
    assert 0 < 2 * gain(whole, fitted(data), data) < extra * stats.chi2(9).isf(1e-6)


def test_the_fit_does_not_depend_on_the_units():
    data = catalogue(1500)
    region = shapely.transform(TRUTH["region"], lambda places: 5e5 + 1e3 * places)
    start, end = 1.7e9 + 86_400 * np.array(data.window)
    other = EventSequence(
        *(1.7e9 + 86_400 * data.times, 5e5 + 1e3 * data.locations, data.marks, (start, end)),
        replace(data.source, region=region.__geo_interface__),
    )
    units = {"rate": 1 / 86_400, "c": 86_400, "taper": 86_400, "spread": 1e3}
    expected = {name: each * units.get(name, 1) for name, each in fitted(data).parameters.items()}
    assert fitted(other).parameters == pytest.approx(expected, rel=1e-3)


def test_given_parameters_are_held_and_saved(tmp_path):
    data = catalogue(1500)
    model = fitted(data, p=1.1, gamma=0.0)
    assert (model.p, model.gamma) == (1.1, 0) and model.alpha > 1
    assert fitted(data[:400], **model.parameters).parameters == model.parameters
    model.save(tmp_path)
    assert gain(Etas().load(tmp_path), model, data) == 0


def test_given_parameters_take_the_recorded_region_and_nothing_else_from_the_test_data():
    data = catalogue(300)
    alone = load_preset(Etas.from_params(STORED), scored=[data]).adapter
    assert gain(alone, load_preset(Etas.from_params(STORED), [data[:30]]).adapter, data) == 0
    alone = load_preset(Etas.from_params(STORED), scored=[replace(data, source=Source())]).adapter
    with pytest.raises(InputError, match="lacks its region: give --train"):
        alone.log_prob([data])


@pytest.mark.parametrize("dimensions", [0, 2])
def test_without_a_region_or_a_cut_every_score_is_finite(dimensions):
    data = catalogue(600)
    data = EventSequence(data.times, data.locations[:, :dimensions], data.marks)
    beyond = EventSequence(
        np.array([0, 1e9, 1e9 + 1e-6]),
        np.array([[0, 0], [1e9, 0], [0, -1e9]])[:, :dimensions],
        {"magnitude": np.array([1e3, -3, 2])},
    )
    preset = load_preset("etas", [data])
    assert np.isfinite(preset.log_prob(preset.space.pack([beyond]))[0][1:]).all()


@pytest.mark.parametrize("count", [2, 3, 500])
def test_it_does_as_well_as_poisson_without_clusters(count):
    rng, square = np.random.default_rng(0), shapely.box(0, 0, 1, 1).__geo_interface__
    events = np.sort(rng.random(count)), rng.random((count, 2))
    data = EventSequence(*events, window=(0, 1), source=Source(region=square))
    assert fitted(data).window_log_prob([data]) > count * (np.log(count) - 1) - 0.1


def test_weak_and_broad_clusters_are_found():
    truth = SCRIPT["CRIMES"] | {"rate": 2.0, "productivity": 0.25, "c": 0.3, "spread": 3.0}
    times, places, _ = SCRIPT["simulate"](np.random.default_rng(0), 400, **truth)
    region = truth["region"].__geo_interface__
    data = EventSequence(times, places, source=Source(region=region), window=(0, 400))
    assert gain(fitted(data), Etas(**truth | {"region": region}), data) > 0


def test_rounded_places_do_not_collapse_the_kernel():
    data = catalogue(1500, "CRIMES")
    assert fitted(replace(data, locations=data.locations.round())).spread >= 0.5 - 1e-9


@pytest.mark.parametrize("recorded", [2.5, 2.45])
def test_rounding_biases_neither_b_nor_the_score(recorded):
    exact = 2.45 + np.random.default_rng(0).exponential(1 / np.log(10), 100_000)
    data = EventSequence(exact, exact[:, None], {"magnitude": exact.round(1)})
    law = GutenbergRichter.fitted([replace(data, source=Source(cuts={"magnitude": recorded}))])
    assert (law.cut, law.bin) == (2.5, 0.1) and law.b == pytest.approx(1, abs=0.015)
    chances = 0.1 * np.exp(law.log_density(np.arange(2.5, 20, 0.1)[:, None]))
    assert 0.997 < chances.sum() < 1


@pytest.mark.parametrize("given", [{"p": 0}, {"p": 6}, {"taper": np.inf}, {"rate": "1"}])
def test_a_bad_parameter_is_named(given):
    with pytest.raises(InputError, match=f"parameter {next(iter(given))} is"):
        Etas(**given)
