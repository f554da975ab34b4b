"""Catalogues in the layouts and containers that agencies publish. The rows are invented."""

import gzip
import io
import json
import shlex
import subprocess
import sys
import zipfile
from datetime import UTC, datetime, time, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from stppcheck.cli import main
from stppcheck.reference_impl.data import limits, load_sequences, read_splits
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.errors import InputError

WHEN = [datetime(2023, 12, 30, 0, 5), datetime(2023, 12, 30, 9, 55), datetime(2024, 1, 13, 21, 40)]
DAYS = [5 / 1440, 595 / 1440, 14 + 1300 / 1440]
PLACES = [[-70.25, 44.5], [-70.5, 44.125], [-71.0, 43.75]]
MAGNITUDES = [2.5, 3.0, 4.25]


def table(header, row, delimiter=","):
    """`row` is a format of strftime, in which {x}, {y}, {m} and {hhmm} are filled in."""
    rows = [
        when.strftime(row.format(x=x, y=y, m=m, hhmm=100 * when.hour + when.minute))
        for when, (x, y), m in zip(WHEN, PLACES, MAGNITUDES, strict=True)
    ]
    return "\n".join([header, *rows, ""]).replace(",", delimiter)


CLEAN = table("time,lon,lat,mag", "%F %T,{x},{y},{m}")


@pytest.fixture
def read(tmp_path):
    def read(content, name="events.csv", **options):
        (path := tmp_path / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        [sequence] = load_sequences(path, Reading(**options))
        return sequence

    return read


@pytest.fixture
def follow(tmp_path):
    """Reads a table as a user does who adds whatever each message ends with."""

    def follow(text):
        (source := tmp_path / "events.csv").write_text(text)
        words = ["convert", str(source), "--out", str(tmp_path / "out"), "--split", "1", "0", "0"]
        for _ in range(3):
            result = CliRunner().invoke(main, words, catch_exceptions=False)
            if not result.exit_code:
                return load_sequences(tmp_path / "out" / "train.jsonl")[0]
            for line in result.output.splitlines():
                if "ive --" in line:
                    words += shlex.split(line[line.rindex("ive --") + 4 :])
        raise AssertionError(result.output)

    return follow


def assert_is_right(sequence, magnitudes=False):
    assert sequence.times.tolist() == pytest.approx(DAYS, abs=1e-12)
    assert sequence.locations.tolist() == PLACES
    assert not magnitudes or sequence.marks["magnitude"].tolist() == MAGNITUDES


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("CALL_DATE,CALL_TIME", "%m/%d/%Y,%H:%M:%S"),
        ("Uhrzeit,Tag", "%H:%M,%d.%m.%Y"),
        ("a,b", "%F,%H:%M"),
        ("acq_date,acq_time", "%F,%H%M"),
        ("acq_date,acq_time", "%F,{hhmm}"),
        ("date,time", "%F,{hhmm}.0"),
        ("day,time", "%Y%m%d,{hhmm}00"),
        ("DATE OCC,TIME OCC", "%m/%d/%Y 12:00:00 AM,{hhmm}"),
        ("date,time", "%F,%I:%M %p"),
        ("date,time", "%F,%I%M%p"),
        ("date,time", "%F,%Hh%M"),
        ("date,time,am_pm", "%F,%I:%M,%p"),
        ("date,half,time", "%F,%p,%I%M"),
        ("date,time", "%F,1899-12-30 %T"),
        ("date,time", "%F,%H%M%S.00"),
        ("date,time,shift", "%F,%H:%M,PM"),
        ("Jahr,Monat,Tag,Stunde,Minute", "%Y,%m,%d,%H,%M"),
        ("when,meridiem", "%F %I:%M,%p"),
        ("when", "%F %I:%M\u202f%p"),
        ("when", "%A %d %B %Y %H:%M"),
        ("time", "%Y-%jT%H:%M"),
        ("date,hhmm", "%Y%j,%H%M"),
        ("date,hhmm", "%d%m%Y,%H%M"),
        ("date,hour,minute", "%F,%H,%M"),
        ("date,hour", "%F,{hhmm}"),
        ("date,time,utc_offset", "%F,%H:%M,+00:00"),
        ("date,time,duration", "%F,%H:%M,00:15"),
        ("Year,Mo,Da,Ho,Mi,Se", "%Y.000,%m.000,%d.000,%H.000,%M.000,0.000"),
        ("YYYY,MM,DD,HH,MM,SS", "%Y,%m,%d,%H,%M,%S"),
        ("dd,mm,yy,hh,mm", "%d,%m,%y,%H,%M"),
        ("yr,m,d,h,m", "%Y,%m,%d,%H,%M"),
        ("year,doy,hr,min", "%Y,%j,%H,%M"),
        ("OCC_YEAR,OCC_MONTH,OCC_DAY,OCC_HOUR,OCC_MINUTE", "%Y,%B,%d,%H,%M"),
        ("year,month,day,time", "%Y,%m,%d,%H%M"),
    ],
)
def test_a_date_and_its_clock_are_joined(read, header, row):
    assert_is_right(read(table(f"{header},lat,lon", f"{row},{{y}},{{x}}")))


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("FROM_DT,FROM_TM,TO_DT,TO_TM,lat,lon", "%F,%T,2025-01-01,10:00,{y},{x}"),
        ("date,foo,lat,lon", "%F,{hhmm},{y},{x}"),
        ("date,created,lat,lon", "%F,%F %T,{y},{x}"),
        ("date,time,lat,lon", "%F 03:17,%T,{y},{x}"),
        ("opened,closed,start_lat,start_lng", "%F %T,2025-01-01 10:01,{y},{x}"),
        ("when,geo", '%F %T,"{y},{x}"'),
        ("when,address", '%F %T,"1 High St\n({y}, {x})"'),
    ],
)
def test_following_the_messages_never_loses_the_clock(read, follow, header, row):
    with pytest.raises(InputError):
        read(table(header, row))
    assert_is_right(follow(table(header, row)))


@pytest.mark.parametrize(
    ("header", "row", "named"),
    [
        ("date,std,minute", "%F,%H,%M", "'minute'"),
        ("date,start_time", "%F,%H.%M", "'start_time'"),
        ("date,time,time_decimals", "%F,%T,5", "'time_decimals'"),
        ("date,time,tz", "%F,%T,E%dT", "'tz'"),
        ("time", "%H%M", "'time'"),
        ("day,time", "%d,{hhmm}", "one part of the time"),
        ("year,month,day,std", "%Y,%m,%d,%H", "'std'"),
        ("date", "%Y.%j", "day of the year"),
        ("year,doy", "2023,366", "is not a date"),
    ],
)
def test_a_part_of_the_time_that_cannot_be_joined_is_named(read, header, row, named):
    with pytest.raises(InputError, match=named):
        read(table(f"{header},lat,lon", f"{row},{{y}},{{x}}"))


def test_one_sorted_day_of_clocks_is_not_read_as_numbers(read):
    text = "acq_date,acq_time\n2022-05-03,955\n2022-05-03,1000"
    assert read(text, time_column="acq_time").times.tolist() == [595 / 1440, 600 / 1440]
    assert read(text, time_column="acq_time", date_column="none").times.tolist() == [955, 1000]


def test_seconds_of_the_day_are_not_taken_for_the_whole_time(read):
    text = "date,at\n2022-05-03,3590\n2022-05-04,7190\n2022-05-03,80000"
    with pytest.raises(InputError, match="start anew with each date"):
        read(text, time_column="at")


def test_zones_and_fractions_in_their_own_columns_count(read):
    text = "date,time,offset\n2024-10-27,02:30,+02:00\n2024-10-27,02:30,+01:00"
    assert read(text).times * 24 == pytest.approx([0.5, 1.5])
    text = "year,month,day,hour,min,sec,msec\n2024,1,1,0,0,1,250"
    assert read(text).times * 86400 == pytest.approx([1.25])


@pytest.mark.parametrize(
    "stamps",
    [
        ["2016-12-31T23:59:59.9Z", "2016-12-31T23:59:60.7Z", "2017-01-01T00:00:00.2Z"],
        ["2015-07-01 08:59:59.5", "2015-07-01 08:59:60.5", "2015-07-01 09:00:00.1"],
    ],
)
def test_a_leap_second_keeps_its_place(read, stamps):
    text = "time,x,y\n" + "".join(f"{each},{i},0\n" for i, each in enumerate(stamps))
    assert read(text).locations[:, 0].tolist() == [0, 1, 2]


def test_a_search_result_is_read_from_between_its_tags(read):
    rows = table("#YYY/MM/DD HH:mm:SS.ss  MAG  LAT   LON", "%Y/%m/%d %T.00  {m}  {y}  {x}")
    assert_is_right(read(f"Results of a query\n<PRE>\n{rows}\n# Number of events: 3\n</PRE>"), True)


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        ("geom", "POINT ({x} {y})", {}),
        ("geo", "{y} {x}", {"place_column": "geo"}),
        ("geo", "{x} {y}", {"place_column": "geo:xy"}),
        ("lon_lat", "({x} {y})", {"place_column": "lon_lat"}),
        ("geo", '"[{x}, {y}]"', {"place_column": "geo"}),
    ],
)
def test_a_place_in_one_cell(read, tmp_path, header, row, options):
    assert_is_right(read(table(f"time,{header}", f"%F %T,{row}"), **options))
    notes = read_splits({"a": tmp_path / "events.csv"}, Reading(**options)).notes()
    assert any("the latitude is 44.5" in each for each in notes)


def test_hemispheres_give_the_signs(read):
    assert read("t,lat,lon\n1,33.5S,70.25 W\n2,1°N,2E").locations.tolist() == [
        [-70.25, -33.5],
        [2, 1],
    ]


def test_incomplete_rows_are_counted_and_recorded(read, tmp_path):
    text = CLEAN + "2024-02-01 10:00,,,3\nNA,1,1,3\n"
    with pytest.raises(InputError, match=r"line 5, column 'lon'.* 2 of 5 rows .*--skip-incomplete"):
        read(text)
    assert_is_right(read(text + "2024-02-02 10:00,1\n", skip_incomplete=True), True)
    splits = read_splits({"a": tmp_path / "events.csv"}, Reading(skip_incomplete=True))
    assert splits.record()["incomplete_rows"] == {"a": 3}


def test_one_message_has_all_that_is_missing_and_a_command_that_works(tmp_path):
    text = table("Opened At,Shut At,start_lat,start_lng", "%F %T,2025-01-01 10:01,{y},{x}")
    (tmp_path / "a.csv").write_text(text)

    def run(*words):
        command = [sys.executable, "-m", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    message = run("stppcheck", "convert", "a.csv", "--out", "out", "--split", "1", "0", "0").stderr
    assert "Its columns are 'Opened At', 'Shut At', 'start_lat', 'start_lng'" in message
    assert run(*shlex.split(message.splitlines()[-1])).returncode == 0
    assert_is_right(load_sequences(tmp_path / "out" / "train.jsonl")[0])


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, each in files.items():
            archive.writestr(name, each)
    return content.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), content := io.BytesIO())
    return content.getvalue()


def geojson():
    features = [
        {
            "type": "Feature",
            "properties": {
                "mag": m,
                "time": (when - datetime(1970, 1, 1)) // timedelta(0, 0, 1000),
            },
            "geometry": {"type": "Point", "coordinates": [*place, 8.0]},
        }
        for when, place, m in zip(WHEN, PLACES, MAGNITUDES, strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features[::-1]})


def containers():
    x, y = np.transpose(PLACES).tolist()
    tokyo = pa.array([each.replace(tzinfo=UTC) for each in WHEN], pa.timestamp("ns", "+09:00"))
    rows = zip(map(str, WHEN), x, y, MAGNITUDES, strict=True)
    objects = [dict(zip(("time", "lon", "lat", "mag"), row, strict=True)) for row in rows]
    return {
        "a.csv.gz": gzip.compress(CLEAN.encode()),
        "a.ZIP": zipped({"README.txt": "Read me", "__MACOSX/._a.csv": "", "b/a.csv": CLEAN}),
        "a.parquet": parquet(time=tokyo, lon=x, lat=y, mag=MAGNITUDES, more=[[1]] * 3, n=["a"] * 3),
        "a.geojson": geojson().encode(),
        "a.json.gz": gzip.compress(geojson().encode()),
        "a.jsonl": "\n".join(map(json.dumps, objects)).encode(),
    }


@pytest.mark.parametrize("name", containers())
def test_a_container_changes_nothing_and_one_cut_short_is_refused(read, name):
    content = containers()[name]
    assert_is_right(read(content, name), True)
    with pytest.raises(InputError, match=name):
        read(content[:-9], name)


def test_the_sheet_with_the_events_is_read(read, monkeypatch):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["About this catalogue"])
    sheet = book.create_sheet("events")
    for row in (["Quakes"], [], ["Date", "Time", "Lon", "Lat", "Mag"]):
        sheet.append(row)
    for when, place, m in zip(WHEN, PLACES, MAGNITUDES, strict=True):
        sheet.append([when.date(), time(when.hour, when.minute), *place, m])
    book.save(content := io.BytesIO())
    assert_is_right(read(content.getvalue(), "a.xlsx"), True)
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(InputError, match="the extra `xlsx`"):
        read(content.getvalue(), "a.xlsx")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv.gz", gzip.compress(CLEAN.encode() * 1000)),
        ("a.zip", zipped({"a.csv": CLEAN * 1000})),
        ("a.xlsx", zipped({"sheet.xml": CLEAN * 1000})),
        ("a.parquet", parquet(t=range(100), note=["x" * 1000] * 100)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_limit_holds_for_the_unpacked_size(read, monkeypatch, name, content):
    monkeypatch.setattr(limits, "FILE_BYTES", 50_000)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read(content, name)


def test_blank_lines_under_a_wide_header_cannot_fill_the_memory(read):
    with pytest.raises(InputError, match=r"limit of .* cells"):
        read("t,x,y" + ",a" * 1990 + "\n" * 100_000)


def test_an_archive_of_two_tables_is_not_guessed_at(read):
    with pytest.raises(InputError, match=r"'train.csv', 'test.csv'"):
        read(zipped({"train.csv": CLEAN, "test.csv": CLEAN}), "a.zip")


@pytest.mark.parametrize(
    ("header", "row", "hours"),
    [
        ("Time (UTC+9)", "%F %T", 9),
        ("Date,Time [GMT-03:30]", "%F,%T", -3.5),
        ("Date (UTC+2),Time", "%F,%T", 2),
        ("Time (UTC+9)", "%F %TZ", 0),
        ("time,utc_offset", "%F %T,+01:00", 1),
        ("time,timezone", "%F %T,UTC", 0),
        ("time_utc,timezone", "%F %T,Asia/Tokyo", 0),
        ("time,zone", "%F %T,11", 0),
        ("Date (local),Time (local)", "%F,%T", 0),
    ],
)
def test_an_offset_counts_wherever_it_is_written(read, header, row, hours):
    times = read(table(header, row), origin="2023-12-30").times
    assert times + hours / 24 == pytest.approx(DAYS, abs=1e-12)


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("Date (UTC),Time (local)", "%F,%T", "different time zones"),
        ("local_date,time_utc", "%F,%T", "different time zones"),
        ("Date (JST),Time (JST)", "%F,%T", "names a time zone"),
        ("Time (Europe/Rome)", "%F %T", "names a time zone"),
        ("Time (UTC+5.5)", "%F %T", "names a time zone"),
        ("time,a,timezone", "%F %T,a,America/Los_Angeles", "'timezone'"),
        ("time,zone", "%F %T,PST", "'zone'"),
        ("time,Lon (°W),Lat", "%F %T,70.5,44.5", r"°W.* hemisphere"),
        ("time,lon,lat [deg south]", "%F %T,70.5,44.5", "south.* hemisphere"),
        ("time,lon,a,lat,b", "%F %T,70.5,W,44.5,N", r"\['a'\] may give the hemisphere"),
        ("time,lon,lat,mag,NS", "%F %T,70.5,44.5,3,S", "'NS'.* hemisphere"),
        ("time,lat,a,lon,b", "%F %T,44,30.5,70,15.5", "minutes or seconds of arc"),
        ("time,lat,lon,lat_min,lon_min", "%F %T,44,70,30,15", "minutes or seconds of arc"),
        ("Date Rptd,DATE OCC", "2025-01-01,%F", "--date-column 'DATE OCC'"),
    ],
)
def test_a_zone_or_part_of_a_place_that_is_not_read_is_named(read, header, row, cause):
    with pytest.raises(InputError, match=cause):
        read(table(header, row))


def test_what_a_signed_place_has_beside_it_changes_nothing(read):
    assert_is_right(read(table("time,lon,EW,lat (°N),flag", "%F %T,{x},W,{y},N")))


def test_a_spaced_a_m_is_read(read):
    assert read("date,time\n2024-01-31,06:00 a. m.\n2024-01-31,06:00 p. m.").times.tolist() == [
        0.25,
        0.75,
    ]


def numbered(header, rows):
    return "\n".join([f"t,{header}", *(f"{t},{row}" for t, row in enumerate(rows))])


@pytest.mark.parametrize("unknown", ["99.9", "-9", "-999.0", "9.99", "0.0"])
def test_a_placeholder_is_no_magnitude(read, unknown):
    text = numbered("mag", [unknown, *[2.5, 3.5] * 6])
    assert np.isnan(read(text).marks["magnitude"]).tolist() == [True] + [False] * 12
    with pytest.raises(InputError, match=r"line 2.* stand for a blank"):
        read(text, mark="magnitude=mag")
    assert len(read(text, mark="magnitude=mag", skip_incomplete=True)) == 12


@pytest.mark.parametrize("sizes", [[0.0, -1, -0.4, 1.2], [9.0, 5, 6, 6.5], [99, 50, 70, 90]])
def test_a_magnitude_among_its_like_is_no_placeholder(read, sizes):
    assert read(numbered("mag", sizes * 3)).marks["magnitude"].tolist() == sizes * 3


@pytest.mark.parametrize(("mw", "first"), [("0.0", 3.1), ("", 3.1), ("3.3", 3.3)])
def test_the_scale_with_fewer_gaps_is_the_magnitude(read, mw, first):
    text = numbered("ML,Mw", [*[f"3.1,{mw}"] * 11, "4.4,4.6"])
    assert read(text).marks["magnitude"][0] == first


@pytest.mark.parametrize(
    ("header", "row", "zero"),
    [
        ("lon,lat", "-87.{},41.8", "0,0"),
        ("x,y", "117{}000,1900000", "-1,-1"),
        ("geom", "POINT (-87.{} 41.8)", "POINT (0 0)"),
    ],
)
def test_a_place_at_zero_far_from_all_others_is_a_blank(read, header, row, zero):
    text = numbered(header, [zero, *map(row.format, range(10))])
    with pytest.raises(InputError, match=r"line 2.*'unknown' in 1 row.*--skip-incomplete"):
        read(text)
    assert read(text, skip_incomplete=True).times.tolist() == list(range(1, 11))
    assert len(read(numbered("x,y", [f"{k},{k}" for k in range(12)]))) == 12
