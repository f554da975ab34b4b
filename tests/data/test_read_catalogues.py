"""Tables, as programs and people write them."""

import json

import numpy as np
import pytest

from stppcheck.reference_impl.data import load_sequences, read_splits
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.errors import InputError

PLACES = [[139.5, 33.25], [-20.125, 41.0], [140.75, -36.5]]
CLEAN = "t,x,y\n0.25,139.5,33.25\n1.5,-20.125,41\n13.75,140.75,-36.5\n"
TIMES = [0.25, 1.5, 13.75]


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (path := tmp_path / "events.csv").write_bytes(text.encode())
        return load_sequences(path, Reading(**options))

    return read


def with_times(header, *times, delimiter=","):
    rows = [(header, "lat", "lon")] + [(t, y, x) for t, (x, y) in zip(times, PLACES, strict=True)]
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def newest_first(text):
    header, *rows = text.splitlines()
    return "\n".join([header, *reversed(rows)])


def assert_is_clean(sequences):
    assert [each.times.tolist() for each in sequences] == [TIMES]
    assert sequences[0].locations.tolist() == PLACES


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("t,x,y", " Time (s) ,X [km], Y "),
        *(CLEAN.replace(",", each) for each in (";", "\t", "|", "   ", ", ", " ; ")),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace("\n", ",,\n\n  \n,,,,\n"),
        "Quakes: time, place and size\nsep=,\nExported,2024\n\n" + CLEAN,
        f"```csv\n{CLEAN}```\n",
        "# " + CLEAN + "# the end\n",
        CLEAN.replace("y\n", "y\ns,km,km\n"),
        CLEAN.replace("1.5,", "t,x,y\n1.5,"),
        CLEAN.replace("0.25", "2.5e-01").replace("-20", "−20"),
        newest_first(CLEAN),
        'y,note,x,t\n33.25,"a, ""b""\nc",139.5,0.25\n41,,-20.125,1.5\n-36.5,5" wide,140.75,13.75',
    ],
)
def test_the_way_a_table_is_saved_changes_nothing(read, text):
    assert_is_clean(read(text))


@pytest.mark.parametrize(
    "row",
    [
        ("time", "2024-01-01T06:00:00.000Z", "2024-01-02T12:00:00Z", "2024-01-14T18:00Z"),
        ("time", "2024-01-01 06:00:00.0", "2024-01-02 12:00", "2024-01-14 18:00:00 UTC"),
        ("time", "2024-01-01T15:00+09:00", "2024-01-02T08:30-0330", "2024-01-15T00:00+06"),
        ("Date", "1/1/2024 6:00 AM", "1/2/2024 12:00 PM", "1/14/2024 6:00:00 pm"),
        ("date_time", "01.01.2024 06:00", "02.01.2024 12:00", "14.01.2024 18:00"),
        ("time", "1/1/24 6:00", "1/2/24 12:00", "1/14/24 18:00"),
        ("time", "2024/01/01 06:00", "2024/1/2 11:59:60", "2024/01/14 18:00"),
        ("time", "1 Jan 2024 06:00", '"January 2, 2024, 12:00"', "14-JAN-24 18:00"),
        ("time", "20240101060000", "20240102120000", "20240114180000"),
        ("date,time", "2024-01-01,06:00", "2024-01-02,12:00:00", "2024-01-14,18:00"),
        ("year,month,day,hour,min,sec", "2024,1,1,6,0,0.0", "2024,1,2,12,0,0", "2024,1,14,18,0,0"),
    ],
)
def test_dates_become_days_from_the_first_midnight(read, row):
    assert_is_clean(read(with_times(*row)))
    assert_is_clean(read(newest_first(with_times(*row))))


def test_a_named_time_of_day_joins_the_date(read):
    text = "date,Uhrzeit,age,x,y\n2024-01-01,06:00,7,0,0"
    times = [
        read(text, time_column=each)[0].times[0] for each in ("Uhrzeit", "date", "none", "age")
    ]
    assert times == [0.25, 0.25, 0, 7]


def test_twelve_at_night_is_the_start_of_the_day(read):
    text = with_times("time", "2024-01-01 12:00 AM", "2024-01-01 12:00 PM", "2024-01-01 24:00")
    assert read(text)[0].times.tolist() == [0, 0.5, 1]


def test_an_ambiguous_date_is_refused_until_its_order_is_given(read):
    text = with_times("time", "01/01/2024", "01/02/2024", "01/03/2024")
    with pytest.raises(InputError, match=r"line 3.*'01/02/2024' is an ambiguous.*--date-order"):
        read(text)
    assert read(text, date_order="mdy")[0].times.tolist() == [0, 1, 2]
    assert read(text, date_order="dmy")[0].times.tolist() == [0, 31, 60]


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ('t,x,y\n987.5,0,0\n"1,234.5",0,0\n"2,000",0,0', [987.5, 1234.5, 2000]),
        ("t;x;y\n1.234,5;0;0\n2 000,5;0;0", [1234.5, 2000.5]),
        ("t,x,y\n1.234,0,0\n2,0,0", [1.234, 2]),
        ("t;x;y\n1,234;0;0\n2,345;0;0", [1.234, 2.345]),
        ("t;lon;lat\n1;139,478;33\n2,345;140;34", [1, 2.345]),
    ],
)
def test_the_decimal_mark_is_read_from_the_whole_table(read, text, times):
    assert read(text)[0].times.tolist() == times


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [('t,x,y\n"1,234",0,0', 1234, 1.234), ("t;x;y\n1;0;0\n1.234;0;0", 1.234, 1234)],
)
def test_an_ambiguous_number_is_refused_until_its_mark_is_given(read, text, point, comma):
    with pytest.raises(InputError, match=r"234' is ambiguous.*--decimal"):
        read(text)
    assert read(text, decimal="point")[0].times[-1] == point
    assert read(text, decimal="comma")[0].times[-1] == comma


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            CLEAN.replace("41", ""),
            "line 3, column 'y': '' is a blank. 1 of 3 rows .*--skip-incomplete",
        ),
        (CLEAN.replace("0.25", "about 0.25"), "line 2, column 't': 'about 0.25' is not a number"),
        (CLEAN.replace("41", "NaN"), "line 3, column 'y': 'NaN' is a blank"),
        (CLEAN.replace("41", "41,5"), "line 3: 4 cells, but the header has 3"),
        ("t,x,y,mag\n1,2,3,4\n2,3,4\n", "line 3: 3 cells, but the header has 4"),
        ('t,x,y,note\n1,2,3,"a\n2,3,4,b\n', "line 2: .*unclosed quote"),
        ('t,x,y,note\n1,2,3,"a\nb"\n2,?,4,c\n', "line 4, column 'x'"),
        (CLEAN.replace("1.5,", "0.25,"), "tied times at line 2 and line 3"),
        (CLEAN + "0.1,0,0\n", "line 5: unsorted.*--sequence-column"),
        ("t;x;y\n1,5;12,5;1\n2,5;12.345;1", "line 3, column 'x': '12.345' is ambiguous"),
        ("t;x;y\n1,5;12,5;1\n2,5;12.3;1", "line 3, column 'x': .* with a decimal comma"),
        ("id,t,x,y\na,1,1,1\nb,2,1,1\nTotal,3,2,2", "line 4: a row of totals"),
        ("0,0,0\n" + CLEAN, "line 1: an event above the header"),
        ("0.5,1,2\n1.5,1,2\n", "no header"),
        ("t,x,y\n", "no events"),
        (
            "A title, of, sorts\nt,x,north\n1,2,3",
            "no column for y, .*--x-column x --y-column north",
        ),
        ("t,time,x,y\n1,2,3,4", r"ambiguous: the columns \['t', 'time'\]"),
        ("t,x,x,y\n1,2,3,4", "x is ambiguous"),
        ("t,lon,lattitude,x,y\n1,2,3,4,5", "no column for latitude"),
        ("date,time,x,y\n2024-01-01,4.3,0,0", "the time is ambiguous"),
        ("t,x,y\n20240101,0,0\n20240102,0,0\n20241301,0,0", "'20241301' is not a date"),
        ("t\tx\ty\n987\t0\t0\n1.234\t0\t0", "'1.234' is ambiguous"),
        ("t,lon,lat\n1,33,139", "column 'lat': '139' is outside -90 to 90"),
        ("time,x,y\n18:10.8,0,0", "'18:10.8' .* no column has its date"),
        ("time,x,y\n2024-02-30,0,0", "'2024-02-30' is not a date"),
        ("time,x,y\n2024-01-01 10:00 CST,0,0", "Write a time zone as"),
        ("time,x,y\n13/01/2024,0,0\n01/14/2024,0,0", "line 3.* in the order dmy"),
        ("time,x,y\n1/31/32,0,0\n1/31/70,0,0", "century"),
        ("time,x,y\n2024-01-01 10:00+09:00,0,0\n2024-01-02 10:00,0,0", "line 3.* no time zone"),
        ("seq,t,x,y\na,1,0,0\n,2,0,0", "line 3, column 'seq': .* blank"),
        ("seq,t,x,y\n1,1,0,0\n2,2,0,0", "--sequence-column none"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_place_and_cause(read, text, message):
    with pytest.raises(InputError, match=f"(?s)events.csv.*{message}"):
        read(text)


def test_longitude_and_latitude_win_unless_overridden(read):
    text = "time,latitude,longitude,x,y\n1,2,3,4,5"
    assert read(text)[0].locations.tolist() == [[3, 2]]
    assert read(text, x_column="Y", y_column="x")[0].locations.tolist() == [[5, 4]]
    with pytest.raises(InputError, match="--time-column is 'tiem', but no column"):
        read(text, time_column="tiem")
    with pytest.raises(InputError, match="together"):
        read(text, y_column="x")


@pytest.mark.parametrize(
    "rows", ["9,1 9,2 10,0 10,5", "9,1 10,0 9,2 10,5", "10,5 10,0 9,2 9,1", "9,2 9,1 10,5 10,0"]
)
def test_a_sequence_column_groups_the_rows(read, rows):
    text = ",t,x,y\n" + "".join(f"{row},0,0\n" for row in rows.split())
    for sequences in (read("Seq_ID" + text), read("day" + text, sequence_column="day")):
        assert [each.times.tolist() for each in sequences] == [[1, 2], [0, 5]]


def test_dated_rows_in_any_order_are_sorted(read):
    header, a, b, c = with_times(
        "time", "2024-01-01 06:00", "2024-01-02 12:00", "2024-01-14 18:00"
    ).splitlines()
    assert_is_clean(read("\n".join([header, b, c, a])))


def test_the_splits_of_a_job_share_one_recorded_origin(tmp_path):
    train, test = tmp_path / "train.csv", tmp_path / "test.csv"
    train.write_text("time,lon,lat\n2024-01-01 12:00,0,0")
    test.write_text("time,lon,lat\n2024-03-01 06:00,0,0")
    splits = read_splits({"test": test, "train": train, "val": None})
    assert {name: each[0].times[0] for name, each in splits.items()} == {
        "test": 60.25,
        "train": 0.5,
    }
    columns = {"time": "time", "x": "lon", "y": "lat"}
    assert splits.record() == {
        "time_unit": "days",
        "origin": "2024-01-01T00:00:00+00:00",
        "columns": {"test": columns, "train": columns},
    }
    assert "x = 'lon'" in splits.notes()[0]
    assert load_sequences(test, Reading(origin="2024-02-29"))[0].times[0] == 1.25


def test_splits_in_different_units_or_coordinates_are_refused(tmp_path):
    dated, other, projected = (tmp_path / each for each in ("a.csv", "b.jsonl", "c.csv"))
    dated.write_text("time,lon,lat\n2024-01-01,0,0")
    other.write_text(json.dumps({"times": [1], "locations": [[0, 0]], "time_unit": "hours"}))
    projected.write_text("time,x,y\n2024-01-01,0,0")
    with pytest.raises(InputError, match="time units differ"):
        read_splits({"train": dated, "test": other})
    with pytest.raises(InputError, match="may not share their coordinates"):
        read_splits({"train": dated, "test": projected})


def test_a_data_frame_is_read_as_a_catalogue():
    pandas = pytest.importorskip("pandas")
    x, y = np.transpose(PLACES)
    times = pandas.Timestamp("2024-01-01") + pandas.to_timedelta(TIMES, "D")
    assert_is_clean(read_splits({"a": pandas.DataFrame({"time": times, "x": x, "y": y})})["a"])


@pytest.mark.parametrize("delimiter", ",\t")
def test_stray_quotes_cannot_swallow_a_row_but_a_cell_may_span_lines(read, delimiter):
    def with_notes(*notes):
        rows = zip(CLEAN.splitlines(), ("note", *notes), strict=True)
        return "".join(f"{row},{note}\n" for row, note in rows).replace(",", delimiter)

    assert_is_clean(read(with_notes("felt", '"far, deep\nand long"', "")))
    with pytest.raises(InputError, match=r"line 3: a quote .* up to line 4"):
        read(with_notes("felt", '"', '"'))


@pytest.mark.parametrize("midnight", [" 00:00:00", "T00:00:00.000", " 0:00", " 12:00:00 AM"])
def test_a_date_at_midnight_takes_the_time_of_day_from_its_own_column(read, midnight):
    stamps = [("01", "06:00"), ("02", "12:00"), ("14", "18:00")]
    times = [f"2024-01-{day}{midnight},{clock}" for day, clock in stamps]
    assert_is_clean(read(with_times("date,time", *times)))
