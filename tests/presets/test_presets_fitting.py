"""The baselines recover known parameters, in any units and from any amount of data."""

from dataclasses import replace

import numpy as np
import pytest

from stppcheck.adapters.presets import fitting
from stppcheck.adapters.presets.hawkes import Hawkes
from stppcheck.adapters.presets.poisson import Poisson
from stppcheck.adapters.presets.process import simulate
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TOWNS = ((0.6, 0.0, 0.0, 1.0, 0.5), (0.4, 5.0, 2.0, 0.4, 0.8))
TRUTH = Hawkes(rate=2.0, branching=0.5, decay=3.0, spread=(0.05, 0.1), components=TOWNS)


def fitted(family, train):
    model = family()
    model.fit(train, np.random.default_rng(0))
    return model


def mean_score(model, sequences):
    return np.nanmean(np.concatenate(model.log_prob(sequences)))


@pytest.mark.parametrize("lengths", [[100] * 50, [2000] * 10], ids=["all", "subsampled"])
def test_hawkes_recovers_its_parameters(lengths):
    train = simulate(TRUTH, (0, 0), lengths)
    model = fitted(Hawkes, train)
    for name in ("rate", "branching", "decay", "spread"):
        assert getattr(model, name) == pytest.approx(getattr(TRUTH, name), rel=0.12)
    assert mean_score(model, train) == pytest.approx(mean_score(TRUTH, train), abs=0.02)


def test_the_hawkes_fit_is_a_maximum():
    train = simulate(TRUTH, (0, 0), [60] * 20)
    model = fitted(Hawkes, train)
    for name in ("rate", "branching", "decay", "spread"):
        for factor in (0.95, 1.05):
            nearby = replace(model, **{name: np.multiply(getattr(model, name), factor)})
            assert mean_score(nearby, train) < mean_score(model, train)


def test_one_gaussian_poisson_has_a_closed_form():
    (train,) = simulate(TRUTH, (0, 0), [fitting.TARGETS_PER_COMPONENT])
    model, places = fitted(Poisson, [train]), train.locations[1:]
    assert model.rate == pytest.approx(len(places) / np.ptp(train.times))
    np.testing.assert_allclose(model.components, [[1, *places.mean(0), *places.std(0)]])


@pytest.mark.parametrize("family", [Poisson, Hawkes])
def test_units_and_origins_only_shift_the_score(family):
    train = simulate(TRUTH, (0, 0), [80] * 5)
    moved = [
        EventSequence(1.7e9 + 3600 * each.times, 50 + each.locations * [1e-5, 1e4])
        for each in train
    ]
    expected = mean_score(fitted(family, train), train) - np.log(3600 * 1e-5 * 1e4)
    assert mean_score(fitted(family, moved), moved) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("family", [Poisson, Hawkes])
@pytest.mark.parametrize(
    "times, locations",
    [
        ([0, 1], [[0, 0], [1, 2]]),
        ([0, 1, 2], [[0.1, 7]] * 3),
        ([0, 1e-9, 1e9], [[0, 0], [0, 1], [0, 1e9]]),
        (range(500), [[0, 0], [1, 1]] * 250),
        (np.cumsum(1 / np.arange(1, 300) ** 2), np.random.default_rng(0).random((299, 2))),
    ],
    ids=["two events", "one place", "wild scales", "two places", "accelerating"],
)
def test_degenerate_data_give_a_usable_model(family, times, locations):
    sequence = EventSequence(np.array(times, float), np.array(locations, float))
    model = fitted(family, [sequence, sequence[:1]])
    assert np.isfinite(mean_score(model, [sequence]))
    assert np.isfinite(mean_score(model, simulate(model, locations[0], [20])))


@pytest.mark.parametrize("family", [Poisson, Hawkes])
def test_fitting_needs_a_wait(family):
    with pytest.raises(InputError, match="two events"):
        fitted(family, [EventSequence(np.zeros(1), np.zeros((1, 2)))])
