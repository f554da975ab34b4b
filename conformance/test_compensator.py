"""The compensator is the integral of the intensity, and ends where the preset says it does."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from stppcheck.conformance import statistics
from stppcheck.conformance.engine import requirement
from stppcheck.conformance.models import forecasts, suspects
from stppcheck.conformance.models.agreement import Routes, assert_agree
from stppcheck.conformance.models.cases import Case, describe
from stppcheck.conformance.models.hazard_limit import final_hazards
from stppcheck.conformance.models.model import Model
from stppcheck.conformance.models.properties import for_all_cases
from stppcheck.conformance.models.routes import Estimate, integrated_intensity
from stppcheck.conformance.models.scales import STYLES
from stppcheck.conformance.trial import Trial
from stppcheck.spec.contract import Contexts


@requirement("compensator-starts-at-zero")
def test_compensator_starts_at_zero(trial: Trial[Model]) -> None:
    compensator = partial(forecasts.cumulative_hazard, trial.subject.preset)
    both: Routes = {"cumulative_hazard": compensator, "expected": lambda case: 0 * case.waits}
    cause = "the integral does not start at the last event: subtract its value at a wait of 0"

    def check(case: Case) -> None:
        at_zero = replace(case.columns(1), waits=0 * case.waits[:, :1])
        assert_agree(trial, at_zero, both, cause=cause, logs=False)

    for_all_cases(trial, check)


@requirement("compensator-never-falls")
def test_compensator_never_falls(trial: Trial[Model]) -> None:
    compensator = partial(forecasts.cumulative_hazard, trial.subject.preset)
    both: Routes = {
        "cumulative_hazard": compensator,
        "at a shorter wait": lambda case: np.fmax.accumulate(compensator(case), axis=1),
    }
    cause = "it is not monotone, so it implies a negative intensity"
    waits = np.geomspace(*trial.subject.wait_range(own=True), trial.budget("waits", 32))

    def check(case: Case) -> None:
        places = np.repeat(case.places[:, :1], len(waits), axis=1)
        rising = replace(case, waits=np.tile(waits, (len(places), 1)), places=places)
        assert_agree(trial, rising, both, cause=cause, logs=False)

    for_all_cases(trial, check, own_range=True, light=True)


@requirement("compensator-integrates-intensity")
def test_compensator_is_the_integral_of_the_intensity(trial: Trial[Model]) -> None:
    model = trial.subject

    def integral(case: Case) -> Estimate:
        return integrated_intensity(model, case.contexts, case.waits.max(axis=1))(case.waits)

    both: Routes = {
        "cumulative_hazard": partial(forecasts.cumulative_hazard, model.preset),
        "integral of intensity": integral,
    }
    hint = "the two do not share one formula, or a quadrature rule is too coarse for this nll_kind"

    def check(case: Case) -> None:
        assert_agree(trial, case, both, suspects=suspects.of_compensator, fallback=hint, logs=False)

    for_all_cases(trial, check, own_range=True)


@requirement("pit-is-uniform")
def test_pit_is_uniform_on_simulated_sequences(trial: Trial[Model]) -> None:
    model, scales, rng = trial.subject, trial.subject.scales, trial.rng
    tolerance, parameters = model.tolerance("compensator"), trial.requirement.parameters
    count, horizon = (
        trial.budget("sequences", 2),
        min(model.wait_range(own=True)[1], 30 * scales.gap),
    )
    sequences = [scales.history(model.preset.min_history, "typical", rng) for _ in range(count)]
    bounds = []
    for _ in range(int(parameters["events"])):
        # Many next waits for each sequence, from the intensity; the first continues it.
        contexts = Contexts.of(sequences)
        integral = integrated_intensity(model, contexts, np.full(count, horizon))
        waits = integral.inverse(rng.exponential(size=(count, int(parameters["draws"]))))
        tau = np.minimum(waits, horizon)
        area = model.preset.cumulative_hazard(contexts, tau)
        rounding = integral(tau + 2 * scales.step) - integral(tau)
        room = tolerance.at(area) + np.abs(rounding.value) + rounding.error
        # Given no event by the horizon, the rest of the compensator is again Exp(1).
        area += (waits > horizon) * rng.exponential(size=waits.shape)
        bounds.append([np.fmax(area - room, 0.0).ravel(), np.fmin(area + room, np.inf).ravel()])
        # Time rescaling holds whatever the places are, so the data's serve.
        gaps, places = np.fmax(tau[:, 0], scales.shortest_wait), scales.typical_places(count, rng)
        sequences = [
            each.then(gap, place) for each, gap, place in zip(sequences, gaps, places, strict=True)
        ]
    low, high = -np.expm1(-np.hstack(bounds).clip(0))
    smallest = statistics.detectable_shift(trial.alpha / 100, len(low)) + tolerance.relative
    trial.detectable = f"{smallest:.1%} in the compensator"
    cause = "the compensator and the intensity describe different processes"
    statistics.judge(trial, {"PIT": statistics.uniform(low, high)}, {"PIT": cause})


@requirement("defective-is-declared")
def test_defective_is_true_to_the_compensator(trial: Trial[Model]) -> None:
    model, preset, parameters = trial.subject, trial.subject.preset, trial.requirement.parameters
    lengths = [preset.min_history + extra for extra in (0, 1, 4, 30, 100)]
    kinds = list(product(STYLES, lengths)) * trial.budget("histories_of_a_kind")
    histories = [model.scales.history(length, style, trial.rng) for style, length in kinds]
    horizon = parameters["ode_horizon" if preset.nll_kind == "exact_ode" else "horizon"]
    limits = final_hazards(model, Contexts.of(histories), horizon)
    survival = np.nan_to_num(np.exp(-limits))
    if not preset.defective and survival.max() > parameters["negligible_survival"]:
        row = survival.argmax()
        trial.fail(
            {
                "chance of no event": f"{survival[row]:.2g}: Λ levels off near {limits[row]:.3g}",
                "case": describe(histories[row]),
                "likely cause": "the intensity dies out: add a background, or set defective = True",
            }
        )
    if preset.defective and (limits == np.inf).all():
        trial.fail(
            {
                "compensator": f"grows without limit after each of {len(histories)} histories",
                "likely cause": "the law is proper: declare defective = False",
            }
        )
