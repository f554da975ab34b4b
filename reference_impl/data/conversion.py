"""Writes any readable source as train, validation and test files in JSONL."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from stppcheck.reference_impl.data.cutting import cut_windows, split_in_order
from stppcheck.reference_impl.data.sources import read_events
from stppcheck.reference_impl.data.splits import Splits
from stppcheck.reference_impl.files import write_json
from stppcheck.reference_impl.reading import Reading
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.errors import InputError

FORMAT_VERSION = 1
SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class Cut:
    """`window` and `separate_ties` are lengths of time, in days where the source has dates."""

    window: float | None
    split: tuple[float, ...]
    separate_ties: float | None
    seed: int

    def __post_init__(self) -> None:
        for flag, length in (("--window", self.window), ("--separate-ties", self.separate_ties)):
            if length is not None and not 0 < length < np.inf:
                raise InputError(f"{flag} is {length}; expected a positive length of time")
        if not (min(self.split) >= 0 and 0 < sum(self.split) < np.inf):
            raise InputError(f"--split is {self.split}; expected shares such as 0.8 0.1 0.1")


def convert(source: Path, out: Path, cut: Cut, reading: Reading) -> list[str]:
    """Makes the folder `out`, whole or not at all, and returns the lines to show the user."""
    if out.exists() and (not out.is_dir() or any(out.iterdir()) or out.samefile(".")):
        raise InputError(f"{out} is already in use, and is never overwritten. Name a new folder.")
    checked = Splits({"source": read_events(source, "source", reading)}, reading, cut.seed)
    events, origin, notes = checked.events["source"], checked.origin, checked.notes()
    delayed = events.counts.get("delayed_events", 0)

    if cut.window is None:
        ordered = (
            sorted(checked["source"], key=lambda s: s.times[0]) if origin else checked["source"]
        )
        records = [_record(each, time_unit=checked.time_unit) for each in ordered]
    else:
        windows = cut_windows(events, cut.window)
        notes += _window_notes(windows, cut.window)
        records = [_record(each, start=at, time_unit=checked.time_unit) for at, each in windows]
    splits = split_in_order(records, dict(zip(SPLITS, cut.split, strict=True)))

    counts = {name: _counts(each) for name, each in splits.items()}
    about = {"format_version": FORMAT_VERSION, "source": source.name, **asdict(cut)}
    about |= {"reading": checked.record(), "delayed_events": delayed, "splits": counts}
    with _new_folder(out) as folder:
        write_json(folder / "conversion.json", about)
        for name, each in splits.items():
            with (folder / f"{name}.jsonl").open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(json.dumps(r, default=np.ndarray.tolist) + "\n" for r in each)
    line = "{0}.jsonl: {sequences:,} sequence(s), {events:,} event(s)"
    return notes + [line.format(out / name, **each) for name, each in counts.items()]


def _record(sequence: EventSequence, **about: Any) -> dict[str, Any]:
    known = {key: value for key, value in about.items() if value is not None}
    return {"times": sequence.times, "locations": sequence.locations} | known


def _counts(records: Sequence[dict[str, Any]]) -> dict[str, int]:
    return {"sequences": len(records), "events": sum(len(each["times"]) for each in records)}


def _window_notes(windows: list[tuple[float, EventSequence]], length: float) -> list[str]:
    (first, _), (last, final) = windows[0], windows[-1]
    empty = np.rint((last - first) / length) + 1 - len({start for start, _ in windows})
    notes = [f"{empty:,.0f} windows without an event are left out"] if empty else []
    return [*notes, f"the data ends {final.times[-1] / length:.0%} of the way into the last window"]


@contextmanager
def _new_folder(path: Path) -> Iterator[Path]:
    """A folder that appears at `path` when the block ends. Renaming never replaces any files."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent, prefix=f".{path.name}.") as scratch:
        (folder := Path(scratch) / "partial").mkdir()
        yield folder
        folder.rename(path)
