"""Writes any readable source as train, validation and test files in JSONL."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from stppcheck.reference_impl.data.cutting import cut_windows, period, split_in_order
from stppcheck.reference_impl.data.events import Events, quoted
from stppcheck.reference_impl.data.record import SAME_REGION
from stppcheck.reference_impl.data.selection import Cut, instant, select
from stppcheck.reference_impl.data.sources import read_events
from stppcheck.reference_impl.data.splits import Splits, days
from stppcheck.reference_impl.files import SCRATCH, replacing, strict, write_json
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.errors import InputError

FORMAT_VERSION = 2
SPLITS = ("train", "val", "test")
_SHARES = (0.8, 0.1, 0.1)

Parts = Mapping[str, Sequence[EventSequence]]


def convert(source: Path, out: Path, cut: Cut, reading: Reading) -> list[str]:
    """Fills the folder `out`, wholly or not at all, and returns the lines to show the user."""
    if out.exists() and not out.is_dir():
        raise _in_use(out)
    with replacing(out, ()) as new:
        if any(not each.name.startswith(SCRATCH) for each in out.iterdir()):
            raise _in_use(out)
        events, removed = select(read_events(source, "source", reading), cut, reading)
        projection = None
        if cut.project:
            from stppcheck.reference_impl.data.geography import in_kilometres

            events, projection = in_kilometres(events)
        # Day zero is --from, unless --origin says otherwise.
        clock = replace(reading, origin=(reading.origin or cut.start) if events.dated else None)
        read = Splits({"source": events}, clock, cut.seed)
        parts = _parts(read, events, cut, reading)
        about = _about(source, cut, reading, read, parts)
        about |= {"removed": removed, "projection": projection}
        write_json(new / "conversion.json", about)
        for name, each in parts.items():
            with (new / f"{name}.jsonl").open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(_lines(each, read))
    return [*read.notes(), *_notes(about, cut, out)]


def _in_use(out: Path) -> InputError:
    return InputError(f"{out} is already in use, and is never overwritten. Name a new folder.")


def _parts(read: Splits, events: Events, cut: Cut, reading: Reading) -> Parts:
    def windowed(sequences: list[EventSequence]) -> list[EventSequence]:
        return sequences if cut.window is None else cut_windows(sequences, cut.window)

    sequences = read["source"]
    if not cut.split_at:
        if events.dated:
            sequences = sorted(sequences, key=lambda each: each.times[:1].tolist())
        shares = dict(zip(SPLITS, cut.split or _SHARES, strict=True))
        return split_in_order(windowed(sequences), shares)
    edges = sorted(instant(each, "--split-at", events, reading) for each in cut.split_at)
    edges = [float(days(each, read.day_zero) if events.dated else each) for each in edges]
    parts = {}
    names = SPLITS if len(edges) == 2 else ("train", "test")
    for name, (start, end) in zip(names, pairwise([-np.inf, *edges, np.inf]), strict=True):
        periods = (period(each, start, end) for each in sequences)
        parts[name] = windowed([each for each in periods if each is not None])
        if not _counts(parts[name])["in_window"]:
            raise InputError(
                f"--split-at leaves no event for {name}: the events run from "
                f"{events.times.min()} to {events.times.max()}"
            )
    return parts


def _lines(sequences: Sequence[EventSequence], read: Splits) -> Iterator[str]:
    above = None
    for each in sequences:
        source = each.source
        t0, t1 = each.window or (None, None)
        record = {
            "times": each.times,
            "locations": each.locations if each.locations.shape[1] else None,
            "marks": {name: _blanks_as_null(values) for name, values in each.marks.items()} or None,
            "t0": t0,
            "t1": t1,
            "time_unit": read.time_unit,
            "origin": read.origin,
            "cuts": source.cuts or None,
            "region": SAME_REGION if above and source.region == above else source.region,
        }
        above = source.region
        known = {key: value for key, value in record.items() if value is not None}
        others = {key: value for key, value in source.fields.items() if key not in known}
        yield json.dumps(known | others, default=np.ndarray.tolist) + "\n"


def _blanks_as_null(values: Any) -> Any:
    return strict(values) if values.dtype.kind == "f" and not np.isfinite(values).all() else values


def _counts(sequences: Sequence[EventSequence]) -> dict[str, int]:
    inside = [len(each) - each.before_window for each in sequences]
    events = sum(map(len, sequences))
    return {
        "sequences": len(sequences),
        "events": events,
        "in_window": sum(inside),
        "history": events - sum(inside),
        "empty": inside.count(0),
    }


def _about(source: Path, cut: Cut, reading: Reading, read: Splits, parts: Parts) -> dict[str, Any]:
    """The conversion record. It has every key of format version 1, with the same meaning."""
    events, options = read.events["source"], asdict(cut)
    options |= {"from": options.pop("start"), "to": options.pop("end")}
    fields = {key for each in events.sources for key in each.fields} - {"origin", "time_unit"}
    return {
        "format_version": FORMAT_VERSION,
        "source": source.name,
        **options,
        "split": None if cut.split_at else cut.split or _SHARES,
        "region": cut.region and cut.region.name,
        "separate_ties": reading.separate_ties,
        "reading": read.record() | {"options": reading.given()},
        "delayed_events": events.counts.get("delayed_events", 0),
        "marks": list(events.marks),
        "left": [*events.left, *sorted(fields if cut.window else ())],
        "history_left": _counts(read["source"])["history"] if cut.window else 0,
        "splits": {name: _counts(each) for name, each in parts.items()},
    }


def _notes(about: Mapping[str, Any], cut: Cut, out: Path) -> Iterator[str]:
    yield f"marks kept: {', '.join(map(quoted, about['marks'])) or 'none'}"
    if about["left"]:
        left = ", ".join(map(quoted, about["left"]))
        yield f"columns left: {left}. --mark NAME=COLUMN keeps one"
    for reason, count in about["removed"].items():
        yield f"removed: {count:,} event(s) {reason}"
    if about["history_left"]:
        yield f"removed: {about['history_left']:,} event(s) of history, which a --window has not"
    if cut.split_at and cut.start is None:
        yield "without --from, the catalogue is taken to open with its first event or that day"
    if (cut.split_at or cut.window) and cut.end is None:
        yield "without --to, the catalogue is taken to close on its last event"
    if projection := about["projection"]:
        area = projection["area_km2"] and f"; the region has {projection['area_km2']:,.2f} km2"
        yield f"places are km east and north ({projection['proj']}){area or ''}"
    for name, n in about["splits"].items():
        history = f", after {n['history']:,} of history" * bool(n["history"])
        empty = f" ({n['empty']:,} empty)" * bool(n["empty"])
        yield (
            f"{out / name}.jsonl: {n['sequences']:,} sequence(s){empty}, "
            f"{n['in_window']:,} event(s){history}"
        )
