"""The splits of one job, on one clock."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from stppcheck.reference_impl.data.dates import read_dates
from stppcheck.reference_impl.data.digest import content, fingerprint
from stppcheck.reference_impl.data.events import Events, quoted
from stppcheck.reference_impl.data.names import is_longitude
from stppcheck.reference_impl.data.records import one_time_unit
from stppcheck.reference_impl.data.sources import read_events
from stppcheck.reference_impl.data.ties import untied
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.errors import InputError

_COUNTS = {
    "incomplete_rows": "incomplete row(s) are left out",
    "delayed_events": "events are delayed, to separate ties",
}


class Splits(dict[str, list[EventSequence]]):
    """The checked sequences of each split, with what a job shows and records of their reading.

    Dates are days since `origin`, which all the splits share. `seed` decides how ties separate.
    """

    def __init__(self, read: Mapping[str, Events], reading: Reading, seed: int = 0) -> None:
        self._read, self._reading, self._seed = read, reading, seed
        self.day_zero = _day_zero(read.values(), reading)
        self.origin = _iso(self.day_zero)
        self.events = {split: self._in_days(each, self.day_zero) for split, each in read.items()}
        units = {each.time_unit: each.name for each in self.events.values() if each.time_unit}
        self.time_unit = one_time_unit(units)
        super().__init__({split: each.sequences() for split, each in self.events.items()})

    def describe(self, split: str) -> dict[str, Any]:
        """For a result file: which data this is. Compare two of these with `same_data`.

        `content` counts dates from the split's own day zero, whatever stands beside it.
        """
        sequences = alone = self[split]
        own_zero = _own_zero(self._read[split])
        if own_zero is not None and own_zero != self.day_zero:
            alone = self._in_days(self._read[split], own_zero).sequences()
        return {
            "sha256": fingerprint(sequences),
            "n_sequences": len(sequences),
            "n_events": sum(map(len, sequences)),
            "content": content(alone, _iso(own_zero)),
        }

    def record(self) -> dict[str, Any]:
        """For a result file: the clock, each table's columns, and the events dropped or moved."""
        columns = {split: dict(each.columns) for split, each in self._read.items() if each.columns}
        record: dict[str, Any] = {"time_unit": self.time_unit, "origin": self.origin}
        for split, each in self.events.items():
            for what, count in each.counts.items():
                record.setdefault(what, {})[split] = count
        return record | {"columns": columns}

    def notes(self) -> list[str]:
        """For the terminal: each choice that was made for the user."""
        notes = [note for each in self.events.values() for note in _notes(each, self.origin)]
        clock = [f"dates are days since {self.origin}"] if self.origin else []
        return list(dict.fromkeys(notes + clock))

    def _in_days(self, events: Events, zero: Any) -> Events:
        if (own := _own_zero(events)) is not None:
            if events.dated:
                times, windows = days(events.times, zero), days(events.windows, zero)
            else:
                times, windows = events.times + days(own, zero), events.windows + days(own, zero)
            # A window with no t0 opens at the source's own day zero, not at the job's.
            windows[np.isnan(windows[:, 0]) & ~np.isnan(windows[:, 1]), 0] = days(own, zero)
            clock = {"time_unit": "days", "origin": _iso(zero)}
            sources = [replace(each, fields={**each.fields, **clock}) for each in events.sources]
            events = replace(
                events, times=times, windows=windows, sources=sources, time_unit="days"
            )
        if (width := self._reading.separate_ties) is None:
            return events
        since_1970 = None if own is None else float(days(zero, np.datetime64("1970")))
        return untied(events, width, self._seed, since_1970)


def read_splits(sources: Mapping[str, Any], reading: Reading | None = None) -> Splits:
    """Each source is a path, sequences in memory, or `None` for a split that is left out."""
    reading = reading or Reading()
    read = {k: read_events(each, k, reading) for k, each in sources.items() if each is not None}
    _refuse_mixed_coordinates([each for each in read.values() if "x" in each.columns])
    return Splits(read, reading)


def days(dates: Any, zero: Any) -> Any:
    return (dates - zero) / np.timedelta64(1, "D")


def _day_zero(sources: Iterable[Events], reading: Reading) -> Any:
    """The origin that is given, or the earliest of the sources' own; `None` without dates."""
    own = [each for each in map(_own_zero, sources) if each is not None]
    if own and reading.origin is not None:
        return read_dates([str(reading.origin)], lambda _: "--origin", reading.date_order)[0]
    return min(own, default=None)


def _own_zero(events: Events) -> Any:
    """Midnight before its earliest date, or the origin that it kept from an earlier reading."""
    if events.dated:
        return np.nanmin(np.append(events.times, events.windows)).astype("datetime64[D]")
    # A window that has a `start` counts from there.
    clocks = {
        (each.fields.get("time_unit"), "start" in each.fields, each.fields.get("origin"))
        for each in events.sources
    }
    match list(clocks):
        case [("days", False, str(origin))] if origin.endswith("+00:00"):
            with suppress(ValueError):
                return np.datetime64(origin.removesuffix("+00:00"), "us")
    return None


def _iso(instant: Any) -> str | None:
    if instant is None:
        return None
    return f"{instant.astype('datetime64[us]').item().isoformat()}+00:00"


def _notes(events: Events, origin: str | None) -> list[str]:
    chosen = ", ".join(f"{role} = {quoted(name)}" for role, name in events.columns.items())
    notes = [f"columns {chosen}"] if chosen else []
    if origin and not events.time_unit:
        notes.append("its times are numbers, which are taken to be in days")
    notes += [f"{count:,} {_COUNTS[what]}" for what, count in events.counts.items() if count]
    return [f"{events.name}: {each}" for each in (*notes, *events.notes)]


def _refuse_mixed_coordinates(tables: list[Events]) -> None:
    if len({is_longitude(each.columns["x"]) for each in tables}) > 1:
        each = "; ".join(f"{quoted(each.columns['x'])} in {each.name}" for each in tables)
        raise InputError(
            f"the splits may not share their coordinates: x is {each}. "
            "Give --x-column and --y-column, or the same column names in every file."
        )
