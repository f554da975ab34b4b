"""The confidence bound by which an integral convicts, and the laws that the audit draws from."""

import numpy as np
import pytest
from scipy import stats

from stppcheck.reference_impl.audit.blindness import sign_test
from stppcheck.reference_impl.audit.places import LAGS, PlaceMixture
from stppcheck.reference_impl.audit.targets import Targets
from stppcheck.reference_impl.bounds import lower_bound
from stppcheck.spec.contract import Contexts, EventSequence
from stppcheck.spec.space import Space

# Each has the mean 1.
LAWS = {
    "exponential": lambda rng, n: rng.exponential(size=n),
    "infinite variance": lambda rng, n: 0.2 * rng.pareto(1.2, n),
    "rarely zero": lambda rng, n: (rng.random(n) > 0.01) / 0.99,
}


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("guess", [0.5, 1, 3])
def test_the_bound_exceeds_the_mean_no_more_often_than_stated(law, guess):
    rng, n, runs, alpha = np.random.default_rng(0), 100, 400, 0.2
    above = sum(lower_bound(LAWS[law](rng, n), guess, alpha) > n for _ in range(runs))
    assert stats.binomtest(above, runs, alpha, alternative="greater").pvalue > 1e-3


def test_the_bound_is_within_seven_standard_errors_at_the_suites_level():
    values = np.random.default_rng(0).exponential(size=100_000)
    assert values.sum() - lower_bound(values, 1.0, 1e-7) < 7 * np.sqrt(len(values))


def test_good_guesses_make_the_bound_sharper():
    values = np.tile([0.2, 1.8], 5000)
    assert values.sum() > lower_bound(values, values, 1e-7) > lower_bound(values, 1.0, 1e-7) + 300


@pytest.mark.parametrize(("up", "down"), [(0, 0), (3, 9), (40, 1)])
def test_the_sign_test_is_the_binomial_one(up, down):
    expected = stats.binomtest(up, up + down).pvalue if up + down else 1
    assert sign_test(np.array([1] * up + [-1] * down + [0] * 5)) == pytest.approx(expected)


@pytest.mark.parametrize("d", [1, 2, 3])
def test_the_audit_draws_places_from_the_density_that_it_reports(d):
    rng, n = np.random.default_rng(0), 60_000
    places = rng.normal(50, [2, 5, 9][:d], (300, d))
    targets = Targets(Contexts.before_targets([EventSequence(np.arange(300.0), places)], LAGS))
    mixture = PlaceMixture(Space(d), targets, 1)
    chosen, classes = rng.integers(len(targets), size=n), np.zeros(n, dtype=int)
    lags, offsets = mixture.draw(chosen, classes, rng)
    index = targets.index[chosen]
    drawn = offsets + (lags > 0)[:, None] * places[index - lags]
    recent = places[index[:, None] - np.arange(1, LAGS + 1)]
    log_q = mixture.log_density(chosen, classes, drawn, recent)
    # Any density has the mean weight 1. A narrow one around the last event tries the kernels.
    for centre, scale in (50, 3), (places[index - 1], 0.05):
        weights = np.exp(stats.norm.logpdf(drawn, centre, scale).sum(axis=1) - log_q)
        assert abs(weights.mean() - 1) < 5 * stats.sem(weights) < 0.5
