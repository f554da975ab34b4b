"""How far an evaluation has come, and where its time went."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, how much of it is done, and its size."""


class Watch:
    def __init__(self, progress: Progress | None) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._progress = progress
        self._stage, self._done, self._size = "", 0, 0

    def begin(self, stage: str, size: int) -> None:
        self._stage, self._done, self._size = stage, 0, size
        self.advance(0)

    def advance(self, count: int) -> None:
        self._done += count
        if self._progress is not None:
            self._progress(self._stage, self._done, self._size)

    @contextmanager
    def timing(self, section: str) -> Iterator[None]:
        start = perf_counter()
        yield
        self.seconds[section] += perf_counter() - start
