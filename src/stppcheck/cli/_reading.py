"""The reading options, for each command that takes event data."""

import shlex
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from stppcheck.reference_impl.reading import Reading
from stppcheck.reference_impl.text import printable
from stppcheck.spec.errors import InputError


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the flags to a command, and passes them to it as one argument, `reading`."""

    @wraps(command)
    def with_reading(**arguments: Any) -> None:
        reading = Reading.of(arguments.pop)
        try:
            command(reading=reading, **arguments)
        except InputError as error:
            words = getattr(error, "words", ())
            if not words or click.get_current_context().info_name not in sys.argv:
                raise
            again = printable(shlex.join(["stppcheck", *sys.argv[1:], *words]))
            raise InputError(f"{error}\nThe command is then:\n  {again}") from None

    decorated: Callable[..., None] = with_reading
    for flag, settings in reversed(Reading.options().items()):
        action = settings.pop("action", None)
        settings |= {"multiple": action == "append", "is_flag": action == "store_true"}
        decorated = click.option(flag, **settings)(decorated)
    return decorated
