"""The suite's tests against SciPy, and their p-values against the null that they claim."""

import numpy as np
import pytest
from scipy import optimize, stats

from stppcheck.conformance.judges import statistics
from stppcheck.conformance.judges.statistics import Evidence

N = 400
# Each test on a sample that departs from its null by `flaw`, and a flaw that it must see.
TESTS = {
    "uniform": (lambda rng, flaw: statistics.uniform(rng.random(N) ** (1 + flaw)), 1.0),
    "uniform tail": (lambda rng, flaw: statistics.uniform(rng.random(N) * (1 - flaw)), 0.1),
    "same_law": (
        lambda rng, flaw: statistics.same_law(rng.normal(size=N), rng.normal(0, 1 + flaw, N)),
        2.0,
    ),
    "same_law with ties": (
        lambda rng, flaw: statistics.same_law(*rng.poisson([[1], [1 + flaw]], (2, N)) * 1.0),
        1.0,
    ),
    "independent": (
        lambda rng, flaw: statistics.independent(
            a := rng.normal(size=N), rng.normal(size=N) * abs(a) ** flaw
        ),
        2.0,
    ),
    "bounded_mean": (
        lambda rng, flaw: statistics.bounded_mean(rng.beta(1 + flaw, 9, N), 1, 0.1, 0),
        4.0,
    ),
    "vary_by_chance": (
        lambda rng, flaw: statistics.vary_by_chance(
            rng.normal(flaw * rng.normal(size=(8, 2, 1)), 1, (8, 2, 50))
        ),
        1.0,
    ),
    "counts_match": (
        lambda rng, flaw: statistics.counts_match(
            rng.multinomial(N, [0.1 + flaw, 0.2, 0.7 - flaw]),
            *[N * np.array([0.1, 0.2, 0.7])] * 2,
            N,
        )[1],
        0.15,
    ),
}


@pytest.mark.parametrize("name", TESTS)
def test_p_values_are_no_smaller_than_uniform_and_a_flaw_is_seen(name):
    (test, flaw), rng, repeats = TESTS[name], np.random.default_rng(0), 300
    p = np.array([test(rng, 0.0).p for _ in range(repeats)])
    for level in (0.01, 0.05, 0.2):
        assert (p <= level).sum() <= stats.binom.isf(1e-4, repeats, level)
    assert test(rng, flaw).p < 1e-7


@pytest.mark.parametrize(("in_a", "in_b", "both"), [(20, 30, 18), (7, 45, 1), (30, 30, 15)])
def test_association_has_the_hypergeometric_tails(in_a, in_b, both):
    index, law = np.arange(60), stats.hypergeom(60, in_a, in_b)
    a, b = index < in_a, np.roll(index < in_b, in_a - both)
    as_far = abs(index - law.mean()) >= abs(both - law.mean()) - 1e-9
    assert statistics.associated(a, b) == pytest.approx(law.pmf(index)[as_far].sum())


def test_a_count_is_binomial_about_the_nearest_allowed_mean():
    least, most = np.array([45.0, 90.0]), np.array([55.0, 99.0])
    worst, evidence = statistics.counts_match(np.array([50, 140]), least, most, 1000)
    assert worst == 1
    assert evidence.p == pytest.approx(2 * 2 * stats.binom.sf(139, 1000, 0.1))


def test_the_bound_on_a_mean_inverts_the_empirical_bernstein_inequality():
    values = np.random.default_rng(0).uniform(0, 2, N)

    def radius(delta):
        log = np.log(2 / delta)
        return np.sqrt(2 * values.var(ddof=1) * log / N) + 7 * 2 * log / (3 * (N - 1))

    one_side = optimize.brentq(lambda delta: radius(delta) - 0.2, 1e-12, 1, xtol=1e-15)
    evidence = statistics.bounded_mean(values, 2, values.mean() + 0.25, slack=0.05)
    assert evidence.p == pytest.approx(2 * one_side)


def test_the_detectable_shift_has_the_stated_power():
    shift = statistics.detectable_shift(1e-6, N)
    assert stats.norm.sf(stats.norm.isf(0.5e-6), loc=shift * N**0.5) == pytest.approx(0.95)


def by_sums(rng, share):
    scale = 1 + share * statistics.detectable_by_sums(1e-8, 10_000)
    return statistics.uniform(-np.expm1(-rng.exponential(scale, 10_000)))


def by_pairs(rng, share):
    rho = share * statistics.detectable_correlation(1e-8, 2000)
    return statistics.independent(*rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], 2000).T)


def by_samples(rng, share):
    shift = share * statistics.detectable_difference(1e-8, 500, 2000)
    return statistics.same_law(rng.normal(shift, 1, 500), rng.normal(0, 1, 2000))


def by_mean(rng, share):
    values = rng.random(2000)
    error = share * statistics.detectable_mean(1e-8, values, 1)
    return statistics.bounded_mean(values, 1, 0.5 + error, slack=0)


@pytest.mark.parametrize("test", [by_sums, by_pairs, by_samples, by_mean])
def test_what_a_test_would_catch_is_caught_and_half_of_it_is_not(test):
    rng = np.random.default_rng(0)
    whole, half = (np.mean([test(rng, share).p < 1e-8 for _ in range(200)]) for share in (1, 0.5))
    # 0.9 is three standard errors below the stated 0.95.
    assert whole >= 0.9
    assert half < 0.2


def test_doubt_about_the_values_never_convicts():
    values = np.random.default_rng(0).random(100_000) ** 1.05
    assert statistics.uniform(values).p < 1e-7
    assert statistics.uniform(values, np.minimum(values + 0.02, 1)).p > 0.01


def test_tests_are_joined_by_bonferroni():
    joined = statistics.strongest(Evidence(p, str(p)) for p in (0.5, 0.01, 0.2))
    assert (joined.p, joined.seen) == (pytest.approx(0.03), "0.01")
    assert statistics.strongest([]).p == 1
