"""The compensator is the integral of the intensity, and ends where the preset says it does."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.inputs import forecasts
from stppcheck.conformance.inputs.cases import Case, describe
from stppcheck.conformance.inputs.properties import for_all_cases
from stppcheck.conformance.inputs.scales import STYLES
from stppcheck.conformance.judges import mistakes, statistics
from stppcheck.conformance.judges.agreement import Routes, assert_agree
from stppcheck.conformance.judges.limits import final_compensators
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Trial
from stppcheck.reference_impl.law.estimate import Estimate
from stppcheck.spec.contract import Contexts


@requirement("compensator-starts-at-zero")
def test_compensator_starts_at_zero(trial: Trial[Model]) -> None:
    compensator = partial(forecasts.at_candidates, "cumulative_hazard", trial.subject.preset)
    both: Routes = {"cumulative_hazard": compensator, "expected": lambda case: 0 * case.waits}
    cause = "the integral does not start at the last event: subtract its value at a wait of 0"

    def check(case: Case) -> None:
        at_zero = replace(case.columns(1), waits=0 * case.waits[:, :1])
        assert_agree(trial, at_zero, both, cause=cause, logs=False)

    for_all_cases(trial, check)


@requirement("compensator-never-falls")
def test_compensator_never_falls(trial: Trial[Model]) -> None:
    compensator = partial(forecasts.at_candidates, "cumulative_hazard", trial.subject.preset)
    both: Routes = {
        "cumulative_hazard": compensator,
        "at a shorter wait": lambda case: np.fmax.accumulate(compensator(case), axis=1),
    }
    cause = "it is not monotone, so it implies a negative intensity"
    waits = np.geomspace(*trial.subject.wait_range(own=True), trial.budget("waits", 32))

    def check(case: Case) -> None:
        points = np.repeat(case.points[:, :1], len(waits), axis=1)
        rising = replace(case, waits=np.tile(waits, (len(points), 1)), points=points)
        assert_agree(trial, rising, both, cause=cause, logs=False)

    for_all_cases(trial, check, own_range=True, light=True)


@requirement("compensator-integrates-intensity")
def test_compensator_is_the_integral_of_the_intensity(trial: Trial[Model]) -> None:
    model = trial.subject.direct

    def integral(case: Case) -> Estimate:
        return model.integrated_ground(case.contexts, case.waits.max(axis=1))(case.waits)

    both: Routes = {
        "cumulative_hazard": partial(forecasts.at_candidates, "cumulative_hazard", model.preset),
        "integral of intensity": integral,
    }
    hint = "a term that one of the two formulas lacks, or a quadrature rule that is too coarse"

    def check(case: Case) -> None:
        assert_agree(
            trial,
            case,
            both,
            mistakes=lambda _, each: mistakes.of_compensator(model, each),
            fallback=hint,
            logs=False,
            vary=True,
        )

    for_all_cases(trial, check, own_range=True)


@requirement("pit-is-uniform")
def test_pit_is_uniform_on_simulated_sequences(trial: Trial[Model]) -> None:
    model, scales, rng = trial.subject.direct, trial.subject.scales, trial.rng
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
        integral = model.integrated_ground(contexts, np.full(count, horizon))
        waits = integral.inverse(rng.exponential(size=(count, int(parameters["draws"]))))
        tau = np.minimum(waits, horizon)
        compensator = model.preset.cumulative_hazard(contexts, tau)
        rounding = integral(tau + 2 * scales.step) - integral(tau)
        room = tolerance.at(compensator) + np.abs(rounding.value) + rounding.error
        # Given no event by the horizon, the rest of the compensator is again Exp(1).
        compensator += (waits > horizon) * rng.exponential(size=waits.shape)
        bounds.append(
            [np.fmax(compensator - room, 0.0).ravel(), np.fmin(compensator + room, np.inf).ravel()]
        )
        # Time rescaling holds whatever the points are, so the data's serve.
        gaps, points = (
            np.fmax(tau[:, 0], scales.shortest_wait),
            scales.typical_points((count,), rng),
        )
        sequences = [
            each.then(gap, point) for each, gap, point in zip(sequences, gaps, points, strict=True)
        ]
    low, high = -np.expm1(-np.hstack(bounds).clip(0))
    smallest = statistics.detectable_by_sums(trial.alpha, len(low)) + tolerance.relative
    trial.detectable = f"{smallest:.1%} in the compensator"
    cause = "the compensator and the intensity describe different processes"
    statistics.judge(trial, {"PIT": statistics.uniform(low, high)}, {"PIT": cause})


@requirement("defective-is-declared")
def test_defective_is_true_to_the_compensator(trial: Trial[Model]) -> None:
    model, preset, parameters = (
        trial.subject.direct,
        trial.subject.preset,
        trial.requirement.parameters,
    )
    lengths = [preset.min_history + extra for extra in (0, 1, 4, 30, 100)]
    kinds = list(product(STYLES, lengths)) * trial.budget("histories_of_a_kind")
    histories = [model.scales.history(length, style, trial.rng) for style, length in kinds]
    limits = final_compensators(model, Contexts.of(histories))
    survival = np.nan_to_num(np.exp(-limits))
    if not preset.defective and survival.max() > parameters["negligible_survival"]:
        row = survival.argmax()
        trial.fail(
            {
                "chance of no event": f"{survival[row]:.2g}: Λ levels off near {limits[row]:.3g}",
                "case": describe(histories[row]),
                "likely cause": "the intensity dies out: add a background, or if that is meant, "
                "set defective = True",
            }
        )
    if preset.defective and (limits == np.inf).all():
        trial.fail(
            {
                "compensator": f"grows without limit after each of {len(histories)} histories",
                "likely cause": "the law is proper: declare defective = False",
            }
        )
