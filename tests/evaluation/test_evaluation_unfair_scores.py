"""Scores that flatter without an excess of mass where the data lies, and their honest twins."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from stppcheck import evaluate

RNG = np.random.default_rng(0)
SMOOTH = [
    {"times": RNG.exponential(size=60).cumsum(), "locations": RNG.random((60, 2))} for _ in range(6)
]
ROUNDED = [each | {"locations": each["locations"].round(1)} for each in SMOOTH]
DAYS = [each | {"times": np.ceil(2 * RNG.random(60)).cumsum()} for each in SMOOTH]


class Flat:
    """A unit rate on the unit square."""

    domain = (0, 1), (0, 1)

    def __init__(self, bonus=lambda sequence: 0.0, nll_kind="exact"):
        self.bonus, self.nll_kind = bonus, nll_kind

    def log_prob(self, sequences):
        return [self.bonus(each) - np.diff(each.times, prepend=0) for each in sequences]


def summary(model, data):
    return evaluate(model, data, sections="nll").summary


def repeated(sequence):
    distances = np.abs(sequence.locations[:, None] - sequence.locations).sum(axis=-1)
    return 2.0 * np.tril(distances < 1e-9, -1).any(axis=1)


def remembered(sequence):
    return 0.1 * np.isin(sequence.locations[:, 0], [each["locations"][:, 0] for each in SMOOTH])


def noise(sequence):
    return RNG.normal(0, 0.3, len(sequence))


@pytest.mark.parametrize(
    ("model", "data", "column"),
    [
        (Flat(repeated), ROUNDED, "place"),
        (Flat(remembered), SMOOTH, "place"),
        (Flat(lambda each: 1.0 * (np.diff(each.times, prepend=0) == 1)), DAYS, "wait"),
    ],
)
def test_a_point_mass_is_void(model, data, column):
    void = summary(model, data)["void"]
    assert "point mass" in void
    assert f"its {column} moves" in void


def chequered(sequence):
    """Cells of density 1.5 and 0.5, whose corners hold all the rounded data."""
    cells = np.floor(10 * sequence.locations + 1e-12).clip(0, 9).sum(axis=1)
    return np.log(0.5 + cells % 2)


@pytest.mark.parametrize("model", [Flat(chequered), Flat(noise, "framework_approx")])
def test_neither_an_edge_nor_noise_is_a_point_mass(model):
    assert summary(model, ROUNDED)["void"] is None


@pytest.mark.parametrize("shift", [0.0, -0.3])
def test_the_remainder_of_a_noisy_score_is_audited(shift):
    model = Flat(noise, "framework_approx")
    model.spatial_log_density = lambda contexts, tau, points: np.full(points.shape[:2], shift)
    void = summary(model, SMOOTH)["void"]
    assert ("density of the wait" in void) if shift else void is None


class Renewal:
    dimensions = 0

    def __init__(self, law, bonus=0.0):
        self.law, self.bonus = law, bonus

    def log_prob(self, sequences):
        waits = [np.diff(each.times, prepend=0) for each in sequences]
        scores = self.bonus + self.law.logpdf(np.concatenate(waits))
        return np.split(scores, np.cumsum([*map(len, waits)])[:-1])


TIMES = [{"times": each["times"]} for each in SMOOTH]


def test_an_excess_cannot_hide_behind_a_heavy_tail():
    omori = stats.lomax(0.2, scale=0.05)
    assert omori.sf(30 * 10) > 0.15
    assert abs(summary(Renewal(omori), TIMES)["audit"]["nll_bias"]) < 0.03
    assert "mean mass" in summary(Renewal(omori, 0.1), TIMES)["void"]


def test_mass_below_the_clock_is_error_and_not_bias():
    law = stats.gamma(0.05, scale=20)
    audit = summary(Renewal(law), TIMES)["audit"]
    assert audit["nll_bias"] == 0
    assert audit["nll_bias_error"] > law.cdf(1e-15)


@pytest.mark.parametrize("bonus", [0.0, 0.1])
@pytest.mark.parametrize(("scale", "kind"), [(1e3, "numerical_quadrature"), (1e6, "exact")])
def test_waits_far_shorter_than_the_models_leave_the_audit_sharp(scale, kind, bonus):
    model = Renewal(stats.expon(scale=scale), bonus)
    model.nll_kind = kind
    assert model.law.sf(30 * 10) > 0.7
    found = summary(model, TIMES)
    assert (found["void"] is not None) == bool(bonus)
    if not bonus:
        assert abs(found["audit"]["nll_bias"]) + found["audit"]["nll_bias_error"] < 0.03


@pytest.mark.parametrize("bonus", [0.0, 0.04])
def test_an_excess_cannot_hide_in_the_arms_of_a_heavy_tailed_place(bonus):
    model = Flat(lambda each: bonus + stats.cauchy.logpdf(each.locations).sum(axis=1))
    model.domain = None
    data = [each | {"locations": stats.norm.ppf(each["locations"])} for each in SMOOTH]
    assert (summary(model, data)["void"] is not None) == bool(bonus)


def test_a_floor_far_beyond_the_laws_own_tail_is_not_counted():
    law = stats.expon(scale=100)
    floored = SimpleNamespace(logpdf=lambda waits: np.log(law.pdf(waits) + 1e-12))
    found = summary(Renewal(floored), TIMES)
    assert found["void"] is None
    assert abs(found["audit"]["nll_bias"]) < 0.02


class Floored:
    """Two types. The second dies out after the data's waits; the likelihood adds 1e-7 to both."""

    dimensions, marks, nll_kind = 0, {"type": 2}, "numerical_quadrature"

    def rate(self, waits, types):
        return np.where((types == 1) & (waits > 20), 1e-13, 0.01)

    def intensity_grid(self, contexts, tau, points):
        return self.rate(tau[:, None], points[..., 0])

    def log_prob(self, sequences):
        waits = [np.diff(each.times, prepend=0) for each in sequences]
        return [
            np.log(self.rate(tau, each.marks["type"]) + 1e-7) - 0.01 * (tau + tau.clip(max=20))
            for tau, each in zip(waits, sequences, strict=True)
        ]


def test_a_remainder_is_not_judged_at_waits_that_are_never_scored():
    data = [each | {"marks": {"type": np.arange(60) % 2}} for each in TIMES]
    assert summary(Floored(), data)["void"] is None
