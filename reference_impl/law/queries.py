"""Asking an adapter for any amount, in calls that it can hold in memory."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from stppcheck.reference_impl.batches import batches, blocks
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints

# A vectorised adapter holds every pair of a history's event and a query at once.
PAIRS_A_CALL = 2**23
POINTS_A_CALL = 2**18
# Short sequences count as this long, so that no call has more than 16,384 events.
_SHORTEST = 512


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
    histories, row = list(contexts), np.repeat(np.arange(len(contexts)), count)
    waits, flat, values = tau[row], points.reshape(len(row), width), np.empty(len(row))
    for call in calls_of(contexts.last[row] + 2):
        candidates = zip(row[call].tolist(), waits[call].tolist(), flat[call], strict=True)
        values[call] = method([histories[r].then(wait, point) for r, wait, point in candidates])
    return values.reshape(-1, count)
