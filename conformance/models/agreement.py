"""Compares two routes to the same numbers, and reports the worst disagreement."""

from collections.abc import Callable, Mapping

import numpy as np

from stppcheck.conformance.models.cases import Case
from stppcheck.conformance.models.diagnosis import FLOAT32, Residual, float32_explains, likely_cause
from stppcheck.conformance.models.forecasts import DRAWS, LABELS
from stppcheck.conformance.models.model import Model
from stppcheck.conformance.models.routes import Estimate
from stppcheck.conformance.trial import Failure, Trial
from stppcheck.spec.contract import Floats

Route = Callable[[Case], Floats | Estimate]
Suspects = Callable[[Case], Mapping[str, Floats]]


def assert_agree(
    trial: Trial[Model],
    case: Case,
    routes: Mapping[str, Route],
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
    (first_label, first), (second_label, second) = routes.items()
    reported, expected = _estimate(first(case)), _estimate(second(case))
    residual = _distance(model, reported.value, expected.value, logs)
    tolerance = model.tolerance(trial.requirement.tolerance).at(expected.value)
    allowed = tolerance + np.nan_to_num(reported.error + expected.error, nan=np.inf, posinf=np.inf)
    movement = np.zeros_like(residual)
    for attempt in range(4 if rounding else 0):
        settled = (residual <= allowed + 4 * movement).all()
        if settled or (attempt and (residual > allowed + 1000 * movement).any()):
            break
        eps = float(np.finfo(model.preset.precision).eps)
        moved = case.jittered(model.scales.step, eps, case.rng(attempt))
        for route, before in ((first, reported), (second, expected)):
            change = _distance(model, _estimate(route(moved)).value, before.value, logs)
            movement = np.maximum(movement, change)
    allowed = allowed + 4 * movement
    excess = np.where(np.isfinite(allowed), residual / allowed, 0.0)
    if excess.max() <= 1:
        closest = np.unravel_index(np.argmax(excess), excess.shape)
        if np.isfinite(allowed[closest]):
            trial.record(residual[closest], allowed[closest])
        return
    per_candidate = excess.shape == case.waits.shape
    # Of the clear failures, the shortest history and most ordinary wait are the easiest to follow.
    oddness = np.abs(np.log(case.waits / model.scales.gap + 1e-30)) if per_candidate else 1 / excess
    clear = excess >= min(excess.max(), 10)
    row, column = worst = np.unravel_index(
        np.argmin(np.where(clear, oddness + 1000 * case.contexts.last[:, None], np.inf)),
        clear.shape,
    )
    trial.residual, trial.tolerance = min(float(residual[worst]), 1e300), float(allowed[worst])
    error = np.broadcast_to(expected.error, residual.shape)[worst]
    where = case.describe(int(row), int(column) if per_candidate else None, place=logs)
    shape = Residual(case, reported.value, expected.value, allowed, logs)
    guess = cause or likely_cause(model, shape, suspects) or fallback
    if float32_explains(model, shape):
        guess = f"{guess}. Or else: {FLOAT32}" if guess else FLOAT32
    raise Failure(
        {
            first_label: f"{reported.value[worst]:.12g}",
            second_label: f"{expected.value[worst]:.12g}"
            + (f" ± {error:.1g}" if error else "")
            + f"      tolerance {allowed[worst]:.2g}",
            "smallest case": where,
        }
        | ({"likely cause": guess} if guess else {}),
        length=int(case.contexts.last[row]) + 1,
    )


def assert_unchanged(
    trial: Trial[Model],
    case: Case,
    method: str,
    routes: Mapping[str, Route],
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


def _estimate(result: Floats | Estimate) -> Estimate:
    return result if isinstance(result, Estimate) else Estimate(result)


def _distance(model: Model, a: Floats, b: Floats, logs: bool) -> Floats:
    """|a − b|. A log-density may underflow to −inf, and a compensator overflow, on one route."""
    limits = np.finfo(model.preset.precision)
    low, high = (np.log(limits.tiny) + 20, np.log(limits.max) - 20) if logs else (-np.inf, 1e30)
    beyond = (np.maximum(a, b) < low) | (np.minimum(a, b) > high)
    same = (a == b) | beyond | (np.isnan(a) & np.isnan(b))
    return np.asarray(np.nan_to_num(np.where(same, 0.0, np.abs(a - b)), nan=np.inf, posinf=np.inf))
