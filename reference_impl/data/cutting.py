"""From a catalogue to a benchmark: ties separated, windows cut, splits in time order."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from stppcheck.reference_impl.data.events import Events
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.errors import InputError

Item = TypeVar("Item")


def cut_windows(events: Events, length: float) -> list[tuple[float, EventSequence]]:
    """The start and events of each window [k·length, (k + 1)·length) that has any, earliest first.

    Times are measured from the window's start.
    """
    index, times = np.divmod(events.times, length)
    starts_anew = (np.diff(index) != 0) | (np.diff(events.sequence) != 0)
    first = np.flatnonzero(np.r_[True, starts_anew])
    windows = [
        EventSequence(times, events.locations)[a:b] for a, b in pairwise([*first, len(times)])
    ]
    starts = (index[first] * length).tolist()
    return sorted(zip(starts, windows, strict=True), key=lambda window: window[0])


def split_in_order(items: Sequence[Item], shares: Mapping[str, float]) -> dict[str, Sequence[Item]]:
    """Consecutive runs of the items, in proportion to the shares; none with a share is empty."""
    weights = np.array([each for each in shares.values() if each > 0])
    names = [name for name, share in shares.items() if share > 0]
    if len(items) < len(names):
        raise InputError(
            f"{len(items)} sequence(s) cannot fill {len(names)} splits. Give a --window short "
            "enough to cut more, or keep all together with --split 1 0 0."
        )
    ends = np.rint(len(items) * np.cumsum(weights) / weights.sum()).astype(int)
    counts = np.maximum(np.diff(ends, prepend=0), 1)
    counts[np.argmax(counts)] -= counts.sum() - len(items)
    bounds = pairwise([0, *np.cumsum(counts).tolist()])
    return {name: items[start:end] for name, (start, end) in zip(names, bounds, strict=True)}
