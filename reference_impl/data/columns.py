"""Which columns of a catalogue hold the time, the place, the marks and the sequence."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from stppcheck.reference_impl.data import names, placeholders
from stppcheck.reference_impl.data.events import NeedsOptions
from stppcheck.reference_impl.data.survey import Survey
from stppcheck.reference_impl.data.table import matches
from stppcheck.reference_impl.data.time_columns import TimeColumns, choose_time
from stppcheck.reference_impl.reading import Reading
from stppcheck.reference_impl.text import printable
from stppcheck.spec.errors import InputError

Choice = TypeVar("Choice")

_LIKE_X, _LIKE_Y = r"lon|lng|east|^x|x$", r"lat|north|^y|y$"
_LIKE_PLACE = r"^lat|lat$|^lon|lon$|lng|itude$|coord|^east|^north|^[xy]$|^(pos|loc)(ition|ation)?$"
_NO_PLACE = (
    r"|.*(id|idx|index|time|mag|depth|count|price|amount|volume|size|duration).*|dt|t[01]|unnamed0"
)
_SOUTH_OR_WEST = r"(?i)([(\[][\s°º]*(deg[a-z]*)?[\s._]*|[\s_°º])(S|W|south|west)[\s)\]]*$"
_HEMISPHERE = r".*(ns|ew|hemi.*)|(lat|lon|lng).*"
_ARC = r"(lat|lon|lng).*(min|sec).*|(arc)?min(utes?)?.*|(lat|long?)[ms]"


@dataclass(frozen=True)
class Places:
    """A column for each of the `axes`, or one `cell` for both, in the `order` that is given."""

    axes: tuple[int, ...] = ()
    degrees: bool = False
    cell: int | None = None
    order: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def all(self) -> list[int]:
        return list(self.axes) if self.cell is None else [self.cell]


@dataclass(frozen=True)
class Columns:
    time: TimeColumns
    places: Places
    marks: dict[str, int]
    sequence: int | None


def choose_columns(survey: Survey, reading: Reading) -> Columns:
    """The columns that `reading` names, or else the only ones that the table can mean."""
    needs: list[NeedsOptions] = []

    def attempt(choose: Callable[[], Choice], otherwise: Choice) -> Choice:
        try:
            return choose()
        except NeedsOptions as need:
            needs.append(need)
            return otherwise

    time = attempt(lambda: choose_time(survey, reading), TimeColumns())
    sequence = attempt(lambda: _sequence(survey, reading), None)
    used = {*time.all, sequence} | {i for i, x in enumerate(survey.header) if _is_advised(x, needs)}
    marks = attempt(lambda: _marks(survey, reading, used), dict[str, int]())
    places = attempt(lambda: _places(survey, reading, used | {*marks.values()}), Places())
    if needs:
        header = printable(", ".join(repr(each[:60]) for each in survey.header[:200]))
        lines = "".join(f"\n  - {each}" for each in needs)
        raise NeedsOptions.of(f"{survey.table.name}:{lines}\nIts columns are {header}.", needs)
    if len({*time.all, *places.all}) < len(time.all) + len(places.all):
        raise InputError(f"{survey.table.name}: the time, x and y must be different columns")
    return Columns(time, places, marks, sequence)


def _is_advised(name: str, needs: list[NeedsOptions]) -> bool:
    return any(name in each.words for each in needs)


def _sequence(survey: Survey, reading: Reading) -> int | None:
    if reading.sequence_column is None:
        return survey.only(survey.find(names.SEQUENCE), "the sequence", "--sequence-column")
    return survey.named(reading.sequence_column, "--sequence-column")


def _marks(survey: Survey, reading: Reading, used: set[int | None]) -> dict[str, int]:
    marks = names.usual_marks(survey.header)
    if marks.get("magnitude") in (scales := survey.find("mw") + survey.find("ml")):
        gaps = {i: np.any(placeholders.magnitudes(survey.table.columns[i]), 0) for i in scales}
        marks["magnitude"] = min(scales, key=lambda each: np.count_nonzero(gaps[each]))
    for each in survey.find("m"):  # a magnitude to seismologists, and a mark to simulators
        if name := {"decimal": "magnitude", "whole": "type"}.get(survey.kind(each)):
            marks.setdefault(name, each)
    named = {}
    for name, column in reading.marks.items():
        try:
            named[name] = survey.named(column, "--mark")
        except NeedsOptions:
            raise NeedsOptions(
                f"--mark is {name}={column}, but no one column has that name"
            ) from None
    # A column that is named for one mark is not also taken for another.
    usual = {name: each for name, each in marks.items() if each not in {*used, *named.values()}}
    return {name: each for name, each in (usual | named).items() if each is not None}


def _places(survey: Survey, reading: Reading, used: set[int | None]) -> Places:
    if reading.axes:
        flags = ("--x-column", "--y-column", "--z-column")
        axes = tuple(each for each in map(survey.named, reading.axes, flags) if each is not None)
        return Places(axes, notes=tuple(_unread_parts(survey, axes[:2], used)))
    if reading.place_column is not None:
        name, order = reading.place_column, None
        if name.endswith((":xy", ":yx")):
            name, order = name[:-3], name[-2:]
        return Places(cell=survey.named(name, "--place-column"), order=order)
    degrees = bool(survey.find(names.LONGITUDE) or survey.find(names.LATITUDE))
    roles = ("longitude", "latitude") if degrees else ("x", "y")
    xs, ys = map(survey.find, (names.LONGITUDE, names.LATITUDE) if degrees else (names.X, names.Y))
    if len(xs) == len(ys) == 1:
        if degrees and (unread := _unread_parts(survey, (xs[0], ys[0]), used)):
            raise NeedsOptions(
                f"{'; '.join(unread)}. Write decimal degrees, negative to the south and west. "
                "To take the numbers as they stand",
                *("--x-column", survey.header[xs[0]], "--y-column", survey.header[ys[0]]),
                copy=False,
            )
        return Places((xs[0], ys[0]), degrees)
    cells = survey.of_kind("point", "pair")
    if not xs and not ys and len(points := survey.of_kind("point")) == 1:
        return Places(cell=points[0])
    numeric = [each for each in survey.of_kind("decimal", "whole") if each not in used]
    alike = [each for each in numeric if re.search(_LIKE_PLACE, survey.names[each])]
    unknown = [each for each in numeric if not re.fullmatch(_NO_PLACE, survey.names[each])]
    suspects = sorted({*alike, *unknown, *xs, *ys}, key=lambda i: survey.kind(i) != "decimal")
    if not cells and len(suspects) < 2 and not ys and not degrees and alike in ([], xs):
        return Places(tuple(xs))
    if len(xs) > 1 or len(ys) > 1:
        role, rivals = (roles[0], xs) if len(xs) > 1 else (roles[1], ys)
        problem = f"{role} is ambiguous: the columns {survey.quoted(rivals)} all fit"
    else:
        missing = " or ".join(
            role for role, found in zip(roles, (xs, ys), strict=True) if not found
        )
        problem = (
            f"no column for {missing}, but {survey.quoted(cells + suspects)} may hold places. "
            "If the events have none, give --place-column none. Otherwise"
        )
    if cells and not (xs and ys):
        raise NeedsOptions(problem, "--place-column", survey.header[cells[0]])
    x, y = (
        found or [i for i in alike + suspects if re.search(pattern, survey.names[i])]
        for found, pattern in ((xs, _LIKE_X), (ys, _LIKE_Y))
    )
    y = [each for each in y if each not in x[:1]]
    x_name, y_name = (survey.header[each[0]] if each else "NAME" for each in (x, y))
    raise NeedsOptions(problem, "--x-column", x_name, "--y-column", y_name)


def _unread_parts(survey: Survey, axes: tuple[int, ...], used: set[int | None]) -> list[str]:
    """What else in the table may give the longitude and latitude a sign, or minutes of arc."""
    cells, free = survey.table.columns, {*range(len(survey.names))} - {*used, *axes}
    signs = [each for each in axes if re.search(_SOUTH_OR_WEST, survey.header[each][:200])]
    for axis, plus, minus in zip(axes, ("E|east", "N|north"), ("W|west", "S|south"), strict=False):
        signs += [
            each
            for each in sorted(free & {axis - 1, axis + 1, *survey.find(_HEMISPHERE)})
            if all(re.fullmatch(f"{plus}|{minus}", x, re.I) for x in survey.sample(each))
            and matches(cells[each], minus).any()
            and not matches(cells[axis], "[-−].*|.*[SW]").any()
        ]
    arcs = []
    if all(survey.kind(each) == "whole" for each in axes):
        numeric = free & {*survey.of_kind("whole", "decimal")}
        after = {each + 1 for each in axes}
        arcs = sorted(after if len(after & numeric) == 2 else numeric & {*survey.find(_ARC)})
    return [
        f"{survey.quoted(found)} may give {what}, which is not read"
        for what, found in (("the hemisphere", signs), ("minutes or seconds of arc", arcs))
        if found
    ]
