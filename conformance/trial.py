"""One check of one requirement: what the check may use, and what it found."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, NoReturn, Protocol, TypeVar

import numpy as np

from stppcheck.reference_impl.seeds import derive_rng
from stppcheck.spec.documents import document
from stppcheck.spec.requirement import Requirement, requirements


class Subject(Protocol):
    """What is being checked: a model or a scoring library."""

    @property
    def name(self) -> str: ...

    def has(self, capability: str, /) -> bool: ...


S = TypeVar("S", bound=Subject)
T = TypeVar("T")


class Failure(Exception):
    """The subject breaks the requirement. `details` are the labelled lines of the message.

    `length` is that of the history on which it failed, where there is one. `explained` gives
    further lines, and is called only for the failure that is reported.
    """

    def __init__(
        self,
        details: Mapping[str, str],
        length: int = 0,
        explained: Callable[[], Mapping[str, str]] = dict,
    ) -> None:
        super().__init__(details)
        self.details, self.length, self.explained = dict(details), length, explained


class Inconclusive(Exception):
    """The kit's own numerics could not decide."""

    def __init__(self, reason: str, details: Mapping[str, str] | None = None) -> None:
        super().__init__(reason)
        self.details = {**(details or {}), "inconclusive": reason}


@dataclass
class Trial(Generic[S]):
    subject: S
    requirement: Requirement
    seed: int
    work: float
    cache: dict[Any, Any]
    looks: int = 1
    residual: float | None = None
    tolerance: float | None = None
    detectable: str | None = None
    measured: dict[str, float] = field(default_factory=dict)
    p_values: dict[str, float] = field(default_factory=dict)
    compared: int | None = None
    spent: int = 0

    def __post_init__(self) -> None:
        self.rng = self.stream(self.requirement.id)

    def stream(self, *parts: object) -> np.random.Generator:
        """A random stream that depends on the run's seed and these parts alone."""
        return derive_rng(self.seed, *parts)

    def budget(self, parameter: str, least: int = 1) -> int:
        """One of the requirement's counts, scaled to this run's effort."""
        return max(round(self.requirement.parameters[parameter] * self.work), least)

    def shared(self, make: Callable[..., T], *arguments: Any) -> T:
        """`make(trial, *arguments)`, computed once a look. It must not use `trial.rng`."""
        key = make.__qualname__, self.work, *arguments
        if key not in self.cache:
            self.cache[key] = make(self, *arguments)
        made: T = self.cache[key]
        return made

    @property
    def alpha(self) -> float:
        """This look's share of the run's false-alarm rate."""
        peers = [
            each
            for each in requirements().values()
            if each.method == "statistical" and each.subject == self.requirement.subject
        ]
        return float(document("spec.yaml")["false_alarm_rate"]) / len(peers) / self.looks

    def spend(self) -> float:
        """A part of `alpha` for one more test. The parts, 1 / (2k(k + 1)), add up to half of it."""
        self.spent += 1
        return self.alpha / (2 * self.spent * (self.spent + 1))

    def count(self, comparisons: int) -> None:
        """A check that sets out to compare numbers, and compares none, has not passed."""
        self.compared = (self.compared or 0) + comparisons

    def record(self, residual: float, tolerance: float) -> None:
        """Keeps the comparison that came closest to failing."""
        if self.residual is None or residual * (self.tolerance or 0) > self.residual * tolerance:
            self.residual, self.tolerance = float(residual), float(tolerance)

    def fail(self, details: Mapping[str, str]) -> NoReturn:
        raise Failure(details)
