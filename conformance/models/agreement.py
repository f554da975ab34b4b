"""Compares two routes to the same numbers, and reports the worst disagreement."""

from collections.abc import Callable, Mapping

import numpy as np

from stppcheck.conformance.models.cases import Case
from stppcheck.conformance.models.diagnosis import (
    FLOAT32,
    Residual,
    Suspects,
    float32_explains,
    likely_cause,
)
from stppcheck.conformance.models.forecasts import DRAWS, LABELS
from stppcheck.conformance.models.model import Model
from stppcheck.conformance.models.routes import Estimate
from stppcheck.conformance.trial import Failure, Trial
from stppcheck.spec.contract import Floats

Route = Callable[[Case], Floats | Estimate]
Routes = Mapping[str, Route]


def assert_agree(
    trial: Trial[Model],
    case: Case,
    routes: Routes,
    *,
    cause: str | None = None,
    fallback: str | None = None,
    suspects: Suspects | None = None,
    logs: bool = True,
    rounding: bool = True,
) -> None:
    """Fails unless the first route's (R, G) values are the second's, within the tolerance.

    A right preset is exact for inputs within a rounding step of the ones given. So with
    `rounding`, a disagreement stands only if it exceeds what such steps do to the routes.
    `suspects` are values that the first route would have under known mistakes. The likely cause
    is `cause`, or else what the residual's shape suggests, or else `fallback`.
    """
    model = trial.subject
    reported, expected = answers = [_estimate(route(case)) for route in routes.values()]
    distance = _distance(model, reported.value, expected.value, logs)
    error = np.nan_to_num(reported.error + expected.error, nan=np.inf, posinf=np.inf)
    allowed = model.tolerance(trial.requirement.tolerance).at(expected.value) + error
    if rounding:
        allowed = allowed + _rounding(model, case, routes, answers, distance - allowed, logs)
    excess = np.where(np.isfinite(allowed), distance / allowed, 0.0)
    if excess.max() <= 1:
        if np.isfinite(allowed.flat[excess.argmax()]):
            trial.record(distance.flat[excess.argmax()], allowed.flat[excess.argmax()])
        return

    row, column = shown = _plainest(model, case, excess)
    trial.residual, trial.tolerance = min(float(distance[shown]), 1e300), float(allowed[shown])
    details = {label: _show(each, shown) for label, each in zip(routes, answers, strict=True)}
    details[list(routes)[1]] += f"      tolerance {allowed[shown]:.2g}"
    is_candidate = excess.shape == case.waits.shape
    details["smallest case"] = case.describe(row, column if is_candidate else None, place=logs)
    residual = Residual(case, reported.value, expected.value, allowed, logs)
    causes = [cause or likely_cause(model, residual, suspects) or fallback]
    causes.append(FLOAT32 if float32_explains(model, residual) else None)
    if any(causes):
        details["likely cause"] = ". Or else: ".join(filter(None, causes))
    raise Failure(details, length=int(case.contexts.last[row]) + 1)


def assert_unchanged(
    trial: Trial[Model],
    case: Case,
    method: str,
    routes: Routes,
    cause: str,
    rounding: bool = True,
) -> None:
    """Fails unless one method's forecast is the same in two circumstances."""
    try:
        assert_agree(
            trial,
            case,
            routes,
            cause=cause,
            logs=method != "cumulative_hazard",
            rounding=rounding and method not in DRAWS,
        )
    except Failure as failure:
        failure.details = {"forecast": LABELS.get(method, method)} | failure.details
        raise


def _rounding(
    model: Model, case: Case, routes: Routes, answers: list[Estimate], needed: Floats, logs: bool
) -> Floats:
    """A few times what rounding the inputs does to the routes; measured only while `needed`."""
    eps, room = float(np.finfo(model.preset.precision).eps), np.zeros_like(needed)
    for attempt in range(4):
        hopeless = attempt > 0 and (needed > 250 * room).any()
        if hopeless or not (needed > room).any():
            break
        moved = case.jittered(model.scales.step, eps, case.rng(attempt))
        for route, before in zip(routes.values(), answers, strict=True):
            change = _distance(model, _estimate(route(moved)).value, before.value, logs)
            room = np.maximum(room, 4 * change)
    return room


def _plainest(model: Model, case: Case, excess: Floats) -> tuple[int, int]:
    """Of the clear failures, the one with the shortest history and the most ordinary wait."""
    rows, columns = np.nonzero(excess >= min(excess.max(), 10))
    oddness = -excess[rows, columns]
    if excess.shape == case.waits.shape:
        oddness = np.abs(np.log(case.waits[rows, columns] / model.scales.gap))
    best = np.lexsort((oddness, case.contexts.last[rows]))[0]
    return int(rows[best]), int(columns[best])


def _show(estimate: Estimate, entry: tuple[int, int]) -> str:
    error = np.broadcast_to(estimate.error, estimate.value.shape)[entry]
    return f"{estimate.value[entry]:.12g}" + (f" ± {error:.1g}" if error else "")


def _estimate(result: Floats | Estimate) -> Estimate:
    return result if isinstance(result, Estimate) else Estimate(result)


def _distance(model: Model, a: Floats, b: Floats, logs: bool) -> Floats:
    """|a − b|. A log-density may underflow to −inf, and a compensator overflow, on one route."""
    limits = np.finfo(model.preset.precision)
    low, high = (np.log(limits.tiny) + 20, np.log(limits.max) - 20) if logs else (-np.inf, 1e30)
    beyond = (np.maximum(a, b) < low) | (np.minimum(a, b) > high)
    same = (a == b) | beyond | (np.isnan(a) & np.isnan(b))
    return np.asarray(np.nan_to_num(np.where(same, 0.0, np.abs(a - b)), nan=np.inf, posinf=np.inf))
