"""The reading options, for each command that takes event data."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from stppcheck.reference_impl.reading import Reading


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags to a command, and passes them to it as one argument, `reading`."""

    @wraps(command)
    def with_reading(**arguments: Any) -> None:
        reading = Reading.of(arguments.pop)
        command(reading=reading, **arguments)

    decorated: Callable[..., None] = with_reading
    for flag, settings in reversed(Reading.options().items()):
        action = settings.pop("action", None)
        settings |= {"multiple": action == "append", "is_flag": action == "store_true"}
        decorated = click.option(flag, **settings)(decorated)
    return decorated
