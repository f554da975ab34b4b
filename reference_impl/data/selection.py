"""What `convert` is asked for, and the events that pass its filters."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from stppcheck.reference_impl.data.dates import read_dates
from stppcheck.reference_impl.data.events import Events
from stppcheck.reference_impl.data.names import is_longitude
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.contract import Bools
from stppcheck.spec.errors import InputError


@dataclass(frozen=True)
class Cut:
    """The options of `convert`. `start` is `--from` and `end` is `--to`."""

    window: float | None = None
    split: tuple[float, ...] | None = None
    seed: int = 0
    start: str | None = None
    end: str | None = None
    split_at: tuple[str, ...] = ()
    region: Path | None = None
    min_magnitude: float | None = None
    project: str | None = None

    def __post_init__(self) -> None:
        if self.window is not None and not 0 < self.window < np.inf:
            raise InputError(f"--window is {self.window}; expected a positive length of time")
        if self.split and not (min(self.split) >= 0 and 0 < sum(self.split) < np.inf):
            raise InputError(f"--split is {self.split}; expected shares such as 0.8 0.1 0.1")
        if len(self.split_at) > 2 or (self.split and self.split_at):
            raise InputError("give --split-at once or twice, or else --split")
        if not np.isfinite(self.min_magnitude or 0):
            raise InputError(f"--min-magnitude is {self.min_magnitude}; expected a number")


def instant(text: str, flag: str, events: Events, reading: Reading) -> Any:
    """A flag's time on the source's own clock: a date, or a number if its times are numbers."""
    if events.dated:
        return read_dates([text.strip()], lambda _: flag, reading.date_order)[0]
    try:
        return np.asarray_chkfinite(float(text))[()]
    except ValueError:
        raise InputError(
            f"{flag} is {text!r}, but the times of {events.name} are numbers. Give a number."
        ) from None


def select(events: Events, cut: Cut, reading: Reading) -> tuple[Events, dict[str, int]]:
    """The events that pass every filter, and how many each filter removed in its turn."""
    passes: dict[str, Bools] = {}
    windows, last = events.windows.copy(), events.times.max() if len(events.times) else None
    if cut.start is not None:
        start = instant(cut.start, "--from", events, reading)
        passes["before --from"] = events.times >= start
        windows[:, 0] = np.fmax(windows[:, 0], start)
    if cut.end is not None:
        end = instant(cut.end, "--to", events, reading)
        passes["at or after --to"] = events.times < end
        windows[:, 1] = np.fmin(windows[:, 1], end)
    if last is not None and (cut.start or cut.end or cut.split_at):
        # The catalogue is taken to be watched from its first event, or that day, to its last.
        first = events.times.min()
        first = first.astype("datetime64[D]").astype(first.dtype) if events.dated else first
        windows = np.where(np.isnan(windows), np.array([first, last]), windows)
    if cut.region is not None:
        from stppcheck.reference_impl.data.geography import read_region, within

        degrees = bool(cut.project) or is_longitude(events.columns.get("x", ""))
        events, passes["outside --region"] = within(events, read_region(cut.region), degrees)
    if cut.min_magnitude is not None:
        events = _with_cut(events, "magnitude", cut.min_magnitude)
        passes["with no magnitude"] = ~np.isnan(events.marks["magnitude"])
        passes["below --min-magnitude"] = events.marks["magnitude"] >= cut.min_magnitude
    kept, removed = np.ones(len(events.times), bool), {}
    for reason, passing in passes.items():
        removed[reason] = int((kept & ~passing).sum())
        kept &= passing
    if not kept.any():
        counts = "".join(f"; {n:,} {reason}" for reason, n in removed.items() if n)
        raise InputError(f"{events.name}: no event is left{counts}")
    return _watched(replace(events, windows=windows).take(np.flatnonzero(kept))), removed


def _with_cut(events: Events, mark: str, least: float) -> Events:
    if mark not in events.marks:
        raise InputError(
            f"--min-magnitude: {events.name} has no magnitudes. Name their column with "
            "--mark magnitude=COLUMN."
        )
    sources = [
        replace(each, cuts={**each.cuts, mark: max(least, each.cuts.get(mark, least))})
        for each in events.sources
    ]
    return replace(events, sources=sources)


def _watched(events: Events) -> Events:
    """Without the sequences that are left with neither an event nor a window."""
    t0, t1 = events.windows.T
    kept = np.flatnonzero(~(t0 > t1) & ((events.lengths > 0) | (t0 < t1)))
    events = events.take(np.flatnonzero(np.isin(events.sequence, kept)))
    sources = [events.sources[each] for each in kept.tolist()]
    return replace(
        events, lengths=events.lengths[kept], windows=events.windows[kept], sources=sources
    )
