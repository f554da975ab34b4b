"""How far an evaluation has come, and where its time went."""

from collections.abc import Callable

from stppcheck.reference_impl.spent import Spent

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, how much of it is done, and its size."""


class Watch(Spent):
    def __init__(self, progress: Progress | None) -> None:
        super().__init__()
        self._progress = progress
        self._stage, self._done, self._size = "", 0, 0

    def begin(self, stage: str, size: int) -> None:
        self._stage, self._done, self._size = stage, 0, size
        self.advance(0)

    def advance(self, count: int) -> None:
        self._done += count
        if self._progress is not None:
            self._progress(self._stage, self._done, self._size)
