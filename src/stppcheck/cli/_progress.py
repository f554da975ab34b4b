"""Progress on standard error: bars on a terminal, and plain lines in a pipe or a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

import click

_SECONDS_BETWEEN_LINES = 5


@contextmanager
def shown() -> Iterator[Callable[[str, int, int], None]]:
    """A function of a stage's name, how much of it is done, and its size, or 0 if unknown."""
    stages: dict[str, Any] = {}
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        def bar(stage: str, done: int, size: int) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage, total=size or None)
            bars.update(stages[stage], completed=done)

        with Progress(console=Console(stderr=True), redirect_stdout=False, transient=True) as bars:
            yield bar
        return

    def line(stage: str, done: int, size: int) -> None:
        if stage not in stages or monotonic() - stages[stage] > _SECONDS_BETWEEN_LINES:
            stages[stage] = monotonic()
            click.echo(f"{stage}: {done:,} of {size:,}" if size else stage, err=True)

    yield line
