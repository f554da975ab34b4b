"""Likelihoods that would flatter their score: each gets the right verdict, cause and cost."""

import numpy as np
import pytest

from stppcheck.adapters.loader import load_preset
from stppcheck.conformance.engine import Run, run_suite
from stppcheck.spec.contract import EventSequence

BIAS, FUTURE = "nll-is-unbiased", "scored-targets-ignore-the-future"


def simulated(count, length):
    rng = np.random.default_rng(5)
    return [
        EventSequence(rng.exponential(size=length).cumsum(), rng.normal(size=(length, 2)))
        for _ in range(count)
    ]


def log_normal(offsets):
    return -np.log(2 * np.pi) - (offsets**2).sum(axis=-1) / 2


class Truth:
    """Unit rate and standard normal places, as in the data."""

    def log_prob(self, sequences):
        return [
            self.score(np.diff(each.times, prepend=np.nan), each.locations, np.arange(len(each)))
            for each in sequences
        ]

    def score(self, waits, places, index):
        return log_normal(places) - waits


class Factors:
    def ground_intensity(self, contexts, tau):
        return np.ones_like(tau)

    def cumulative_hazard(self, contexts, tau):
        return tau

    def spatial_log_density(self, contexts, tau, points):
        return log_normal(points)


def with_bonus(bonus, **declared):
    def score(self, waits, places, index):
        return Truth.score(self, waits, places, index) + bonus(index)

    return type("Bonus", (Truth,), {"score": score, **declared})


def run(adapter, count=10, length=300, seed=0):
    return Run(load_preset(adapter, simulated(count, length)), seed)


@pytest.mark.parametrize(
    ("size", "declared"),
    [
        (0.02, {}),
        (0.05, {"expensive": True}),
        (0.02, {"nll_kind": "numerical_quadrature", "precision": "float32"}),
        (0.02, {"nll_kind": "framework_approx"}),
        (0.02, {"defective": True}),
    ],
)
@pytest.mark.parametrize("share", [1, 0.1, 0.01])
def test_an_excess_convicts_wherever_it_sits_whatever_is_declared(size, declared, share):
    def bonus(index):
        return size / share * (index >= 300 * (1 - share))

    result = run(with_bonus(bonus, **declared)).check(BIAS)
    assert result.outcome == "fail", str(result)
    pooled = np.log(np.exp(bonus(np.arange(1, 300))).mean())
    assert -result.measured["nll_bias"] == pytest.approx(
        pooled, abs=2.5 * result.measured["nll_bias_error"]
    )


def test_a_true_model_has_no_bias_to_within_half_a_hundredth():
    result = run(Truth).check(BIAS)
    assert result.outcome == "pass"
    assert abs(result.measured["nll_bias"]) < 2 * result.measured["nll_bias_error"] <= 0.01


def test_a_leak_that_starts_after_a_thousand_events_is_placed_there():
    class Chunked(Truth):
        def score(self, waits, places, index):
            return log_normal(places * np.where(index < 1024, 1, 0.7)[:, None]) - waits

    result = run(Chunked, 2, 2048).result(BIAS)
    assert result.outcome == "fail"
    assert "or more events of history" in result.details["likely cause"]


def test_a_look_at_the_next_event_on_a_late_clock_is_found_on_the_data():
    class Late(Truth):
        def log_prob(self, sequences):
            ahead = [(each.times > 900) * np.roll(each.locations[:, 0], -1) for each in sequences]
            return [
                score + 0.1 * each
                for score, each in zip(super().log_prob(sequences), ahead, strict=True)
            ]

    result = run(Late, 2, 1200).check(FUTURE)
    assert result.outcome == "fail"
    assert "a leak" in result.details["likely cause"]


class Totals:
    def total_log_prob(self, sequences):
        return np.array([each[1:].sum() for each in Truth().log_prob(sequences)])


def test_a_total_alone_is_a_valid_adapter():
    report = run_suite(load_preset(Totals, simulated(10, 40)), effort="quick")
    assert report.passed, report
    assert report["nll-integrates-to-one"].outcome == report[BIAS].outcome == "pass"


def test_a_total_that_is_no_likelihood_fails_and_its_cost_is_named():
    class Counted:
        def total_log_prob(self, sequences):
            return np.array([100.0 * len(each) for each in sequences])

    checked = run(Counted, 10, 40)
    assert checked.result("min-history-is-honest").outcome == "pass"
    result = checked.result("nll-integrates-to-one")
    assert result.outcome == "fail"
    assert "flatters" in result.details["effect on the NLL"]


def test_a_total_of_nan_neither_passes_nor_counts_as_compared():
    class Lost(Truth):
        def total_log_prob(self, sequences):
            return np.full(len(sequences), np.nan)

    checked = run(Lost)
    assert checked.check("densities-are-numbers").outcome == "fail"
    assert checked.check("nll-matches-prefix-differences").outcome == "inconclusive"


def test_a_looser_kind_buys_no_better_score():
    class Low(Factors):
        nll_kind = "numerical_quadrature"

        def cumulative_hazard(self, contexts, tau):
            return 0.975 * tau

    data = simulated(10, 300)
    result = run(Low).check(BIAS)
    assert result.outcome == "fail"
    mean_wait = np.mean([np.diff(each.times) for each in data])
    assert result.measured["nll_bias"] == pytest.approx(-0.025 * mean_wait, rel=1e-6)


class MonteCarlo(Truth):
    """A compensator with unbiased noise, of its own for each event or `shared` by a call."""

    nll_kind, shared = "framework_approx", False

    def __init__(self):
        self.noise = np.random.default_rng(1)

    def log_prob(self, sequences):
        self.common = self.noise.uniform(0.7, 1.3)
        return super().log_prob(sequences)

    def rate(self, waits):
        return 1.0

    def score(self, waits, places, index):
        factor = self.common if self.shared else self.noise.uniform(0.7, 1.3, len(waits))
        return log_normal(places) + np.log(self.rate(waits)) - self.rate(waits) * waits * factor


@pytest.mark.parametrize("shared", [False, True])
def test_a_noisy_likelihood_passes_and_the_verdict_says_what_that_cost(shared):
    report = run_suite(
        load_preset(type("Noisy", (MonteCarlo,), {"shared": shared}), simulated(10, 100))
    )
    assert report.passed, report
    assert "nll_kind framework_approx: the likelihood is noisy" in repr(report).splitlines()[-1]


def test_a_noisy_likelihood_that_reads_its_own_wait_fails():
    class Leaky(MonteCarlo):
        def rate(self, waits):
            return 1 / (waits + 0.05)

    assert run(Leaky).check(BIAS).outcome == "fail"


@pytest.mark.parametrize(("scale", "outcome"), [(1.0, "pass"), (1.6, "fail")])
def test_a_sampler_is_held_against_a_bound_with_its_missing_mass_as_slack(scale, outcome):
    class Bound(with_bonus(lambda index: -0.03, nll_kind="framework_approx")):
        def sample_next(self, contexts, n, rng):
            return rng.exponential(scale, (len(contexts), n)), rng.normal(
                0, scale, (len(contexts), n, 2)
            )

    checked = Run(load_preset(Bound, simulated(4, 30)), effort="quick")
    assert checked.check("nll-integrates-to-one").outcome == "pass"
    assert checked.check("waits-follow-the-density").outcome == outcome
    assert checked.check("places-follow-the-density").outcome == outcome


def test_noise_widens_no_tolerance_and_is_named_as_the_cause():
    class Jittery(Factors):
        noise = np.random.default_rng(2)

        def cumulative_hazard(self, contexts, tau):
            return tau * self.noise.normal(1, 0.01)

    result = run(Jittery).result("compensator-integrates-intensity")
    assert result.outcome == "fail"
    assert result.details["likely cause"].startswith("it follows from calls-are-repeatable")


@pytest.mark.parametrize("events", [40, 150, 3000])
def test_a_narrow_mode_is_never_a_failure_however_much_data_misses_it(events):
    class Needle:
        def spatial_log_density(self, contexts, tau, points):
            needle = log_normal((points - 6) / 1e-4) + np.log(0.05 / 1e-8)
            return np.logaddexp(np.log(0.95) + log_normal(points), needle)

    assert run(Needle, 3, events).check("spatial-density-integrates-to-one").outcome != "fail"


class InLogWait(Truth):
    def score(self, waits, places, index):
        return log_normal(places) - np.log(2 * np.pi) / 2 - np.log(waits) ** 2 / 2


class RateByThreshold(Truth):
    def score(self, waits, places, index):
        rate = np.where(waits < 0.5, 4.0, 0.8)
        return log_normal(places) + np.log(rate) - rate * waits


class TwentyNodes(Truth):
    nll_kind = "numerical_quadrature"
    spatial_log_density = Factors.spatial_log_density

    def ground_intensity(self, contexts, tau):
        return 0.5 + 3 * np.exp(-5 * tau)

    def score(self, waits, places, index):
        nodes = np.outer(waits, np.linspace(0, 1, 20))
        rates = self.ground_intensity(None, nodes)
        return log_normal(places) + np.log(rates[:, -1]) - np.trapezoid(rates, nodes)


@pytest.mark.parametrize(
    ("adapter", "requirement", "named", "not_named"),
    [
        (InLogWait, "nll-integrates-to-one", "Jacobian 1/τ is missing", "constant factor"),
        (RateByThreshold, "nll-integrates-to-one", "a leak", "is missing"),
        (TwentyNodes, "nll-matches-intensity", "too coarse at long waits", "background"),
        (
            with_bonus(lambda index: 0.1 * (index > 20)),
            "nll-integrates-to-one",
            "is right after",
            "same in each",
        ),
    ],
)
def test_a_cause_is_named_only_when_experiment_bears_it_out(adapter, requirement, named, not_named):
    cause = run(adapter).check(requirement).details["likely cause"]
    assert named in cause
    assert not_named not in cause


def test_a_sampler_is_not_blamed_for_a_density_that_is_not_normalised():
    class Leaky(RateByThreshold):
        def sample_next(self, contexts, n, rng):
            return rng.exponential(size=(len(contexts), n)), rng.normal(size=(len(contexts), n, 2))

    result = Run(load_preset(Leaky, simulated(4, 30)), effort="quick").result(
        "waits-follow-the-density"
    )
    assert result.outcome == "fail"
    assert result.details["likely cause"].startswith("it follows from nll-integrates-to-one")


def test_hints_name_only_methods_that_the_adapter_lacks_and_could_have():
    report = repr(run_suite(load_preset(MonteCarlo, simulated(4, 30)), effort="quick"))
    hints = report.partition("to check more")[2].rpartition("\n\n")[0]
    assert "sample_next" in hints
    assert " log_prob" not in hints
    assert "mark_log_density" not in hints


def test_places_drawn_outside_a_box_take_no_mass_from_the_marks():
    class Boxed(Factors):
        domain, marks = ((0, 1), (0, 1)), {"type": 2}

        def spatial_log_density(self, contexts, tau, points):
            return np.zeros(points.shape[:2])

        def mark_log_density(self, contexts, tau, points):
            return np.log(np.where(points[..., 2] == 0, 0.3, 0.7))

    measured = Run(load_preset(Boxed)).check(BIAS).measured
    assert abs(measured["audited_bias"]) < 2 * measured["audited_error"] < 0.02
