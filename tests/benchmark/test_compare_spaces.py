"""Models of different things meet only on what both forecast."""

import numpy as np
import pytest
from compared_results import ranks, tables, write_result

from stppcheck import compare, paired_comparison
from stppcheck.reference_impl.seeds import derive_rng

rng = np.random.default_rng(0)
TEST = [
    {
        "times": np.cumsum(rng.exponential(size=40)),
        "locations": rng.uniform(size=(40, 2)),
        "marks": {"type": (rng.random(40) < 0.2).astype(int)},
    }
    for _ in range(6)
]
WAIT = np.mean([np.diff(each["times"]) for each in TEST])
SHARE = np.mean([each["marks"]["type"][1:] for each in TEST])


class Times:
    dimensions = 0

    def __init__(self, name, rate, side=1.0, chance=0.2):
        self.name, self.rate, self.side, self.chance = name, rate, side, chance

    def ground_intensity(self, contexts, tau):
        return np.full_like(tau, self.rate)

    def cumulative_hazard(self, contexts, tau):
        return self.rate * tau


class Places(Times):
    dimensions = 2
    domain = property(lambda self: ((0, self.side), (0, self.side)))

    def spatial_log_density(self, contexts, tau, points):
        return np.full(points.shape[:2], -2 * np.log(self.side))


class Types(Times):
    marks = property(lambda self: {"type": 2})

    def mark_log_density(self, contexts, tau, points):
        return np.log(np.where(points[..., -1], self.chance, 1 - self.chance))


class Both(Places, Types):
    pass


class Whole:
    """Unit rate on the unit square, with no parts."""

    name, domain = "whole", ((0, 1), (0, 1))

    def log_prob(self, sequences):
        return [-np.diff(each.times, prepend=0) for each in sequences]


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spaces")
    for each in (
        Times("times", 1.0),
        Places("places", 1.5, side=2.0),
        Types("types", 2.0),
        Both("both", 2.5),
        Both("uniform", 3.0, side=3.0, chance=0.5),
        Whole(),
    ):
        write_result(folder, each, TEST)
    return compare(folder)


def test_each_part_is_ranked_among_those_that_forecast_it(found):
    times = {"times": 1, "places": 2, "types": 3, "both": 4, "uniform": 5}
    assert ranks(found, "temporal_nll") == [times]
    assert ranks(found, "spatial_nll") == [{"both": 1, "places": 2, "uniform": 3}]
    assert ranks(found, "mark_nll") == [{"both": 1, "uniform": 2}, {"types": None}]
    assert ranks(found, "nll") == [
        {"whole": 1, "places": 2},
        {"both": 1, "uniform": 2},
        {"times": None},
        {"types": None},
    ]
    assert "other forecast" in tables(found, "mark_nll")[1].cells[0].reason


def test_a_gain_is_on_what_both_forecast(found):
    def time(rate):
        return np.log(rate / 3) - (rate - 3) * WAIT

    mark = SHARE * np.log(0.4) + (1 - SHARE) * np.log(1.6)
    [table] = found.datasets[0].likelihoods
    gains = {row.preset: (row.gain_on, row.gain.difference) for row in table.rows if row.gain}
    assert gains == {
        "both": ("time, place, type (category)", pytest.approx(time(2.5) + np.log(9) + mark)),
        "whole": ("time, place", pytest.approx(time(1) + np.log(9))),
        "places": ("time, place", pytest.approx(time(1.5) + np.log(9 / 4))),
        "types": ("time", pytest.approx(time(2))),
        "times": ("time", pytest.approx(time(1))),
    }


@pytest.mark.parametrize("other", ["units", "marks", "window"])
def test_other_units_marks_or_windows_are_other_data(tmp_path, other):
    def data(changed):
        return [
            {
                "times": each["times"] * (24 if changed == "units" else 1),
                "marks": {"type": abs(each["marks"]["type"] - (changed == "marks"))},
                "t0": 0,
                "t1": 3000 + (changed == "window"),
            }
            for each in TEST
        ]

    write_result(tmp_path, Types("a", 1.0), data(None))
    write_result(tmp_path, Types("b", 2.0), data(other))
    assert ranks(compare(tmp_path), "temporal_nll") == [{"a": None}, {"b": None}]


def test_windows_are_ranked_with_their_first_events_and_quiet_ends(tmp_path):
    class Window:
        dimensions = 0

        def __init__(self, name, rate):
            self.name, self.rate = name, rate

        def window_log_prob(self, sequences):
            spans = np.array([each.window[1] - each.window[0] for each in sequences])
            return np.array(list(map(len, sequences))) * np.log(self.rate) - self.rate * spans

    test = [{"times": each["times"][: 40 - k], "t0": 0, "t1": 100} for k, each in enumerate(TEST)]
    test.append({"times": [], "t0": 0, "t1": 100})
    for name, rate in {"busy": 1.0, "quiet": 0.35}.items():
        write_result(tmp_path, Window(name, rate), test, sections="nll,window")
    found = compare(tmp_path, from_index=5)
    [table] = tables(found, "window_nll")
    assert ranks(found, "nll") == [{"busy": 1, "quiet": 2}]
    assert [(cell.preset, cell.mean) for cell in table.cells] == [
        ("quiet", pytest.approx(0.35 * 700 / 225 - np.log(0.35))),
        ("busy", pytest.approx(700 / 225)),
    ]
    assert (table.targets.n, table.targets.share) == (225, 1)
    counts = np.array([len(each["times"]) for each in test])
    gaps = (65 + counts * np.log(0.35)) / counts.mean()
    alone = paired_comparison(gaps, np.zeros(7), np.arange(7), derive_rng(0, "window_nll"))
    [gap] = table.differences
    assert (gap.low, gap.high) == pytest.approx((alone.low, alone.high))
