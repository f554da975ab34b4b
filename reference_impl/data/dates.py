"""Dates and clocks as people write them, to instants in UTC. Nothing is guessed cell by cell."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stppcheck.reference_impl.data.events import Place, Times, quoted
from stppcheck.spec.contract import Floats, Ints
from stppcheck.spec.errors import InputError

# These look at where the digits are, and never at their values.
_DAY = r"""(?: (?: mon|tue|wed|thu|fri|sat|sun ) [a-z]{0,6} ,? \s )?
    (?P<day> \d{4} - \d{3} (?!\d) | \d{8} | \d{6,7} (?!\d) | (?:
        (?: \d{1,4} | (?: jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec ) [a-z]{0,6} )
        [-/.,\s]{1,2} ){2} \d{1,4} )"""
_HALF = r"(?: (?P<half> [AP] ) \.? (?: \s? M \.? )? )"
_ZONE = r"""(?P<utc> Z | UTC | GMT )? \s?
    (?: (?P<sign> [-+] ) (?P<hours_ahead> \d\d ) :? (?P<minutes_ahead> \d\d )? )? (?: \s UTC )?"""
_CLOCK = rf"""(?P<hour> \d (?= \d\d (?!\d) ) | \d\d | \d (?!\d) )
    (?: (?: [:h] \s? )? (?P<minute> \d\d | (?<=[:\s]) \d )
        (?: (?: : \s? )? (?P<second> \d\d | (?<=[:\s]) \d ) (?: [.,] (?P<fraction> \d* ) )? )? )?
    \s? {_HALF}? \s? {_ZONE}"""
_FLAGS = re.VERBOSE | re.IGNORECASE | re.ASCII
STAMP = re.compile(rf"{_DAY} (?: [T,_\s]{{0,3}} (?: (?<!\d) | (?<=\d{{8}}) ) {_CLOCK} )?", _FLAGS)
CLOCK, HALF, ZONE = (re.compile(each, _FLAGS) for each in (_CLOCK, _HALF, _ZONE))
# Spreadsheets and databases write a time of day on their day zero.
NO_DAY = r"^(1899-12-3[01]|1900-01-01|12/3[01]/1899|3[01][./]12[./]1899|0?1/0?1/1900)[T ]"
_EXPECTED = {
    STAMP: "a date such as 2024-01-31 13:45:00. Write a time zone as Z, UTC or +09:00.",
    CLOCK: "a time of day such as 13:45, 1345 or 1:45 PM",
    HALF: "AM or PM",
    ZONE: "a time zone such as Z, UTC or +09:00",
}
_MOST = {"hour": 24, "minute": 59, "second": 60, "hours_ahead": 19, "minutes_ahead": 59}
_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6}(\.\d*)?)?")
_ORDINAL = re.compile(r"(19|20)\d\d([0-2]\d\d|3[0-6]\d)")
_ANY_ORDER = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%Y %j")
_BY_ORDER = {
    "dmy": ("%d %m %Y", "%d %m %y", "%d %b %y"),
    "mdy": ("%m %d %Y", "%m %d %y", "%b %d %y", "%d %b %y"),
    "ymd": ("%y %m %d", "%d %b %y"),
}
_SHORT_YEAR_SPAN = np.timedelta64(50 * 365, "D")

# An array for each of `day` (datetime64[D]), `hour`, `minute`, `second`, `half` (0 for AM and 12
# for PM) and `ahead` (minutes ahead of UTC). NaN stands for what a row does not give.
Fields = dict[str, NDArray[Any]]


def are_dates(cells: Sequence[str]) -> bool:
    """Whether texts are dates. Bare digits are numbers unless they read as 20140131 or 2014031."""
    if re.fullmatch(r"[\d\s]*([.,]\d{3})*([.,]\d*)?", cells[0][:100]):
        compact = sum(bool(_COMPACT.fullmatch(each)) for each in cells)
        return 2 * compact > len(cells) or all(map(_ORDINAL.fullmatch, cells))
    return ":" in cells[0] or bool(STAMP.fullmatch(cells[0]))


def read_dates(cells: Sequence[str], place: Place, order: str | None) -> Times:
    """Instants to the microsecond. A time that names no zone is taken as UTC."""
    import pyarrow as pa

    texts = pa.array([each.encode(errors="replace") for each in cells], pa.string())
    return instants(read_fields(texts, STAMP, place, order), place)


def read_fields(cells: Any, pattern: re.Pattern[str], place: Place, order: str | None) -> Fields:
    """The pattern is matched once for each shape of text, and the digits are read in bulk."""
    fields = {
        name: np.full(len(cells), np.nan) for name in ("hour", "minute", "second", "half", "ahead")
    }
    first_rows: dict[str, int] = {}
    day_rows = np.zeros(len(cells), np.int64)

    def refuse(row: int) -> InputError:
        return InputError(f"{place(row)}: {quoted(cells[row].as_py())} is not {_EXPECTED[pattern]}")

    for shape, rows, characters in _by_shape(cells):
        if not (match := pattern.fullmatch(shape)):
            raise refuse(rows[0])
        found = {k: characters[:, slice(*match.span(k))] for k, x in match.groupdict().items() if x}
        numbers = {name: _number(found[name]) for name in _MOST if name in found}
        for name, each in numbers.items():
            if (each > _MOST[name]).any():
                raise refuse(rows[np.argmax(each > _MOST[name])])
        if "fraction" in found:
            scale = 10.0 ** (digits := found["fraction"][:, :13]).shape[1]
            numbers["second"] = (numbers["second"] * scale + _number(digits)) / scale
        if "half" in found:
            numbers["half"] = np.array(12.0 * (match["half"] in "pP"))
        if "utc" in found or "sign" in found:
            ahead = 60 * numbers.get("hours_ahead", 0) + numbers.get("minutes_ahead", 0)
            numbers["ahead"] = np.array(-ahead if match["sign"] == "-" else ahead)
        for name in fields.keys() & numbers.keys():
            fields[name][rows] = numbers[name]
        if "day" in found:
            digits = found["day"][:, [each == "0" for each in match["day"]]]
            _, first, inverse = np.unique(_number(digits), return_index=True, return_inverse=True)
            days = zip(found["day"][first], rows[first].tolist(), strict=True)
            day_rows[rows] = np.array(
                [first_rows.setdefault(text.tobytes().decode(), row) for text, row in days]
            )[inverse]
    if first_rows:
        first_rows = dict(sorted(first_rows.items(), key=lambda each: each[1]))
        index = np.searchsorted(list(first_rows.values()), day_rows)
        fields["day"] = _days(first_rows, place, order)[index]
    return fields


def _by_shape(cells: Any) -> Iterator[tuple[str, Ints, NDArray[np.uint8]]]:
    """Each text with 0 for its digits, its rows, and their characters (rows, length)."""
    import pyarrow as pa

    from stppcheck.reference_impl.data.table import in_ascii, values

    cells = pa.concat_arrays([in_ascii(cells)])
    _, offsets, data = cells.buffers()
    zeroed = pa.py_buffer(bytes(data or b"").translate(bytes.maketrans(b"123456789", b"0" * 9)))
    shapes = pa.StringArray.from_buffers(len(cells), offsets, zeroed).dictionary_encode()
    codes = values(shapes.indices)
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    starts, characters = np.frombuffer(offsets, np.int32), np.frombuffer(data or b"", np.uint8)
    for shape, rows in zip(shapes.dictionary, groups, strict=True):
        windows = np.lib.stride_tricks.sliding_window_view(characters, shape.as_buffer().size)
        yield shape.as_py(), rows, windows[starts[rows]]


def _number(digits: NDArray[np.uint8]) -> Floats:
    number = np.zeros(len(digits))
    for each in digits.T:
        number *= 10
        number += each - ord("0")
    return number


def instants(fields: Fields, place: Place) -> Times:
    hour, minute, second, ahead = (
        np.where(np.isnan(fields[name]), 0, fields[name])
        for name in ("hour", "minute", "second", "ahead")
    )
    if ahead.any() and (unzoned := np.isnan(fields["ahead"])).any():
        raise InputError(f"{place(int(np.argmax(unzoned)))}: no time zone, but other rows have one")
    if (twelve := ~np.isnan(fields["half"]) & (hour <= 12)).any():
        hour = np.where(twelve, hour % 12 + fields["half"], hour)
    minutes = 60 * hour + minute - ahead
    second = _leap_seconds_squeezed(fields["day"], minutes, second)
    clock = np.rint((60 * minutes + second) * 1e6).astype(np.int64).view("timedelta64[us]")
    return np.asarray(fields["day"] + clock)


def _leap_seconds_squeezed(day: Times, minutes: Floats, second: Floats) -> Floats:
    """Where an event falls in a leap second, that minute's last two seconds run at half speed."""
    late = np.flatnonzero(second >= 59)
    minute = day[late] + minutes[late].astype("timedelta64[m]")
    # In any zone, a leap second ends a quarter of an hour within a day of 1 January or 1 July.
    half_year = (day[late] + 1).astype("datetime64[M]").astype(np.int64) % 6 == 0
    turning = (day[late] + 1 - (day[late] + 1).astype("datetime64[M]")).astype(np.int64) < 2
    leaps = half_year & turning & (minutes[late] % 15 == 14) & (second[late] // 1 == 60)
    leaps &= (second[late] > 60) | (minutes[late] % 1440 == 1439)
    squeezed = late[np.isin(minute, minute[leaps])]
    second[squeezed] = (second[squeezed] + 59) / 2
    return second


def _days(first_rows: dict[str, int], place: Place, order: str | None) -> Times:
    """Each distinct day, in the only order of day, month and year that fits them all."""
    texts = list(first_rows)

    def day_at(i: int) -> str:
        return f"{place(first_rows[texts[i]])}: {quoted(texts[i])}"

    read = {each: _leading_days(texts, each) for each in ([order] if order else _BY_ORDER)}
    order = max(read, key=lambda each: len(read[each]))
    days = read[order]
    if len(days) < len(texts):
        elsewhere = any(len(_leading_days([texts[len(days)]], each)) for each in _BY_ORDER)
        hint = f" in the order {order}, which the file is read in" if elsewhere else ""
        raise InputError(f"{day_at(len(days))} is not a date{hint}")
    for rival, other in read.items():
        if len(other) == len(days) and (other != days).any():
            i = int(np.argmax(other != days))
            raise InputError(
                f"{day_at(i)} is an ambiguous date. Give --date-order {order} for "
                f"{days[i]}, or --date-order {rival} for {other[i]}."
            )
    short = [i for i, each in enumerate(texts) if not re.search(r"\d{4}", _spaced(each, order))]
    if short and np.ptp(days) > _SHORT_YEAR_SPAN:
        raise InputError(f"{day_at(short[0])} leaves the century open. Write years in full.")
    return days


def _leading_days(texts: list[str], order: str) -> Times:
    """The days before the first text that is no date in this order."""
    days = []
    for text in texts:
        day = _day(_spaced(text, "ymd"), _ANY_ORDER) or _day(_spaced(text, order), _BY_ORDER[order])
        if day is None:
            break
        days.append(day)
    return np.array(days, dtype="datetime64[D]")


@lru_cache(maxsize=2**17)
def _spaced(text: str, order: str) -> str:
    """With one space between the parts of the day, also where it is bare digits."""
    if not text.isdigit():
        return re.sub(r"[-/.,\s]+", " ", text)
    if len(text) == 7:
        return f"{text[:4]} {text[4:]}"
    k = 4 if len(text) == 8 and order == "ymd" else 2
    return f"{text[:k]} {text[k : k + 2]} {text[k + 2 :]}"


@lru_cache(maxsize=2**17)
def _day(text: str, formats: tuple[str, ...]) -> datetime | None:
    for each in formats:
        with suppress(ValueError):
            day = datetime.strptime(text, each)
            # Day 366 of a common year would pass for the next 1 January.
            return None if each == "%Y %j" and day.year != int(text[:4]) else day
    return None
