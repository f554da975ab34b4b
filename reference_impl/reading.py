"""The options for reading event data: one definition for every command and the pytest suite.

It imports nothing heavy, so that `--help` stays instant.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

from stppcheck.spec.errors import InputError


def _option(metavar: str, description: str) -> Any:
    return field(default=None, metadata={"metavar": metavar, "help": description})


@dataclass(frozen=True)
class Reading:
    """What a catalogue cannot say for itself. `None` leaves the choice to the file."""

    time_column: str | None = _option("NAME", "The catalogue's column of times or dates.")
    x_column: str | None = _option("NAME", "The column of the first coordinate.")
    y_column: str | None = _option("NAME", "The column of the second coordinate.")
    sequence_column: str | None = _option("NAME", "The column of sequence labels, or 'none'.")
    date_order: str | None = _option("dmy|mdy|ymd", "How to read a date such as 01/02/2024.")
    decimal: str | None = _option("point|comma", "The decimal mark of a number such as 1,234.")
    origin: str | None = _option(
        "DATE", "Day zero for dates; by default, midnight UTC before the earliest event."
    )

    def __post_init__(self) -> None:
        for each in fields(self):
            value, allowed = getattr(self, each.name), each.metadata["metavar"].split("|")
            if len(allowed) > 1 and value not in (None, *allowed):
                raise InputError(f"{flag(each.name)} is {value!r}; expected {' or '.join(allowed)}")
        if (self.x_column is None) != (self.y_column is None):
            raise InputError("give --x-column and --y-column together")

    @classmethod
    def options(cls) -> dict[str, dict[str, str]]:
        """Each command-line flag, with its `metavar` and `help` for click or argparse."""
        return {flag(each.name): dict(each.metadata) for each in fields(cls)}

    @classmethod
    def of(cls, parsed: Callable[[str], Any]) -> "Reading":
        """The options from a parser's values, looked up by name, as in `config.getoption`."""
        return cls(**{each.name: parsed(each.name) for each in fields(cls)})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
