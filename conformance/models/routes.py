"""The parts of a preset's law, read from the adapter or derived from the parts that it has."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from stppcheck.conformance.models import forecasts
from stppcheck.conformance.models.cases import Case
from stppcheck.conformance.models.model import Model, blocks
from stppcheck.conformance.trial import Inconclusive
from stppcheck.reference_impl.quadrature import Antiderivative, integrate
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints


@dataclass(frozen=True)
class Estimate:
    """A value, and a bound on its error."""

    value: Floats
    error: Any = 0.0

    def __iter__(self) -> Iterator[Any]:
        return iter((self.value, self.error))

    def __add__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value + other.value, self.error + other.error)

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.error + other.error)

    def log(self) -> "Estimate":
        """The logarithm, with an infinite error where the value is lost in its own."""
        clear = (self.value > 4 * self.error) | (self.error == 0)
        error = np.where(clear, np.nan_to_num(2 * self.error / self.value), np.inf)
        return Estimate(np.log(np.where(clear, self.value, 1.0)), error)


def in_blocks(
    method: Callable[..., Floats], contexts: Contexts, tau: Floats, points: Floats | None = None
) -> Floats:
    """Calls one of the four density methods, on a query of any size."""
    shape: tuple[int, ...] = tau.shape if points is None else points.shape[:-1]
    values = np.empty(shape)
    for rows, columns in blocks(contexts, shape[-1]):
        query = (tau[rows, columns],) if points is None else (tau[rows], points[rows, columns])
        values[rows, columns] = method(contexts.take(rows), *query)
    return values


@dataclass(frozen=True)
class IntegratedIntensity:
    """The kit's ∫ λ from wait 0, integrated in log τ so that each decade gets its own panels.

    `head` (R, 1) is the part below the first edge, where the clock gives out.
    """

    area: Antiderivative
    head: Estimate

    def __call__(self, tau: Floats) -> Estimate:
        x = np.log(tau)
        return self.head + Estimate(self.area(x), self.area.error(x))

    def inverse(self, hazards: Floats) -> Floats:
        return np.exp(self.area.inverse(np.maximum(hazards - self.head.value, 0.0)))


def integrated_intensity(model: Model, contexts: Contexts, longest: Floats) -> IntegratedIntensity:
    """The integral of each context's ground intensity, up to its wait in `longest` (R,)."""
    scales, tolerance = model.scales, model.tolerance("compensator")
    aim = 1 / 5000 if model.preset.nll_kind == "numerical_quadrature" else 1 / 50

    def integrand(rows: Ints, x: Floats) -> Floats:
        return np.exp(x) * in_blocks(model.preset.ground_intensity, contexts.take(rows), np.exp(x))

    def over(edges: Floats) -> Antiderivative:
        return integrate(integrand, edges, aim * tolerance.absolute, aim * tolerance.relative, 4000)

    last = np.log(longest)[:, None]
    first = np.minimum(np.log(max(1e-12 * scales.gap, 4 * scales.step)), last - 3)
    # Without a compensator to point at narrow peaks, the first panels have to be finer.
    panels = 10 if model.has("cumulative_hazard") else 80
    area = over(last - (last - first) * np.linspace(1, 0, panels + 1) ** 1.7)
    if model.has("cumulative_hazard"):
        area = _with_missed_peaks(model, contexts, area, over)
    # The clock's steps make a staircase of the intensity, which no refinement smooths.
    peak = np.nan_to_num(np.diff(area.totals) / np.diff(np.exp(area.edges))).max(axis=1)
    unsettled = area.errors > 10 * tolerance.at(area.totals) + 100 * scales.step * peak[:, None]
    if unsettled[np.isfinite(area.totals)].any():
        raise Inconclusive("the integral of the ground intensity did not converge")
    earliest = integrand(np.arange(len(contexts)), first + np.arange(3))
    return IntegratedIntensity(area, _head(earliest))


def _head(values: Floats) -> Estimate:
    """∫ λ below the first edge, from τλ (R, 3) there and at e and e² times that wait.

    τλ is taken to be a power of τ, which covers a pole at 0. Two estimates of the power give the
    error, and a power other than 1 adds to it.
    """
    powers = np.clip(np.nan_to_num(np.diff(np.log(values), axis=1), nan=1.0), 0.01, None)
    head, other = np.hsplit(values[:, :1] / powers, 2)
    unusual = np.minimum(np.abs(powers[:, :1] - 1), 0.02)
    return Estimate(head, 10 * np.abs(head - other) + unusual * head)


def _with_missed_peaks(
    model: Model, contexts: Contexts, area: Antiderivative, over: Callable[[Floats], Antiderivative]
) -> Antiderivative:
    """Looks again, ever closer, wherever the compensator rises and the integral does not.

    The compensator only places the nodes; the values still come from the intensity alone.
    """
    tolerance, before = model.tolerance("compensator"), np.inf
    for _ in range(6):
        claimed = in_blocks(model.preset.cumulative_hazard, contexts, np.exp(area.edges))
        unexplained = np.nan_to_num(np.diff(claimed - area.totals, axis=1), posinf=0.0)
        room = tolerance.at(area.totals[:, 1:]) + np.diff(area.errors, axis=1)
        unexplained[unexplained < room] = 0
        # A peak stays in one piece as its panel is cut up; a wrong compensator's error spreads.
        if not unexplained.any() or (np.isfinite(before) and unexplained.max() < before / 4):
            break
        before = unexplained.max()
        worst = np.argsort(-unexplained, axis=1)[:, :8]
        low, high = (np.take_along_axis(area.edges, worst + side, axis=1) for side in (0, 1))
        finer = np.linspace(low, high, 17, axis=2)[:, :, 1:-1].reshape(len(low), -1)
        area = over(np.sort(np.hstack([area.edges, finer]), axis=1))
    return area


def hazard(model: Model, contexts: Contexts, tau: Floats) -> Estimate:
    """The compensator (R, G): the adapter's, or else the integral of its intensity."""
    if model.has("cumulative_hazard"):
        return Estimate(in_blocks(model.preset.cumulative_hazard, contexts, tau))
    return integrated_intensity(model, contexts, tau.max(axis=1))(tau)


def ground(model: Model, contexts: Contexts, tau: Floats) -> Estimate:
    """The ground intensity (R, G): the adapter's, or else the slope of its compensator."""
    if model.has("ground_intensity"):
        return Estimate(in_blocks(model.preset.ground_intensity, contexts, tau))
    return slope(model, lambda waits: hazard(model, contexts, waits).value, tau)


def slope(model: Model, function: Callable[[Floats], Floats], tau: Floats) -> Estimate:
    """The derivative (R, G) of a compensator, by five-point differences at the best step."""
    noise = 16 * float(np.finfo(model.preset.precision).eps)
    if model.preset.nll_kind != "exact":
        noise = model.tolerance("compensator").absolute / 10
    steps = tau[..., None] * np.array([1e-1, 1e-2, 1e-3, 1e-5, 1e-7])
    waits = tau[..., None, None] + steps[..., None] * np.arange(-2, 3)
    values = function(waits.reshape(len(tau), -1)).reshape(waits.shape)
    slopes = values @ np.array([1, -8, 0, 8, -1]) / (12 * steps)
    # The third difference measures curvature, and the fourth a kink between the nodes. Rounding
    # is not relative to the compensator alone, which is often a difference of larger terms.
    bends = sum(np.abs(np.diff(values, order)).max(axis=-1) for order in (3, 4))
    rounding = noise * (10 + np.abs(values[..., -1])) + 2 * model.scales.step * np.abs(slopes)
    errors = np.nan_to_num((bends + rounding) / steps, nan=np.inf, posinf=np.inf)
    best = np.argmin(errors, axis=-1)[..., None]
    value = np.take_along_axis(slopes, best, axis=-1)
    # A wide step can miss a narrow peak altogether, so the other steps have to agree.
    dissent = np.nan_to_num(np.abs(slopes - value) - errors).max(axis=-1)
    return Estimate(value[..., 0], errors.min(axis=-1) + 2 * dissent.clip(0))


def log_ground(model: Model, contexts: Contexts, tau: Floats) -> Estimate:
    return ground(model, contexts, tau).log()


def implied_hazard(model: Model, history: EventSequence, places: Floats, tau: Floats) -> Floats:
    """The compensator (1, G) as log λ − log_prob, at one place or one for each wait."""
    contexts = Contexts.repeated(history, tau.size)
    query = contexts, tau[0], np.broadcast_to(places, (tau.size, places.shape[-1]))[:, None]
    return (log_intensity(model, *query) - model.log_prob_of(*query)).T


def log_intensity(model: Model, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
    return np.log(in_blocks(model.preset.intensity_grid, contexts, tau, points))


def log_place_weight(model: Model, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
    """The log-density (R, M) of the place given the wait, up to a constant in each row."""
    if model.has("spatial_log_density"):
        return in_blocks(model.preset.spatial_log_density, contexts, tau, points)
    if model.has("intensity_grid"):
        return log_intensity(model, contexts, tau, points)
    return model.log_prob_of(contexts, tau, points)


def log_place_density(model: Model, contexts: Contexts, tau: Floats, points: Floats) -> Estimate:
    """`log_place_weight`, normalised by the preset's own law of the wait."""
    weight = Estimate(log_place_weight(model, contexts, tau, points))
    if model.has("spatial_log_density"):
        return weight
    if model.has("intensity_grid"):
        return weight - log_ground(model, contexts, tau[:, None])
    return weight - log_wait_density(model, contexts, tau[:, None])


def log_wait_density(model: Model, contexts: Contexts, tau: Floats) -> Estimate:
    return log_ground(model, contexts, tau) - nll_hazard(model, contexts, tau)


def log_joint(model: Model, case: Case) -> Estimate:
    """log λ(t, s) of each candidate, from its two factors where the preset has them."""
    if not model.has("spatial_log_density"):
        return Estimate(forecasts.log_intensity(model.preset, case))
    spatial = Estimate(forecasts.spatial_log_density(model.preset, case))
    return log_ground(model, case.contexts, case.waits) + spatial


def nll_hazard(model: Model, contexts: Contexts, tau: Floats) -> Estimate:
    """The compensator, with the room that the one inside log_prob has to differ from it."""
    value, error = hazard(model, contexts, tau)
    if model.preset.nll_kind == "exact" and model.has("cumulative_hazard"):
        return Estimate(value, error)
    return Estimate(value, error + model.tolerance("compensator").at(value))
