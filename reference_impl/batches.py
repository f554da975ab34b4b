"""Cutting work into runs of bounded size."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from stppcheck.spec.contract import Ints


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
