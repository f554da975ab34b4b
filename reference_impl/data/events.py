"""What every reader returns, and the checks that all event data passes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from reprlib import Repr
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stppcheck.spec.contract import EventSequence, Floats, Ints
from stppcheck.spec.errors import InputError

Place = Callable[[int], str]
Times = NDArray[Any]  # float64, or datetime64[us] in UTC where the source gives dates

_BRIEF = Repr()
_BRIEF.maxstring, _BRIEF.maxlist, _BRIEF.maxlevel = 60, 12, 2
quoted = _BRIEF.repr


@dataclass(frozen=True, eq=False)
class Events:
    """The sequences of one source, end to end. `place(i)` says where event i was written."""

    name: str
    times: Times
    locations: Floats
    lengths: Ints
    place: Place
    time_unit: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def dated(self) -> bool:
        return self.times.dtype.kind == "M"

    @property
    def sequence(self) -> Ints:
        """The index of each event's sequence."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def steps(self, relation: np.ufunc) -> Ints:
        """Each i for which event i + 1 is of the same sequence and `relation(t[i], t[i + 1])`."""
        within = np.diff(self.sequence) == 0
        return np.flatnonzero(within & relation(self.times[:-1], self.times[1:]))

    def sequences(self) -> list[EventSequence]:
        """The sequences, once they are known to be finite and strictly in time order."""
        self.refuse_non_finite()
        self.refuse_unsorted()
        self.refuse_ties()
        whole, ends = EventSequence(self.times, self.locations), np.cumsum(self.lengths).tolist()
        return [whole[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def refuse_non_finite(self) -> None:
        for what, values in (("time", self.times), ("location", self.locations)):
            bad = np.nonzero(~np.isfinite(values))[0]
            if len(bad):
                raise InputError(
                    f"{self.name}, {self.place(bad[0])}: the {what} is "
                    f"{values[bad[0]].tolist()}, which is not finite"
                )

    def refuse_unsorted(self, advice: str = "Sort the events by time.") -> None:
        if len(falls := self.steps(np.greater)):
            i = falls[0]
            raise InputError(
                f"{self.name}, {self.place(i + 1)}: unsorted times: {self.times[i + 1]} comes "
                f"after {self.times[i]} ({self.place(i)}). {advice}"
            )

    def refuse_ties(self) -> None:
        if len(ties := self.steps(np.equal)):
            pairs = [f"{self.place(i)} and {self.place(i + 1)}" for i in ties[:5]]
            more = [f"and {len(ties) - len(pairs):,} more"] * (len(ties) > len(pairs))
            raise InputError(
                f"{self.name}: tied times at {'; '.join(pairs + more)}. Times must strictly "
                "increase. Delete duplicated events, or separate the ties with "
                "`stppcheck convert --separate-ties WIDTH --seed N`."
            )
