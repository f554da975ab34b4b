"""Spreads events over the step of their clock, so that no two are tied and no wait is an atom."""

from dataclasses import replace

import numpy as np

from stppcheck.reference_impl.data.events import Events
from stppcheck.spec.contract import Floats


def untied(events: Events, width: float, seed: int, zero: float | None) -> Events:
    """With every event delayed by a uniform draw on [0, width). `zero` is day zero since 1970.

    A delay stops short of the next end of the window and, for an event with a time of its own,
    of the next event. A window that closes on an event grows to hold it.
    """
    sequence, windows = events.sequence, events.windows.copy()
    to_ends = windows[sequence] - events.times[:, None]
    room = to_ends.min(axis=1, initial=width, where=to_ends > 0)
    alone = np.setdiff1d(events.steps(np.less), events.steps(np.equal) + 1)
    room[alone] = np.minimum(room[alone], np.diff(events.times)[alone])
    times = events.times + room * _draws(events, seed, zero)
    closing = to_ends[:, 1] == 0
    np.maximum.at(windows[:, 1], sequence[closing], times[closing])
    counts = {**events.counts, "delayed_events": len(times)}
    delayed = replace(events, times=times, windows=windows, counts=counts)
    return delayed.take(np.lexsort((times, sequence)))


def _draws(events: Events, seed: int, zero: float | None) -> Floats:
    """Uniform on [0, 1). An event that its time and place identify has one draw in every file.

    So a test event that is also in the training data can still be found there.
    """
    rng = np.random.default_rng(seed)
    keys = np.full(len(events.times), rng.integers(2**64, dtype=np.uint64))
    draws = rng.random(len(keys))
    one_catalogue = zero is not None and len(events.lengths) == 1
    if one_catalogue or 2 * len(np.unique(events.locations[:, :1])) > len(keys):
        microseconds = np.rint(864e8 * events.times) + np.rint(864e8 * (zero or 0))
        for column in (microseconds, *events.locations.T):
            keys ^= column.astype(np.float64).view(np.uint64)
            for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
                keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)  # SplitMix64
        first = np.unique(keys, return_index=True)[1]
        draws[first] = (keys[first] >> np.uint64(11)) / 2**53
    return draws
