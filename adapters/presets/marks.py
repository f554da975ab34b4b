"""Distributions of one mark, and the marks that a baseline takes from its data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets.places import Distribution, choose, log
from stppcheck.spec.contract import EventSequence, Floats, Ints

# Whole numbers from 0 to below this are the classes themselves. Others are codes, read as labels.
MAX_CLASS = 2000


def nearest_class(values: Floats, count: int) -> Ints:
    """The values as indices. One that is no class differs from its index."""
    return np.asarray(np.fmin(np.fmax(values, 0), count - 1).astype(np.int64))


@dataclass
class Categories(Distribution):
    chances: Floats

    def log_density(self, points: Floats) -> Floats:
        classes = nearest_class(points[..., 0], len(self.chances))
        return np.where(classes == points[..., 0], log(self.chances)[classes], -np.inf)

    def draw(self, rows: Ints, rng: Generator) -> Floats:
        return choose(self.chances[None], np.zeros_like(rows), rng)[:, None].astype(np.float64)


@dataclass
class Exponential(Distribution):
    """Above `cut`. For magnitudes it is the Gutenberg–Richter law, with b = 1 / (scale · ln 10)."""

    cut: float
    scale: float

    def log_density(self, points: Floats) -> Floats:
        excess = points[..., 0] - self.cut
        return np.where(excess >= 0, -excess / self.scale - np.log(self.scale), -np.inf)

    def draw(self, rows: Ints, rng: Generator) -> Floats:
        return self.cut + rng.exponential(self.scale, (len(rows), 1))


def least_magnitude(data: Sequence[EventSequence]) -> float:
    """The recorded cut, or else the least magnitude, rounded down to a tenth."""
    least = np.fmin.reduce(np.concatenate([each.marks["magnitude"] for each in data if len(each)]))
    return _cut(data, "magnitude", min(float(np.floor(least * 10 + 1e-9) / 10), float(least)))


def declarations(data: Sequence[EventSequence]) -> dict[str, Any]:
    """How to declare each mark that every event has. A record's `window_start` is no mark."""
    data = [each for each in data if len(each)]
    names = [name for name in data[0].marks if all(name in each.marks for each in data)]
    return {name: _declaration(data, name) for name in names if name != "window_start"}


def _declaration(data: Sequence[EventSequence], name: str) -> Any:
    values = np.concatenate([each.marks[name] for each in data])
    if values.dtype.kind in "UO":
        return tuple(np.unique(values.astype(str)).tolist())
    if name == "magnitude":
        return least_magnitude(data), np.inf
    if values.dtype.kind == "f" or name in data[0].source.cuts:
        return _cut(data, name, -np.inf), np.inf
    if values.min() >= 0 and values.max() < MAX_CLASS:
        return int(values.max()) + 1
    return tuple(map(str, np.unique(values)))


def _cut(data: Sequence[EventSequence], name: str, default: float) -> float:
    return float(min(each.source.cuts.get(name, default) for each in data))
