"""`stppcheck convert`."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from stppcheck.cli import main
from stppcheck.reference_impl.data import conversion, load_sequences
from stppcheck.reference_impl.data.cutting import split_in_order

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


def test_only_tied_events_are_delayed_and_the_seed_decides_how(convert, tmp_path):
    for out, seed in (("a", "1"), ("b", "1"), ("c", "2")):
        assert (
            convert(TIED, *WHOLE, "--separate-ties", "0.5", "--seed", seed, out=out).exit_code == 0
        )
    a, b, c = (load_sequences(tmp_path / each / "train.jsonl")[0] for each in "abc")
    assert a.times.tolist() == b.times.tolist() != c.times.tolist()
    assert a.times[[0, 4]].tolist() == [1, 9]
    assert ((a.times[1:4] >= 2) & (a.times[1:4] < 2.5)).all()
    assert sorted(a.locations[:, 0]) == [0, 1, 2, 3, 4]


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
