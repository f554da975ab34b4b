"""Bounds on the distribution function of the wait, by the best route that a preset has."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from stppcheck.conformance.models import routes
from stppcheck.conformance.models.integrals import RULES, Integrand, over_waits_and_places
from stppcheck.conformance.models.model import Model
from stppcheck.conformance.models.routes import Estimate
from stppcheck.spec.contract import Contexts, EventSequence, Floats


@dataclass(frozen=True)
class WaitLaw:
    """The chance of an event by each wait of `grid` lies between `low` and `high`.

    `beyond` is the chance of an event after each wait, where that is known more closely.
    """

    grid: Floats
    low: Floats
    high: Floats
    beyond: Estimate | None = None

    def pit(self, waits: Floats, noise: Floats) -> tuple[Floats, Floats]:
        """Bounds on the PIT, spread over each cell of the grid by uniform `noise`.

        All waits beyond the grid share the last cell, "no further event" included.
        """
        cell = np.searchsorted(self.grid, waits)
        low, high = (np.concatenate([[0.0], each, [1.0]]) for each in (self.low, self.high))
        return low[cell] + noise * np.diff(low)[cell], high[cell] + noise * np.diff(high)[cell]


def from_hazard(
    model: Model, history: EventSequence, grid: Floats, places: Floats | None = None
) -> WaitLaw:
    """Read from the compensator, with room for draws that the clock has rounded.

    With `places`, one for each wait, it is the compensator that log_prob implies there.
    """
    step, contexts = 2 * model.scales.step, Contexts.of([history])
    tau = np.concatenate([np.maximum(grid - step, grid / 2), grid + step])[None]
    if places is not None:
        value = routes.implied_hazard(model, history, np.tile(places, (2, 1)), tau)
        value, error = np.where(np.isfinite(value), value, np.nan), 0.0
    elif model.preset.nll_kind == "numerical_quadrature" and model.has("ground_intensity"):
        value, error = routes.integrated_intensity(model, contexts, tau.max(axis=1))(tau)
    else:
        value, error = routes.hazard(model, contexts, tau)
    law = _widened(model, grid, (value - error)[0, : len(grid)], (value + error)[0, len(grid) :])
    return replace(law, low=np.where(grid > 2 * step, law.low, 0.0))


def wait_law(
    model: Model, history: EventSequence, pilot: Floats, points: float, rng: Generator
) -> WaitLaw:
    """The law on a grid laid out by `pilot` draws (n, 3). An integral may use about `points`."""
    scales = model.scales
    events = pilot[np.isfinite(pilot).all(axis=1) & (pilot[:, -1] > 0)]
    if not len(events):
        events = np.append(history.locations[-1], scales.gap)[None]
    events = events[np.argsort(events[:, -1])]
    waits = events[:, -1]
    body = np.quantile(waits, np.linspace(0, 1, 129))
    tails = np.geomspace(waits[0] / 30, waits[-1] * 4, 64)
    grid = np.unique(np.append(body, tails).clip(scales.shortest_wait / 100, 1e12 * scales.gap))
    if model.has("hazard"):
        return from_hazard(model, history, grid)
    if model.has("log_prob") and model.has("intensity_grid"):
        return from_hazard(model, history, grid, events[np.searchsorted(waits[:-1], grid), :-1])
    cuts = np.quantile(waits, [0.02, 0.15, 0.35, 0.55, 0.75, 0.9, 0.98, 0.998])
    if model.has("log_prob"):
        integrand = over_waits_and_places(model, history, model.log_prob_of)
        integrand = replace(integrand, chart=integrand.chart.with_waits(cuts))
        return _from_log_prob(model, _by_wait(integrand, pilot, points, rng))
    # The intensity's integral grows without limit, so its chart has to end.
    integrand = over_waits_and_places(model, history, partial(routes.log_intensity, model))
    integrand = replace(integrand, chart=integrand.chart.with_waits(cuts, end=cuts[-1]))
    return _from_intensity(model, _by_wait(integrand, pilot, points, rng))


class _Cumulative(NamedTuple):
    """An integral up to each wait of `grid`, its variance, and mass that it may have missed."""

    grid: Floats
    mass: Floats
    variance: Floats
    missed: float
    cut_off: float


def _by_wait(integrand: Integrand, pilot: Floats, points: float, rng: Generator) -> _Cumulative:
    chart, share = integrand.chart, 0.01
    hints = np.vstack([integrand.hints(RULES["first_search"], rng), pilot[: int(points) // 16]])
    cubature = chart.cubature(integrand.log_density, hints, rng)
    while True:
        going = cubature.refine(share, RULES["most_points"]) and share > 1e-6
        # An estimate takes about two points for each one that the refinement took.
        spent = 3 * len(cubature.points) / points
        if spent > 1 or not going:
            masses = cubature.estimate(share)
            is_rough = np.sqrt(masses.cautious.sum()) > RULES["rough_law"] * masses.mass.sum()
            if not (going and is_rough and spent < RULES["rough_law_points"]):
                break
        share /= 1.6
    edges = chart.edges[-1][1:]
    slab = np.searchsorted(edges, (masses.low[:, -1] + masses.high[:, -1]) / 2)
    mass, variance = (
        np.bincount(slab, each, len(edges)).cumsum() for each in (masses.mass, masses.cautious)
    )
    missed = RULES["unseen_mass"] + masses.left_out
    return _Cumulative(
        chart.scales.gap * np.exp(edges), mass, variance, missed, chart.cut_off(masses)
    )


def _from_log_prob(model: Model, integral: _Cumulative) -> WaitLaw:
    grid, mass, variance, missed, cut_off = integral
    doubt = RULES["errors_to_convict"] * np.sqrt(variance[-1] - variance) + missed + cut_off
    beyond = Estimate(mass[-1] - mass, doubt + 0.2 * (mass[-1] - mass))
    if not model.preset.defective and mass[-1] > 0:
        # The total is 1, which steadies the shares. A shortfall may be missing anywhere.
        missed += max(1 - mass[-1] - 2 * np.sqrt(variance[-1]), 0)
        mass, variance = mass / mass[-1], variance / mass[-1] ** 2
        variance = (1 - mass) ** 2 * variance + mass**2 * (variance[-1] - variance)
    error = RULES["errors_in_a_law"] * np.sqrt(variance) + missed + cut_off
    least, most = (-np.log1p(-np.minimum(mass + sign * error, 1)) for sign in (-1, 1))
    return replace(_widened(model, grid, least, most), beyond=beyond)


def _from_intensity(model: Model, integral: _Cumulative) -> WaitLaw:
    """The integral of the joint intensity is the compensator."""
    grid, mass, variance, missed, _ = integral
    error = RULES["errors_in_a_law"] * np.sqrt(variance) + missed * (1 + mass) + 10 * mass[0]
    return _widened(model, grid, mass - error, mass + error)


def _widened(model: Model, grid: Floats, least: Floats, most: Floats) -> WaitLaw:
    """From bounds on the compensator, widened by its tolerance. NaN stands for "unknown"."""
    tolerance = model.tolerance("compensator")
    least = np.fmax.accumulate(np.fmax(least - tolerance.at(least), 0.0))
    most = np.fmin.accumulate(np.fmin(most + tolerance.at(most), np.inf)[::-1])[::-1]
    return WaitLaw(grid, -np.expm1(-least), -np.expm1(-np.maximum(most, least)))
