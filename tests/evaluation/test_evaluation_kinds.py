"""Every kind of event: 0 to 3 coordinates, marks, polygons, history, and whole windows."""

import json
from dataclasses import replace

import numpy as np
import pytest
from evaluation_toys import Decay, Excited, Marked, excited_data, only, with_waits
from scipy import integrate, stats

from stppcheck import InputError, evaluate, validate
from stppcheck.adapters.loader import load_preset
from stppcheck.reference_impl.evaluation import marks
from stppcheck.reference_impl.evaluation.headlines import headlines
from stppcheck.reference_impl.evaluation.result import write_files
from stppcheck.reference_impl.law.cells import Cells
from stppcheck.reference_impl.law.law import Law
from stppcheck.reference_impl.law.rollout import chain
from stppcheck.spec.contract import Contexts, EventSequence, Source
from stppcheck.spec.space import Mark


def in_windows(preset):
    """Sequences with no history, with 55 events of it, and with no event at all."""
    first, second = (
        each[:70] for each in sorted(preset.space.unpack(preset.examples), key=len)[-2:]
    )
    return [
        replace(first, window=(first.times[0] - 0.5, first.times[-1] + 1)),
        replace(first[:0], window=(0.0, 3.0)),
        replace(second, window=(second.times[54:56].mean(), second.times[-1] + 1)),
    ]


@pytest.mark.usefixtures("unaudited")
@pytest.mark.parametrize(
    ("name", "parts", "axes", "left_out"),
    [
        ("toy-temporal", "time", "", {"intensity", "marks", "samples.spatial_energy_score"}),
        ("toy-typed", "time mark", "", {"marks.mark_pit", "rollout.rollout_space_energy_score"}),
        ("toy-marked", "time place mark", "xy", {"samples.kde_nll"}),
        ("toy-covariate", "time", "", {"rollout", "marks"}),
        ("toy-polygon", "time place", "xy", {"nll.mark_nll"}),
        ("toy-line", "time place", "x", {"window"}),
        ("toy-volume", "time place", "xyz", {"window"}),
        ("toy-window", "time", "", {"intensity"}),
    ],
)
def test_each_kind_is_scored_after_its_history_and_validates(tmp_path, name, parts, axes, left_out):
    preset = load_preset(name)
    data = in_windows(preset)
    options = {"c": 50, "K": 6, "roll_M": 2, "roll_H": 5, "sections": "samples,rollout"}
    result = evaluate(preset, data, truth=preset, profile="full", **options)
    summary, rows = result.summary, result.per_context
    assert rows["target"].tolist() == [*range(1, 70), *range(55, 70)]
    assert rows["time"].tolist() == [*data[0].times[1:], *data[2].times[55:]]
    assert summary["events"] == {"history": 55, "first": 1, "watched": 85}
    assert [each for each in "xyz" if each in rows] == list(axes)
    assert [each for each in ("time", "place", "mark") if f"nll_{each}" in rows] == parts.split()
    np.testing.assert_allclose(sum(rows[f"nll_{each}"] for each in parts.split()), rows["nll_v1"])
    assert left_out <= summary["sections"]["unavailable"].keys()
    if "rollout" in summary:
        assert [(row["seq"], row["k0"]) for row in result.rollout_rows] == [(0, 49), (2, 54)]
    if axes:
        assert [row["n_events_window"] for row in summary["intensity"]["per_sequence"]] == [69, 15]
        assert summary["intensity"]["mass_ratio_model_over_true"] == pytest.approx(1)
    write_files(result, tmp_path)
    assert validate(tmp_path, test=data).findings == []


@pytest.mark.usefixtures("unaudited")
def test_history_sets_neither_the_threshold_nor_the_training_nll():
    train = [with_waits([50, 1, 2, 3])[0] | {"t0": 50.5, "t1": 56.0}]
    result = evaluate(Decay(1.0), with_waits([4, 4]), train, profile="nll")
    assert result.summary["config"]["c"] == 3
    assert result.metrics["train_test_nll_gap"]["value"] == pytest.approx(4 - 2)


def test_data_whose_events_are_all_history_is_refused():
    with pytest.raises(InputError, match="nothing to predict"):
        evaluate(Decay(), [with_waits([1, 1])[0] | {"t0": 5.0, "t1": 6.0}])


@pytest.mark.usefixtures("unaudited")
def test_marks_change_no_score_of_the_place():
    class Typed(Decay):
        marks = {"type": 50}

        def mark_log_density(self, contexts, tau, points):
            return np.full(points.shape[:2], -np.log(50))

    data = [with_waits(np.ones(70))[0] | {"marks": {"type": np.arange(71) % 50}}]
    result = evaluate(Typed(), data, c=2, K=50, roll_M=200, roll_H=1, sections="samples,rollout")
    # From the centre of the unit square, a uniform place is 0.38260 away; two are 0.52141 apart.
    expected = pytest.approx(0.38260 - 0.52141 / 2, abs=0.025)
    assert result.summary["samples"]["all_sampled"]["s_es_marg_mean"] == expected
    assert result.summary["rollout"]["es_space_h1"] == expected
    assert result.summary["adapter"]["draws"] == "derived by stppcheck"
    assert "stppcheck derived the draws" in result.summary["notes"][0]
    assert result.per_context["mark_type"].tolist() == (np.arange(1, 71) % 50).tolist()


def test_a_chained_path_keeps_its_marks_window_and_source():
    class Successor:
        dimensions, marks = 0, {"type": 9}

        def sample_next(self, contexts, n, rng):
            assert {(each.window, each.source.name) for each in contexts} == {((0, 5), "here")}
            types = np.array([each.marks["type"].sum() for each in contexts], dtype=float)
            return np.ones((len(types), n)), np.tile(types[:, None, None], (1, n, 1))

    preset = load_preset(Successor())
    history = EventSequence(
        np.ones(1), np.empty((1, 0)), {"type": np.ones(1)}, (0, 5), Source("here")
    )
    contexts = Contexts.of(preset.space.pack([history]))
    _, points = chain(preset, contexts, 1, 4, np.random.default_rng(0))
    assert points.ravel().tolist() == [1, 2, 4, 8]


def test_cells_cover_a_polygon_exactly_and_draw_inside_it():
    preset = load_preset("toy-polygon")
    law, contexts = Law(preset, preset.examples), Contexts.of([preset.examples[0][:3]])
    cells = Cells.of(law, contexts, np.ones(1), preset.domain, 32)
    assert cells.mass.sum() == pytest.approx(1, abs=1e-3)
    assert preset.space.contains(cells.sample(2000, np.random.default_rng(0))).all()


@pytest.mark.usefixtures("unaudited")
def test_headlines_use_every_defined_target_and_give_their_share():
    lines = headlines(evaluate(Decay(1.0, min_history=2), with_waits([9, 1, 1, 4]), c=5))
    assert lines[0][:3] == ("NLL", pytest.approx(2), 3)
    assert {each.remark.rpartition("; ")[2] for each in lines if each.n} == {"60.0% of the events"}


# Marks.


@pytest.mark.usefixtures("unaudited")
@pytest.mark.parametrize("method", ["mark_log_density", "intensity_grid", "log_prob"])
def test_every_route_gives_the_scores_of_each_mark(method):
    rng, chances = np.random.default_rng(0), [0.2, 0.7, 0.1]
    types, sizes = rng.choice(3, 12, p=chances), 2 + rng.exponential(0.4, 12)
    model = Marked(chances, 2, 0.4)
    adapter = only(model, method, dimensions=0, marks=model.marks)
    data = [{"times": np.arange(12.0), "marks": {"type": types, "magnitude": sizes}}]
    rows = evaluate(adapter, data, sections="marks").per_context
    np.testing.assert_allclose(
        rows["pit_of_magnitude"], stats.expon(2, 0.4).cdf(sizes[1:]), atol=1e-6
    )
    np.testing.assert_allclose(
        rows["brier_of_type"], ((chances - np.eye(3)[types[1:]]) ** 2).sum(1)
    )
    np.testing.assert_array_equal(rows["hit_of_type"], types[1:] == 1)


@pytest.mark.parametrize(
    "law",
    [stats.gamma(0.6), stats.cauchy(1e6, 3e3), stats.beta(2, 5, -1, 1e-4), stats.lognorm(2)],
    ids=["a pole", "heavy tails", "bounded", "many decades"],
)
def test_the_pit_of_an_interval_mark_is_its_distribution_function(law):
    levels = np.linspace(0.001, 0.999, 15)
    values, mark = law.ppf(levels), Mark("size", *law.support())
    found = marks.interval_pit(lambda rows, x: law.logpdf(x) + 7, values, mark, values.std(), 1e-7)
    np.testing.assert_allclose(found, levels, atol=1e-4)


def test_the_pit_of_a_type_is_uniform_under_the_truth_alone():
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.ones(4), 3000)
    types = (chances.cumsum(axis=1) < rng.random((3000, 1))).sum(axis=1)
    true, too_sure = (
        marks.category_scores(power * np.log(chances), types, 0.0, rng)["pit"] for power in (1, 2)
    )
    assert (
        stats.kstest(too_sure, "uniform").pvalue
        < 1e-9
        < 1e-4
        < stats.kstest(true, "uniform").pvalue
    )


# Windows.

WINDOWS = excited_data(30, 4)


def by_quadrature(window):
    times, start, end = np.array(window["times"]), window["t0"], window["t1"]

    def intensity(t):
        return 0.5 + 0.5 * np.exp(times[times < t] - t).sum()

    inside = times[times >= start]
    area = integrate.quad(intensity, start, end, points=inside, limit=200)[0]
    return area - np.log([intensity(each) for each in inside]).sum()


class ByEvent(Excited):
    """The same process, event by event."""

    def _level(self, contexts):
        return self.jump * np.array(
            [[np.exp(each.times - each.times[-1]).sum()] for each in contexts]
        )

    def ground_intensity(self, contexts, tau):
        return self.rate + self._level(contexts) * np.exp(-tau)

    def cumulative_hazard(self, contexts, tau):
        return self.rate * tau - self._level(contexts) * np.expm1(-tau)


WITH_HISTORY = [
    each | {"t0": 2.0} for each in WINDOWS if each["times"][:1] and each["times"][0] < 2
]


@pytest.fixture(scope="module")
def whole_windows(tmp_path_factory):
    data, folder = WINDOWS + WITH_HISTORY, tmp_path_factory.mktemp("windows")
    result = evaluate(Excited(), data, profile="core")
    write_files(result, folder)
    return data, result, folder


def test_the_window_nll_is_the_textbooks_with_history_and_with_no_event(whole_windows):
    data, result, folder = whole_windows
    rows, expected = (
        result.summary["window"]["per_sequence"],
        [by_quadrature(each) for each in data],
    )
    counts = [sum(time >= each["t0"] for time in each["times"]) for each in data]
    assert 0 in counts[:30]
    assert 0 in counts[30:]
    np.testing.assert_allclose([row["nll"] for row in rows], expected, rtol=1e-7)
    assert [row["n_events"] for row in rows] == counts
    assert result.metrics["window_nll"]["value"] == pytest.approx(sum(expected) / sum(counts))
    assert (result.summary["void"], result.summary["notes"]) == (None, [])
    assert validate(folder, test=data).findings == []


def test_a_window_nll_is_held_to_its_rows_and_to_the_data(whole_windows, tmp_path):
    data, result, folder = whole_windows
    (error,) = validate(folder, test=[each | {"t1": 5.0} for each in data]).errors
    assert "other windows" in error.message
    write_files(result, tmp_path)
    summary = json.loads((folder / "summary.json").read_text())
    for row in summary["window"]["per_sequence"]:
        row["nll"] /= 2
    summary["window"]["nll"] /= 2
    summary["window"]["nll_total"] /= 2
    (tmp_path / "summary.json").write_text(json.dumps(summary))
    (error,) = validate(tmp_path).errors
    assert "is not the sum of its pieces" in error.message


@pytest.mark.parametrize("methods", ["ground_intensity", "ground_intensity cumulative_hazard"])
def test_history_stands_in_for_window_log_prob(methods):
    adapter = only(ByEvent(), *methods.split(), dimensions=0)
    summary = evaluate(adapter, WITH_HISTORY, sections="window").summary
    expected = sum(map(by_quadrature, WITH_HISTORY))
    assert (summary["void"], summary["window"]["nll_total"]) == (None, pytest.approx(expected))
    unavailable = evaluate(adapter, WINDOWS, sections="window").summary["sections"]["unavailable"]
    assert unavailable["window"] == "needs window_log_prob, or history before each t0"


class NoTail(Excited):
    def compensator(self, times, start, end):
        return super().compensator(times, start, max([start, *times]))


class Constant(Excited):
    def __init__(self, bonus):
        super().__init__()
        self.bonus = bonus

    def compensator(self, times, start, end):
        return super().compensator(times, start, end) - self.bonus


class FirstIsFree(Excited):
    def log_intensities(self, times):
        return super().log_intensities(times)[1:]


class TwoLikelihoods(ByEvent):
    """Each prefix is right, so only the whole window shows the bonus."""

    def window_log_prob(self, sequences):
        return np.add(super().window_log_prob(sequences), [len(each) > 3 for each in sequences])


class LongHead(ByEvent):
    """log_prob is right, and a compensator that is too high is refunded up to t0."""

    nll_kind = "framework_approx"
    window_log_prob = ground_intensity = None

    def log_prob(self, sequences):
        return [
            self.log_intensities(each.times)
            - np.diff(
                [self.compensator(each.times[:k], 0, t) for k, t in enumerate(each.times)],
                prepend=0,
            )
            for each in sequences
        ]

    def cumulative_hazard(self, contexts, tau):
        return 2 * super().cumulative_hazard(contexts, tau)


@pytest.mark.parametrize(
    ("model", "data", "reason"),
    [
        (NoTail(), WINDOWS, "the compensator of a quiet stretch is too low"),
        (NoTail(), WITH_HISTORY, "the compensator of a quiet stretch is too low"),
        (Constant(0.1), WINDOWS, "on the windows' first events"),
        (FirstIsFree(), WINDOWS, "on the windows' first events"),
        (TwoLikelihoods(), WINDOWS, "window_log_prob gives sequence"),
        (LongHead(), WITH_HISTORY, "the compensator of a quiet stretch is too high"),
    ],
    ids=["no tail", "no tail, history", "constant", "first event", "two routes", "refund"],
)
def test_a_window_likelihood_that_flatters_is_void(model, data, reason):
    assert reason in evaluate(model, data, sections="window").summary["void"]


def test_a_constant_that_is_lost_in_each_window_is_noted():
    summary = evaluate(Constant(-0.5), WINDOWS, sections="window").summary
    assert "for the opening of a window" in summary["notes"][0]
    assert summary["audit"]["windows"]["opening"]["nll_bias"] == pytest.approx(0.5, abs=0.03)
