"""The likelihood is the one that the intensity implies, by every route that the preset has."""

from functools import partial

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.inputs.cases import Case
from stppcheck.conformance.inputs.properties import for_all_cases
from stppcheck.conformance.judges import mistakes
from stppcheck.conformance.judges.agreement import Routes, assert_agree
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Trial
from stppcheck.reference_impl.law.estimate import Estimate


@requirement("nll-matches-intensity")
def test_log_prob_is_log_intensity_minus_compensator(trial: Trial[Model]) -> None:
    model = trial.subject.direct

    def own(case: Case) -> Estimate:
        return case.at_candidates(model.own_log_density)

    def implied(case: Case) -> Estimate:
        value, error = case.at_candidates(model.factored.log_intensity) - model.scored_compensator(
            case.contexts, case.waits
        )
        # An approximate likelihood may be a bound, and so lie anywhere below.
        return Estimate(
            value if model.has("exact_tier") else np.minimum(value, own(case).value), error
        )

    both: Routes = {_label(model): own, "log λ − ΔΛ": implied}
    agree = partial(assert_agree, trial, routes=both, mistakes=mistakes.of_log_prob, vary=True)
    for_all_cases(trial, agree, own_range=True)


@requirement("nll-matches-prefix-differences")
def test_log_prob_is_a_difference_of_prefix_totals(trial: Trial[Model]) -> None:
    model = trial.subject
    both: Routes = {
        _label(law): partial(Case.at_candidates, function=law.own_log_density)
        for law in (model.only("total_log_prob"), model.only("log_prob"))
    }
    hint = (
        "events' terms that lack the compensator, or a total that is not a plain sum which ends "
        "at the last event"
    )

    def check(case: Case) -> None:
        # A total needs one scored event, which a history of min_history events lacks.
        if case.contexts.last.min() >= model.preset.min_history:
            assert_agree(trial, case.columns(3), both, fallback=hint)

    for_all_cases(trial, check)


@requirement("nll-has-the-place-density")
def test_log_prob_varies_with_the_place_as_the_density_does(trial: Trial[Model]) -> None:
    model = trial.subject.direct
    log_weight = model.log_point_density if model.has("factors") else model.log_intensity

    def own(case: Case) -> Estimate:
        return case.at_candidates(model.own_log_density)

    def from_density(case: Case) -> Estimate:
        weight, (scores, error) = (
            log_weight(case.contexts, case.waits[:, 0], case.points).value,
            own(case),
        )
        constant = np.take_along_axis(scores - weight, np.argmax(weight, axis=1)[:, None], axis=1)
        return Estimate(weight + constant, np.where(np.isfinite(constant), error, np.inf))

    both: Routes = {_label(model): own, "density + constant": from_density}
    hint = "a likelihood and a density that are two different models"
    for_all_cases(trial, lambda case: assert_agree(trial, case.at_one_wait(), both, fallback=hint))


@requirement("intensity-is-ground-times-spatial")
def test_joint_intensity_is_ground_times_spatial(trial: Trial[Model]) -> None:
    model = trial.subject.direct
    both: Routes = {
        "log intensity_grid": partial(Case.at_candidates, function=model.log_intensity),
        "log ground + densities": partial(
            Case.at_candidates, function=model.factored.log_intensity
        ),
    }
    hint = (
        "a term that intensity_grid lacks, such as the background, or another history that it reads"
    )
    agree = partial(
        assert_agree,
        trial,
        routes=both,
        mistakes=mistakes.of_intensity_grid,
        fallback=hint,
        vary=True,
    )
    for_all_cases(trial, agree, own_range=not model.has("ground_intensity"))


def _label(model: Model) -> str:
    return "log_prob" if model.has("log_prob") else "difference of totals"
