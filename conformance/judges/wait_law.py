"""Bounds on the distribution function of the wait, by the best route that a preset has."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from stppcheck.conformance.judges.integrals import RULES, whole_event
from stppcheck.conformance.judges.measures import Measure, measures
from stppcheck.conformance.model import Model
from stppcheck.spec.contract import Contexts, EventSequence, Floats


@dataclass(frozen=True)
class WaitLaw:
    """The chance of an event by each wait of `grid` lies between `low` and `high`.

    `later` is the least chance of an event after each wait, where the law was integrated.
    """

    grid: Floats
    low: Floats
    high: Floats
    later: Floats | None = None

    def pit(self, waits: Floats, noise: Floats) -> tuple[Floats, Floats]:
        """Bounds on the PIT, spread over each cell of the grid by uniform `noise`.

        All waits beyond the grid share the last cell, "no further event" included.
        """
        cell = np.searchsorted(self.grid, waits)
        low, high = (np.concatenate([[0.0], each, [1.0]]) for each in (self.low, self.high))
        return low[cell] + noise * np.diff(low)[cell], high[cell] + noise * np.diff(high)[cell]


def is_read(model: Model) -> bool:
    """Whether the law of the wait can be read, and need not be integrated over the point."""
    implied = (
        model.has("exact_tier") and model.has("event_likelihood") and model.has("intensity_grid")
    )
    return model.has("compensator") or implied


def from_compensator(
    model: Model, history: EventSequence, grid: Floats, points: Floats | None = None
) -> WaitLaw:
    """With room for draws that the clock has rounded.

    With `points`, one for each wait, it is the compensator that the likelihood implies there.
    """
    step, contexts = 2 * model.scales.step, Contexts.of([history])
    tau = np.concatenate([np.maximum(grid - step, grid / 2), grid + step])[None]
    if points is not None:
        value = implied_compensator(model, history, np.tile(points, (2, 1)), tau)
        value, error = np.where(np.isfinite(value), value, np.nan), 0.0
    elif model.is_rough and model.has("exact_ground"):
        value, error = model.integrated_ground(contexts, tau.max(axis=1))(tau)
    else:
        value, error = model.compensator(contexts, tau)
    law = _widened(model, grid, (value - error)[0, : len(grid)], (value + error)[0, len(grid) :])
    return replace(law, low=np.where(grid > 2 * step, law.low, 0.0))


def implied_compensator(
    model: Model, history: EventSequence, points: Floats, tau: Floats
) -> Floats:
    """Λ (1, G) as log λ less the log-density, at one point or one for each wait."""
    every = np.broadcast_to(points, (tau.size, points.shape[-1]))[:, None]
    query = Contexts.repeated(history, tau.size), tau[0], every
    return (model.log_intensity(*query) - model.own_log_density(*query)).value.T


def read_law(model: Model, history: EventSequence, pilot: Floats) -> WaitLaw:
    """The law on a grid laid out by `pilot` draws (n, W + 1), whose last column is the wait."""
    events = _sorted_events(model, history, pilot)
    grid = _grid(model, events[:, -1])
    if model.has("compensator"):
        return from_compensator(model, history, grid)
    return from_compensator(
        model, history, grid, events[np.searchsorted(events[:-1, -1], grid), :-1]
    )


def integrated_law(
    model: Model, history: EventSequence, pilot: Floats, points: float, rng: Generator
) -> Callable[[float | None], WaitLaw]:
    """Integrates on about `points` points. The result gives bounds that fail with a chance `alpha`
    or, without one, a first look that rests on standard errors.

    The likelihood gives the least mass up to each wait and after it. Any mass that it lacks may
    lie anywhere, which covers a missed mode and a bound alike.
    """
    waits, by_likelihood = _sorted_events(model, history, pilot)[:, -1], model.has("own_likelihood")
    cuts = np.quantile(waits, [0.02, 0.15, 0.35, 0.55, 0.75, 0.9, 0.98, 0.998])
    function = model.own_log_density if by_likelihood else model.log_intensity
    integrand = whole_event(model, history, function, dear=by_likelihood)
    points /= max(integrand.summed, 1)
    # The intensity's integral grows without limit, so its chart has to end.
    end = np.inf if by_likelihood else cuts[-1]
    for found in measures(integrand, max(RULES["first_search"], int(points) // 16), rng, cuts, end):
        if found.points > points / 2 and found.cautious_error < RULES["rough_law"] * found.value:
            break
        if found.points > RULES["rough_law_points"] * points:
            break
    grid = _grid(model, waits) if found.exact else found.edges
    return partial(_bounds, model, found, grid, points)


def _bounds(
    model: Model, found: Measure, grid: Floats, points: float, alpha: float | None
) -> WaitLaw:
    if found.exact or alpha:
        before, after = found.least(
            (alpha or 1) / 2 / len(grid), 2 * RULES["proof_points"] / points, grid
        )
    else:
        before, after = _first_look(found, grid)
    if not model.has("own_likelihood"):
        # The draws were among the first points, so the search has missed no mode that they visit.
        sums = np.array([found.weights[found.waits <= each].sum() for each in grid])
        room = (
            np.abs(sums - before)
            + (found.missed + RULES["unseen_mass"]) * (1 + sums)
            + 10 * sums[0]
        )
        return _widened(model, grid, before, sums + room)
    # An excess of mass is the density's fault, and is not held against the sampler.
    before, after = (each / max(before[-1] + after[-1], 1) for each in (before, after))
    law = _widened(model, grid, -np.log1p(-before.clip(max=1)), -np.log(after))
    return replace(law, later=after * (1 - RULES["tail_room"]))


def _first_look(found: Measure, grid: Floats) -> tuple[Floats, Floats]:
    slab = np.searchsorted(grid, found.waits)
    mass, variance = (
        np.bincount(slab, each, len(grid) + 1).cumsum() for each in (found.weights, found.variances)
    )
    errors = RULES["errors"]["in_a_law"]
    before = mass[:-1] - errors * np.sqrt(variance[:-1])
    after = mass[-1] - mass[:-1] - errors * np.sqrt((variance[-1] - variance[:-1]).clip(0))
    return before.clip(0), after.clip(0)


def _sorted_events(model: Model, history: EventSequence, pilot: Floats) -> Floats:
    events = pilot[np.isfinite(pilot).all(axis=1) & (pilot[:, -1] > 0)]
    if not len(events):
        return np.append(history.locations[-1], model.scales.gap)[None]
    return np.asarray(events[np.argsort(events[:, -1])])


def _grid(model: Model, waits: Floats) -> Floats:
    body, scales = np.quantile(waits, np.linspace(0, 1, 129)), model.scales
    tails = np.geomspace(waits[0] / 30, waits[-1] * 4, 64)
    return np.unique(np.append(body, tails).clip(scales.shortest_wait / 100, 1e12 * scales.gap))


def _widened(model: Model, grid: Floats, least: Floats, most: Floats) -> WaitLaw:
    """From bounds on the compensator, widened by its tolerance. NaN stands for "unknown"."""
    tolerance = model.tolerance("compensator")
    least = np.fmax.accumulate(np.fmax(least - tolerance.at(least), 0.0))
    most = np.fmin.accumulate(np.fmin(most + tolerance.at(most), np.inf)[::-1])[::-1]
    return WaitLaw(grid, -np.expm1(-least), -np.expm1(-np.maximum(most, least)))
