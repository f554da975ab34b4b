"""The preset answers with real numbers wherever it claims to be defined, and nowhere else."""

from dataclasses import replace

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.models import forecasts
from stppcheck.conformance.models.cases import Case
from stppcheck.conformance.models.model import Model
from stppcheck.conformance.models.properties import for_all_cases
from stppcheck.conformance.trial import Failure, Trial
from stppcheck.spec.contract import Bools, Floats
from stppcheck.spec.errors import AdapterError


def answers(model: Model, case: Case) -> dict[str, Floats]:
    """Each density method's values (R, G) at the candidates, as the adapter gave them."""
    preset, (contexts, tau, points) = model.preset, case.pairs()
    values = {}
    if preset.has("log_prob"):
        values["log_prob"] = model.log_prob_of(contexts, tau, points)
    for method in filter(preset.has, ("ground_intensity", "cumulative_hazard")):
        values[method] = getattr(preset, method)(case.contexts, case.waits)
    for method in filter(preset.has, ("spatial_log_density", "intensity_grid")):
        values[method] = getattr(preset, method)(contexts, tau, points)
    return {method: each.reshape(case.waits.shape) for method, each in values.items()}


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
    model, scales, rng = trial.subject, trial.subject.scales, trial.rng
    least = model.preset.min_history
    cause = f"the model needs more than the {least} that min_history declares"
    histories = [scales.history(least + extra, "typical", rng) for extra in (0, 0, 1)]
    case = Case.around(histories, scales, rng, 4, (scales.gap / 10, 10 * scales.gap))
    case = replace(case, places=scales.typical_places(12, rng).reshape(3, 4, -1))
    try:
        values = answers(model, case)
        if model.has("next_draws"):
            values["drawn wait"] = model.next_draws(case.contexts, 4, rng)[0]
    except AdapterError as error:
        trial.fail({"error": str(error), "smallest case": case.describe(0), "likely cause": cause})
    for method, each in values.items():
        refuse(case, method, each, np.isnan(each), cause)
    if "log_prob" in values:
        scores = values["log_prob"]
        same = np.isfinite(scores) & (np.ptp(scores, axis=1, keepdims=True) == 0)
        refuse(case, "log_prob", scores, same, f"every candidate gets this placeholder, so {cause}")


@requirement("densities-are-numbers")
def test_densities_are_numbers(trial: Trial[Model]) -> None:
    model = trial.subject
    overflow = "0 × inf, inf − inf or the log of a negative number: work in logs"

    def check(case: Case) -> None:
        for method, values in answers(model, case).items():
            refuse(case, method, values, np.isnan(values), overflow)
            if method in ("log_prob", "spatial_log_density"):
                refuse(case, method, values, values == np.inf, "an overflow, or a variance of 0")
            elif method != "cumulative_hazard":
                refuse(case, method, values, values < 0, "a log-intensity, or no positive link")
        if model.preset.has("log_prob"):
            own = forecasts.history_log_prob(model.preset, case)
            refuse(case, "log_prob in the history", own, ~(own < np.inf), overflow)

    for_all_cases(trial, check)
    if model.has("approximate_log_prob"):
        typical = answers(model, model.small_case)["log_prob"]
        refuse(
            model.small_case, "log_prob", typical, np.isinf(typical), "an underflow: work in logs"
        )


@requirement("zero-outside-the-domain")
def test_there_is_no_density_outside_the_box(trial: Trial[Model]) -> None:
    model = trial.subject
    low, high = np.transpose(model.scales.domain or ())
    cause = "the density is not cut off at the box that its compensator covers"

    def check(case: Case) -> None:
        rng, places = case.rng(), case.places.copy()
        for place in places.reshape(-1, len(low)):
            axis, beyond = rng.integers(len(low)), 10 ** rng.uniform(-2.5, 0.5) * (high - low)
            place[axis] = rng.choice([low - beyond, high + beyond])[axis]
        case = replace(case, places=places)
        for method, values in answers(model, case).items():
            if model.has(method) and method not in ("ground_intensity", "cumulative_hazard"):
                density = values if method == "intensity_grid" else np.exp(values)
                refuse(case, method, values, density != 0, cause)

    for_all_cases(trial, check, light=True)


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
