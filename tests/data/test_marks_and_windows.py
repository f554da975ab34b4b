"""Every kind of event, and what makes two data sets the same."""

import hashlib
import json
import struct

import numpy as np
import pytest

from stppcheck.reference_impl.data import as_sequences, load_sequences, read_splits, same_data
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.errors import InputError


@pytest.fixture
def write(tmp_path):
    def write(text, name="events.csv"):
        (path := tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text))
        return path

    return write


def marks(sequence):
    return {name: (each.dtype.kind, each.tolist()) for name, each in sequence.marks.items()}


@pytest.mark.parametrize(
    ("text", "options", "locations"),
    [
        ("time\n1\n2", {}, [[], []]),
        ("id,time,type,amount\n7,1,a,0.5\n8,2,b,1.5", {}, [[], []]),
        ("t,a,b\n1,3.5,4.5\n2,5.5,6.5", {"place_column": "none"}, [[], []]),
        ("t,x\n1,3\n2,4", {}, [[3], [4]]),
        ("t,x,y,z\n1,3,4,5\n2,6,7,8", {}, [[3, 4], [6, 7]]),
        ("t,x,y,z\n1,3,4,5\n2,6,7,8", {f"{k}_column": k for k in "xyz"}, [[3, 4, 5], [6, 7, 8]]),
        ({"times": [1, 2]}, {}, [[], []]),
        ([1, 2], {}, [[], []]),
        ({"times": [1, 2], "locations": [3, 4]}, {}, [[3], [4]]),
        ({"t": [1, 2], "x": [3, 6], "y": [4, 7], "z": [5, 8]}, {}, [[3, 4, 5], [6, 7, 8]]),
        ({"times": [1, 2], "xy": [[3, 4], [5, 6]]}, {"place_column": "xy"}, [[3, 4], [5, 6]]),
    ],
)
def test_a_place_has_up_to_three_coordinates(write, text, options, locations):
    path = write(text, "a.csv" if isinstance(text, str) else "a.json")
    [sequence] = load_sequences(path, Reading(**options))
    assert (sequence.times.tolist(), sequence.locations.tolist()) == ([1, 2], locations)


@pytest.mark.parametrize(
    "text",
    [
        "t,breite,laenge\n1,48.1,11.5",
        "t,rechts,hoch\n1,4468000,5333000",
        "t,lat\n1,48.1",
        "t,x,north\n1,2,3",
        't,spot\n1,"48.1, 11.5"',
        {"times": [1], "coords": [[1, 2]]},
        {"times": [1], "lat": [1]},
        {"times": [1], "u": [0.5], "v": [0.5]},
    ],
)
def test_coordinates_that_are_not_recognised_do_not_pass_for_none(write, text):
    with pytest.raises(InputError, match="--place-column none"):
        load_sequences(write(text))


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("t,Mag,type\n1,3,a\n2,4,b", {}, {"magnitude": ("f", [3, 4]), "type": ("U", ["a", "b"])}),
        ("t;mag\n1;2,5\n2;3", {}, {"magnitude": ("f", [2.5, 3])}),
        ("t,type\n1,2.0\n2,0.0", {}, {"type": ("i", [2, 0])}),
        ("t,m\n1,2\n2,0", {}, {"type": ("i", [2, 0])}),
        ("t,M\n1,2.5\n2,3.0", {}, {"magnitude": ("f", [2.5, 3])}),
        ("t,code\n1,0486\n2,0820", {"mark": {"type": "code"}}, {"type": ("U", ["0486", "0820"])}),
        ("t,type\n1,a\n2,", {}, {}),
        ("t,type\n1,Theft.\n2,theft", {}, {"type": ("U", ["theft", "theft"])}),
        ("t,type\n1,a\n2,A", {}, {"type": ("U", ["a", "A"])}),
        ({"times": [1, 2], "marks": [1, 0]}, {}, {"type": ("i", [1, 0])}),
        ({"times": [1, 2], "marks": {"size": [1, 0.5]}}, {}, {"size": ("f", [1, 0.5])}),
        ({"times": [1, 2], "k": ["a", "b"]}, {"mark": ["type=k"]}, {"type": ("U", ["a", "b"])}),
        ({"events": [{"t": 1, "m": 1}, {"t": 2, "m": 0}]}, {}, {"type": ("i", [1, 0])}),
        (
            {"time_since_start": [1, 2.5], "time_since_last_event": [0, 1.5], "type_event": [1, 0]},
            {},
            {"type": ("i", [1, 0])},
        ),
    ],
)
def test_marks_are_numbers_or_labels(write, text, options, expected):
    assert marks(load_sequences(write(text), Reading(**options))[0]) == expected


def test_a_blank_magnitude_is_refused_only_when_it_is_asked_for(write):
    path = write("t,mag\n1,2.5\n2,\n3,3")
    assert np.isnan(load_sequences(path)[0].marks["magnitude"]).tolist() == [False, True, False]
    with pytest.raises(InputError, match="line 3, column 'mag'"):
        load_sequences(path, Reading(mark=["magnitude=mag"]))
    [kept] = load_sequences(path, Reading(mark=["magnitude=mag"], skip_incomplete=True))
    assert kept.times.tolist() == [1, 3]


def test_an_npz_may_name_its_arrays(tmp_path):
    np.savez(tmp_path / "a.npz", times=[1, 2], x=[3, 4], y=[5, 6], marks=["a", "b"], t0=0, t1=4)
    [sequence] = load_sequences(tmp_path / "a.npz")
    assert (sequence.locations.tolist(), sequence.window) == ([[3, 5], [4, 6]], (0, 4))
    assert marks(sequence) == {"type": ("U", ["a", "b"])}


def test_windows_and_sources_survive_a_second_reading():
    square = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [1, 1], [0, 0]]]}
    about = {"region": square, "cuts": {"magnitude": 2}, "window_start": 30.0}
    records = [
        {"times": [1, 2, 3], "locations": [[0, 0]] * 3, "t0": 2, "t1": 5, **about},
        {"times": [], "t0": 0, "t1": 4, "region": "as above"},
        {"times": [1, 2], "locations": [[0, 0]] * 2, "t0": 0.5},
    ]
    first, empty, _ = read = as_sequences(as_sequences(records, "data"), "again")
    assert [(s.window, s.before_window) for s in read] == [((2, 5), 1), ((0, 4), 0), ((0.5, 2), 0)]
    assert (empty.locations.shape, empty.source.region) == ((0, 2), square)
    assert (first.source.name, first.source.cuts) == ("data, sequence 1", {"magnitude": 2})
    assert first.source.fields == {"window_start": 30}


def test_windows_may_be_dates_or_columns(write):
    dated = {"times": ["2024-01-02 12:00"], "t0": "2024-01-01", "t1": "2024-01-04"}
    [sequence] = load_sequences(write(dated))
    assert (sequence.times.tolist(), sequence.window) == ([1.5], (0, 3))
    read = load_sequences(write("seq,t,t0,t1\na,1,0,5\na,2,0,5\nb,1,0.5,3"))
    assert [each.window for each in read] == [(0, 5), (0.5, 3)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"t1": 1.5}, "event 2 .* after the window's end"),
        ({"t0": 5, "t1": 4}, "no span of time"),
        ({"t0": "soon"}, "t0 is 'soon'"),
        ({"marks": {"size": [1]}}, "2 times but 1 of the mark 'size'"),
    ],
)
def test_a_window_or_mark_that_does_not_fit_is_refused(change, message):
    with pytest.raises(InputError, match=f"data, sequence 1.*{message}"):
        as_sequences([{"times": [1, 2]} | change], "data")


def test_ties_are_separated_alike_each_time_and_stay_on_their_side_of_t0(write):
    path = write({"times": [1, 1, 1, 3], "marks": [0, 1, 2, 3], "t0": 1.01})
    with pytest.raises(InputError, match=r"--separate-ties 1$"):
        load_sequences(path)
    [one], [again] = (load_sequences(path, Reading(separate_ties=2)) for _ in range(2))
    assert one.times.tolist() == again.times.tolist()
    assert (one.before_window, one.marks["type"][3]) == (3, 3)


@pytest.mark.parametrize("width", [1e-6, 1, 30])
def test_an_untied_event_keeps_its_turn_and_its_delay_in_any_file(tmp_path, width):
    rows = [f"2024-01-{day},{day},0\n" for day in range(10, 30)]
    for name, each in (("whole", rows), ("late", rows[12:])):
        (tmp_path / name).with_suffix(".csv").write_text("".join(["date,x,y\n", *each]))
    [whole], [late] = (
        load_sequences(tmp_path / each, Reading(separate_ties=width))
        for each in ("whole.csv", "late.csv")
    )
    assert whole.locations[:, 0].tolist() == list(range(10, 30))
    assert ((whole.times - np.arange(20) > 0) & (whole.times - np.arange(20) < width)).all()
    assert whole.times[12:] - 12 == pytest.approx(late.times, abs=1e-12)


def describe(source, **others):
    return read_splits({"test": source, **others}).describe("test")


def test_the_digest_of_the_events_ignores_marks_and_same_data_does_not(write):
    plain, marked = describe(write("t,x,y\n1,2,3")), describe(write("t,x,y,mag\n1,2,3,4"))
    released = hashlib.sha256(struct.pack("<q3d", 1, 1, 2, 3)).hexdigest()
    assert plain["sha256"] == marked["sha256"] == released
    record = {"times": [1], "locations": [[2, 3]], "marks": {"magnitude": [4]}}
    assert all(same_data(marked, each) for each in (plain, {"sha256": released}, describe(record)))
    for change in ({"marks": {"magnitude": [5]}}, {"t1": 2}, {"times": [2]}):
        assert not same_data(marked, describe(record | change))


def test_a_dated_file_is_the_same_data_beside_its_training_file(write):
    test, train = write("time\n2022-03-01 06:00:00.1"), write("time\n2020-01-01 12:00", "train.csv")
    alone, beside = describe(test), describe(test, train=train)
    assert same_data(alone, beside)
    assert same_data({"sha256": alone["sha256"]}, beside)
    assert not same_data(alone, describe(write("time\n2022-03-02 06:00:00.1")))


def test_files_that_were_loaded_apart_come_to_one_clock(write):
    test, train = write("time\n2020-03-01 06:00"), write("time\n2020-01-01 12:00", "train.csv")
    splits = read_splits({"test": load_sequences(test), "train": load_sequences(train)})
    assert [each[0].times.tolist() for each in splits.values()] == [[60.25], [0.5]]
    assert same_data(splits.describe("test"), describe(test))
