"""Exact tests for drawn places, by hiding each draw among weighted rivals.

Put a draw from p among rivals from a proposal q. Given the set, the chance that a member is the
draw is proportional to p/q at that member, whatever q is and whatever constant multiplies p. So
the draw's weighted rank under any ordering is uniform, and its chance of lying in any region is
known.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stppcheck.conformance.models.integrals import RULES, Chart, likely_places
from stppcheck.conformance.models.model import Model
from stppcheck.conformance.models.routes import log_place_weight
from stppcheck.conformance.statistics import Evidence, counts_match, strongest
from stppcheck.spec.contract import Contexts, EventSequence, Floats

# Grids of regions, as quantiles of each coordinate.
_GRIDS = [0.002, 0.02, 0.25, 0.5, 0.75, 0.98, 0.998], np.arange(1, 16) / 16


@dataclass(frozen=True)
class Lineup:
    """n sets of M `places` (n, M, 2), the draw first, and each member's chance of being it."""

    places: Floats
    chances: Floats
    log_density: Floats | None = None

    @classmethod
    def of_equals(cls, places: Floats) -> "Lineup":
        return cls(places, np.full(places.shape[:2], 1 / places.shape[1]))

    def rank(self, keys: Floats, rng: Generator) -> Floats:
        """The draws' randomised ranks (n,) in (0, 1) under `keys` (n, M). NaN comes last."""
        keys = np.where(np.isnan(keys), np.inf, keys)
        below, level = (
            (self.chances * each).sum(axis=1) for each in (keys < keys[:, :1], keys == keys[:, :1])
        )
        return np.asarray(below + rng.random(len(keys)) * level)

    def pits(self, latest: Floats, spread: Floats, rng: Generator) -> dict[str, Floats]:
        """The ranks under several orderings. `latest` is the place of the event before."""
        x, y = np.moveaxis((self.places - latest) / spread, -1, 0)
        keys = {} if self.log_density is None else {"density": self.log_density}
        keys |= {
            "x": x,
            "y": y,
            "x + y": x + y,
            "x − y": x - y,
            "distance from the last event": x**2 + y**2,
        }
        return {name: self.rank(each, rng) for name, each in keys.items()}

    def regions(self, pilot: Floats, tolerance: float) -> Evidence:
        """Tests the number of draws in each cell of grids that are laid out by `pilot` places."""
        tests = []
        for levels in _GRIDS:
            cuts = np.quantile(pilot, levels, axis=0)
            column, row = (np.searchsorted(cuts[:, k], self.places[..., k]) for k in (0, 1))
            side = len(cuts) + 1
            cell = column * side + row
            drawn = np.bincount(cell[:, 0], minlength=side**2)
            expected = np.bincount(cell.ravel(), self.chances.ravel(), side**2).astype(float)
            worst, evidence = counts_match(
                drawn, expected * (1 - tolerance), expected * (1 + tolerance) + 1, len(cell)
            )
            edges = np.pad(cuts, [(1, 1), (0, 0)], constant_values=(-np.inf, np.inf))
            (x0, x1), (y0, y1) = (
                edges[k : k + 2, axis] for axis, k in enumerate(divmod(worst, side))
            )
            tests.append(
                evidence.about(f"x from {x0:.6g} to {x1:.6g} and y from {y0:.6g} to {y1:.6g}")
            )
        return strongest(tests)


class Proposal:
    """A density that is constant on cells: mostly the preset's own, and partly much wider.

    The wide part puts rivals in the tails, so that a draw far out gets a rank far out.
    """

    def __init__(
        self, model: Model, history: EventSequence, waits: Floats, pilot: Floats, rng: Generator
    ) -> None:
        """Follows the average of the spatial laws at `waits`, starting from `pilot` places."""
        contexts = Contexts.repeated(history, len(waits))
        self.model, self.chart = model, Chart(model.scales, history.locations[-1])

        def log_weights(points: Floats) -> Floats:
            return log_place_weight(model, contexts, waits, np.tile(points, (len(waits), 1, 1)))

        pilot = np.vstack([pilot[:128], history.locations[-1]])
        # The weights have a different constant at each wait, which this roughly removes.
        level = np.nan_to_num(np.sort(log_weights(pilot))[:, [-len(pilot) // 10]], neginf=0)
        hints = np.vstack([pilot, likely_places(model.scales, history, RULES["first_search"], rng)])
        cubature = self.chart.cubature(
            lambda x: np.logaddexp.reduce(log_weights(x) - level), hints, rng
        )
        cubature.refine(0.03 if model.expensive else 0.01, RULES["most_points"] // 50)
        self.cells = cells = cubature.cells
        most, least, _ = cubature.bounds()
        own = np.sqrt(most * np.maximum(least, most / 10))
        middle = (cells.low + cells.high) / 2 * (model.scales.domain is None)
        wide = cells.volume * np.exp(-1.5 * np.abs(middle).sum(axis=1)) * (cells.child == 0)
        parts = np.array([own, own**0.3, wide])
        chances = np.nan_to_num(parts / parts.sum(axis=1, keepdims=True)).T @ [0.8, 0.15, 0.05]
        self.chances = chances / chances.sum()

    def draw(self, shape: tuple[int, ...], rng: Generator) -> Floats:
        cells = rng.choice(len(self.chances), shape, p=self.chances)
        return self.chart.raw(self.cells.random_points(cells, rng))[0]

    def log_density(self, places: Floats) -> Floats:
        z = self.chart.charted(places)
        cells = self.cells.locate(z.reshape(-1, z.shape[-1])).reshape(z.shape[:-1])
        return np.asarray(
            np.log(self.chances[cells] / self.cells.volume[cells]) - self.chart.raw(z)[1]
        )

    def lineup(
        self, drawn: Floats, log_weight: Callable[[Floats], Floats], rivals: int, rng: Generator
    ) -> Lineup:
        """`drawn` (n, 2) among rivals. `log_weight` gives log p, from (n, M, 2) to (n, M)."""
        places = np.hstack([drawn[:, None], self.draw((len(drawn), rivals), rng)])
        if box := self.model.rounded_box(inward=True):
            places = places.clip(*box)
        log_p = np.nan_to_num(log_weight(places), nan=-1e300, neginf=-1e300)
        log_ratio = log_p - self.log_density(places)
        weights = np.exp(log_ratio - log_ratio.max(axis=1, keepdims=True))
        return Lineup(places, weights / weights.sum(axis=1, keepdims=True), log_p)
