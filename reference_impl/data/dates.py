"""Dates as people write them, to instants in UTC. Nothing is guessed cell by cell."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

import numpy as np

from stppcheck.reference_impl.data.events import Place, Times, quoted
from stppcheck.spec.errors import InputError

_STAMP = re.compile(
    r"""(?P<day> \d{8} | (?:
        (?: \d{1,4} | (?: jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec ) [a-z]{0,6} )
        [-/.,\s]{1,2} ){2} \d{1,4} )
    (?: [T,_\s]{0,3} (?: (?<!\d) | (?<=\d{8}) )
        (?P<hour> [01]\d | 2[0-4] | \d(?!\d) )
        (?: :? (?P<minute> [0-5]\d | (?<=:)\d )
            (?: :? (?P<second> (?: [0-5]\d | 60 | (?<=:)\d ) (?: [.,]\d* )? ) )? )?
        \s? (?P<half> AM | PM )?
        \s? (?P<utc> Z | UTC | GMT )?
        (?: (?P<sign> [-+] ) (?P<hours_ahead> [01]\d ) :? (?P<minutes_ahead> [0-5]\d )? )?
        (?: \s UTC )?
    )?""",
    re.VERBOSE | re.IGNORECASE,
)
_COMPACT = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6}(\.\d*)?)?")
_ANY_ORDER = ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d")
_BY_ORDER = {
    "dmy": ("%d %m %Y", "%d %m %y", "%d %b %y"),
    "mdy": ("%m %d %Y", "%m %d %y", "%b %d %y", "%d %b %y"),
    "ymd": ("%y %m %d", "%d %b %y"),
}
_SHORT_YEAR_SPAN = np.timedelta64(50 * 365, "D")


def are_dates(cells: Sequence[str]) -> bool:
    """Whether a column holds dates. Bare digits are numbers unless most read as 20140131."""
    if re.fullmatch(r"[\d\s]*([.,]\d{3})*([.,]\d*)?", cells[0]):
        return 2 * sum(bool(_COMPACT.fullmatch(each)) for each in cells) > len(cells)
    return ":" in cells[0] or bool(_STAMP.fullmatch(cells[0]))


def read_dates(cells: Sequence[str], place: Place, order: str | None) -> Times:
    """Instants to the microsecond. A time that names no zone is taken as UTC."""
    first_rows: dict[str, int] = {}
    rows, seconds, zoned, shifted = [], [], [], False
    for i, cell in enumerate(cells):
        if not (stamp := _STAMP.fullmatch(cell)):
            raise InputError(
                f"{place(i)}: {quoted(cell)} is not a date such as 2024-01-31 13:45:00. "
                "Write a time zone as Z, UTC or +09:00."
            )
        day, hour, minute, second, half, utc, sign, *offset = stamp.groups("")
        hours = int(hour or 0)
        if half and hours <= 12:
            hours = hours % 12 + 12 * (half.upper() == "PM")
        ahead = 60 * int(sign + offset[0]) + int(sign + (offset[1] or "0")) if sign else 0
        minutes = 60 * hours + int(minute or 0) - ahead
        rows.append(first_rows.setdefault(day, i))
        seconds.append(60 * minutes + float(second.replace(",", ".") or 0))
        zoned.append(bool(utc or sign))
        shifted = shifted or ahead != 0
    if shifted and not all(zoned):
        i = zoned.index(False)
        raise InputError(f"{place(i)}: {quoted(cells[i])} has no time zone, but other rows do")
    days = _days(first_rows, place, order)[np.searchsorted(list(first_rows.values()), rows)]
    return np.asarray(days + np.rint(np.multiply(seconds, 1e6)).astype("timedelta64[us]"))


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
    short = [i for i, each in enumerate(texts) if not re.search(r"\d{4}", each)]
    if short and np.ptp(days) > _SHORT_YEAR_SPAN:
        raise InputError(f"{day_at(short[0])} leaves the century open. Write years in full.")
    return days


def _leading_days(texts: list[str], order: str) -> Times:
    """The days before the first text that is no date in this order."""
    days = []
    for text in texts:
        day = _day(text, _ANY_ORDER) or _day(text, _BY_ORDER[order])
        if day is None:
            break
        days.append(day)
    return np.array(days, dtype="datetime64[D]")


@lru_cache(maxsize=2**17)
def _day(text: str, formats: tuple[str, ...]) -> datetime | None:
    for each in formats:
        with suppress(ValueError):
            return datetime.strptime(re.sub(r"[-/.,\s]+", " ", text), each)
    return None
