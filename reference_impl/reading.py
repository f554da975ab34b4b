"""The options for reading event data: one definition for every command and the pytest suite.

It imports nothing heavy, so that `--help` stays instant.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from stppcheck.spec.errors import InputError


def _option(metavar: str, description: str, **more: Any) -> Any:
    return field(default=None, metadata={"metavar": metavar, "help": description, **more})


@dataclass(frozen=True)
class Reading:
    """What a file of events cannot say for itself. `None` leaves the choice to the file."""

    time_column: str | None = _option("NAME", "The column of times or times of day, or 'none'.")
    x_column: str | None = _option("NAME", "The column of the first coordinate.")
    y_column: str | None = _option("NAME", "The column of the second coordinate.")
    sequence_column: str | None = _option("NAME", "The column of sequence labels, or 'none'.")
    date_order: str | None = _option("dmy|mdy|ymd", "How to read a date such as 01/02/2024.")
    decimal: str | None = _option("point|comma", "The decimal mark of a number such as 1,234.")
    origin: str | None = _option(
        "DATE", "Day zero for dates; by default, midnight UTC before the earliest event."
    )
    z_column: str | None = _option("NAME", "The column of a third coordinate.")
    date_column: str | None = _option("NAME", "The column of dates, or 'none'.")
    place_column: str | None = _option("NAME", "The column with a whole place a cell, or 'none'.")
    mark: Mapping[str, str] | Sequence[str] | None = _option(
        "NAME=COLUMN", "Read a column as the mark NAME. May be repeated.", action="append"
    )
    separate_ties: float | None = _option(
        "WIDTH", "Delay every event by a draw up to WIDTH: the step of the clock.", type=float
    )
    skip_incomplete: bool = field(
        default=False,
        metadata={"help": "Leave out, and count, rows with a blank.", "action": "store_true"},
    )

    def __post_init__(self) -> None:
        for each in fields(self):
            value, allowed = getattr(self, each.name), each.metadata.get("metavar", "").split("|")
            if len(allowed) > 1 and value not in (None, *allowed):
                raise InputError(f"{flag(each.name)} is {value!r}; expected {' or '.join(allowed)}")
        if None in (self.x_column, self.y_column, self.z_column)[: len(self.axes)]:
            raise InputError("give --x-column and --y-column together, and --z-column with both")
        if self.axes and self.place_column is not None:
            raise InputError("give --place-column or --x-column, and not both")
        if self.separate_ties is not None and not 0 < self.separate_ties < float("inf"):
            raise InputError(
                f"--separate-ties is {self.separate_ties}; expected a positive length of time"
            )
        given = [self.mark] if isinstance(self.mark, str) else self.mark or ()
        pairs = map("=".join, given.items()) if isinstance(given, Mapping) else given
        object.__setattr__(self, "mark", tuple(pairs) or None)
        if len(self.marks) < len(self.mark or ()) or "" in self.marks:
            raise InputError("--mark takes NAME=COLUMN, with each NAME once")

    @property
    def axes(self) -> list[str]:
        """The columns that are named for the coordinates."""
        return [each for each in (self.x_column, self.y_column, self.z_column) if each is not None]

    @property
    def marks(self) -> dict[str, str]:
        """The column that is named for each mark. A name alone is its own column's."""
        pairs = (each.partition("=") for each in self.mark or ())
        return {name.strip(): column.strip() or name.strip() for name, _, column in pairs}

    @property
    def columns(self) -> list[str]:
        """Every column that is named."""
        named = [value for name, value in self.given().items() if name.endswith("_column")]
        return [each for each in (*named, *self.marks.values()) if each.lower() != "none"]

    def given(self) -> dict[str, Any]:
        """The options that are set."""
        return {name: value for name, value in asdict(self).items() if value}

    def words(self) -> list[str]:
        """These options, as they are typed."""
        words = []
        for name, value in self.given().items():
            for each in value if isinstance(value, tuple) else [value]:
                words += [flag(name)] if each is True else [flag(name), str(each)]
        return words

    @classmethod
    def options(cls) -> dict[str, dict[str, Any]]:
        """Each command-line flag, with its settings for argparse."""
        return {flag(each.name): dict(each.metadata) for each in fields(cls)}

    @classmethod
    def of(cls, parsed: Callable[[str], Any]) -> "Reading":
        """The options from a parser's values, looked up by name, as in `config.getoption`."""
        return cls(**{each.name: parsed(each.name) for each in fields(cls)})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
