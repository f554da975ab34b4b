"""Asking an adapter for any amount, in calls that it can hold in memory."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, repeat
from typing import Any

import numpy as np

from stppcheck.reference_impl.batches import batches, blocks
from stppcheck.reference_impl.preset import Unshared
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints

# A vectorised adapter holds every pair of a history's event and a query at once.
PAIRS_A_CALL = 2**23
POINTS_A_CALL = 2**18
# Short sequences count as this long, so that no call has more than 16,384 events.
_SHORTEST = 512
# glibc returns freed memory to the system above twice the largest block that it has seen freed.
# After this one, a call's temporaries reuse the last call's pages instead of faulting in new ones.
np.empty(30 * 2**20, dtype=np.uint8)


def tiles(contexts: Contexts, columns: int) -> Iterator[tuple[slice, slice]]:
    """The rows and columns of a query (R, columns), in parts."""
    size = min(max(PAIRS_A_CALL // (int(contexts.last.max(initial=0)) + 8), 1), POINTS_A_CALL)
    for rows in blocks(len(contexts), columns, size):
        for some in blocks(columns, 1, size):
            yield rows, some


def in_tiles(
    method: Callable[..., Floats], contexts: Contexts, tau: Floats, points: Floats | None = None
) -> Floats:
    """A method of waits (R, G), or of waits (R,) and points (R, M, W)."""
    values = np.empty(tau.shape if points is None else points.shape[:2])
    for rows, columns in tiles(contexts, np.size(values, 1)):
        query = (tau[rows, columns],) if points is None else (tau[rows], points[rows, columns])
        values[rows, columns] = method(contexts.take(rows), *query)
    return values


def calls_of(lengths: Ints) -> Iterator[slice]:
    """Runs of sequences of these lengths, each of which makes one call."""
    return batches(np.multiply(lengths, np.maximum(lengths, _SHORTEST)), PAIRS_A_CALL)


def of_continuations(
    method: Callable[[list[EventSequence]], Sequence[float] | Floats],
    contexts: Contexts,
    tau: Floats,
    points: Floats,
) -> Floats:
    """One number (R, M) for each history followed by each candidate (tau[r], points[r, m])."""
    count, width = points.shape[1:]
    row = np.repeat(np.arange(len(contexts)), count)
    waits, flat, values = tau[row], points.reshape(len(row), width), np.empty(len(row))
    for call in calls_of(contexts.last[row] + 2):
        values[call] = method(_continued(contexts.take(row[call]), waits[call], flat[call]))
    return values.reshape(-1, count)


def _continued(contexts: Contexts, waits: Floats, points: Floats) -> Unshared:
    """Each history and one more event. Those of one history are the rows of one array."""
    is_new = np.diff([contexts.row, contexts.last], prepend=-1).any(axis=0)
    sequences = Unshared()
    for start, stop in pairwise([*np.flatnonzero(is_new).tolist(), len(waits)]):
        history = contexts.sequences[contexts.row[start]][: contexts.last[start] + 1]
        first = history.then(0.0, points[start])
        times, locations, *marks = (
            each[None].repeat(stop - start, axis=0)
            for each in (first.times, first.locations, *first.marks.values())
        )
        times[:, -1] += waits[start:stop]
        locations[:, -1] = points[start:stop]
        named: list[dict[str, Any]] = [{} for _ in range(stop - start)]
        for name, rows in zip(first.marks, marks, strict=True):
            for own, values in zip(named, rows, strict=True):
                own[name] = values
        sequences += map(
            EventSequence, times, locations, named, repeat(first.window), repeat(first.source)
        )
    return sequences
