"""From a catalogue to a benchmark: ties separated, windows cut, splits in time order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

import numpy as np

from stppcheck.reference_impl.data.events import Events
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.errors import InputError

Item = TypeVar("Item")


def separate_ties(events: Events, width: float, rng: np.random.Generator) -> tuple[Events, int]:
    """Delays each event that shares its time by a uniform draw on [0, width), and counts them."""
    ties = events.steps(np.equal)
    tied = np.union1d(ties, ties + 1)
    times = events.times.copy()
    times[tied] += rng.uniform(0.0, width, len(tied))
    order = np.lexsort((times, events.sequence))
    return replace(
        events,
        times=times[order],
        locations=events.locations[order],
        place=lambda i: events.place(order[i]),
    ), len(tied)


def cut_windows(events: Events, length: float) -> list[tuple[float, EventSequence]]:
    """The start and events of each window [k·length, (k + 1)·length) that has any, earliest first.

    Times are measured from the window's start.
    """
    index, times = np.divmod(events.times, length)
    starts_anew = (np.diff(index) != 0) | (np.diff(events.sequence) != 0)
    first = np.flatnonzero(np.r_[True, starts_anew])
    windows = replace(events, times=times, lengths=np.diff(first, append=len(times))).sequences()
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
