"""The splits of one job, on one clock."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from stppcheck.reference_impl.data.columns import is_longitude
from stppcheck.reference_impl.data.dates import read_dates
from stppcheck.reference_impl.data.events import Events, quoted
from stppcheck.reference_impl.data.records import one_time_unit
from stppcheck.reference_impl.data.sources import read_events
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.errors import InputError


class Splits(dict[str, list[EventSequence]]):
    """The checked sequences of each split, with what a job shows and records of their reading."""

    def __init__(self, events: Mapping[str, Events], origin: str | None) -> None:
        super().__init__({split: each.sequences() for split, each in events.items()})
        units = {each.time_unit: each.name for each in events.values() if each.time_unit}
        self.time_unit, self.origin = one_time_unit(units), origin
        self.columns = {split: dict(each.columns) for split, each in events.items() if each.columns}
        self._notes = [note for each in events.values() for note in _notes(each, origin)]

    def record(self) -> dict[str, Any]:
        """For a result file: the clock, and the columns that each table was read from."""
        return {"time_unit": self.time_unit, "origin": self.origin, "columns": self.columns}

    def notes(self) -> list[str]:
        """For the terminal: each choice that was made for the user."""
        clock = [f"dates are days since {self.origin}"] if self.origin else []
        return list(dict.fromkeys(self._notes + clock))


def read_splits(sources: Mapping[str, Any], reading: Reading | None = None) -> Splits:
    """Each source is a path, sequences in memory, or `None` for a split that is left out."""
    return Splits(*on_one_clock(sources, reading or Reading()))


def on_one_clock(
    sources: Mapping[str, Any], reading: Reading
) -> tuple[dict[str, Events], str | None]:
    """The events of each source, still unchecked, with dates as days from the origin returned."""
    read = {k: read_events(each, k, reading) for k, each in sources.items() if each is not None}
    _refuse_mixed_coordinates([each for each in read.values() if each.columns])
    dated = {split: each for split, each in read.items() if each.dated}
    if not dated:
        return read, None
    if reading.origin is None:
        origin = min(each.times.min() for each in dated.values()).astype("datetime64[D]")
    else:
        [origin] = read_dates([str(reading.origin)], lambda _: "--origin", reading.date_order)
    for split, each in dated.items():
        days = (each.times - origin) / np.timedelta64(1, "D")
        read[split] = replace(each, times=days, time_unit="days")
    return read, origin.astype("datetime64[us]").item().isoformat() + "+00:00"


def _notes(events: Events, origin: str | None) -> list[str]:
    chosen = ", ".join(f"{role} = {quoted(name)}" for role, name in events.columns.items())
    notes = [f"columns {chosen}"] if chosen else []
    if origin and not events.time_unit:
        notes.append("its times are numbers, which are taken to be in days")
    return [f"{events.name}: {each}" for each in (*notes, *events.notes)]


def _refuse_mixed_coordinates(tables: list[Events]) -> None:
    if len({is_longitude(each.columns["x"]) for each in tables}) > 1:
        each = "; ".join(f"{quoted(each.columns['x'])} in {each.name}" for each in tables)
        raise InputError(
            f"the splits may not share their coordinates: x is {each}. "
            "Give --x-column and --y-column, or the same column names in every file."
        )
