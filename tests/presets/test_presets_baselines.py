"""`uniform` and `multivariate` take their space from the data, and fit it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import integrate

from stppcheck.adapters.loader import load_preset
from stppcheck.adapters.presets import multivariate_fit
from stppcheck.adapters.presets.hawkes import Hawkes
from stppcheck.adapters.presets.multivariate import Multivariate
from stppcheck.adapters.presets.process import simulate
from stppcheck.adapters.presets.regions import Plateau
from stppcheck.spec.contract import Contexts, EventSequence, Source
from stppcheck.spec.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# An L of area 3.
REGION = {
    "type": "Polygon",
    "coordinates": [[[0, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2], [0, 0]]],
}
BASELINES = pytest.mark.parametrize("name", ["uniform", "multivariate"])


def events(times, window=None, places=None, source=None, **marks):
    places = np.empty((len(times), 0)) if places is None else np.array(places, float)
    marks = {name: np.array(each) for name, each in marks.items()}
    return EventSequence(np.array(times, float), places, marks, window, source or Source())


def mean_score(preset, sequences):
    return np.nanmean(np.concatenate(preset.log_prob(preset.space.pack(sequences))))


def test_uniform_on_a_catalogue_has_a_closed_form():
    source = Source("a", REGION, {"magnitude": 2.0})
    marks = {"magnitude": [2.5, 2.1234567, 2.8765433], "depth": [1.0, 2.0, 3.0]}
    train = [
        events([-5, 1, 4], (0, 6), [[0.5, 1.5]] * 3, source, **marks),
        events([], (6, 10), np.empty((0, 2)), source),
    ]
    preset = load_preset("uniform", train)
    assert preset.space.describe()["marks"] == {"magnitude": (2.0, np.inf)}
    assert preset.adapter.parameters == pytest.approx(
        {"rate": 0.2, "area": 3, "b of magnitude": 2 / np.log(10), "cut of magnitude": 2}
    )
    test = events([20, 27], None, [[2, 1]] * 2, magnitude=[3.0, 4.0])
    assert mean_score(preset, [test]) == pytest.approx(np.log(0.2 / 3 / 0.5) - 0.2 * 7 - 2 / 0.5)


def test_without_windows_the_watch_runs_from_first_event_to_last():
    train = [events([10, 11, 14]), events([3]), events([0, 8])]
    assert load_preset("uniform", train).adapter.parameters == {"rate": 3 / 12}


@BASELINES
@pytest.mark.parametrize(
    "values, declared",
    [
        ([3, 0, 3], 4),
        (["b", "a", "b"], ["a", "b"]),
        ([-1, 1, 1], ["-1", "1"]),
        ([90210, 10001, 10001], ["10001", "90210"]),
    ],
)
def test_classes_come_from_the_data(name, values, declared):
    train = [events([0, 1, 2], kind=values)]
    preset = load_preset(name, train)
    assert preset.space.describe()["marks"] == {"kind": declared}
    assert np.isfinite(mean_score(preset, train))


@BASELINES
def test_what_was_never_seen_stays_possible(name):
    places = np.random.default_rng(0).random((200, 2))
    train = [events(range(200), None, places, type=[4] + [0] * 199, size=places[:, 0])]
    test = events([0, 1, 2], None, [[-1e6, 1e6]] * 3, type=[1, 2, 4], size=[-5.0, 1e9, 0.0])
    preset = load_preset(name, train)
    assert preset.space.names == ["x", "y", *(["type", "size"][:: 1 if name == "uniform" else -1])]
    assert np.isfinite(mean_score(preset, [test]))


def test_a_plateau_leaves_each_tail_the_chance_of_a_new_extreme():
    plateau = Plateau.around(np.array([[3.0], [4.0], [7.0], [5.0]]))
    masses = [
        integrate.quad(lambda x: np.exp(plateau.log_density(np.array([[[x]]])))[0, 0], *ends)[0]
        for ends in [(-np.inf, 3), (3, 7), (7, np.inf)]
    ]
    assert masses == pytest.approx([1 / 5, 3 / 5, 1 / 5])


@pytest.mark.parametrize("cuts", [{}, {"magnitude": 2.5}])
def test_the_baselines_forecast_what_etas_does(cuts):
    train = [events([0, 1, 2], source=Source("a", None, cuts), magnitude=[2.5, 2.9, 3.7])]
    presets = [load_preset(name, train) for name in ("etas", "uniform", "multivariate")]
    query = Contexts.of(presets[0].examples), np.ones(1), np.array([[[2.46], [2.5], [8.0]]])
    for each in presets[1:]:
        assert each.space == presets[0].space
        assert each.mark_log_density(*query) == pytest.approx(presets[0].mark_log_density(*query))


@pytest.mark.parametrize("name", ["poisson", "hawkes"])
def test_the_planar_baselines_count_the_time_that_was_watched(name):
    truth = Hawkes()
    paths = simulate(truth, (0, 0), [150] * 200)
    train = [replace(each[each.times < 45], window=(30, 45)) for each in paths]
    train += [events([], (0, 1e-9), np.empty((0, 2)))]
    model = load_preset(name, train).adapter
    if name == "poisson":
        assert model.rate == pytest.approx(sum((each.times >= 30).sum() for each in train) / 3000)
    else:
        assert (model.rate, model.branching) == pytest.approx(
            (truth.rate, truth.branching), rel=0.12
        )


@BASELINES
@pytest.mark.parametrize(
    "train, message",
    [
        ([events([], (0, 1))], "at least one event"),
        ([events([1]), events([2])], "two events"),
        ([events([0, 1, 2], magnitude=[np.nan, 3.0, 4.0])], "event 1 .* magnitude is nan"),
        ([events([0, 1], None, np.eye(2), Source("a", each)) for each in (REGION, None)], "region"),
    ],
)
def test_data_that_cannot_be_fitted_is_refused(name, train, message):
    with pytest.raises(InputError, match=message):
        load_preset(name, train)


@pytest.mark.parametrize("pairs", [10**6, 15_000], ids=["all", "subsampled"])
def test_multivariate_recovers_its_parameters(pairs, monkeypatch):
    monkeypatch.setattr(multivariate_fit, "MAX_PAIRS", pairs)
    truth = Multivariate.with_types(3)
    model = load_preset("multivariate", simulate(truth, [0], [100] * 200)).adapter
    assert model.decays == pytest.approx(truth.decays, rel=0.15)
    np.testing.assert_allclose(model.rates, truth.rates, rtol=0.2)
    np.testing.assert_allclose(model.branching, truth.branching, atol=0.07)


def test_the_multivariate_fit_is_a_maximum_of_the_window_likelihood():
    truth = Multivariate(marks={"type": 2}, decays=(0.5, 30.0), weights=(0.5, 0.5))
    paths = simulate(truth, [0], [90] * 100)
    train = [replace(each[each.times < 25], window=(5, 25)) for each in paths]
    model = load_preset("multivariate", train).adapter
    assert model.decays == pytest.approx(truth.decays, rel=0.4)
    best = model.window_log_prob(train).sum()
    assert best > truth.window_log_prob(train).sum()
    for factor in (0.9, 1.1):
        for change in (
            {"rate": model.rate * factor},
            {"branching": model.branching * factor},
            {"decays": (model.decays[0] * factor, model.decays[1])},
            {"decays": (model.decays[0], model.decays[1] * factor)},
        ):
            assert replace(model, **change).window_log_prob(train).sum() < best


def test_units_and_origin_only_shift_the_score():
    train = simulate(Multivariate(), [0], [80] * 5)
    moved = [replace(each, times=1.7e9 + 3600 * each.times) for each in train]
    scores = [mean_score(load_preset("multivariate", each), each) for each in (train, moved)]
    assert scores[1] == pytest.approx(scores[0] - np.log(3600), abs=1e-6)


def test_a_subsample_that_misses_most_types_does_not_forget_them(monkeypatch):
    monkeypatch.setattr(multivariate_fit, "MAX_PAIRS", 20_000)
    rng = np.random.default_rng(0)
    train, test = (
        [events(np.cumsum(rng.exponential(size=10_000)), type=rng.integers(100, size=10_000))]
        for _ in range(2)
    )
    assert mean_score(load_preset("multivariate", train), test) > -1 - np.log(100) - 0.1


def test_with_many_rare_types_multivariate_still_beats_uniform():
    data = simulate(Multivariate.with_types(300), [0], [60] * 80)
    data[0].marks["type"][0] = 299
    uniform, hawkes = (load_preset(each, data[:40]) for each in ("uniform", "multivariate"))
    assert mean_score(hawkes, data[40:]) > mean_score(uniform, data[40:])


@pytest.mark.parametrize(
    "times", [[0, 1], [0, 1e-9, 1e9], range(300), np.cumsum(1 / np.arange(1, 300) ** 2)]
)
def test_degenerate_data_give_a_usable_model(times):
    train = [events(times, type=np.arange(len(times)) % 2), events([5], type=[0])]
    preset = load_preset("multivariate", train)
    assert np.isfinite([mean_score(preset, train), *preset.adapter.parameters.values()]).all()
    assert np.isfinite(mean_score(preset, simulate(preset.adapter, [0], [20])))
