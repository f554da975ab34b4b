"""The likelihood is a number where it should be, and is the one that the intensity implies."""

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.models import forecasts, routes
from stppcheck.conformance.models.agreement import assert_agree
from stppcheck.conformance.models.cases import Case
from stppcheck.conformance.models.model import Model
from stppcheck.conformance.models.properties import for_all_cases
from stppcheck.conformance.models.routes import Estimate
from stppcheck.conformance.trial import Trial
from stppcheck.spec.contract import Floats


def log_prob(model: Model, case: Case) -> Floats:
    return model.log_prob_of(*case.pairs()).reshape(case.waits.shape)


def log_intensity(model: Model, case: Case) -> Estimate:
    """The joint intensity, from its factors where the preset has them."""
    if not model.has("spatial_log_density"):
        return Estimate(forecasts.log_intensity(model.preset, case))
    rate = routes.log_ground(model, case.contexts, case.waits)
    return Estimate(rate.value + forecasts.spatial_log_density(model.preset, case), rate.error)


@requirement("nll-matches-intensity")
def test_log_prob_is_log_intensity_minus_compensator(trial: Trial[Model]) -> None:
    model = trial.subject

    def implied(case: Case) -> Estimate:
        rate, area = log_intensity(model, case), routes.nll_hazard(model, case.contexts, case.waits)
        return Estimate(rate.value - area.value, rate.error + area.error)

    def suspects(case: Case) -> dict[str, Floats]:
        rate = log_intensity(model, case).value
        area = routes.hazard(model, case.contexts, case.waits).value
        ground = routes.log_ground(model, case.contexts, case.waits).value
        known = {
            "the compensator is left out of log_prob, or the intensity is a density": rate,
            "the compensator is added, not subtracted": rate + area,
            "log_prob is the NLL: its sign is flipped": area - rate,
            "log_prob is the spatial part alone": rate - ground,
            "log_prob is the temporal part alone": ground - area,
        }
        if case.contexts.last.min() >= model.preset.min_history:
            known["off by one: log_prob ignores the latest event"] = implied(
                case.one_event_earlier()
            ).value
        own = forecasts.history_log_prob(model.preset, case)[:, :1]
        return known | {"off by one: entry i holds the score of event i − 1": own + 0 * rate}

    def check(case: Case) -> None:
        both = {"log_prob": lambda case: log_prob(model, case), "log λ − ΔΛ": implied}
        assert_agree(trial, case, both, suspects=suspects)

    for_all_cases(trial, check, own_range=True)


@requirement("nll-matches-prefix-differences")
def test_log_prob_is_a_difference_of_prefix_totals(trial: Trial[Model]) -> None:
    model, preset = trial.subject, trial.subject.preset

    def difference(case: Case) -> Estimate:
        contexts, tau, points = case.pairs()
        longer = [
            each.then(wait, place[0])
            for each, wait, place in zip(contexts, tau, points, strict=True)
        ]
        after = preset.total_log_prob(longer).reshape(case.waits.shape)
        before = preset.total_log_prob(list(case.contexts))[:, None]
        # A history that is impossible under the model says nothing about the next event.
        error = np.where(
            before == -np.inf, np.inf, model.tolerance("prefix").relative * np.abs(before)
        )
        return Estimate(after - before, error)

    def check(case: Case) -> None:
        # A total needs one scored event, which a history of min_history events lacks.
        if case.contexts.last.min() >= preset.min_history:
            both = {
                "difference of totals": difference,
                "log_prob": lambda case: log_prob(model, case),
            }
            hint = "the events' terms lack the compensator, or the total is not a plain sum that ends at the last event"
            assert_agree(trial, case.columns(3), both, fallback=hint)

    for_all_cases(trial, check)


@requirement("nll-has-the-place-density")
def test_log_prob_varies_with_the_place_as_the_density_does(trial: Trial[Model]) -> None:
    model = trial.subject

    def from_density(case: Case) -> Estimate:
        weight = routes.log_place_weight(model, case.contexts, case.waits[:, 0], case.places)
        scores, best = log_prob(model, case), np.argmax(weight, axis=1)[:, None]
        anchor = np.take_along_axis(scores - weight, best, axis=1)
        return Estimate(weight + anchor, np.where(np.isfinite(anchor), 0.0, np.inf))

    def check(case: Case) -> None:
        case = case.at_one_wait()
        both = {"log_prob": lambda case: log_prob(model, case), "density + constant": from_density}
        assert_agree(
            trial, case, both, fallback="log_prob and the density are two different models"
        )

    for_all_cases(trial, check)


@requirement("intensity-is-ground-times-spatial")
def test_joint_intensity_is_ground_times_spatial(trial: Trial[Model]) -> None:
    model = trial.subject

    def suspects(case: Case) -> dict[str, Floats]:
        area = routes.hazard(model, case.contexts, case.waits).value
        return {
            "intensity_grid returns the density λ exp(−ΔΛ)": log_intensity(model, case).value
            - area,
            "intensity_grid returns the spatial density alone": forecasts.spatial_log_density(
                model.preset, case
            ),
        }

    def check(case: Case) -> None:
        both = {
            "log intensity_grid": lambda case: forecasts.log_intensity(model.preset, case),
            "log ground + spatial": lambda case: log_intensity(model, case),
        }
        hint = "intensity_grid lacks a term, such as the background, or reads another history"
        assert_agree(trial, case, both, suspects=suspects, fallback=hint)

    for_all_cases(trial, check, own_range=not model.has("ground_intensity"))
