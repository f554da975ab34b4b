"""Where a run's time went, and the words that tell an adapter's author."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from time import perf_counter

# The author is told when the adapter has taken this many seconds, and most of the run.
WORTH_TELLING = 5.0


class Spent:
    """Seconds on the wall clock, by name."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        start = perf_counter()
        try:
            yield
        finally:
            self.seconds[name] = self.seconds.get(name, 0.0) + perf_counter() - start

    def taken(self) -> dict[str, float]:
        """The seconds so far. The count then starts again."""
        seconds, self.seconds = self.seconds, {}
        return seconds


def slow_methods(parts: Iterable[Mapping[str, float]], total: float) -> list[str]:
    """Lines that name the methods behind a run of `total` seconds; none if it is not theirs."""
    seconds: Counter[str] = Counter()
    for each in parts:
        seconds.update(each)
    own = seconds.total()
    if own < max(WORTH_TELLING, total / 2):
        return []
    named = (f"{method} {each:.1f} s" for method, each in seconds.most_common() if each > own / 20)
    return [
        f"The adapter took {own:.1f} s of {max(total, own):.1f} s: {', '.join(named)}.",
        "If a method loops in Python over histories, waits or points, let it work on whole arrays.",
    ]
