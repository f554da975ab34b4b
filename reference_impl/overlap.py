"""Whether a model would be fitted on events that it is then scored on.

A copy of an event may have been rounded, or moved to another clock, while on a coarse grid
unrelated events are equal by chance. So a run of L events counts as shared if it is in both data
sets to within their rounding, for the least L at which n × m × pᴸ is below `CHANCE`. Here n and m
count the events, and p is the chance that two events of one data set are as close as that.

A copy may also be on another map or in another unit of time, so the waits and their ratios are
compared alone too. Unrelated data may keep one timetable, or have an event on every day of a busy
spell. So that takes a run of 2L, no L of which come twice in the training data.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stppcheck.reference_impl.batches import spread
from stppcheck.spec.contract import EventSequence, Floats

CHANCE = 1e-5
_LONGEST_RUN = 40
_FINEST = 2**18
_SAME_LOG_RATIO = 1e-4


def shared_event(
    train: Sequence[EventSequence], test: Sequence[EventSequence]
) -> tuple[EventSequence, int] | None:
    """A test sequence and the index of a scored event of it that is in the training data too."""
    train, test = [each for each in train if len(each)], [each for each in test if len(each)]
    if not (train and test):
        return None
    # A first event is scored only as part of a window.
    scored = [np.arange(len(each)) >= max(each.before_window, not each.window) for each in test]
    index = np.concatenate([np.arange(len(each)) for each in test])
    sequence = np.repeat(np.arange(len(test)), list(map(len, test)))
    for found in _matches(train, test):
        if (hits := found[np.concatenate(scored)[found]]).size:
            return test[sequence[hits[0]]], int(index[hits[0]])
    return None


def _matches(train: list[EventSequence], test: list[EventSequence]) -> Iterator[np.ndarray]:
    """Indices of shared test events: by times or waits with places, then by waits alone."""
    both = train, test
    times = [np.concatenate([each.times for each in data]) for data in both]
    waits = [np.concatenate([np.diff(x.times, prepend=np.nan) for x in data]) for data in both]
    places = [np.concatenate([each.locations for each in data]) for data in both]
    if places[0].shape[1] != places[1].shape[1]:
        places = [each[:, :0] for each in places]
    if np.array_equal(times[0], times[1]) and np.array_equal(places[0], places[1]):
        yield np.arange(len(times[1]))
    # Half a step of the coarser grid. A wait, if the grids differ, has two such errors.
    half = [0.51 * max(_step(each[:, k]) for each in places) for k in range(places[0].shape[1])]
    places = [each / half for each in places]
    fine, coarse = sorted(map(_step, times))
    of_waits = 0.51 * coarse if np.isclose(fine, coarse, atol=0) else coarse + fine
    ways = (times, 0.51 * fine, 1), (times, 0.51 * coarse, 1), (waits, of_waits, _LONGEST_RUN)
    for clock, width, longest in ways:
        clock = [each[:, None] / width for each in clock]
        chance = max(map(_closeness, clock)) * max(map(_closeness, places))
        if length := _least_run(clock, chance, longest):
            ours, theirs = map(np.hstack, zip(clock, places, strict=True))
            yield _shared_runs(ours, theirs, length)
    ratios = [np.diff(np.log(each), prepend=np.nan) for each in waits]
    for clock, width in (waits, of_waits), (ratios, _SAME_LOG_RATIO):
        clock = [each[:, None] / width for each in clock]
        if length := _least_run(clock, max(map(_closeness, clock)), _LONGEST_RUN):
            ends = _shared_runs(clock[0], clock[1], length, only_once=True)
            yield ends[length:][ends[length:] - ends[:-length] == length]


def _least_run(both: list[Floats], chance: float, longest: int) -> int | None:
    """The least L at which n × m × pᴸ is below `CHANCE`."""
    pairs = float(len(both[0])) * len(both[1])
    return next((L for L in range(1, longest + 1) if pairs * chance**L < CHANCE), None)


def _shared_runs(train: Floats, test: Floats, length: int, only_once: bool = False) -> np.ndarray:
    """The last index of each run of test rows that is within 1 of a run of training rows.

    With `only_once`, it must be within 1 of no second one.
    """
    from scipy.spatial import KDTree

    if min(len(train), len(test)) < length:
        return np.empty(0, int)
    ours, theirs = (
        sliding_window_view(each, length, axis=0).reshape(len(each) - length + 1, -1)
        for each in (train, test)
    )
    whole = np.flatnonzero(np.isfinite(theirs).all(axis=1))  # A NaN wait starts a sequence.
    # Equal runs are merged, since a tree cannot split them and each query would visit them all.
    ours = np.ascontiguousarray(ours[np.isfinite(ours).all(axis=1)].round(3))
    _, first, counts = np.unique(
        ours.view(f"V{ours.itemsize * ours.shape[1]}"), return_index=True, return_counts=True
    )
    _, nearest = KDTree(ours[first]).query(theirs[whole], k=2, p=np.inf, distance_upper_bound=1)
    found = np.append(counts, 0)[nearest].sum(axis=1)  # The index past the end stands for none.
    return np.asarray(whole[found == 1 if only_once else found > 0] + length - 1)


def _closeness(points: Floats) -> float:
    """The chance that two of these points (n, D) are within 1 of each other.

    The share of pairs within r, scaled down by rᴰ, estimates it; the largest estimate is taken.
    """
    from scipy.spatial import KDTree

    points = points[np.isfinite(points).all(axis=1)]
    points = points[spread(len(points), 1000)]
    if len(points) < 2 or not points.shape[1]:
        return 1.0
    tree, n = KDTree(points), len(points)
    radii = 8.0 ** np.arange(np.log(np.ptp(points, axis=0).max() + 1) / np.log(8) + 1)
    shares = (tree.count_neighbors(tree, radii, p=np.inf) - n) / (n * (n - 1))
    return float((shares / radii ** points.shape[1]).max())


def _step(values: Floats) -> float:
    """The step of the grid that the values lie on, or a bound on it."""
    top = np.abs(values).max()
    with np.errstate(over="ignore"):
        is_single = np.array_equal(values, values.astype(np.float32))
    noise = 2 * float(np.spacing(np.float32(top) if is_single else 4 * top))
    gaps = np.diff(np.unique(values))
    gaps = np.sort(gaps[gaps > noise])[:64]
    if len(gaps) < 2:
        return max(noise, 1e-300)
    steps = gaps[0] / np.arange(1, _FINEST)
    for gap in gaps:
        steps = steps[np.abs(gap / steps - np.round(gap / steps)) < 0.02]
    return max(float(steps[0] if len(steps) else gaps[0] / _FINEST), noise)
