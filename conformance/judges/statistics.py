"""Tests with finite-sample laws or bounds: each p-value is no smaller than uniform under the null.

Several tests are joined by Bonferroni's inequality, which needs no independence.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from scipy.special import bdtr, bdtrc, gammaincc, gammaln, ndtri

from stppcheck.conformance.trial import Inconclusive, Trial
from stppcheck.spec.contract import Bools, Floats, Ints
from stppcheck.spec.documents import document

_TAILS = 10.0 ** np.arange(-5, -1, 0.5)
_CUTS = np.concatenate([_TAILS, np.arange(1, 16) / 16, 1 - _TAILS[::-1]])
_BINS = [(k / parts, (k + 1) / parts) for parts in (4, 16, 64) for k in range(1, parts - 1)]
_INTERVALS = np.array(
    [
        *((-np.inf, cut) for cut in _CUTS if cut <= 0.5),
        *((cut, np.inf) for cut in _CUTS if cut > 0.5),
        *_BINS,
        (1 / 4, 3 / 4),
        (1 / 8, 7 / 8),
    ]
)
_PAIR_BANDS = {"low": (0, 0.5), "central": (0.25, 0.75), "high": (0.9, 1)}
_LAW_BANDS = [(0.25, 0.75), *((0, cut) for cut in (0.01, 0.1, 0.3, 0.5, 0.65, 0.8, 0.9, 0.99))]
# `uniform` has two halves, and the second is two tails of each of two sums.
_HALVES, _SUM_TAILS = 2, 4
STATISTICS = document("spec.yaml")["statistics"]
_LARGEST_TERM, _MISSED = STATISTICS["largest_term"], 1 - STATISTICS["power"]
_NOTHING = "there was nothing to test"


@dataclass(frozen=True)
class Evidence:
    """A p-value, and what was seen, in words."""

    p: float
    seen: str

    def __post_init__(self) -> None:
        if np.isnan(self.p):
            raise Inconclusive(f"a statistic is not a number ({self.seen})")

    def about(self, what: str) -> "Evidence":
        return replace(self, seen=f"{what}: {self.seen}")


def strongest(tests: Iterable[Evidence]) -> Evidence:
    """The smallest p-value, multiplied by the number of tests."""
    listed = [each for each in tests if not each.seen.endswith(_NOTHING)] or [
        Evidence(1.0, _NOTHING)
    ]
    best = min(listed, key=lambda each: each.p)
    return replace(best, p=min(1.0, best.p * len(listed)))


def judge(
    trial: Trial[Any],
    tests: Mapping[str, Evidence],
    causes: Mapping[str, str],
    alpha: float | None = None,
) -> None:
    """Fails if the tests together reject at the check's share of the false-alarm rate."""
    trial.p_values = {name: float(each.p) for name, each in tests.items()}
    verdict = strongest(tests.values())
    if verdict.seen == _NOTHING:
        raise Inconclusive(_NOTHING)
    if verdict.p < (alpha := alpha or trial.alpha):
        name = min(tests, key=lambda each: tests[each].p)
        details = {name: verdict.seen, "p-value": f"{verdict.p:.2g}, limit {alpha:.2g}"}
        trial.fail(details | ({"likely cause": causes[name]} if name in causes else {}))


def detectable_shift(alpha: float, n: float) -> float:
    """The shift of a mean of n values, in standard deviations, that a normal test catches."""
    return float(-(ndtri(alpha / 2) + ndtri(_MISSED)) / np.sqrt(max(n, 1)))


def uniform(low: Floats, high: Floats | None = None) -> Evidence:
    """Tests that independent values, each known to lie in [low, high], are uniform on (0, 1)."""
    high = low if high is None else high
    if np.isnan(low + high).any():
        raise Inconclusive("a PIT value is not a number")
    if len(low) == 0:
        return strongest([])
    sums = [_exponential_sum(low, high), _exponential_sum(1 - high, 1 - low)]
    seen = f"{len(low):,} PIT values are not uniform; their mean is {(low + high).mean() / 2:.4f}"
    return strongest(
        [_interval_counts(low, high), Evidence(np.minimum(1.0, _SUM_TAILS * np.min(sums)), seen)]
    )


def detectable_by_sums(alpha: float, n: float) -> float:
    """The shift of the mean of `exponential_terms` that `uniform` catches.

    At z standard errors Chernoff's bound is about exp(−z² / 2).
    """
    z = np.sqrt(2 * np.log(_HALVES * _SUM_TAILS / alpha))
    return float((z - ndtri(_MISSED)) / np.sqrt(max(n, 1)))


def exponential_terms(u: Floats) -> Floats:
    """−log(1 − u), which is Exp(1) for a uniform u, capped."""
    return np.asarray(-np.log((1 - u).clip(np.exp(-_LARGEST_TERM), 1)))


def _exponential_sum(low: Floats, high: Floats) -> float:
    """Chernoff's bound on the smaller tail of the sum of the capped terms."""
    least, most = exponential_terms(low).mean(), exponential_terms(high).mean()
    expected = -np.expm1(-_LARGEST_TERM)
    mean = max(float(np.clip(expected, least, most)), 1e-3)
    tilt = expected / mean - 1
    log_mgf = np.log1p(tilt * np.exp(-(1 + tilt) * _LARGEST_TERM)) - np.log1p(tilt)
    return float(np.exp(len(low) * min(tilt * mean + log_mgf, 0.0)))


def _interval_counts(low: Floats, high: Floats) -> Evidence:
    """The count in each of a fixed family of tails and bins is binomial."""
    n, (start, end) = len(low), _INTERVALS.T
    low, high = np.sort(low), np.sort(high)
    surely = np.maximum(np.searchsorted(high, end) - np.searchsorted(low, start), 0)
    possibly = np.asarray(np.searchsorted(low, end) - np.searchsorted(high, start))
    start, end = np.clip(start, 0, 1), np.clip(end, 0, 1)
    p = _binomial_p(surely, possibly, n, end - start)
    k = int(np.argmin(p))
    count = np.clip(n * (end[k] - start[k]), surely[k], possibly[k])
    seen = (
        f"{count / n:.3%} of {n:,} PIT values lie in ({start[k]:.5g}, {end[k]:.5g}), "
        f"not {end[k] - start[k]:.3%}"
    )
    return Evidence(np.minimum(1.0, p[k] * len(p)), seen)


def _binomial_p(least: Any, most: Any, n: int, chance: Any) -> Floats:
    return np.asarray(2 * np.minimum(bdtrc(least - 1, n, chance), bdtr(most, n, chance)))


def counts_match(counts: Ints, least: Floats, most: Floats, n: int) -> tuple[int, Evidence]:
    """Tests counts of n independent trials against bounds on their means; names the worst one.

    The trials' chances may differ: by Hoeffding (1956), a binomial's tails are then the heavier.
    """
    chance = np.clip(np.clip(counts, least - 1, most + 1) / n, 0, 1)
    p = _binomial_p(counts, counts, n, chance)
    k = int(np.argmin(p))
    due = np.clip(counts[k], max(least[k], 0), most[k])
    seen = f"{counts[k]:,} of {n:,} draws, not about {due:,.0f}"
    return k, Evidence(np.minimum(1.0, p[k] * len(p)), seen)


def bounded_mean(values: Floats, span: float, expected: float, slack: float) -> Evidence:
    """Tests the mean of independent values in an interval of length `span`.

    The bound is the empirical Bernstein inequality of Maurer and Pontil (2009), solved for p.
    """
    distance = max(abs(values.mean() - expected) - slack, 0.0)
    linear, root = _bernstein(values, span)
    exponent = ((np.sqrt(root**2 + 4 * linear * distance) - root) / (2 * linear)) ** 2
    return Evidence(
        np.minimum(1.0, 4 * np.exp(-exponent)), f"{values.mean():.6g}, not {expected:.6g}"
    )


def detectable_mean(alpha: float, values: Floats, span: float) -> float:
    """The error of the mean that `bounded_mean` catches."""
    (linear, root), exponent = _bernstein(values, span), np.log(4 / alpha)
    return float(linear * exponent + root * (np.sqrt(exponent) - ndtri(_MISSED) / np.sqrt(2)))


def _bernstein(values: Floats, span: float) -> tuple[float, float]:
    """A mean is further than linear · L + root · √L from its expectation with chance 4 exp(−L)."""
    n = len(values)
    return 7 * span / (3 * (n - 1)), np.sqrt(2 * values.var(ddof=1) / n)


def associated(a: Bools, b: Bools) -> float:
    """Fisher's exact p-value for the independence of two yes-or-no properties."""
    return _hypergeometric(*_table(a, b))[0]


def _table(a: Bools, b: Bools) -> tuple[int, int, int, int]:
    """The numbers of all items, of those with each property, and of those with both."""
    return len(a), int(np.count_nonzero(a)), int(np.count_nonzero(b)), int(np.count_nonzero(a & b))


def _hypergeometric(n: int, in_a: int, in_b: int, both: int) -> tuple[float, float]:
    """The chances of an overlap at least as far from its mean as this one, and at most as far."""
    low, high = max(0, in_a + in_b - n), min(in_a, in_b)
    k, table = np.arange(low, high + 1), _log_factorials(n.bit_length())

    def run(first: int) -> Floats:
        return table[first : first + len(k)]

    # The four cells are k, n − in_a − in_b + k, in_a − k and in_b − k.
    rising, falling = run(low) + run(n - in_a - in_b + low), run(in_a - high) + run(in_b - high)
    log_weight = -(rising + falling[::-1])
    weight = np.exp(np.maximum(log_weight - log_weight.max(), -600))  # Underflow is slow.
    distance, seen = np.abs(k * n - in_a * in_b), abs(both * n - in_a * in_b)
    weight /= weight.sum()
    return weight[distance >= seen].sum(), weight[distance <= seen].sum()


@cache
def _log_factorials(bits: int) -> Floats:
    """log k! for every k below 2^bits."""
    return np.asarray(gammaln(np.arange(2**bits) + 1))


def vary_by_chance(pairs: Iterable[tuple[Floats, Floats]]) -> Evidence:
    """Tests that paired samples of one law differ neither more nor less than chance allows.

    Each pair's share of the lower half is hypergeometric, and so are its shares of the quarters,
    given the halves. Fisher's method joins them.
    """
    chances = []
    for a, b in pairs:
        first = np.arange(len(a) + len(b)) < len(a)
        half, quarter, three_quarters = _within(np.append(a, b), [(0, 0.5), (0, 0.25), (0, 0.75)])
        chances += [
            _hypergeometric(*_table(half, first)),
            _hypergeometric(*_table(quarter[half], first[half])),
            _hypergeometric(*_table(three_quarters[~half], first[~half])),
        ]
    unlike, alike = gammaincc(len(chances), -np.log(np.clip(chances, 1e-300, 1)).sum(axis=0))
    return strongest(
        [
            Evidence(unlike, "they differ more than chance allows"),
            Evidence(alike, "they are more alike than chance allows"),
        ]
    )


def independent(a: Floats, b: Floats) -> Evidence:
    """Tests that independent pairs (a, b) have independent members."""
    tests, bands = [], _PAIR_BANDS.values()
    for name, is_a, is_b in zip(_PAIR_BANDS, _within(a, bands), _within(b, bands), strict=True):
        n, in_a, in_b, both = table = _table(is_a, is_b)
        seen = f"both are {name} in {both / n:.1%} of {n:,} pairs, not {in_a * in_b / n**2:.1%}"
        tests.append(Evidence(_hypergeometric(*table)[0], seen))
    return strongest(tests)


def detectable_correlation(alpha: float, n: int) -> float:
    """For `independent`. Normal pairs' signs have the correlation (2 / π) arcsin ρ."""
    of_signs = detectable_shift(alpha / len(_PAIR_BANDS), n)
    return float(np.sin(np.pi / 2 * min(of_signs, 1)))


def same_law(a: Floats, b: Floats) -> Evidence:
    """Tests that two independent samples come from one law."""
    first, tests = np.arange(len(a) + len(b)) < len(a), []
    for (low, high), inside in zip(_LAW_BANDS, _within(np.append(a, b), _LAW_BANDS), strict=True):
        _, of_all, _, of_a = table = _table(inside, first)
        seen = (
            f"{of_a / len(a):.1%} against {(of_all - of_a) / len(b):.1%} of draws lie "
            f"between the pooled quantiles {low} and {high}"
        )
        tests.append(Evidence(_hypergeometric(*table)[0], seen))
    return strongest(tests)


def detectable_difference(alpha: float, m: int, n: int) -> float:
    """For `same_law`, in standard deviations. A normal median is worth a mean of 2 / π as many."""
    return detectable_shift(alpha / len(_LAW_BANDS), 2 / np.pi / (1 / m + 1 / n))


def _within(values: Floats, bands: Iterable[tuple[float, float]]) -> list[Bools]:
    """Which values lie between each pair of their own quantiles. NaN counts as +inf."""
    values = np.where(np.isnan(values), np.inf, values)
    ends = np.sort(values)[(np.array(list(bands)) * (len(values) - 1)).astype(int)]
    return [(values >= start) & (values <= end) for start, end in ends]
