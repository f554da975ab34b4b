"""An evaluation is void if its NLL is none, or its draws have seen their targets."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from evaluation_toys import Decay, Drift, drift_data, only

from stppcheck import evaluate, validate
from stppcheck.cli import main


def poisson_data(lengths):
    rng = np.random.default_rng(0)
    return [
        {"times": rng.exponential(size=n).cumsum(), "locations": rng.normal(size=(n, 2))}
        for n in lengths
    ]


DATA = poisson_data([150] * 6)


def log_normal(offsets, scale=1.0):
    return -((offsets / scale) ** 2).sum(axis=-1) / 2 - np.log(2 * np.pi * scale**2)


class Scores:
    """The law of the data, by log_prob alone."""

    def __init__(self, nll_kind="exact", bonus=lambda sequence: 0.0):
        self.nll_kind, self.bonus = nll_kind, bonus

    def log_prob(self, sequences):
        return [
            log_normal(each.locations) - np.diff(each.times, prepend=0) + self.bonus(each)
            for each in sequences
        ]


class Factors:
    """The same law, by its factors and its draws."""

    def ground_intensity(self, contexts, tau):
        return np.ones(tau.shape)

    def cumulative_hazard(self, contexts, tau):
        return tau

    def spatial_log_density(self, contexts, tau, points):
        return log_normal(points - self.centres(contexts))

    def centres(self, contexts):
        return 0.0

    def sample_next(self, contexts, n, rng):
        shape = len(contexts), n
        return rng.exponential(size=shape), rng.normal(size=(*shape, 2))


def halfway_to_the_target(contexts):
    rows = zip(contexts.row, contexts.last, strict=True)
    ahead = [contexts.sequences[row].locations[: last + 2][-1] for row, last in rows]
    return 0.5 * np.array(ahead)[:, None]


def audited(model, data=DATA, **options):
    summary = evaluate(model, data, **{"sections": "nll"} | options).summary
    return summary["void"], summary["audit"]


def is_near(audit, bias):
    """Within three and a half standard errors, of which each is small."""
    assert audit["nll_bias_error"] < 0.01 + abs(bias) / 4
    return abs(audit["nll_bias"] - bias) < 1.8 * audit["nll_bias_error"]


def test_a_density_that_reads_its_target_is_void_by_what_it_gained():
    class ReadsAhead(Factors):
        centres = staticmethod(halfway_to_the_target)

    void, audit = audited(ReadsAhead())
    assert "with the later events deleted" in void
    assert "a leak" in void
    # E|s − s'/2|² / 2 is 1.25 for another event s', and 0.25 for the target itself.
    assert is_near(audit, -1.0)


def test_a_leak_that_starts_late_in_long_sequences_is_found_there():
    def leak(sequence):
        late = np.arange(len(sequence)) >= 1024
        return late * (log_normal(0.7 * sequence.locations) - log_normal(sequence.locations))

    void, audit = audited(Scores(bonus=leak), poisson_data([1300]))
    assert "the density of the next event has a mean mass" in void
    # A normal density at 0.7 s has the mass 1 / 0.49.
    assert is_near(audit, -np.log(1 + (1 / 0.49 - 1) * 276 / 1299))


@pytest.mark.parametrize(
    ("kind", "bonus", "start"), [("framework_approx", 5.0, 0), ("exact", 0.03, 20)]
)
def test_a_bonus_is_void_whatever_the_declared_kind(kind, bonus, start):
    void, audit = audited(Scores(kind, lambda each: bonus * (np.arange(len(each)) >= start)))
    assert "mean mass" in void
    assert is_near(audit, -bonus * (150 - max(start, 1)) / 149)


def test_a_total_that_is_no_likelihood_is_void():
    class Totals:
        def total_log_prob(self, sequences):
            return [10.0 * len(each) for each in sequences]

    void, audit = audited(Totals(), poisson_data([30] * 4))
    assert "mean mass" in void
    assert audit["nll_bias"] < -10


def test_a_low_compensator_is_void_and_the_wait_is_named():
    class Low(Factors):
        nll_kind = "numerical_quadrature"

        def cumulative_hazard(self, contexts, tau):
            return 0.975 * tau

    void, audit = audited(Low())
    assert "mean mass" in void
    assert is_near(audit, np.log(0.975))
    assert is_near(audit["parts"]["temporal_nll"], np.log(0.975))
    assert is_near(audit["parts"]["spatial_nll"], 0.0)


def test_a_sampler_that_peeks_is_void_though_its_likelihood_is_right():
    class Peeks(Factors):
        def sample_next(self, contexts, n, rng):
            waits, places = super().sample_next(contexts, n, rng)
            return waits, places + halfway_to_the_target(contexts)

    void, audit = audited(Peeks(), sections="samples", c=3, K=8)
    assert "sample_next draws" in void
    assert "a leak" in void
    assert is_near(audit, 0.0)


@pytest.mark.parametrize("shared", [False, True], ids=["for each event", "for a whole call"])
def test_an_unbiased_monte_carlo_compensator_is_not_void(shared):
    class MonteCarlo(Scores):
        def log_prob(self, sequences):
            common = np.random.uniform(-0.2, 0.2)

            def noise(each):
                error = common if shared else np.random.uniform(-0.2, 0.2, len(each))
                return error * np.diff(each.times, prepend=0)

            return Scores(bonus=noise).log_prob(sequences)

    void, audit = audited(MonteCarlo("framework_approx"))
    assert void is None
    assert abs(audit["nll_bias"]) < 2 * audit["nll_bias_error"] < 0.1


@pytest.mark.parametrize("on_the_last_place", [False, True])
def test_a_narrow_mode_is_not_void(on_the_last_place):
    class Needle(Factors):
        def spatial_log_density(self, contexts, tau, points):
            centre = contexts.events()[1][:, None] if on_the_last_place else 4.0
            narrow = np.log(0.05) + log_normal(points - centre, 1e-3)
            return np.logaddexp(np.log(0.95) + log_normal(points), narrow)

    void, audit = audited(Needle())
    assert void is None
    assert -2 * audit["nll_bias_error"] < audit["nll_bias"] < 0.06 + 2 * audit["nll_bias_error"]


@pytest.mark.parametrize(
    "methods",
    ["log_prob", "total_log_prob", "log_prob ground_intensity", "cumulative_hazard intensity_grid"],
)
def test_no_route_to_a_sound_likelihood_is_void(methods):
    void, audit = audited(only(Drift(), *methods.split()), drift_data([12, 9, 14]))
    assert void is None
    assert abs(audit["nll_bias"]) < 2 * audit["nll_bias_error"] < 0.25


def test_mass_that_is_missing_is_noted_and_not_void():
    summary = evaluate(Scores(bonus=lambda each: -np.log(2)), DATA, sections="nll").summary
    assert summary["void"] is None
    assert "a mass of only 0.5 for the next event" in summary["notes"][0]


class Flatters(Scores):
    def __init__(self):
        super().__init__(bonus=lambda each: 1.0)


@pytest.fixture(scope="module")
def void_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("void")
    lines = [json.dumps({key: each[key].tolist() for key in each}) for each in DATA[:2]]
    (folder / "test.jsonl").write_text("\n".join(lines))
    files = "--test", str(folder / "test.jsonl"), "--out", str(folder / "out")
    outcome = CliRunner().invoke(main, ["evaluate", "--adapter", f"{__file__}:Flatters", *files])
    return outcome, folder / "out"


def test_a_void_result_is_written_exits_1_and_does_not_validate(void_run):
    outcome, out = void_run
    assert outcome.exit_code == 1
    assert "VOID" in outcome.stdout
    (error,) = validate(out).errors
    assert error.code == "void-result"
    assert "mean mass of 2.7" in error.message


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        ({"void": None}, "records-disagree"),
        ({"void": None, "audit": None}, "records-disagree"),
        ({"void": ...}, "schema-violation"),
        ({"void": None, "audit": ...}, "schema-violation"),
        ({"void": ..., "audit": ..., "format_version": 1}, "records-disagree"),
        ({"void": None, "format_version": 1, "spec_version": "1.0"}, "records-disagree"),
    ],
)
def test_a_void_result_cannot_be_edited_into_a_valid_one(void_run, tmp_path, edit, code):
    summary = json.loads((void_run[1] / "summary.json").read_text()) | edit
    (tmp_path / "summary.json").write_text(
        json.dumps({k: v for k, v in summary.items() if v != ...})
    )
    (tmp_path / "per_context.npz").write_bytes((void_run[1] / "per_context.npz").read_bytes())
    assert [each.code for each in validate(tmp_path).errors] == [code]


@pytest.mark.parametrize("seed", range(3))
def test_a_handful_of_events_and_one_far_outside_the_box_are_no_reason_to_void(seed):
    data = poisson_data([6, 5, 5])
    data[2]["locations"][2] = 90
    box = only(Decay(1.0, box=((-4, 4), (-4, 4))), "ground_intensity", "spatial_log_density")
    box.domain = (-4, 4), (-4, 4)
    assert audited(box, data, seed=seed)[0] is None
