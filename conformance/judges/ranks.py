"""Exact tests for drawn points, by hiding each draw among weighted rivals.

Put a draw from p among rivals from a proposal q. Given the set, the chance that a member is the
draw is proportional to p/q at that member, whatever q is and whatever constant multiplies p. So
the draw's weighted rank under any ordering is uniform, and its chance of lying in any region is
known.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.random import Generator

from stppcheck.conformance.judges.chart import Chart, likely_points
from stppcheck.conformance.judges.integrals import RULES
from stppcheck.conformance.model import Model
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints
from stppcheck.spec.space import Space

LogWeight = Callable[[Contexts, Floats, Floats], Floats]
# Grids of regions, as quantiles of each column.
_GRIDS = [0.002, 0.02, 0.25, 0.5, 0.75, 0.98, 0.998], np.arange(1, 16) / 16
_MOST_CATEGORY_CUTS = 2000


@dataclass(frozen=True)
class Lineup:
    """n sets of M `points` (n, M, W), the draw first, and each member's chance of being it.

    The members of a set differ in these `columns` of the `space` alone.
    """

    space: Space
    columns: Ints
    points: Floats
    chances: Floats
    log_density: Floats | None = None

    @classmethod
    def of_equals(cls, space: Space, points: Floats) -> Lineup:
        chances = np.full(points.shape[:2], 1 / points.shape[1])
        return cls(space, np.arange(points.shape[2]), points, chances)

    @classmethod
    def weighed(
        cls, space: Space, columns: Ints, points: Floats, log_p: Floats, log_q: Floats | float
    ) -> Lineup:
        log_p = np.fmax(log_p, -1e300).clip(max=1e300)
        log_ratio = log_p - log_q
        weights = np.exp(log_ratio - log_ratio.max(axis=1, keepdims=True))
        return cls(space, columns, points, weights / weights.sum(axis=1, keepdims=True), log_p)

    def rank(self, keys: Floats, rng: Generator) -> Floats:
        """The draws' randomised ranks (n,) in (0, 1) under `keys` (n, M). NaN comes last."""
        keys = np.fmin(keys, np.inf)
        below, level = (
            np.einsum("nm,nm->n", self.chances, each)
            for each in (keys < keys[:, :1], keys == keys[:, :1])
        )
        return np.asarray(below + rng.random(len(keys)) * level)

    def pits(self, latest: Floats, spread: Floats, rng: Generator) -> dict[str, Floats]:
        """The ranks under several orderings. `latest` is the point of the event before."""
        named = {
            self.space.names[k]: (self.points[..., k] - latest[..., k]) / spread[k]
            for k in self.columns
        }
        keys = ({} if self.log_density is None else {"density": self.log_density}) | named
        for (a, first), (b, second) in combinations(named.items(), 2):
            keys |= {f"{a} + {b}": first + second, f"{a} − {b}": first - second}
        if named:
            keys["distance from the last event"] = np.sum(
                [each**2 for each in named.values()], axis=0
            )
        return {name: self.rank(each, rng) for name, each in keys.items()}

    def counts(self, grid: Grid) -> tuple[Ints, Floats]:
        """In each of the grid's cells, the draws that lie there and their expected number."""
        cell = grid.cells(self.points)
        drawn = np.bincount(cell[:, 0], minlength=grid.size)
        return drawn, np.bincount(cell.ravel(), self.chances.ravel(), grid.size).astype(np.float64)


@dataclass(frozen=True)
class Grid:
    """Regions of a space: by column, the values at which it is cut."""

    space: Space
    cuts: dict[int, Floats]

    @classmethod
    def laid_out(cls, space: Space, columns: Ints, pilot: Floats) -> Iterator[Grid]:
        """Over each pair of the columns, or the only one. A category is a region of its own."""
        groups = list(combinations(columns.tolist(), min(len(columns), 2)))
        for levels in _GRIDS if (space.classes[columns] == 0).any() else _GRIDS[:1]:
            for group in groups:
                yield cls(
                    space, {k: _cuts(space, k, pilot[:, k], levels, len(group)) for k in group}
                )

    @property
    def size(self) -> int:
        return int(np.prod([len(each) + 1 for each in self.cuts.values()]))

    def cells(self, points: Floats) -> Ints:
        cell = np.zeros(points.shape[:-1], dtype=np.int64)
        for k, cuts in self.cuts.items():
            cell = cell * (len(cuts) + 1) + np.searchsorted(cuts, points[..., k])
        return cell

    def describe(self, cell: int) -> str:
        words = []
        for k, cuts in reversed(self.cuts.items()):
            cell, index = divmod(cell, len(cuts) + 1)
            low, high = np.pad(cuts, 1, constant_values=(-np.inf, np.inf))[index : index + 2]
            if classes := self.space.classes[k]:
                low, high = np.ceil(max(low, 0)), np.floor(min(high, classes - 1))
            span = f"{low:.6g}" if low == high else f"from {low:.6g} to {high:.6g}"
            words.append(f"{self.space.names[k]} {span}")
        return " and ".join(reversed(words))


def _cuts(
    space: Space, column: int, values: Floats, levels: Floats | list[float], axes: int
) -> Floats:
    if not (classes := space.classes[column]):
        return np.asarray(np.quantile(values, levels))
    count = min(classes, round(_MOST_CATEGORY_CUTS ** (1 / axes)))
    return np.linspace(0, classes, count + 1).round()[1:-1] - 0.5


class Rivals:
    """A proposal that is constant on cells: mostly the preset's own law, and partly much wider.

    The wide part puts rivals in the tails, so that a draw far out gets a rank far out.
    """

    def __init__(
        self,
        model: Model,
        history: EventSequence,
        columns: Ints,
        log_weight: LogWeight,
        waits: Floats,
        pilot: Floats,
        rng: Generator,
    ) -> None:
        """Follows the average of the laws of these columns at `waits`, from `pilot` points."""
        self.model, self.columns = model, columns
        self.chart = Chart(model.scales, history.locations[-1], columns)
        contexts, base = Contexts.repeated(history, len(waits)), model.scales.inside(pilot[:1])[0]

        def log_weights(x: Floats) -> Floats:
            points = np.tile(base, (len(waits), len(x), 1))
            points[..., columns] = x
            return inside_only(model, lambda each: log_weight(contexts, waits, each), points, base)

        pilot = np.vstack([pilot[:128], history.locations[-1]])[:, columns]
        # The weights have a different constant at each wait, which this roughly removes.
        level = np.nan_to_num(np.sort(log_weights(pilot))[:, [-len(pilot) // 10]], neginf=0)
        hints = likely_points(model.scales, history, RULES["first_search"], rng)[:, columns]
        cubature = self.chart.cubature(
            lambda x: np.logaddexp.reduce(log_weights(x) - level), np.vstack([pilot, hints]), rng
        )
        cubature.refine(0.03 if model.expensive else 0.01, RULES["most_points"] // 50)
        self.cells = cells = cubature.cells
        most, least, _ = cubature.bounds()
        own = np.sqrt(most * np.maximum(least, most / 10))
        middle = ((cells.low + cells.high) / 2)[:, self.chart.stretched]
        wide = cells.volume * np.exp(-1.5 * np.abs(middle).sum(axis=1)) * (cells.child == 0)
        # Any mixture is valid. This one, with a flattened copy between the two, has served best.
        parts = np.array([own, own**0.3, wide])
        chances = np.nan_to_num(parts / parts.sum(axis=1, keepdims=True)).T @ [0.8, 0.15, 0.05]
        self.chances = chances / chances.sum()

    def lineup(
        self, drawn: Floats, log_weight: Callable[[Floats], Floats], count: int, rng: Generator
    ) -> Lineup:
        """`drawn` (n, W) among rivals. `log_weight` gives log p, from (n, M, W) to (n, M)."""
        # Shuffled multinomial counts are independent draws, and quicker than a search for each.
        counts = rng.multinomial(len(drawn) * count, self.chances)
        cells = rng.permutation(np.repeat(np.arange(len(counts)), counts)).reshape(-1, count)
        rivals = self.cells.random_points(cells, rng)
        own = self.chart.charted(drawn[:, self.columns], rng)
        z, cells = (
            np.hstack([own[:, None], rivals]),
            np.column_stack([self.cells.locate(own), cells]),
        )
        points = np.repeat(drawn[:, None], count + 1, axis=1)
        x, log_stretch = self.chart.raw(z)
        points[:, 1:, self.columns] = x[:, 1:]
        points = points.clip(*self.model.rounded_bounds(inward=True))
        log_q = np.log(self.chances / self.cells.volume)[cells] - log_stretch
        log_p = inside_only(self.model, log_weight, points, self.model.scales.points[0])
        return Lineup.weighed(self.model.space, self.columns, points, log_p, log_q)


def among_all_categories(
    model: Model, drawn: Floats, log_weight: Callable[[Floats], Floats]
) -> Lineup:
    """`drawn` (n, W), each with every other category at its place as a rival."""
    space = model.space
    sizes, marks = space.classes[space.dimensions :], np.arange(space.dimensions, space.width)
    points = np.repeat(drawn[:, None], len(space.categories), axis=1)
    points[..., marks] = (points[..., marks] + space.categories) % sizes
    return Lineup.weighed(space, marks, points, log_weight(points), 0.0)


def inside_only(
    model: Model, log_weight: Callable[[Floats], Floats], points: Floats, spare: Floats
) -> Floats:
    """The log-weights, and −inf outside a polygon, where the adapter is not asked."""
    if model.space.polygon is None:
        return log_weight(points)
    inside = model.space.of_places.contains(points)
    return np.where(inside, log_weight(np.where(inside[..., None], points, spare)), -np.inf)
