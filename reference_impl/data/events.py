"""What every reader returns, and the checks that all event data passes."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from reprlib import Repr
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stppcheck.reference_impl.text import printable
from stppcheck.spec.contract import EventSequence, Floats, Ints, Source
from stppcheck.spec.errors import InputError

Place = Callable[[int], str]
Times = NDArray[Any]  # float64, or datetime64[us] in UTC where the source gives dates

_BRIEF = Repr()
_BRIEF.maxstring, _BRIEF.maxlist, _BRIEF.maxlevel = 60, 12, 2
quoted = _BRIEF.repr


class NeedsOptions(InputError):
    """A file can be read once these `words` are added to the command.

    Unless `copy`, the user has to choose first, and no whole command is offered.
    """

    def __init__(self, problem: str, *words: str, copy: bool = True) -> None:
        joint = ", give" if re.search(r"\. (If|To|Otherwise|Name)[^.]*$", problem) else ". Give"
        super().__init__(f"{problem}{joint} {printable(shlex.join(words))}" if words else problem)
        self.words = words if copy else ()

    @classmethod
    def of(cls, message: str, needs: Sequence["NeedsOptions"]) -> "NeedsOptions":
        error = cls(message)
        if all(each.words for each in needs):
            error.words = tuple(word for each in needs for word in each.words)
        return error


@dataclass(frozen=True, eq=False)
class Events:
    """The sequences of one source, end to end. `place(i)` says where event i was written.

    `lengths`, `sources` and the rows (t0, t1) of `windows` are one for each sequence; an end
    that is not given is NaN. `left` names the columns that were not read, and `counts` are of
    the events that the reading dropped or moved.
    """

    name: str
    times: Times
    locations: Floats
    marks: Mapping[str, NDArray[Any]]
    lengths: Ints
    windows: Times
    sources: Sequence[Source]
    place: Place
    time_unit: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    left: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    counts: Mapping[str, int] = field(default_factory=dict)

    @property
    def dated(self) -> bool:
        return self.times.dtype.kind == "M"

    @property
    def sequence(self) -> Ints:
        """The index of each event's sequence."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def take(self, index: Ints) -> "Events":
        """These events, which must stay in the order of their sequences."""
        return replace(
            self,
            times=self.times[index],
            locations=self.locations[index],
            marks={name: each[index] for name, each in self.marks.items()},
            lengths=np.bincount(self.sequence[index], minlength=len(self.lengths)),
            place=lambda i: self.place(index[i]),
        )

    def steps(self, relation: np.ufunc) -> Ints:
        """Each i for which event i + 1 is of the same sequence and `relation(t[i], t[i + 1])`."""
        within = np.diff(self.sequence) == 0
        return np.flatnonzero(within & relation(self.times[:-1], self.times[1:]))

    def sequences(self) -> list[EventSequence]:
        """The sequences, once they are known to be strictly in time order and in their windows."""
        self.refuse_ties()
        bounds = pairwise([0, *np.cumsum(self.lengths).tolist()])
        return [
            EventSequence(
                self.times[start:end],
                self.locations[start:end],
                {name: each[start:end] for name, each in self.marks.items()},
                _window(t0, t1, self.times[start:end], source.name),
                source,
            )
            for (start, end), (t0, t1), source in zip(
                bounds, self.windows.tolist(), self.sources, strict=True
            )
        ]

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
            raise NeedsOptions(
                f"{self.name}: tied times at {'; '.join(pairs + more)}. Times must strictly "
                "increase, so delete any duplicated event. To spread the events over the "
                "step of the clock",
                *("--separate-ties", f"{self._clock_step():.3g}"),
            )

    def _clock_step(self) -> float:
        """The longest round step that nearly all the times keep to, or else the shortest wait."""
        clock = (
            1 / np.array([24, 1440, 864e2, 864e3, 864e4, 864e5]) if self.time_unit == "days" else []
        )
        for step in sorted([*clock, *10.0 ** -np.arange(7)], reverse=True):
            if np.mean(np.abs((self.times / step + 0.5) % 1 - 0.5) < 1e-4) > 0.9:
                return float(step)
        return float(min(np.diff(self.times)[self.steps(np.less)], default=1))


def _window(t0: float, t1: float, times: Floats, where: str) -> tuple[float, float] | None:
    """A window with one end opens at time 0, or closes on its last event."""
    if not len(times) and t1 != t1:
        raise InputError(
            f"{where}: the sequence is empty. Give its window, t0 and t1, or remove it."
        )
    if t0 != t0 and t1 != t1:
        return None
    t0 = float(times[:1].min(initial=0)) if t0 != t0 else t0
    t1 = float(times[-1:].max(initial=t0)) if t1 != t1 else t1
    if not -np.inf < t0 <= t1 < np.inf:
        raise InputError(f"{where}: the window from t0 = {t0} to t1 = {t1} is no span of time")
    if len(times) and times[-1] > t1:
        late = int(np.argmax(times > t1))
        raise InputError(
            f"{where}, {event(late)}: the time {times[late]} is after the window's end, t1 = {t1}"
        )
    return t0, t1


def event(index: int) -> str:
    return f"event {index + 1} (index {index})"
