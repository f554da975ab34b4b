"""Compares two routes to the same numbers, and reports the worst disagreement."""

from collections.abc import Callable, Mapping
from contextlib import suppress

import numpy as np

from stppcheck.conformance.inputs.cases import Case
from stppcheck.conformance.inputs.forecasts import DRAWS, LABELS, SUMS
from stppcheck.conformance.inputs.scales import ROUNDING
from stppcheck.conformance.judges import diagnosis
from stppcheck.conformance.judges.diagnosis import Residual
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Failure, Trial
from stppcheck.reference_impl.law.estimate import Estimate, Unsettled
from stppcheck.spec.contract import Floats
from stppcheck.spec.errors import AdapterError

Route = Callable[[Case], Floats | Estimate]
Routes = Mapping[str, Route]


def assert_agree(
    trial: Trial[Model],
    case: Case,
    routes: Routes,
    *,
    cause: str | None = None,
    fallback: str | None = None,
    mistakes: diagnosis.Mistakes | None = None,
    vary: bool = False,
    logs: bool = True,
    rounding: bool = True,
    tolerance: str | None = None,
) -> None:
    """Fails unless the first route's (R, G) values are the second's, within the tolerance.

    A right preset is exact for inputs within a rounding step of the ones given. So with
    `rounding`, a disagreement stands only if it exceeds what such steps do to the routes.
    The likely cause is `cause`, or else one of the `mistakes` or patterns that explains the
    difference. With `vary`, it must also explain an experiment on the failing candidate.
    """
    model, room = trial.subject, trial.subject.tolerance(tolerance or trial.requirement.tolerance)

    def compared(case: Case) -> tuple[list[Estimate], Floats, Residual]:
        reported, expected = answers = [_estimate(route(case)) for route in routes.values()]
        distance = _distance(model, reported.value, expected.value, logs)
        error = np.fmin(reported.error + expected.error, np.inf)  # NaN becomes +inf.
        allowed = room.at(expected.value) + error
        if rounding:
            allowed = allowed + _rounding(model, case, routes, answers, distance - allowed, logs)
        return answers, distance, Residual(case, reported.value, expected.value, allowed, logs)

    answers, distance, found = compared(case)
    excess = np.where(np.isfinite(found.allowed), distance / found.allowed, 0.0)
    trial.count(int((np.isfinite(found.allowed) & ~np.isnan(found.reported)).sum()))
    if excess.max() <= 1:
        if np.isfinite(found.allowed.flat[excess.argmax()]):
            trial.record(distance.flat[excess.argmax()], found.allowed.flat[excess.argmax()])
        return

    row, column = shown = _plainest(model, case, excess)
    trial.residual, trial.tolerance = (
        min(float(distance[shown]), 1e300),
        float(found.allowed[shown]),
    )
    details = {
        label: _show(each, shown, found.allowed[shown])
        for label, each in zip(routes, answers, strict=True)
    }
    details[list(routes)[1]] += f"      tolerance {found.allowed[shown]:.2g}"
    is_candidate = excess.shape == case.waits.shape
    details["smallest case"] = case.describe(row, column if is_candidate else None, point=logs)

    def explained() -> dict[str, str]:
        varied = None
        with suppress(AdapterError, Unsettled):
            varied = compared(diagnosis.experiment(model, case, *shown))[2] if vary else None
        causes = [cause or diagnosis.likely_cause(model, found, varied, mistakes, fallback)]
        if diagnosis.float32_explains(model, found):
            causes = (
                [diagnosis.FLOAT32]
                if causes[0].startswith("unknown")
                else [*causes, diagnosis.FLOAT32]
            )
        return {"likely cause": ". Or else: ".join(causes)}

    raise Failure(details, length=int(case.contexts.last[row]) + 1, explained=explained)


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
        rounding = rounding and method not in DRAWS
        assert_agree(trial, case, routes, cause=cause, logs=method not in SUMS, rounding=rounding)
    except Failure as failure:
        failure.details = {"forecast": LABELS.get(method, method)} | failure.details
        raise


def _rounding(
    model: Model, case: Case, routes: Routes, answers: list[Estimate], needed: Floats, logs: bool
) -> Floats:
    """A few times what rounding the inputs does to the routes; measured only while `needed`.

    A route whose answer changes when nothing does gets no room: that is noise, not rounding.
    """
    eps, room = float(np.finfo(model.preset.precision).eps), np.zeros_like(needed)

    def change(other: Case) -> Floats:
        pairs = zip(routes.values(), answers, strict=True)
        return np.maximum(
            *(
                _distance(model, _estimate(route(other)).value, before.value, logs)
                for route, before in pairs
            )
        )

    for attempt in range(ROUNDING["attempts"]):
        hopeless = attempt > 0 and (needed > ROUNDING["hopeless"] * room).any()
        if hopeless or not (needed > room).any():
            break
        moved = case.jittered(model.scales, eps, case.rng(attempt))
        room = np.maximum(room, ROUNDING["factor"] * change(moved))
    if (
        room.any()
        and not (needed > room).any()
        and (change(case) > model.tolerance("routes").at(answers[1].value)).any()
    ):
        return np.zeros_like(room)
    return room


def _plainest(model: Model, case: Case, excess: Floats) -> tuple[int, int]:
    """Of the clear failures, the one with the shortest history and the most ordinary wait."""
    rows, columns = np.nonzero(excess >= min(excess.max(), 10))
    oddness = -excess[rows, columns]
    if excess.shape == case.waits.shape:
        oddness = np.abs(np.log(case.waits[rows, columns] / model.scales.gap))
    best = np.lexsort((oddness, case.contexts.last[rows]))[0]
    return int(rows[best]), int(columns[best])


def _show(estimate: Estimate, entry: tuple[int, int], allowed: float) -> str:
    """An error that is most of the tolerance is shown there."""
    error = np.broadcast_to(estimate.error, estimate.value.shape)[entry]
    return f"{estimate.value[entry]:.12g}" + (f" ± {error:.1g}" if 0 < error < allowed / 2 else "")


def _estimate(result: Floats | Estimate) -> Estimate:
    return result if isinstance(result, Estimate) else Estimate(result)


def _distance(model: Model, a: Floats, b: Floats, logs: bool) -> Floats:
    """|a − b|. A log-density may underflow to −inf, and a compensator overflow, on one route."""
    limits, margin = np.finfo(model.preset.precision), ROUNDING["nats_from_the_limit"]
    low, high = np.log(limits.tiny) + margin, np.log(limits.max) - margin
    if not logs:
        low, high = -np.inf, ROUNDING["largest_compensator"]
    beyond = (np.maximum(a, b) < low) | (np.minimum(a, b) > high)
    same = (a == b) | beyond | (np.isnan(a) & np.isnan(b))
    return np.where(same, 0.0, np.fmin(np.abs(a - b), np.inf))
