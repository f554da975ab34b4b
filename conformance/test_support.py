"""The preset answers with real numbers wherever it claims to be defined, and nowhere else."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.inputs import forecasts
from stppcheck.conformance.inputs.cases import Case
from stppcheck.conformance.inputs.properties import for_all_cases
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Failure, Trial
from stppcheck.reference_impl.law.law import OWN_LIKELIHOODS, Law
from stppcheck.spec.contract import Bools, Floats
from stppcheck.spec.errors import AdapterError
from stppcheck.spec.space import Space


def answers(model: Model, case: Case) -> dict[str, Floats]:
    """Each density method's values (R, G) at the candidates, as the adapter gave them."""
    methods = filter(model.preset.has, forecasts.DENSITIES)
    return {method: forecasts.at_candidates(method, model.preset, case) for method in methods}


def refuse(case: Case, method: str, values: Floats, bad: Bools, cause: str) -> None:
    if bad.any():
        row, column = np.argwhere(bad)[0]
        where = case.describe(row, column if bad.shape == case.waits.shape else None)
        details = {
            method: f"{values[row, column]:.12g}",
            "smallest case": where,
            "likely cause": cause,
        }
        raise Failure(details, length=int(case.contexts.last[row]) + 1)


@requirement("min-history-is-honest")
def test_min_history_events_are_enough(trial: Trial[Model]) -> None:
    failure = _unreal_answer(trial, (0, 0, 1))
    # What goes as wrong after a long history is for another requirement to name.
    if failure and not _unreal_answer(trial, (30, 30, 31)):
        cause = (
            "it is a placeholder or no answer, and longer histories get a real one: the model "
            f"needs more than the {trial.subject.preset.min_history} that min_history declares"
        )
        trial.fail(failure | {"likely cause": cause})


def _unreal_answer(trial: Trial[Model], extras: tuple[int, ...]) -> dict[str, str]:
    model, scales, rng = trial.subject, trial.subject.scales, trial.rng
    histories = [
        scales.history(model.preset.min_history + extra, "typical", rng) for extra in extras
    ]
    case = Case.around(histories, scales, rng, 4, (scales.gap / 10, 10 * scales.gap))
    case = replace(case, points=scales.typical_points((3, 4), rng))
    try:
        values = answers(model, case)
        if model.has("total_log_prob") and not model.has("log_prob"):
            values["difference of totals"] = case.at_candidates(model.own_log_density).value
        if model.has("own_sampler"):
            values["drawn wait"] = model.own_draws(case.contexts, 4, rng)[0]
    except AdapterError as error:
        return {"error": str(error), "smallest case": case.describe(0)}
    for method, each in values.items():
        is_score = method in ("log_prob", "difference of totals")
        same = np.isfinite(each) & (np.ptp(each, axis=1, keepdims=True) == 0) & is_score
        for row, column in np.argwhere(np.isnan(each) | same):
            return {
                method: f"{each[row, column]:.12g}",
                "smallest case": case.describe(row, column),
            }
    return {}


@requirement("densities-are-numbers")
def test_densities_are_numbers(trial: Trial[Model]) -> None:
    model = trial.subject
    overflow = (
        "a NaN comes from 0 × inf, inf − inf, the log of a negative number, or a NaN placeholder "
        "that is summed"
    )

    def check(case: Case) -> None:
        for method, values in answers(model, case).items():
            refuse(case, method, values, np.isnan(values), overflow)
            if method in forecasts.INTENSITIES:
                refuse(case, method, values, values < 0, "a log-intensity, or no positive link")
            elif method != "cumulative_hazard":
                refuse(case, method, values, values == np.inf, "an overflow, or a variance of 0")
        if model.preset.has("log_prob"):
            own = forecasts.history_log_prob(model.preset, case)
            refuse(case, "log_prob in the history", own, ~(own < np.inf), overflow)

    for_all_cases(trial, check)
    if model.has("approximate_tier") and model.preset.has("log_prob"):
        typical = answers(model, model.small_case)["log_prob"]
        refuse(
            model.small_case, "log_prob", typical, np.isinf(typical), "an underflow: work in logs"
        )


@requirement("zero-outside-the-domain")
def test_there_is_no_density_outside_the_box(trial: Trial[Model]) -> None:
    model = trial.subject
    law = Law(model.preset, model.data)  # A noisy method must be 0 out there too.
    cause = "the density is not cut off at the edge of the domain that its compensator covers"
    routes = {
        method: route
        for method, route in {
            "spatial_log_density": law.log_place_density,
            "intensity_grid": law.log_intensity,
            **{each: law.only(each).own_log_density for each in OWN_LIKELIHOODS},
        }.items()
        if law.has(method)
    }

    def check(case: Case) -> None:
        if case.contexts.last.min() < model.preset.min_history and law.has("log_prob"):
            routes_here = {name: each for name, each in routes.items() if name != "total_log_prob"}
        else:
            routes_here = routes
        case = replace(case, points=_outside(model.space, case.points, case.rng()))
        for method, route in routes_here.items():
            try:
                values = case.at_candidates(route).value
            except AdapterError as error:
                # A clear refusal of such an event is as good as a density of 0.
                if not isinstance(error.__cause__, ValueError):
                    raise
            else:
                label = f"log {method}" if method in forecasts.INTENSITIES else method
                refuse(case, label, values, np.exp(values) != 0, cause)

    for_all_cases(trial, check, light=True)


def _outside(space: Space, points: Floats, rng: Generator) -> Floats:
    """The points, each moved beyond a side of the box or, on a polygon, into a hole or a bay."""
    moved, (low, high) = points.copy(), space.bounds[:, : space.dimensions]
    for place in moved.reshape(-1, space.width)[:, : space.dimensions]:
        axis, beyond = rng.integers(len(low)), 10 ** rng.uniform(-2.5, 0.5) * (high - low)
        place[axis] = rng.choice([low - beyond, high + beyond])[axis]
        if space.polygon is not None and rng.random() < 0.75:
            tried = rng.uniform(low, high, (256, 2))
            place[:] = np.vstack([tried[~space.of_places.contains(tried)], place])[0]
    return moved


@requirement("clock-resolves-gaps")
def test_the_clock_resolves_the_gaps_of_the_data(trial: Trial[Model]) -> None:
    model, scales = trial.subject, trial.subject.data_scales
    limit = model.tolerance(trial.requirement.tolerance).absolute
    for method, cost in model.rounding_costs.items():
        trial.record(cost, limit)
        if cost > limit:
            step = np.spacing(np.float32(scales.clock))
            trial.fail(
                {
                    method: "ignores moves of the events within the clock's float32 step",
                    "float32 step": f"{step:.3g}, against a mean gap of {scales.gap:.3g}",
                    "cost": f"near time 0 such moves change it by {cost:.3g}; tolerance {limit}",
                    "likely cause": "times are cast to float32: first subtract an origin",
                }
            )
