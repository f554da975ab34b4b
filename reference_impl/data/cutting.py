"""From a catalogue to a benchmark: periods that keep their past, windows, and shares."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from math import ceil
from typing import TypeVar

import numpy as np

from stppcheck.reference_impl.data import limits
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.errors import InputError

Item = TypeVar("Item")


def period(sequence: EventSequence, start: float, end: float) -> EventSequence | None:
    """The part of its window that lies in [start, end), with all earlier events as history."""
    assert sequence.window
    t0, t1 = max(start, sequence.window[0]), min(end, sequence.window[1])
    part = replace(sequence[: int(np.searchsorted(sequence.times, end))], window=(t0, t1))
    return part if t0 < t1 or (t0 == t1 and len(part) > part.before_window) else None


def cut_windows(sequences: Sequence[EventSequence], length: float) -> list[EventSequence]:
    """Consecutive windows, earliest first, each with its own events alone and a clock from 0.

    They run from t0 to t1 or, without those, from a multiple of `length` to the last event. The
    field `start` is a window's start on the old clock.
    """
    spans = (each.window or each.times[[0, -1]] for each in sequences)
    if sum(t1 - t0 for t0, t1 in spans) > limits.SEQUENCES * length:
        raise InputError(
            f"--window {length:g} would cut more than the limit of {limits.SEQUENCES:,} windows"
        )
    windows = [window for each in sequences for window in _windows(each, length)]
    return sorted(windows, key=lambda each: each.source.fields["start"])


def _windows(sequence: EventSequence, length: float) -> Iterator[EventSequence]:
    t0, t1 = sequence.window or (0.0, float(sequence.times[-1]))
    inside = sequence[sequence.before_window :]
    index, times = np.divmod(inside.times - t0, length)
    whole, rest = divmod(t1 - t0, length)
    first = 0 if sequence.window else int(index[0])
    # Rounding keeps a span such as 0.3 / 0.1 from gaining a sliver of a window.
    count = max(ceil(round((t1 - t0) / length, 9)), int(index.max(initial=first - 1)) + 1)
    edges = np.searchsorted(index, np.arange(first, count + 1)).tolist()
    inside = replace(inside, times=times)
    for k, (a, b) in enumerate(pairwise(edges), first):
        source = replace(sequence.source, fields={"start": t0 + k * length})
        yield replace(inside[a:b], window=(0.0, length if k < whole else rest), source=source)


def split_in_order(items: Sequence[Item], shares: Mapping[str, float]) -> dict[str, Sequence[Item]]:
    """Consecutive runs of the items, in proportion to the shares; none with a share is empty."""
    weights = np.array([each for each in shares.values() if each > 0])
    names = [name for name, share in shares.items() if share > 0]
    if len(items) < len(names):
        raise InputError(
            f"{len(items)} sequence(s) cannot fill {len(names)} splits. Give --split-at with the "
            "start of the test period, a --window short enough to cut more, or keep all together "
            "with --split 1 0 0."
        )
    ends = np.rint(len(items) * np.cumsum(weights) / weights.sum()).astype(int)
    counts = np.maximum(np.diff(ends, prepend=0), 1)
    counts[np.argmax(counts)] -= counts.sum() - len(items)
    bounds = pairwise([0, *np.cumsum(counts).tolist()])
    return {name: items[start:end] for name, (start, end) in zip(names, bounds, strict=True)}
