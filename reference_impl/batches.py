"""Cutting work into runs of bounded size."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from stppcheck.spec.contract import Ints

# 512 KiB of float64, so that a block stays in a core's own cache from one pass to the next.
IN_CACHE = 2**16


def blocks(count: int, size: int = 1, limit: int | None = None) -> Iterator[slice]:
    """`batches` for `count` items of one size. The limit is by default what fits in the cache."""
    step = max((limit or IN_CACHE) // max(size, 1), 1)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def batches(sizes: ArrayLike, limit: int) -> Iterator[slice]:
    """Consecutive runs of items whose sizes add up to at most `limit`, or of one larger item."""
    totals = np.concatenate([[0], np.cumsum(sizes)])
    start = 0
    while start < len(totals) - 1:
        stop = max(int(np.searchsorted(totals, totals[start] + limit, "right")) - 1, start + 1)
        yield slice(start, stop)
        start = stop


def spread(count: int, most: int) -> Ints:
    """At most `most` evenly spaced indices below `count`."""
    kept = min(count, most)
    return np.arange(kept) * count // max(kept, 1)
