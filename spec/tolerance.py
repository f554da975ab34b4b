"""Tolerances: the typed form of `tolerances.yaml`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from stppcheck.spec.contract import Floats, NllKind, Precision
from stppcheck.spec.documents import document


@dataclass(frozen=True)
class Tolerance:
    absolute: float
    relative: float

    def at(self, value: ArrayLike) -> Floats:
        """The allowed distance from `value`. An infinite value has to be matched exactly."""
        size = np.nan_to_num(np.abs(value), posinf=0.0)
        return np.asarray(self.absolute + self.relative * size)


def tolerance(name: str, nll_kind: NllKind, precision: Precision) -> Tolerance:
    entry = document("tolerances.yaml")[name]
    return Tolerance(*map(max, entry[precision], entry.get(nll_kind, (0.0, 0.0))))
