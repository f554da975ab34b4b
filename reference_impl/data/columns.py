"""Which columns of a catalogue hold the time, the place and the sequence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from stppcheck.reference_impl.data.events import quoted
from stppcheck.reference_impl.data.marks import usual_marks
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.errors import InputError

# Each pattern is matched against a column's name in the form that `_plain` gives.
_UNIT = "(deg|degrees|km|m)?"
_CLOCK = "(utc|gmt|local|[a-z]{1,2}[sd]t|iso|ofday|days?|hours?|s|sec|seconds?|ms)?"
_TIME = f"t|ts|tdays?|(origin|event|utc|local)?(time|timestamp|datetime){_CLOCK}"
_DATE = f"(origin|event|utc|local)?date{_CLOCK}"
_DAY_PARTS = ("year|yr|yyyy", "month|mon?", "day|dy|dd")
_CLOCK_PARTS = ("hours?|hr|hh", "minutes?|min?|mn|mm", "seconds?|sec|ss?")
_LONGITUDE, _LATITUDE = f"(longitude|long?|lng){_UNIT}", f"(latitude|lat){_UNIT}"
_X, _Y = f"(x|xcoord|xcoordinate|easting){_UNIT}", f"(y|ycoord|ycoordinate|northing){_UNIT}"
_SEQUENCE = "(seq|sequence|series|episode|reali[sz]ation|trajectory)(id|idx|index|no|num|number)?"


@dataclass(frozen=True)
class Columns:
    """Positions in the header. `date` and `time` are each none, one column, or its parts."""

    date: tuple[int, ...]
    time: tuple[int, ...]
    axes: tuple[int, ...]
    marks: dict[str, int]
    sequence: int | None
    geographic: bool


def choose_columns(header: Sequence[str], reading: Reading) -> Columns:
    """The columns that `reading` names, or else the only ones that the header can mean."""
    names = _Header(header)
    date, time = _time_columns(names, reading)
    axes, geographic = _place_columns(names, reading)
    if reading.sequence_column is None:
        sequence = names.only(_SEQUENCE, "the sequence", "--sequence-column")
    elif reading.sequence_column.lower() == "none":
        sequence = None
    else:
        sequence = names.named(reading.sequence_column, "--sequence-column")
    if len({*date, *time, *axes}) < len(date) + len(time) + len(axes):
        raise InputError("the time, x and y must be different columns")
    marks = usual_marks(header) | {k: names.named(v, "--mark") for k, v in reading.marks.items()}
    unread = set(range(len(header))) - {*date, *time, *axes, sequence, *marks.values()}
    if len(axes) < 2 and unread and not reading.axes and reading.place_column != "none":
        raise names.missing(
            "y" if axes else "x", "--x-column and --y-column, or --place-column none"
        )
    return Columns(date, time, axes, marks, sequence, geographic)


def resemblance(header: Sequence[str]) -> int:
    """How many kinds of known column a line names: a measure of whether it is the header."""
    names = _Header(header)
    return sum(bool(names.find(each)) for each in (_TIME, _DATE, _LONGITUDE, _LATITUDE, _X, _Y))


def is_longitude(name: str) -> bool:
    return bool(re.fullmatch(_LONGITUDE, _plain(name)))


def _plain(name: str) -> str:
    """The name without case, punctuation or a unit in brackets: 'Time (UTC)' is 'time'."""
    return re.sub(r"\([^()]*\)|\[[^][]*\]|[\W_]", "", name.casefold())


class _Header:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        self.plain = [_plain(each) for each in names]

    def find(self, pattern: str) -> list[int]:
        matches = re.compile(pattern).fullmatch
        return [i for i, each in enumerate(self.plain) if matches(each)]

    def only(self, pattern: str, role: str, option: str) -> int | None:
        found = self.find(pattern)
        if len(found) > 1:
            rivals = quoted([self.names[i] for i in found])
            raise InputError(f"{role} is ambiguous: the columns {rivals} all fit. Give {option}.")
        return found[0] if found else None

    def parts(self, patterns: Sequence[str]) -> tuple[int, ...]:
        """The columns of these parts of a time, up to the first part that is missing."""
        found = []
        for each in patterns:
            if (column := self.only(each, "the time", "--time-column")) is None:
                break
            found.append(column)
        return tuple(found)

    def named(self, name: str, option: str) -> int:
        found = [i for i, each in enumerate(self.names) if each == name]
        found = found or self.find(re.escape(_plain(name) or name))
        if len(found) != 1:
            problem = "several columns have" if found else "no column has"
            raise InputError(f"{option} is {name!r}, but {problem} that name: {quoted(self.names)}")
        return found[0]

    def missing(self, role: str, options: str) -> InputError:
        return InputError(f"no column for {role} among {quoted(self.names)}. Give {options}.")


def _time_columns(names: _Header, reading: Reading) -> tuple[tuple[int, ...], tuple[int, ...]]:
    if reading.time_column is not None:
        named = names.named(reading.time_column, "--time-column")
        others = [each for each in names.find(_DATE) if each != named]
        return tuple(others) if len(others) == 1 else (), (named,)
    date, time = (names.only(each, "the time", "--time-column") for each in (_DATE, _TIME))
    dates = names.parts(_DAY_PARTS) if date is None else (date,)
    if date is None and len(dates) < len(_DAY_PARTS):
        dates = ()
    if time is None and not dates:
        raise names.missing("the time", "--time-column")
    return dates, names.parts(_CLOCK_PARTS) if time is None else (time,)


def _place_columns(names: _Header, reading: Reading) -> tuple[tuple[int, ...], bool]:
    both = "--x-column and --y-column"
    if reading.axes or reading.place_column == "none":
        return tuple(names.named(each, "--x-column") for each in reading.axes), False
    geographic = bool(names.find(_LONGITUDE) or names.find(_LATITUDE))
    roles = {"longitude": _LONGITUDE, "latitude": _LATITUDE} if geographic else {"x": _X, "y": _Y}
    found = []
    for role, pattern in roles.items():
        if (column := names.only(pattern, role, both)) is None:
            if not geographic:
                break
            raise names.missing(role, both)
        found.append(column)
    return tuple(found), geographic
