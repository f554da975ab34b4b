"""The likelihood of a whole window is that of a point process, and of the preset's own."""

from dataclasses import replace
from functools import partial

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.inputs.cases import Case
from stppcheck.conformance.inputs.properties import for_all_cases
from stppcheck.conformance.judges import mistakes
from stppcheck.conformance.judges.agreement import Routes, assert_agree
from stppcheck.conformance.judges.mass import assert_unit_mass
from stppcheck.conformance.model import Model
from stppcheck.conformance.test_mass import at_fixed_waits, over
from stppcheck.conformance.trial import Failure, Inconclusive, Trial
from stppcheck.reference_impl.law.estimate import Estimate

_QUIET = "cost of the quiet stretch"
_FIRST = (
    "later events are right, so the fault is in the first: it is not scored, the wait for it from "
    "t0 "
    "is not charged, or an empty window gives 0"
)


@requirement("window-matches-events")
def test_window_log_prob_agrees_with_the_other_methods(trial: Trial[Model]) -> None:
    window, direct = trial.subject.only("window_log_prob"), trial.subject.direct
    _assert_the_end_matters(trial, window)

    def other_score(case: Case) -> Estimate:
        if direct.has("own_likelihood"):
            return case.at_candidates(direct.own_log_density)
        return case.at_candidates(direct.log_intensity) - direct.scored_compensator(
            case.contexts, case.waits
        )

    def check(case: Case) -> None:
        if direct.has("compensator"):
            both: Routes = {
                _QUIET: lambda each: window.compensator(each.contexts, each.waits),
                "compensator": lambda each: direct.scored_compensator(each.contexts, each.waits),
            }
            assert_agree(trial, case, both, logs=False, vary=True)
        if direct.has("likelihood"):
            both = {
                "difference of windows": partial(
                    Case.at_candidates, function=window.own_log_density
                ),
                "the event's score": other_score,
            }
            assert_agree(trial, case, both, vary=True)

    for_all_cases(trial, lambda case: check(case.columns(3)), own_range=True, light=True)


@requirement("window-integrates-to-one")
def test_an_event_and_no_event_have_chances_that_add_up_to_one(trial: Trial[Model]) -> None:
    """They do exactly when a quiet stretch costs the integral of the intensity over it."""
    model = trial.subject
    if not (model.direct.has("compensator") and model.direct.has("likelihood")):
        _assert_the_end_matters(trial, model.only("window_log_prob"))
        _assert_quiet_costs_the_integral(trial, model.only("window_log_prob"))
    if model.preset.min_history > 1:
        return
    try:
        _assert_no_constant(trial, model.from_the_opening())
        _assert_quiet_costs_the_integral(trial, model.from_the_opening())
    except (Failure, Inconclusive) as found:
        found.details["only when"] = (
            "it is the first event of its window, which opens at the time shown as the history"
        )
        raise


def _assert_the_end_matters(trial: Trial[Model], window: Model) -> None:
    case = window.small_case
    longest = np.full((len(case.waits), 1), window.scales.gaps.max())
    costs = window.compensator(case.contexts, np.hstack([case.waits, longest])).value
    if not costs.any() and np.isfinite(case.at_candidates(window.own_log_density).value).any():
        cause = (
            "the quiet stretch from the last event to the window's end is left out: subtract the "
            "compensator up to t1"
        )
        trial.fail(
            {
                _QUIET: "0, wherever the window ends",
                "smallest case": case.describe(0),
                "likely cause": cause,
            }
        )


def _assert_no_constant(trial: Trial[Model], opening: Model) -> None:
    """An empty window's log-likelihood goes to 0 with its length."""
    case, scales = _openings(trial, opening), opening.scales
    tau = np.tile(
        max(1e-9 * scales.gap, 64 * scales.step) * np.array([1, 100]), (len(case.waits), 1)
    )
    shortest, longer = opening.compensator(case.contexts, tau).value.T
    stays = ~(
        np.abs(shortest)
        < np.maximum(0.9 * np.abs(longer), opening.tolerance("compensator").absolute)
    )
    if stays.any():
        row = int(stays.argmax())
        cause = (
            "a constant is added to each window, or the compensator starts at time 0 and not at t0"
        )
        trial.fail(
            {
                "an empty window of no length": f"{-shortest[row]:.7g}, not 0",
                "smallest case": case.describe(row),
                "likely cause": cause,
            }
        )


def _assert_quiet_costs_the_integral(trial: Trial[Model], window: Model) -> None:
    if not window.has("countable"):
        ratio = over(window.log_intensity, lambda contexts, tau: window.ground(contexts, tau).log())
        integrals = at_fixed_waits(trial, window, ratio, np.arange(window.space.width), dear=True)
        return assert_unit_mass(trial, "∫ λ / slope of the quiet stretch's cost", integrals)
    both: Routes = {
        _QUIET: lambda case: window.compensator(case.contexts, case.waits),
        "integral of intensity": lambda case: window.integrated_ground(
            case.contexts, case.waits.max(axis=1)
        )(case.waits),
    }
    hint = (
        "a compensator that lacks a term or a type, or an intensity that reads its own event or "
        "the window's end"
    )
    known = None if window.opening else lambda _, case: mistakes.of_compensator(window, case)
    agree = partial(
        assert_agree,
        trial,
        routes=both,
        logs=False,
        mistakes=known,
        fallback=hint,
        vary=not window.opening,
        tolerance="compensator",
    )
    if window.opening:
        return agree(_openings(trial, window), cause=_FIRST)
    # Each node of the integral costs a sequence for each category.
    rows = max(
        int(trial.requirement.parameters["categories_by_rows"]) // len(window.space.categories), 1
    )
    return for_all_cases(
        trial,
        lambda case: agree(case.rows(case.rng().permutation(len(case.waits))[:rows])),
        own_range=True,
        light=True,
    )


def _openings(trial: Trial[Model], opening: Model) -> Case:
    """Windows that open where the data does, and later."""
    scales, rng = opening.scales, trial.rng
    starts = [scales.history(1, "typical", rng) for _ in range(2)]
    starts[1] = replace(starts[1], times=starts[1].times + 10 * scales.gap)
    return Case.around(starts, scales, rng, 6, opening.wait_range(own=True))
