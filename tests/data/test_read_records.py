"""JSON, npz and data in memory."""

import io
import json
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stppcheck.reference_impl.data import as_sequences, fingerprint, limits, load_sequences
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.errors import InputError

TIMES = [0.5, 1.25, 1700000000.123456]
PLACES = [[1.0, -2.0], [3.0, 4.0], [5.5, 6.0]]
X, Y = np.transpose(PLACES).tolist()
RECORD = {"times": TIMES, "locations": PLACES}
LINE = json.dumps(RECORD)
ROWS = np.column_stack([TIMES, PLACES])


def read(tmp_path, text, name="events.jsonl"):
    path = tmp_path / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_sequences(path)


def assert_is_the_record(sequences, count=1):
    assert [each.times.tolist() for each in sequences] == [TIMES] * count
    assert [each.locations.tolist() for each in sequences] == [PLACES] * count
    assert sequences[0].times.dtype == sequences[0].locations.dtype == np.float64


@pytest.mark.parametrize(
    "record",
    [
        RECORD,
        {"t": TIMES, "locs": PLACES, "T": 2e9, "marks": [0, 1, 0]},
        {"time": TIMES, "location": PLACES},
        {"Times": TIMES, "X": X, "Y": Y},
        {"t": TIMES, "lat": Y, "lon": X, "x": Y, "y": X},
        {"times": [str(t) for t in TIMES], "locations": [[str(x), str(y)] for x, y in PLACES]},
        {"events": [{"t": t, "x": x, "y": y, "m": 0} for t, x, y in ROWS.tolist()]},
        {"events": [{"time": t, "loc": [x, y]} for t, x, y in ROWS.tolist()]},
        ROWS.tolist(),
    ],
)
def test_every_spelling_of_a_sequence_reads_alike(tmp_path, record):
    assert_is_the_record(read(tmp_path, json.dumps(record)))
    assert_is_the_record(read(tmp_path, json.dumps([record, record])), 2)
    assert_is_the_record(as_sequences([record], "data"))


@pytest.mark.parametrize("name", ["a.jsonl", "a.JSON", "a.txt", "a"])
@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{LINE}\r\n\r\n  \r\n{LINE}",
        f"{LINE}\r{LINE}\r",
        f"// two sequences\n```json\n{LINE},\n{LINE},\n```\n",
        json.dumps([RECORD, RECORD], indent=2),
        json.dumps(RECORD, indent=2) * 2,
    ],
)
def test_the_layout_of_json_changes_nothing(tmp_path, text, name):
    assert_is_the_record(read(tmp_path, text, name), 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"times": [0, float("nan"), 2]}, r"event 2 \(index 1\): the time is nan"),
        ({"locations": [[0, 0], [0, 0], [0, float("inf")]]}, "event 3 .* the location is"),
        ({"times": [0, 2, 1]}, "event 3 .* unsorted"),
        ({"times": [0, 1, 1]}, "event 2 .* and line 3, event 3 .*--separate-ties"),
        ({"times": [0, 1]}, "2 times but 3 locations"),
        ({"times": [0, None, 2]}, "event 2 .* None is not a number"),
        ({"times": [0, True, 2]}, "event 2 .* True is not a number"),
        ({"times": [0, [1], 2]}, "event 2 .* is not a number"),
        ({"times": [0, 1, 10**400]}, "event 3 .* is not a number"),
        ({"times": [], "locations": []}, "empty"),
        ({"times": 0.5}, "one event a record"),
        ({"locations": [[0, 0], "12", [0, 0]]}, "event 2 .* 2 coordinates"),
        ({"locations": [[0, 0, 0]] * 3}, "event 1 .* 3 coordinates, but"),
        ({"times": ["2024-01-01", "2024-01-02", "2024-01-03"]}, "dates .* others numbers"),
    ],
)
def test_a_bad_sequence_is_refused_with_file_line_and_event(tmp_path, change, message):
    with pytest.raises(InputError, match=f"events.jsonl.* line 3.*{message}"):
        read(tmp_path, f"{LINE}\n\n{json.dumps(RECORD | change)}\n")
    with pytest.raises(InputError, match=r"my data.* sequence 2"):
        as_sequences([RECORD, RECORD | change], "my data")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{LINE}\n{LINE[:20]}\n{LINE}", "line 2: not valid JSON"),
        (LINE[:-1] + ",}", "trailing comma"),
        (LINE[:-1] + ', "times": [1, 2, 3]}', "'times' is given twice"),
        ('{"t": [1, 2], "x": [1, 2], "y": [1, 2, 3]}', "2 x but 3 y"),
        ('{"when": [1], "x": [1], "y": [1]}', "no times .*'when'"),
        ("[" * 100_000, "nested too deeply"),
        ("", "empty"),
        ("// nothing", "no sequences"),
        (LINE.encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


_KEYS = st.sampled_from(["times", "t", "locations", "x", "y", "z", "events", "time_unit"])
_JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.sampled_from([1, "", "2", "2024-01-01", "1:2"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=4),
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.dictionaries(_KEYS, _JSON, max_size=2) | _JSON)
def test_any_json_gives_valid_sequences_or_an_input_error(value):
    try:
        [sequence] = as_sequences([RECORD | value if isinstance(value, dict) else value], "data")
    except InputError as error:
        assert str(error).startswith("data")
    else:
        assert len(sequence.locations) == len(sequence)
        assert (sequence.times[1:] > sequence.times[:-1]).all()


def test_objects_in_memory_are_copied_and_checked():
    sequence = EventSequence(np.array(TIMES), np.array(PLACES))
    for source in ([sequence], sequence, RECORD, [ROWS], ROWS, ROWS[None], iter([RECORD])):
        assert_is_the_record(as_sequences(source, "data"))
    assert not np.shares_memory(as_sequences([sequence], "data")[0].times, sequence.times)
    with pytest.raises(InputError, match="unsorted"):
        as_sequences([sequence[::-1]], "data")
    with pytest.raises(InputError, match="event 2"):
        as_sequences([RECORD | {"times": np.ma.array(TIMES, mask=[0, 1, 0])}], "data")


def test_numpy_dates_become_days():
    times = np.array(["2024-01-01T06", "2024-01-02", "2024-01-04T12"], dtype="datetime64[ns]")
    assert as_sequences([RECORD | {"times": times}], "data")[0].times.tolist() == [0.25, 1, 3.5]


def test_the_fingerprint_sees_values_and_boundaries():
    whole = as_sequences([RECORD], "data")
    assert fingerprint(whole) == fingerprint(as_sequences([ROWS], "data"))
    assert fingerprint(whole) != fingerprint([whole[0][:1], whole[0][1:]])


def test_reading_jsonl_does_not_import_pandas(tmp_path):
    (path := tmp_path / "a.jsonl").write_text(LINE)
    code = "import sys, stppcheck; stppcheck.load_sequences(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert not {"pandas", "scipy", "torch"} & set(modules)


def test_an_npz_keeps_the_order_of_its_arrays(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", *(ROWS[:1] + i for i in range(12)))
    assert [each.times[0] for each in load_sequences(tmp_path / "a.npz")] == [
        0.5 + i for i in range(12)
    ]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((3, 5)), r"shape \(3, 5\)"),
        (np.array([RECORD]), "pickled objects"),
        (ROWS + 1j, "not a number"),
        (np.zeros((10**5, 3)), "limit"),
        (np.zeros((10**5, 3), np.int8), "limit"),
    ],
)
def test_a_bad_or_swollen_npz_is_refused(tmp_path, monkeypatch, array, message):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    np.savez_compressed(tmp_path / "a.npz", array)
    with pytest.raises(InputError, match=message):
        load_sequences(tmp_path / "a.npz")


def test_an_npz_that_lies_about_its_shape_is_refused(tmp_path):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**14, 3)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("a.npy", header.getvalue())
    with pytest.raises(InputError, match=r"a\.npz"):
        load_sequences(tmp_path / "a.npz")


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", len(LINE))
    assert_is_the_record(read(tmp_path, LINE))
    with pytest.raises(InputError, match="larger than the limit"):
        read(tmp_path, LINE + "\n")


def test_a_pickle_is_refused_with_two_lines_that_convert_it(tmp_path):
    with pytest.raises(InputError, match="can run code") as refusal:
        read(tmp_path, pickle.dumps([ROWS.tolist()]), "it's.pkl")
    lines = [line.strip() for line in str(refusal.value).splitlines()[1:]]
    subprocess.run([sys.executable, "-c", "\n".join(lines)], check=True)
    assert_is_the_record(load_sequences(tmp_path / "it's.npz"))


def test_a_missing_file_and_a_folder_are_input_errors(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        load_sequences(tmp_path / "absent.jsonl")
    with pytest.raises(InputError, match="a folder"):
        load_sequences(tmp_path)
