"""What the faults are built from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, TypeVar, cast

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets.recurrent import Recurrent
from stppcheck.spec.contract import METHODS, Floats

Adapter = TypeVar("Adapter", bound=type)
# What a sampler returns: waits and places, or places and their log-densities.
Draws = tuple[Floats, Floats]


class Fault:
    """`caught_by` is the requirement that must fail, with the phrase `cause` in its diagnosis."""

    caught_by: ClassVar[str]
    cause: ClassVar[str] = ""
    # Missing mass is `inconclusive` where nothing but the kit's own integral speaks of it.
    outcome: ClassVar[str] = "fail"


@dataclass
class Scaled(Recurrent):
    """A sound preset with no scale near 1, so that a slip of units shows."""

    time_scale: float = 45.0
    centre: tuple[float, ...] = (2e3, 3e3)
    extent: tuple[float, ...] = (30.0, 15.0)


class Noisy(Scaled):
    """Has a random stream of its own, as a model with a global generator does."""

    @cached_property
    def noise(self) -> Generator:
        return np.random.default_rng(0)


def only(*methods: str) -> Callable[[Adapter], Adapter]:
    """A class decorator that hides all of the contract's methods but these."""

    def hide(adapter: Adapter) -> Adapter:
        hidden = dict.fromkeys(each for each in METHODS if each not in methods)
        same = {"__doc__": adapter.__doc__, "__module__": adapter.__module__}
        return cast(Adapter, type(adapter.__name__, (adapter,), hidden | same))

    return hide
