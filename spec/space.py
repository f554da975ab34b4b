"""The space of an event: coordinates on a domain, then marks.

A point is W floats, the coordinates and then the forecast marks. Category k is the number k, and
has the counting measure of the cell [k, k + 1).

Inside the kit a sequence is *packed*: its `locations` are whole points (n, W), and its `marks` are
only the unscored ones. So no check or metric needs to know which columns there are.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from stppcheck.spec.contract import Bools, Box, EventSequence, Floats
from stppcheck.spec.errors import AdapterError, InputError


@dataclass(frozen=True)
class Mark:
    """A number from `low` to `high` or, if there are `classes`, one of 0 to `classes` − 1."""

    name: str
    low: float = -np.inf
    high: float = np.inf
    classes: int = 0
    labels: tuple[str, ...] = ()

    @classmethod
    def declared(cls, name: str, value: Any) -> Mark:
        match value:
            case int() | np.integer() if value > 0:
                return cls(name, 0, int(value), int(value))
            case [str(), *_] if len({*map(str, value)}) == len(value):
                return cls(name, 0, len(value), len(value), tuple(map(str, value)))
            case [int() | float() | np.number() as low, int() | float() | np.number() as high]:
                if low < high:
                    return cls(name, float(low), float(high))
        raise AdapterError(
            f"marks[{name!r}] is {value!r}; expected a number of categories, a list of their "
            "labels, or an interval (low, high)"
        )

    @property
    def declaration(self) -> Any:
        return list(self.labels) or self.classes or (self.low, self.high)

    def allows(self, values: Floats) -> Bools:
        if self.classes:
            return np.asarray((values >= 0) & (values < self.classes) & (values % 1 == 0))
        return np.asarray(np.isfinite(values) & (values >= self.low) & (values <= self.high))

    def numbers(self, sequence: EventSequence) -> NDArray[Any]:
        """This mark's column, with each label's number in its place."""
        if self.name not in sequence.marks:
            found = ", ".join(sequence.marks) or "none"
            _refuse(
                sequence,
                f"the adapter reads the mark {self.name!r}, which is missing (the marks here: "
                f"{found}). Name a table's column with --mark {self.name}=COLUMN",
            )
        given = values = sequence.marks[self.name]
        if given.dtype.kind in "UO" or (
            self.labels and np.isin(given.astype(str), self.labels).all()
        ):
            number = {label: k for k, label in enumerate(self.labels)}
            values = np.array([number.get(str(each), np.nan) for each in given.tolist()])
        if not (allowed := self.allows(values)).all():
            event = int(np.argmin(allowed))
            expected = f"{self.low:g} to {self.high - bool(self.classes):g}"
            if self.labels:
                expected = ", ".join(self.labels[:8]) + ", …" * (self.classes > 8)
            reason = f"{self.name} is {given[event]}; the adapter takes {expected}"
            _refuse(sequence, reason + self._remedy(given[~allowed]), event)
        return values.astype(np.int64) if self.classes else values

    def _remedy(self, new: NDArray[Any]) -> str:
        """What to do about categories that the adapter does not know."""
        if self.labels:
            labels = sorted({*self.labels, *map(str, new)})
            every = repr(labels) if len(labels) <= 12 else "[EVERY LABEL]"
        elif self.classes and new.dtype.kind == "i" and new.min() >= 0:
            every = str(new.max() + 1)
        else:
            return ""
        marks = f"{{{self.name!r}: {every}}}"
        return (
            ". Merge rare categories in the catalogue, so that the training data has each. Or "
            f"declare them all in an adapter that forecasts them: marks = {marks}. For `uniform`, "
            "give --adapter a file with these lines (and likewise for `multivariate`):\n"
            "  from stppcheck.adapters.presets.uniform import Uniform\n"
            "  class EveryCategory(Uniform):\n"
            f"      def forecast(self, marks): return super().forecast(marks | {marks})"
        )


@dataclass(frozen=True)
class Space:
    """`box` bounds the domain, which is all of it unless there is a shapely `polygon`."""

    dimensions: int = 2
    box: Box | None = None
    polygon: Any = None
    marks: tuple[Mark, ...] = ()
    unscored: tuple[Mark, ...] = ()

    @classmethod
    def declared(
        cls, dimensions: Any = 2, domain: Any = None, marks: Any = None, unscored_marks: Any = ()
    ) -> Space:
        """From an adapter's attributes of these names."""
        marks = {} if marks is None else marks
        if not isinstance(dimensions, int | np.integer) or dimensions not in range(4):
            raise AdapterError(f"dimensions is {dimensions!r}; expected 0, 1, 2 or 3")
        if not isinstance(marks, Mapping):
            raise AdapterError(f'marks is {marks!r}; expected a mapping such as {{"type": 7}}')
        unscored = [unscored_marks] if isinstance(unscored_marks, str) else list(unscored_marks)
        for name in set(unscored) & set(marks):
            raise AdapterError(f"{name!r} is in both marks and unscored_marks")
        return cls(
            int(dimensions),
            *_domain(domain, int(dimensions)),
            tuple(Mark.declared(*each) for each in marks.items()),
            tuple(map(Mark, unscored)),
        )

    @property
    def width(self) -> int:
        return self.dimensions + len(self.marks)

    @property
    def names(self) -> list[str]:
        return [*"xyz"[: self.dimensions], *(each.name for each in self.marks)]

    @cached_property
    def classes(self) -> NDArray[np.int64]:
        """(W,): each column's number of categories, and 0 where it is continuous."""
        return np.array([0] * self.dimensions + [each.classes for each in self.marks], np.int64)

    @cached_property
    def bounds(self) -> Floats:
        """(2, W): each column's lower and upper end, which may be infinite."""
        sides = self.box or [(-np.inf, np.inf)] * self.dimensions
        both = [*sides, *((each.low, each.high) for each in self.marks)]
        return np.array(both, dtype=np.float64).reshape(-1, 2).T

    @cached_property
    def of_places(self) -> Space:
        return Space(self.dimensions, self.box, self.polygon)

    @cached_property
    def categories(self) -> Floats:
        """(K, marks): every combination of the marks, which must all be categories."""
        sizes = [each.classes for each in self.marks]
        return np.indices(sizes, dtype=np.float64).reshape(len(sizes), prod(sizes)).T

    def with_each_category(self, places: Floats) -> Floats:
        """Points (..., K, W): each of the places (..., D) with each of the `categories`."""
        points = np.empty((*places.shape[:-1], len(self.categories), self.width))
        points[..., : self.dimensions] = places[..., None, :]
        points[..., self.dimensions :] = self.categories
        return points

    def contains(self, points: Floats) -> Bools:
        """Which points (..., W) lie in the space. An edge belongs to it."""
        low, high = self.bounds[:, : self.dimensions]
        places = points[..., : self.dimensions]
        inside = np.asarray(((places >= low) & (places <= high)).all(axis=-1))
        if self.polygon is not None:
            from shapely import intersects_xy, prepare

            prepare(self.polygon)
            inside &= intersects_xy(self.polygon, places[..., 0], places[..., 1])
        for column, mark in enumerate(self.marks, self.dimensions):
            inside &= mark.allows(points[..., column])
        return inside

    def labelled_as(self, data: Sequence[EventSequence], fitted: bool) -> Space:
        """With the data's labels in alphabetical order, for each mark that lists none.

        A model that is not `fitted` on this data has a numbering of its own, which the order can
        match only if every label occurs.
        """

        def labelled(mark: Mark, forecast: bool) -> Mark:
            columns = [each.marks[mark.name] for each in data if mark.name in each.marks]
            labels = sorted({str(x) for each in columns if each.dtype.kind in "UO" for x in each})
            if mark.labels or not labels or (forecast and not mark.classes):
                return mark
            if forecast and (
                len(labels) > mark.classes or (len(labels) < mark.classes and not fitted)
            ):
                _refuse(
                    data[0],
                    f"the data has {len(labels)} labels for {mark.name}, and the adapter "
                    f"{mark.classes} categories. List their labels in the model's order, as in "
                    f"marks = {{{mark.name!r}: [{labels[0]!r}, ...]}}",
                )
            classes = mark.classes or len(labels)
            return Mark(mark.name, 0, classes, classes, tuple(labels))

        return replace(
            self,
            marks=tuple(labelled(each, True) for each in self.marks),
            unscored=tuple(labelled(each, False) for each in self.unscored),
        )

    def pack(self, sequences: Sequence[EventSequence]) -> list[EventSequence]:
        """Data as it was read, with the declared columns alone; refused if it does not fit."""
        return list(map(self._pack, sequences))

    def unpack(self, sequences: Sequence[EventSequence]) -> Sequence[EventSequence]:
        """Packed sequences, as an adapter is given them."""
        return list(map(self._unpack, sequences)) if self.marks else sequences

    def describe(self) -> dict[str, Any]:
        """The arguments of `declared`, as results and certificates record them."""
        return {
            "dimensions": self.dimensions,
            "domain": self.box if self.polygon is None else self.polygon.__geo_interface__,
            "marks": {each.name: each.declaration for each in self.marks},
            "unscored_marks": [each.name for each in self.unscored],
        }

    def _pack(self, sequence: EventSequence) -> EventSequence:
        found = sequence.locations.shape[1]
        if self.dimensions and len(sequence) and found != self.dimensions:
            _refuse(
                sequence,
                f"the events have {found or 'no'} coordinates, and the adapter's `dimensions` is "
                f"{self.dimensions}",
            )
        places = sequence.locations[:, : self.dimensions].reshape(len(sequence), self.dimensions)
        if not len(sequence):
            marks = {each.name: np.empty(0) for each in self.unscored}
            return replace(sequence, locations=np.empty((0, self.width)), marks=marks)
        if self.polygon is not None and not (inside := self.of_places.contains(places)).all():
            event = int(np.argmin(inside))
            where = ", ".join(f"{each:.7g}" for each in places[event])
            _refuse(sequence, f"({where}) lies outside the adapter's region", event)
        points = np.column_stack([places, *(each.numbers(sequence) for each in self.marks)])
        marks = {each.name: each.numbers(sequence) for each in self.unscored}
        return replace(sequence, locations=points, marks=marks)

    def _unpack(self, sequence: EventSequence) -> EventSequence:
        points = sequence.locations
        marks = {
            mark.name: points[:, column].astype(np.int64) if mark.classes else points[:, column]
            for column, mark in enumerate(self.marks, self.dimensions)
        }
        marks.update(sequence.marks)
        places = points[:, : self.dimensions]
        return EventSequence(sequence.times, places, marks, sequence.window, sequence.source)


PLANE = Space()


def _refuse(sequence: EventSequence, reason: str, event: int | None = None) -> NoReturn:
    where = [sequence.source.name or "the data"]
    if event is not None:
        where.append(f"event {event + 1} (time {sequence.times[event]:.10g})")
    raise InputError(f"{', '.join(where)}: {reason}")


def _domain(value: Any, dimensions: int) -> tuple[Box | None, Any]:
    """The box and the polygon that a `domain` stands for."""
    if value is None:
        return None, None
    if isinstance(value, Mapping) or hasattr(value, "__geo_interface__"):
        polygon = _polygon(getattr(value, "__geo_interface__", value), dimensions)
        x0, y0, x1, y1 = polygon.bounds
        return ((x0, x1), (y0, y1)), polygon
    try:
        box = tuple((low, high) for low, high in np.array(value, np.float64, ndmin=2).tolist())
        if len(box) == dimensions and all(-np.inf < low < high < np.inf for low, high in box):
            return box, None
    except (TypeError, ValueError):
        pass
    sides = ", ".join(f"({axis}0, {axis}1)" for axis in "xyz"[:dimensions])
    raise AdapterError(f"domain is {value!r}; expected None, a box ({sides}), or a GeoJSON polygon")


def _polygon(geometry: Mapping[str, Any], dimensions: int) -> Any:
    import shapely

    try:
        parts = [each.get("geometry", each) for each in geometry.get("features", [geometry])]
        shapes = list(map(shapely.geometry.shape, parts))
    except (
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        shapely.errors.ShapelyError,
    ) as error:
        raise AdapterError(f"domain is not GeoJSON: {error}") from None
    for each in shapes:
        if not each.is_valid:
            raise AdapterError(f"domain is no valid polygon: {shapely.is_valid_reason(each)}")
    polygon = shapely.union_all(shapes)
    if dimensions != 2 or polygon.geom_type not in ("Polygon", "MultiPolygon"):
        raise AdapterError(
            "a GeoJSON domain is a Polygon or MultiPolygon, and needs dimensions = 2"
        )
    return polygon
