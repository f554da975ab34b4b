"""Exact PITs for places, from a draw's rank among weighted rivals.

Put a draw from p among rivals from a proposal q. Given the set, the chance that a member is the
draw is proportional to p/q at that member. So the draw's weighted, randomised rank under any
ordering is exactly uniform, whatever q is and whatever constant multiplies p.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from stppcheck.conformance.integrals import RULES, Chart, likely_places
from stppcheck.conformance.model import Model
from stppcheck.conformance.routes import log_place_weight
from stppcheck.spec.contract import Contexts, EventSequence, Floats


def weighted_rank(keys: Floats, weights: Floats, rng: Generator) -> Floats:
    """The rank (n,) of column 0 among the columns of `keys` (n, M), as a share of the weight."""
    below, level = (keys < keys[:, :1]) * weights, (keys == keys[:, :1]) * weights
    return np.asarray(
        (below.sum(axis=1) + rng.random(len(keys)) * level.sum(axis=1)) / weights.sum(axis=1)
    )


def place_keys(places: Floats, previous: Floats, spread: Floats) -> dict[str, Floats]:
    """Ways to order places (n, M, 2). A missing place comes last."""
    x, y = np.moveaxis((places - previous) / spread, -1, 0)
    keys = {
        "x": x,
        "y": y,
        "x + y": x + y,
        "x − y": x - y,
        "distance from the last event": x**2 + y**2,
    }
    return {name: np.nan_to_num(each, nan=np.inf) for name, each in keys.items()}


class Proposal:
    """A density that is constant on cells: mostly the preset's own, and partly much wider.

    The wide part puts rivals in the tails, so that a draw far out gets a rank far out.
    """

    def __init__(
        self, model: Model, history: EventSequence, waits: Floats, pilot: Floats, rng: Generator
    ) -> None:
        contexts = Contexts.of([history]).take(np.zeros(len(waits), dtype=np.int64))
        self.chart = Chart(model.scales, history.locations[-1])

        def log_weights(points: Floats) -> Floats:
            return log_place_weight(model, contexts, waits, np.tile(points, (len(waits), 1, 1)))

        pilot = np.vstack([pilot[np.isfinite(pilot).all(axis=1)][:256], history.locations[-1]])
        level = np.nan_to_num(
            np.quantile(log_weights(pilot), 0.9, axis=1, keepdims=True, method="higher"), neginf=0
        )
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

    def draw(self, shape: tuple[int, int], rng: Generator) -> Floats:
        cells = rng.choice(len(self.chances), shape, p=self.chances)
        return self.chart.raw(self.cells.random_points(cells, rng))[0]

    def log_density(self, places: Floats) -> Floats:
        z = self.chart.charted(places)
        cells = self.cells.locate(z.reshape(-1, z.shape[-1])).reshape(z.shape[:-1])
        return np.asarray(
            np.log(self.chances[cells] / self.cells.volume[cells]) - self.chart.raw(z)[1]
        )


def place_pits(
    model: Model,
    history: EventSequence,
    places: Floats,
    proposal: Proposal,
    log_weight: Callable[[Floats], Floats],
    rivals: int,
    rng: Generator,
) -> dict[str, Floats]:
    """PITs (n,) of `places` (n, 2) under each ordering. `log_weight` maps (n, M, 2) to (n, M)."""
    members = np.hstack([places[:, None], proposal.draw((len(places), rivals), rng)])
    if model.scales.domain:
        low, high = np.transpose(model.scales.domain)
        rounding = 4 * np.finfo(model.preset.precision).eps * np.maximum(abs(low), abs(high))
        members = members.clip(low + rounding, high - rounding)
    log_p = np.nan_to_num(log_weight(members), nan=-1e300, neginf=-1e300)
    log_ratio = log_p - proposal.log_density(members)
    weights = np.exp(log_ratio - log_ratio.max(axis=1, keepdims=True))
    keys = {"density": log_p} | place_keys(members, history.locations[-1], model.scales.spread)
    return {name: weighted_rank(each, weights, rng) for name, each in keys.items()}
