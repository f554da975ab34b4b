"""Which columns tell the time. One that may be part of it is joined or named, and never lost."""

import re
from dataclasses import dataclass, field

from stppcheck.reference_impl.data import names
from stppcheck.reference_impl.data.dates import CLOCK, STAMP, ZONE
from stppcheck.reference_impl.data.events import NeedsOptions, quoted
from stppcheck.reference_impl.data.survey import Survey
from stppcheck.reference_impl.reading import Reading

_MONTH = "months?|mon?|mm|mn|mth|monat|mese?|mois"
_DAY = "days?|dy|dd|da|dayofmonth|tag|giorno|jour|d[ií]a"
_DAY_OF_YEAR = "doy|dayofyear|yday|jday|julday|julianday"
PARTS = {
    "hour": "hours?|hrs?|hh|ho|hourofday|stunde",
    "minute": "minut[eo]s?|mins?|mi|mn|mm",
    "second": "second[eios]?|sekunde|segundos?|secs?|se|sc|ss?",
    "millisecond": "milli(second|sec)?s?|msecs?",
    "microsecond": "micro(second|sec)?s?|usecs?",
}
# Names so short that they count only right after the part before.
_SHORT = {_MONTH: "m", _DAY: "d", PARTS["hour"]: "h", PARTS["minute"]: "m"}
_CLOCK_WORDS = r"time|hhmm|hrmn|hour|clock|zeit|hora|heure|tm$|^ora$|^hr$|utc$|gmt$"
_DATE_WORDS = r"date|datum|fecha|dt$|day$"
_SPAN = r"dur|elapsed|response|length|delay|wait|travel"
_BOOKKEEPING = r"updat|modif|clos|load|edit"
_ZONE_NAME = r"(tz|.*(timezone|utcoffset|gmtoffset))(name|id|code|abbr.*|hours?|min.*)?"
_MAYBE_ZONE_NAME = r".*tz|zone|offset"
_OFFSET = r"(?:UTC|GMT)\s?([-+−])\s?(\d\d?)(?::?(\d\d))?(?![.,]?\d)"
_ABBREVIATION = r"(A[CEKW]|NZ|[CEW]E|SA|[ABCEHIJKMNP])[SD]T|[CEW]ET|[CEMP]T|WIB|MSK|HKT|SGT|PHT|TRT"
_UTC = r"Z|(Etc/)?(UTC?|GMT)|(UTC|GMT)?[-+]?0+([:.]0+)?"
_NUMBERS = ["--date-column", "none"]


@dataclass
class TimeColumns:
    """Either `numbers`, or the `day` in one column or in parts from the year on, with a clock.

    `clock` has a column for each of: clock, the keys of `PARTS`, half, zone; in that order.
    `ahead` is the offset from UTC that a header gives, in minutes.
    """

    numbers: int | None = None
    day: tuple[int, ...] = ()
    clock: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    ahead: int = 0

    @property
    def all(self) -> list[int]:
        return [*self.day, *self.clock.values()] if self.numbers is None else [self.numbers]


def choose_time(survey: Survey, reading: Reading) -> TimeColumns:
    time = named = survey.named(reading.time_column, "--time-column")
    date = survey.named(reading.date_column, "--date-column")
    day = () if date is None else _day_parts(survey, date) or (date,)
    if not day and reading.time_column is None:
        usual = survey.find(names.TIME) or survey.find(names.OTHER_TIME)
        time = survey.only(usual, "the time", "--time-column")
    if time is not None and survey.kind(time) in ("date", "stamp"):
        day, time = (time,), None
    elif time is not None and (parts := _day_parts(survey, time)):
        day, time = parts, None
    elif not day and reading.date_column is None:
        day = _day_for(survey, time, named is not None)
    if len(day) == 1 and time is None and survey.kind(day[0]) in ("whole", "decimal"):
        time, day = day[0], ()
        _refuse_unused(survey, TimeColumns(time), survey.of_kind("clock"), reading)
        if all(re.fullmatch(r"\d{4}\.([0-2]\d\d|3[0-6]\d)", x) for x in survey.sample(time)):
            raise NeedsOptions(
                f"{survey.quoted([time])} may give the day of the year; write that as 2024-031. "
                "To take the numbers as years",
                *(*_NUMBERS, "--time-column", survey.header[time]),
                copy=False,
            )
    if not day:
        if time is None:
            found = survey.find(f".*({_CLOCK_WORDS}|{_DATE_WORDS}).*")
            guess = survey.header[found[0]] if found else "NAME"
            raise NeedsOptions("no column for the time", "--time-column", guess)
        if reading.date_column is None:
            _refuse_lone_part(survey, time)
        return TimeColumns(time)
    # Which of two clocks counts is for the user to say.
    if named is None and survey.kind(day[0]) == "stamp":
        time = None
    chosen = TimeColumns(day=day)
    if not _dates_alone(reading):
        _add_clock(survey, chosen, time)
        _add_header_zone(survey, chosen, reading)
        _refuse_unused(survey, chosen, _unused_parts(survey, chosen), reading)
    return chosen


def _dates_alone(reading: Reading) -> bool:
    return (reading.time_column or "").lower() == "none"


def _day_for(survey: Survey, time: int | None, named: bool) -> tuple[int, ...]:
    """The day's columns, if `time` is a time of day or there is no such column."""
    usual = survey.find(names.DATE)
    numbers = time is not None and survey.kind(time) != "clock" and not _is_bare_clock(survey, time)
    if time is not None and numbers:
        beside = usual or _day_parts(survey)
        if beside and not named:
            raise NeedsOptions(
                f"the time is ambiguous: {survey.quoted([time])} is no time of day, but there is "
                f"also the date {survey.quoted(beside)}. Write a time of day as 09:55:30, or take "
                "the date alone with --time-column none. To take the numbers alone as the times",
                *_NUMBERS,
                copy=False,
            )
        return ()
    found = usual or ([] if _day_parts(survey) else _dated(survey, time))
    if time is not None:
        found = [each for each in found if _stem(survey, each) == _stem(survey, time)] or found
    found.sort(key=lambda each: bool(re.search(f"{_BOOKKEEPING}|rpt|report", survey.names[each])))
    date = survey.only(found, "the date", "--date-column")
    day = _day_parts(survey) if date is None else (date,)
    if time is not None and not day:
        first = survey.sample(time)[0]
        if survey.kind(time) == "clock":
            raise NeedsOptions(
                f"{quoted(first)} in {survey.quoted([time])} is a time of day, and no column has "
                "its date",
                "--date-column",
                "NAME",
            )
        if _has_leading_zeros(survey, time):
            raise NeedsOptions(
                f"{survey.quoted([time])} looks like a time of day, and no column has its date. "
                "Name one with --date-column or, to take its numbers as the times",
                *_NUMBERS,
            )
    return day


def _refuse_lone_part(survey: Survey, time: int) -> None:
    """For numbers that are a year, a day or a clock, among parts that make no whole date."""
    pattern = f".*(year|month|day|hour|minute)|{names.YEAR}|{_MONTH}|{_DAY}|{_DAY_OF_YEAR}"
    parts = [each for each in survey.find(pattern) if _whole(survey, each)]
    if (others := {*parts} - {time}) and (time in parts or _is_bare_clock(survey, time)):
        raise NeedsOptions(
            f"{survey.quoted([time])} seems one part of the time, with {survey.quoted(others)}. "
            "Call the date's columns year, month and day. To take its numbers alone as the times",
            *_NUMBERS,
            copy=False,
        )


def _dated(survey: Survey, time: int | None) -> list[int]:
    """The columns whose cells are dates. Bare digits need a name that says so too."""
    bare_clock = time is not None and survey.kind(time) != "clock"
    return [
        each
        for each in survey.of_kind(*(["date"] if bare_clock else ["date", "stamp"]))
        if not survey.sample(each)[0].isdigit()
        or re.search(f"{_DATE_WORDS}|{_CLOCK_WORDS}|yy", survey.names[each])
    ]


def _day_parts(survey: Survey, year: int | None = None) -> tuple[int, ...]:
    """Year, month and day, or year and day of the year, under names that start alike."""
    sets: dict[int, tuple[int, ...]] = {}
    for each in survey.find(f".*({names.YEAR})") if year is None else [year]:
        prefix, found = _stem(survey, each), [each]
        if not re.search(f"({names.YEAR})$", survey.names[each]):
            continue
        for pattern in (_MONTH, _DAY):
            found += _next_part(survey, found, prefix, pattern)
        if len(found) < 3:
            late = [i for i in found[1:] if max(_whole(survey, i), default=0) > 31]
            found = [each, *(_next_part(survey, [each], prefix, _DAY_OF_YEAR) or late)]
        if len(found) > 1:
            sets[each] = tuple(found)
    plain = [each for each in sets if not _stem(survey, each)]
    first = survey.only(plain or list(sets), "the date", "--date-column")
    return () if first is None else sets[first]


def _next_part(survey: Survey, used: list[int], prefix: str, pattern: str) -> list[int]:
    """The column of this part that is nearest the last one, since `mm` may be either of two."""
    found = survey.find(f"({re.escape(prefix)})?({pattern})")
    if pattern in _SHORT and used[-1] + 1 in survey.find(_SHORT[pattern]):
        found.append(used[-1] + 1)
    found = [each for each in found if each not in used and survey.sample(each)]
    return sorted(found, key=lambda each: (abs(each - used[-1]), -each))[:1]


def _add_clock(survey: Survey, chosen: TimeColumns, time: int | None) -> None:
    day, clock = chosen.day[0], chosen.clock
    stem = _stem(survey, day)
    if time is None and survey.kind(day) != "stamp":
        clocks = _clocks(survey, chosen)
        alike = [each for each in clocks if _stem(survey, each) == stem]
        clocks = alike or [each for each in clocks if not re.search(_SPAN, survey.names[each])]
        time = survey.only(clocks, "the time of day", "--time-column")
    if time is not None:
        clock["hour" if _is_hour(survey, time) else "clock"] = time
    for part in list(PARTS)[_resolution(survey, chosen) :]:
        found = _next_part(survey, chosen.all, stem, PARTS[part])
        # Further on, `seconds` beside a written clock may well be a duration.
        if part != "hour" and "hour" not in clock and found != [chosen.all[-1] + 1]:
            found = []
        if found and survey.kind(found[0]) in ("whole", "decimal"):
            clock[part] = found[0]
        elif part != "millisecond":
            break
    if not _resolution(survey, chosen):
        return
    last = chosen.all[-1]
    letters = [each for each in survey.find("ap|ampm|amorpm|merid.*") if survey.sample(each)]
    if last + 1 < len(survey.names) and {*survey.sample(last + 1)} == {"A", "P"}:
        letters.append(last + 1)
    if halves := survey.of_kind("half") or letters:
        clock["half"] = last = min(halves, key=lambda each: (each < last, abs(each - last)))
    if last + 1 in _zones(survey, chosen) and all(map(ZONE.fullmatch, survey.sample(last + 1))):
        clock["zone"] = last + 1


def _clocks(survey: Survey, chosen: TimeColumns) -> list[int]:
    """The columns that hold a time of day, unless their names pair them with another date."""
    taken = {_stem(survey, each) for each in survey.of_kind("date")} - {
        _stem(survey, chosen.day[0])
    }
    bare = [each for each in survey.find(f".*({_CLOCK_WORDS}).*") if _is_hhmm(survey, each)]
    found = sorted({*survey.of_kind("clock"), *bare} - {*chosen.all})
    return [each for each in found if _stem(survey, each) not in taken - {""}]


def _resolution(survey: Survey, chosen: TimeColumns) -> int:
    """How many of `PARTS` the chosen columns give."""
    if parts := [k for k, part in enumerate(PARTS, 1) if part in chosen.clock]:
        return max(parts)
    column = chosen.clock.get("clock", chosen.day[0])
    if "clock" not in chosen.clock and survey.kind(column) != "stamp":
        return 0
    pattern = CLOCK if "clock" in chosen.clock else STAMP
    stamps = list(filter(None, map(pattern.fullmatch, survey.sample(column))))
    if any(each["fraction"] for each in stamps):
        return len(PARTS)
    return 3 if any(each["second"] for each in stamps) else 2


def _unused_parts(survey: Survey, chosen: TimeColumns) -> list[int]:
    day, resolution = chosen.day[0], _resolution(survey, chosen)
    stem, own = re.escape(_stem(survey, day)), re.escape(survey.names[chosen.all[-1]])
    finer = [*list(PARTS.values())[resolution:], f"{own}(decimals?|frac.*)"]
    found = survey.find(f"({stem})?({'|'.join(finer)})")
    found = [each for each in found if survey.kind(each) in ("whole", "decimal")]
    if not resolution:
        stamps = survey.of_kind("stamp")
        found += [each for each in stamps if not re.search(_BOOKKEEPING, survey.names[each])]
        found += survey.of_kind("half") + _clocks(survey, chosen)
        named = survey.find(f".*({_CLOCK_WORDS}).*")
        for each in survey.of_kind("whole", "decimal", "text"):
            cells = survey.sample(each)
            if (each in named and cells and cells[0][0].isdigit()) or _may_be_clock(
                survey, each, chosen
            ):
                found.append(each)
    else:
        found += _zones(survey, chosen)
        if not chosen.clock.keys() - {"half", "zone"} and day not in survey.find(names.TIME):
            found += _clocks(survey, chosen)
    return sorted({*found} - {*chosen.all})


def _refuse_unused(
    survey: Survey, chosen: TimeColumns, unused: list[int], reading: Reading
) -> None:
    """Naming the column that has the clock says that the others are no part of the time."""
    if not unused or _dates_alone(reading):
        return
    first, clock = unused[0], next(iter(chosen.clock.values()), chosen.all[0])
    problem = f"{survey.quoted(unused)} may be part of the time, beside {survey.quoted(chosen.all)}"
    has_clock = bool(chosen.day and _resolution(survey, chosen))
    if has_clock and reading.time_column is not None:
        chosen.notes = (f"{problem}, and is not used",)
        return
    leave = ["--time-column", survey.header[clock] if has_clock else "none"]
    if (
        not chosen.clock
        and chosen.day
        and (survey.kind(first) == "clock" or _is_hhmm(survey, first))
    ):
        raise NeedsOptions(
            f"{problem}. If it is not, give {' '.join(leave)}. If it is the time of day",
            *("--date-column", survey.header[chosen.day[0]]),
            *("--time-column", survey.header[first]),
            copy=not has_clock and (survey.kind(first) == "clock" or first == chosen.day[-1] + 1),
        )
    if survey.kind(first) == "stamp":
        problem += f". If it is not, give {' '.join(leave)}. If it is the whole time"
        raise NeedsOptions(problem, "--time-column", survey.header[first])
    raise NeedsOptions(
        f"{problem}, and cannot be joined to it. If it is, write the whole time in one column, "
        "such as 2024-01-31 13:45:00.25+09:00. If it is not",
        *leave,
        copy=False,
    )


def _zones(survey: Survey, chosen: TimeColumns) -> list[int]:
    """The columns that may give a zone other than UTC to times that have none."""
    clock = chosen.clock.get("clock", chosen.day[0])
    if _is_zoned(survey, clock) or _header_zone(survey.header[clock]).startswith("UTC"):
        return []
    zone = rf"[A-Z]\w+/[A-Z].*|{_ABBREVIATION}|{_OFFSET}|[-+]\d\d:?\d\d"
    found = survey.find(_ZONE_NAME)
    for each in survey.find(_MAYBE_ZONE_NAME):
        cells = {*survey.sample(each)}
        if len(cells) > 1 or any(re.fullmatch(zone, cell) for cell in cells):
            found.append(each)
    return [i for i in found if not all(re.fullmatch(_UTC, x, re.I) for x in survey.sample(i))]


def _is_zoned(survey: Survey, column: int) -> bool:
    zoned = r"\d\s?(Z|UTC|GMT)$|:\d\d[.\d]*\s?[-+]\d\d"
    return all(re.search(zoned, each) for each in survey.sample(column))


def _header_zone(name: str) -> str:
    """'UTC', 'UTC+540' with the offset in minutes, 'LOCAL', another zone's name, or ''."""
    name = name[:200].upper()
    if offset := re.search(_OFFSET, name):
        sign, hours, minutes = offset.groups("0")
        return f"UTC{'+' if sign == '+' else '-'}{60 * int(hours) + int(minutes)}"
    if re.search(r"((?<!O)UTC|GMT)(?!\s?[-+−]\s?\d)", name):
        return "UTC"
    regions = r"(AFRICA|AMERICA|ASIA|AUSTRALIA|EUROPE|PACIFIC|US)/\w+"
    other = re.search(
        rf"(?<![A-Z])({_ABBREVIATION}|{regions})\W*$|(?<!\d)[-+−][\d.,:]+\)$|LOCAL", name
    )
    return other[0].strip(" )]") if other else ""


def _add_header_zone(survey: Survey, chosen: TimeColumns, reading: Reading) -> None:
    """A header's offset counts. Local time, like a time with no zone, is taken as UTC."""
    clock = next(iter(chosen.clock.values()), chosen.day[0])
    zones = {_header_zone(survey.header[each]) for each in chosen.all} - {""}
    utc = {each for each in zones if each.startswith("UTC")}
    if len(zones) > 1 and "UTC" in zones and not (reading.date_column and reading.time_column):
        raise NeedsOptions(
            f"{survey.quoted(chosen.all)} are in different time zones, so a clock may be of "
            "another day. Name a date and a time of one zone",
            *("--date-column", "NAME", "--time-column", "NAME"),
            copy=False,
        )
    if not _resolution(survey, chosen) or _is_zoned(survey, clock) or "zone" in chosen.clock:
        return
    if len(utc) == 1:
        chosen.ahead = int(utc.pop()[3:] or 0)
    elif zones - {"LOCAL"} and reading.time_column is None:
        raise NeedsOptions(
            f"{survey.quoted(chosen.all)} names a time zone that is not read. Write it in the "
            "header as an offset, such as (UTC+9). To take the times as UTC",
            *("--time-column", survey.header[clock]),
            copy=False,
        )


def _stem(survey: Survey, column: int) -> str:
    """The name without what says date or time: 'report' for REPORT_DATE and REPORT_TIME."""
    return re.sub(f"{_CLOCK_WORDS}|{_DATE_WORDS}|({names.YEAR})$", "", survey.names[column])


def _whole(survey: Survey, column: int) -> list[int]:
    cells = [re.sub(r"\.0$|(?<=^\d{6})\.\d*$", "", each) for each in survey.sample(column)]
    return list(map(int, cells)) if all(re.fullmatch(r"[0-9]{1,6}", x) for x in cells) else []


def _has_leading_zeros(survey: Survey, column: int) -> bool:
    return any(re.fullmatch(r"0\d{3}(\d\d(\.\d*)?)?", each) for each in survey.sample(column))


def _is_hhmm(survey: Survey, column: int) -> bool:
    """Whether nearly all cells read as 955, 0955 or 095530, and some cell as nothing shorter."""
    numbers = _whole(survey, column)
    if max(numbers, default=0) < 100 and not (numbers and _has_leading_zeros(survey, column)):
        return False
    if any(len(each.partition(".")[0]) > 4 for each in survey.sample(column)):
        valid = [n <= 240000 and n // 100 % 100 < 60 and n % 100 <= 60 for n in numbers]
    else:
        valid = [n <= 2400 and n % 100 < 60 for n in numbers]
    return sum(valid) > 0.9 * len(valid)


def _may_be_clock(survey: Survey, column: int, chosen: TimeColumns) -> bool:
    """Whatever its name. A year or a run of row numbers spans less than an hour."""
    numbers, follows = _whole(survey, column), column == max(chosen.day) + 1
    if not numbers or re.search(f"({names.YEAR})$", survey.names[column]):
        return False
    if _is_hhmm(survey, column):
        return follows or _has_leading_zeros(survey, column) or max(numbers) - min(numbers) >= 45
    return follows and (max(numbers) == 23 or (len(chosen.day) > 1 and max(numbers) < 24))


def _is_hour(survey: Survey, column: int) -> bool:
    named = re.search(f"({PARTS['hour']})$", survey.names[column])
    return bool(named) and survey.kind(column) != "clock" and not _is_hhmm(survey, column)


def _is_bare_clock(survey: Survey, column: int) -> bool:
    if _is_hour(survey, column):
        return (
            0 < max(_whole(survey, column), default=0) <= 24 and survey.names[column][:4] != "time"
        )
    counted = survey.names[column] in ("t", "ts", "tday", "tdays")
    return _is_hhmm(survey, column) and (not counted or _has_leading_zeros(survey, column))
