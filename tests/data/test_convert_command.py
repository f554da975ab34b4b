"""`stppcheck convert`."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import kstest

from stppcheck.cli import main
from stppcheck.reference_impl.data import conversion, load_sequences
from stppcheck.reference_impl.data.cutting import split_in_order
from stppcheck.spec.space import Space

# Two events a day, at 06:00 and 18:00, on each day of January but the 3rd and the 4th.
DAYS = [day for day in range(1, 31) if day not in (3, 4)]
CATALOGUE = "time,lat,lon\n" + "".join(
    f"2024-01-{day:02}T{hour:02}:00Z,{day},{hour}\n" for day in DAYS[::-1] for hour in (18, 6)
)
TIED = "t,x,y\n1,0,0\n2,1,0\n2,2,0\n2,3,0\n9,4,0\n"
WHOLE = ("--split", "1", "0", "0")


@pytest.fixture
def convert(tmp_path):
    def convert(text, *options, out="out"):
        (source := tmp_path / "source.csv").write_text(text)
        arguments = ["convert", str(source), "--out", str(tmp_path / out), *options]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return convert


def test_windows_are_cut_and_split_in_time_order(convert, tmp_path):
    result = convert(CATALOGUE, "--window", "2", "--split", "11", "1", "3")
    assert result.exit_code == 0
    splits = [load_sequences(tmp_path / "out" / f"{each}.jsonl") for each in conversion.SPLITS]
    assert list(map(len, splits)) == [11, 1, 3]
    windows = [each for split in splits for each in split]
    assert len(empty := windows.pop(1)) == 0
    assert (empty.window, windows[0].window, windows[-1].window) == ((0, 2), (0, 2), (0, 1.75))
    assert all(each.times.tolist() == [0.25, 0.75, 1.25, 1.75] for each in windows)
    assert np.concatenate([each.locations[::2, 1] for each in windows]).tolist() == DAYS
    about = json.loads((tmp_path / "out" / "conversion.json").read_text())
    assert about["reading"]["origin"] == "2024-01-01T00:00:00+00:00"
    assert json.loads((tmp_path / "out" / "val.jsonl").read_text())["start"] == 22


def test_ties_are_refused_with_their_rows(convert, tmp_path):
    result = convert(TIED, *WHOLE)
    assert result.exit_code == 2
    assert "line 3 and line 4; line 4 and line 5" in result.output
    assert not (tmp_path / "out").exists()


def test_events_are_delayed_and_the_seed_decides_how(convert, tmp_path):
    for out, seed in (("a", "1"), ("b", "1"), ("c", "2")):
        assert (
            convert(TIED, *WHOLE, "--separate-ties", "0.5", "--seed", seed, out=out).exit_code == 0
        )
    a, b, c = (load_sequences(tmp_path / each / "train.jsonl")[0] for each in "abc")
    assert a.times.tolist() == b.times.tolist() != c.times.tolist()
    assert 1 < a.times[0] < 1.5 < 9 < a.times[4] < 9.5
    assert ((a.times[1:4] >= 2) & (a.times[1:4] < 2.5)).all()
    assert sorted(a.locations[:, 0]) == [0, 1, 2, 3, 4]


def test_separated_days_are_a_poisson_process_again(convert, tmp_path):
    days = np.sort(np.random.default_rng(0).integers(2000, size=2000))
    text = "\n".join(["date", *map(str, np.datetime64("2000-01-01") + np.r_[days, days[-1]])])
    assert convert(text, "--split-at", "2001-01-01", "--separate-ties", "1").exit_code == 0
    [test] = load_sequences(tmp_path / "out" / "test.jsonl")
    assert test.times[:-1].astype(int).tolist() == (days - days[0]).tolist()
    assert len(set(waits := np.diff(test.times))) == len(waits)
    assert kstest(waits, "expon").pvalue > 1e-3


def test_nothing_is_overwritten(convert, tmp_path):
    (tmp_path / "out").mkdir()
    assert convert(CATALOGUE, *WHOLE).exit_code == 0
    before = (tmp_path / "out" / "train.jsonl").read_bytes()
    assert "never overwritten" in convert(CATALOGUE, "--window", "2").output
    assert "never overwritten" in convert(CATALOGUE, *WHOLE, out="source.csv").output
    assert (tmp_path / "out" / "train.jsonl").read_bytes() == before


def test_a_failure_while_writing_leaves_nothing(convert, tmp_path, monkeypatch):
    def fill_the_disk(path, value):
        path.write_text("{")
        raise OSError("No space left on device")

    monkeypatch.setattr(conversion, "write_json", fill_the_disk)
    assert convert(CATALOGUE, *WHOLE).exit_code == 2
    assert [each.name for each in tmp_path.iterdir()] == ["source.csv"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "cannot fill 3 splits"),
        (("--window", "nan"), "positive length"),
        (("--window", "1", "--split", "1", "-1", "1"), "expected shares"),
        (("--date-order", "dym"), "expected dmy or mdy or ymd"),
    ],
)
def test_a_wrong_call_says_what_to_give(convert, options, message):
    result = convert(CATALOGUE, *options)
    assert (result.exit_code, message in result.output) == (2, True)


@pytest.mark.parametrize("shares", [(0.8, 0.1, 0.1), (1, 1, 1), (1e-9, 1, 1e-9), (1, 0, 1)])
@pytest.mark.parametrize("count", range(3, 9))
def test_each_item_is_in_one_split_and_no_split_is_empty(count, shares):
    splits = split_in_order(range(count), dict(zip("abc", shares, strict=True)))
    assert [item for each in splits.values() for item in each] == list(range(count))
    assert sum(map(bool, splits.values())) == np.count_nonzero(shares)


# One event at noon on each day of January. Each fifth is too small, and the 7th lies outside.
QUAKES = "time,lat,lon,mag,depth\n" + "".join(
    f"2024-01-{day:02}T12:00Z,{12 if day == 7 else 10 + day / 32},20.5,{2.5 - (day % 5 == 0)},8\n"
    for day in range(1, 32)
)


def region(tmp_path, west, south, east, north):
    corners = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    feature = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [corners]}}
    (path := tmp_path / "region.geojson").write_text(json.dumps({"features": [feature]}))
    return "--region", str(path)


def test_each_period_keeps_its_past_and_each_filter_is_counted(convert, tmp_path):
    dates = "--from 2024-01-02 --to 2024-01-30 --split-at 2024-01-21 --split-at 2024-01-11"
    filters = *region(tmp_path, 20, 10, 21, 11), "--min-magnitude", "2.5"
    assert "columns left: 'depth'" in convert(QUAKES, *dates.split(), *filters).output
    kept = [day for day in range(2, 30) if day % 5 and day != 7]
    for name, start, end in (("train", 2, 11), ("val", 11, 21), ("test", 21, 30)):
        [sequence] = load_sequences(tmp_path / "out" / f"{name}.jsonl")
        assert sequence.times.tolist() == [day - 1.5 for day in kept if day < end]
        assert (sequence.window, sequence.source.cuts) == ((start - 2, end - 2), {"magnitude": 2.5})
        assert set(sequence.marks["magnitude"]) == {2.5}
    removed = json.loads((tmp_path / "out" / "conversion.json").read_text())["removed"]
    assert list(removed.values()) == [1, 2, 1, 0, 5]


@pytest.mark.parametrize(("west", "lon"), [(20, 20.1), (179.5, -179.9)])
def test_the_map_keeps_areas_and_the_events_on_the_edge(convert, tmp_path, west, lon):
    text = f"t,lat,lon\n1,60,{lon}\n2,61,{lon}\n"
    convert(text, *WHOLE, "--project", "km", *region(tmp_path, west, 60, west + 1, 61))
    [sequence] = load_sequences(tmp_path / "out" / "train.jsonl")
    space = Space.declared(2, sequence.source.region)
    assert space.contains(sequence.locations).tolist() == [True, True]
    # From the two radii of curvature of the WGS 84 ellipsoid at 60.5 degrees.
    a, e2, phi = 6378.137, 0.00669438, np.radians(60.5)
    north = np.radians(a * (1 - e2) / (1 - e2 * np.sin(phi) ** 2) ** 1.5)
    east = np.radians(a * np.cos(phi) / (1 - e2 * np.sin(phi) ** 2) ** 0.5)
    assert space.polygon.area == pytest.approx(north * east, rel=1e-3)
    assert np.hypot(*np.diff(sequence.locations, axis=0)[0]) == pytest.approx(north, rel=1e-4)


def test_windows_fill_each_period_and_hold_no_history(convert, tmp_path):
    convert("t\n0.5\n6\n", "--from", "0", "--split-at", "5", "--to", "9", "--window", "2")
    train, test = (load_sequences(tmp_path / "out" / f"{x}.jsonl") for x in ("train", "test"))
    assert [(each.times.tolist(), each.window[1]) for each in train] == [
        ([0.5], 2),
        ([], 2),
        ([], 1),
    ]
    assert [(each.times.tolist(), each.source.fields["start"]) for each in test] == [
        ([1], 5),
        ([], 7),
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (QUAKES, "--split-at 2025-01-01", "no event for test"),
        (QUAKES, "--from 2024-01-20 --to 2024-01-10", "no event is left"),
        (QUAKES, "--window 1e-9", "limit"),
        (CATALOGUE, "--min-magnitude 2", "--mark magnitude=COLUMN"),
        ("t,x,y\n1,500,900", "--project km", "needs longitudes"),
        ("t,x,y\n1,2,3", "--split-at 2024-01-01", "Give a number"),
    ],
    ids=lambda value: value[:20],
)
def test_a_filter_that_cannot_work_says_why(convert, tmp_path, text, options, message):
    assert message in convert(text, *options.split()).output
    assert not (tmp_path / "out").exists()


def test_a_region_with_its_latitude_first_is_noticed(convert, tmp_path):
    assert "longitude first" in convert(QUAKES, *region(tmp_path, 10, 20, 11, 21)).output


def test_a_list_that_is_not_asked_for_is_said_to_be_left(convert, tmp_path):
    record = json.dumps({"t": [1], "x": [2], "y": [3], "depth": [4.5], "rms": [0.1], "id": "a"})
    assert "columns left: 'rms'." in convert(record, *WHOLE, "--mark", "d=depth").output
    [sequence] = load_sequences(tmp_path / "out" / "train.jsonl")
    assert (sequence.marks["d"].tolist(), sequence.source.fields) == ([4.5], {"id": "a"})
