"""What each column of a table seems to hold, from its name and a sample of its cells."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from unicodedata import normalize

from stppcheck.reference_impl.data.dates import CLOCK, NO_DAY, STAMP, are_dates
from stppcheck.reference_impl.data.events import NeedsOptions, quoted
from stppcheck.reference_impl.data.marks import BLANKS
from stppcheck.reference_impl.data.names import plain
from stppcheck.reference_impl.data.table import Table

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_PAIR = rf"(?P<first>{_NUMBER})\s*[,;\s]\s*(?P<second>{_NUMBER})"
# Alone in a cell or, in brackets, at the end of an address.
PLACE = rf"(?s)^(?:.*[(\[]\s*)?{_PAIR}(?:[,\s]+{_NUMBER})?\s*[)\]]?$"
_KINDS = {
    "whole": r"[-+−]?\d+([.,]0*)?",
    "decimal": r"[-+−]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s?°?\s?[NSEW]?",
    "half": r"[AP]\.?\s?M\.?",
    "point": r"(SRID=\d+;)?POINT.*\)",
    "pair": PLACE,
}
_SAMPLE = 200


class Survey:
    def __init__(self, table: Table) -> None:
        self.table, self.header = table, table.header
        self.names = [plain(each[:200]) for each in table.header]
        self.sample, self.kind = cache(self._sample), cache(self._kind)

    def find(self, pattern: str) -> list[int]:
        return [i for i, each in enumerate(self.names) if re.fullmatch(pattern, each)]

    def of_kind(self, *kinds: str) -> list[int]:
        return [i for i in range(len(self.names)) if self.kind(i) in kinds]

    def only(self, found: list[int], role: str, flag: str) -> int | None:
        if len(found) > 1:
            problem = f"{role} is ambiguous: the columns {self.quoted(found)} all fit"
            raise NeedsOptions(problem, flag, self.header[found[0]])
        return found[0] if found else None

    def named(self, name: str | None, flag: str) -> int | None:
        """The column that a flag names, if the flag is given and is not 'none'."""
        if name is None or name.lower() == "none":
            return None
        found = [i for i, each in enumerate(self.header) if each == name]
        found = found or self.find(re.escape(plain(name) or name))
        if len(found) != 1:
            problem = "several columns have" if found else "no column has"
            raise NeedsOptions(f"{flag} is {name!r}, but {problem} that name", flag, "NAME")
        return found[0]

    def quoted(self, columns: Iterable[int]) -> str:
        return quoted([self.header[each] for each in columns])

    def _sample(self, column: int) -> list[str]:
        """Cells that are not blank, from all over the table."""
        cells = self.table.columns[column]
        rows = range(0, len(cells), max(len(cells) // _SAMPLE, 1))
        texts = (normalize("NFKC", cells[each].as_py()[-200:]) for each in rows)
        found = [each for each in texts if each.lower() not in BLANKS]
        clocks = [re.sub(NO_DAY, "", each) for each in found]
        return found if any(map(str.__eq__, found, clocks)) else clocks

    def _kind(self, column: int) -> str:
        """What most cells are: date, stamp (a date and clock), clock, one of `_KINDS`, text."""
        cells = self.sample(column)
        kinds = Counter(map(_kind_of, cells))
        if 2 * (kinds["whole"] + kinds["decimal"]) > len(cells):
            # Digits are dates if they look it, or stand under the name of a date.
            dated = "date" in self.names[column] and all(
                re.fullmatch(r"\d{6,8}", each) for each in cells
            )
            if not (dated or are_dates(cells)):
                return "decimal" if kinds["decimal"] else "whole"
        elif 2 * kinds["stamp"] <= len(cells):
            return next((kind for kind, n in kinds.items() if 2 * n > len(cells)), "text")
        return "date" if _are_days(cells) else "stamp"


def _kind_of(cell: str) -> str:
    if re.fullmatch(r"\d{1,3}([.,\s]\d{3})+([.,]\d*)?", cell):
        return "decimal"
    if not cell.isdigit() and (STAMP.match if ":" in cell else STAMP.fullmatch)(cell):
        return "stamp"
    if re.match(r"\d\d?[:h] ?\d", cell) or (CLOCK.fullmatch(cell) and cell[-1].isalpha()):
        return "clock" if re.search(r"[:h]|[AP]\.?M|\d{4}Z", cell, re.IGNORECASE) else "text"
    return next(
        (k for k, each in _KINDS.items() if re.fullmatch(each, cell, re.IGNORECASE)), "text"
    )


def _are_days(cells: list[str]) -> bool:
    """Whether dates have no time of day but midnight, which may be written in another zone."""
    hours = set()
    for stamp in filter(None, map(STAMP.fullmatch, cells)):
        if any(int(stamp[each] or 0) for each in ("minute", "second", "fraction")):
            return False
        hour = int(stamp["hour"] or 0)
        hours.add(hour % 12 + 12 * (stamp["half"] in "pP") if stamp["half"] else hour)
    # Summer time makes two hours of it.
    return hours <= {0} or (len(cells) >= 10 and max(hours) - min(hours) <= 1)
