"""Categorical marks, and the marks that a baseline takes from its data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets.magnitudes import GutenbergRichter
from stppcheck.adapters.presets.places import Distribution, choose, log
from stppcheck.spec.contract import EventSequence, Floats, Ints

# Whole numbers from 0 to below this are the classes themselves. Others are codes, read as labels.
MAX_CLASS = 2000


def nearest_class(values: Floats, count: int) -> Ints:
    """The values as indices. One that is no class differs from its index."""
    with np.errstate(invalid="ignore"):
        return np.asarray(values.astype(np.int64).clip(0, count - 1))


@dataclass
class Categories(Distribution):
    chances: Floats

    def log_density(self, points: Floats) -> Floats:
        classes = nearest_class(points[..., 0], len(self.chances))
        return np.where(classes == points[..., 0], log(self.chances)[classes], -np.inf)

    def draw(self, rows: Ints, rng: Generator) -> Floats:
        return choose(self.chances[None], np.zeros_like(rows), rng)[:, None].astype(np.float64)


def declarations(data: Sequence[EventSequence]) -> dict[str, Any]:
    """How to declare each mark that every event has. A magnitude that never varies is left out."""
    data = [each for each in data if len(each)]
    names = [name for name in data[0].marks if all(name in each.marks for each in data)]
    return {name: found for name in names if (found := _declaration(data, name))}


def _declaration(data: Sequence[EventSequence], name: str) -> Any:
    values = np.concatenate([each.marks[name] for each in data])
    if values.dtype.kind in "UO":
        return tuple(np.unique(values.astype(str)).tolist())
    if name == "magnitude":
        return (law := GutenbergRichter.fitted(data)) and law.interval
    if values.dtype.kind == "f" or name in data[0].source.cuts:
        return float(min(each.source.cuts.get(name, -np.inf) for each in data)), np.inf
    if values.min() >= 0 and values.max() < MAX_CLASS:
        return int(values.max()) + 1
    return tuple(map(str, np.unique(values)))
