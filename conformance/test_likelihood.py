"""The likelihood is the one that the intensity implies, by every route that the preset has."""

from functools import partial

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.models import forecasts, routes, suspects
from stppcheck.conformance.models.agreement import Routes, assert_agree
from stppcheck.conformance.models.cases import Case
from stppcheck.conformance.models.model import Model
from stppcheck.conformance.models.properties import for_all_cases
from stppcheck.conformance.models.routes import Estimate
from stppcheck.conformance.trial import Trial
from stppcheck.spec.contract import Floats


def log_prob(model: Model, case: Case) -> Floats:
    return model.log_prob_of(*case.pairs()).reshape(case.waits.shape)


@requirement("nll-matches-intensity")
def test_log_prob_is_log_intensity_minus_compensator(trial: Trial[Model]) -> None:
    model = trial.subject

    def implied(case: Case) -> Estimate:
        return routes.log_joint(model, case) - routes.nll_hazard(model, case.contexts, case.waits)

    both: Routes = {"log_prob": partial(log_prob, model), "log λ − ΔΛ": implied}
    agree = partial(assert_agree, trial, routes=both, suspects=suspects.of_log_prob)
    for_all_cases(trial, agree, own_range=True)


@requirement("nll-matches-prefix-differences")
def test_log_prob_is_a_difference_of_prefix_totals(trial: Trial[Model]) -> None:
    model, preset = trial.subject, trial.subject.preset

    def difference(case: Case) -> Estimate:
        candidates = zip(*case.pairs(), strict=True)
        longer = [history.then(wait, place[0]) for history, wait, place in candidates]
        after = preset.total_log_prob(longer).reshape(case.waits.shape)
        before = preset.total_log_prob(list(case.contexts))[:, None]
        # Rounding grows with the total; an impossible history says nothing about the next event.
        return Estimate(after - before, model.tolerance("prefix").relative * np.abs(before))

    both: Routes = {"difference of totals": difference, "log_prob": partial(log_prob, model)}
    hint = (
        "the events' terms lack the compensator, or the total is not a plain sum that ends at "
        "the last event"
    )

    def check(case: Case) -> None:
        # A total needs one scored event, which a history of min_history events lacks.
        if case.contexts.last.min() >= preset.min_history:
            assert_agree(trial, case.columns(3), both, fallback=hint)

    for_all_cases(trial, check)


@requirement("nll-has-the-place-density")
def test_log_prob_varies_with_the_place_as_the_density_does(trial: Trial[Model]) -> None:
    model = trial.subject

    def from_density(case: Case) -> Estimate:
        weight = routes.log_place_weight(model, case.contexts, case.waits[:, 0], case.places)
        best = np.argmax(weight, axis=1)[:, None]
        constant = np.take_along_axis(log_prob(model, case) - weight, best, axis=1)
        return Estimate(weight + constant, np.where(np.isfinite(constant), 0.0, np.inf))

    both: Routes = {"log_prob": partial(log_prob, model), "density + constant": from_density}
    hint = "log_prob and the density are two different models"
    for_all_cases(trial, lambda case: assert_agree(trial, case.at_one_wait(), both, fallback=hint))


@requirement("intensity-is-ground-times-spatial")
def test_joint_intensity_is_ground_times_spatial(trial: Trial[Model]) -> None:
    model = trial.subject
    both: Routes = {
        "log intensity_grid": partial(forecasts.log_intensity, model.preset),
        "log ground + spatial": partial(routes.log_joint, model),
    }
    hint = "intensity_grid lacks a term, such as the background, or reads another history"
    agree = partial(
        assert_agree, trial, routes=both, suspects=suspects.of_intensity_grid, fallback=hint
    )
    for_all_cases(trial, agree, own_range=not model.has("ground_intensity"))
