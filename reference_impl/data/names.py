"""What columns are usually called. Each pattern is for a name in the form that `plain` gives."""

import re
from collections.abc import Sequence

_UNIT = "(deg|degrees|km|m)?"
_CLOCK = "(utc|gmt|local|[a-z]{1,2}[sd]t|iso|ofday|days?|hours?|s|sec|seconds?|ms)?"
TIME = f"t|ts|tdays?|(origin|event|utc|local)?(time|timestamp|datetime){_CLOCK}"
OTHER_TIME = "times|timesincestart"
DATE = f"(origin|event|utc|local)?date{_CLOCK}"
YEAR = "years?|yr|yyyy|yy|jahr|anno|année|año"
LONGITUDE, LATITUDE = f"(longitude|long?|lng){_UNIT}", f"(latitude|lat){_UNIT}"
X, Y = f"(x|xcoord|xcoordinate|easting){_UNIT}", f"(y|ycoord|ycoordinate|northing){_UNIT}"
SEQUENCE = "(seq|sequence|series|episode|reali[sz]ation|trajectory)(id|idx|index|no|num|number)?"
# For each mark that is taken unasked, its columns in order of preference.
MARKS = {
    "magnitude": ("magnitudes?|mags?", "mw", "ml"),
    "type": ("type|typeevent|eventtype", "marks?|types|eventtypes"),
}
_ROLES = (f"{TIME}|{OTHER_TIME}", DATE, YEAR, LONGITUDE, LATITUDE, X, Y, SEQUENCE)


def plain(name: str) -> str:
    """The name without case, punctuation or a unit in brackets: 'Time (UTC)' is 'time'."""
    return re.sub(r"\([^()]*\)|\[[^][]*\]|[\W_]", "", name.casefold())


def is_longitude(name: str) -> bool:
    return bool(re.fullmatch(LONGITUDE, plain(name)))


def usual_marks(columns: Sequence[str]) -> dict[str, int]:
    """The position of the column that holds each usual mark, if one does."""
    names, found = list(map(plain, columns)), dict[str, int]()
    for mark, patterns in MARKS.items():
        for pattern in patterns:
            for i in (i for i, name in enumerate(names) if re.fullmatch(pattern, name)):
                found.setdefault(mark, i)
    return found


def resemblance(cells: Sequence[str], named: Sequence[str]) -> int:
    """How many usual or `named` columns a line has: a measure of whether it is the header."""
    names = set(map(plain, cells))
    usual = sum(any(map(re.compile(each).fullmatch, names)) for each in _ROLES)
    return usual + len(usual_marks(cells)) + len(names & {*map(plain, named)})
