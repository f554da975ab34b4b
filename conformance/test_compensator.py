"""The compensator is the integral of the intensity, and ends where the preset says it does."""

from dataclasses import replace
from itertools import product

import numpy as np

from stppcheck.conformance import statistics
from stppcheck.conformance.engine import requirement
from stppcheck.conformance.models import forecasts, routes
from stppcheck.conformance.models.agreement import assert_agree
from stppcheck.conformance.models.cases import Case, describe
from stppcheck.conformance.models.model import Model
from stppcheck.conformance.models.properties import for_all_cases
from stppcheck.conformance.models.routes import Estimate
from stppcheck.conformance.models.scales import STYLES
from stppcheck.conformance.trial import Trial
from stppcheck.spec.contract import Contexts, Floats


@requirement("compensator-starts-at-zero")
def test_compensator_starts_at_zero(trial: Trial[Model]) -> None:
    preset = trial.subject.preset
    cause = "the integral does not start at the last event: subtract its value at a wait of 0"
    both = {
        "cumulative_hazard": lambda case: forecasts.cumulative_hazard(preset, case),
        "expected": lambda case: np.zeros_like(case.waits),
    }

    def check(case: Case) -> None:
        at_zero = replace(case.columns(1), waits=0 * case.waits[:, :1])
        assert_agree(trial, at_zero, both, cause=cause, logs=False)

    for_all_cases(trial, check)


@requirement("compensator-never-falls")
def test_compensator_never_falls(trial: Trial[Model]) -> None:
    preset = trial.subject.preset
    both = {
        "cumulative_hazard": lambda case: forecasts.cumulative_hazard(preset, case),
        "at a shorter wait": lambda case: np.fmax.accumulate(
            forecasts.cumulative_hazard(preset, case), axis=1
        ),
    }

    def check(case: Case) -> None:
        n = trial.budget("waits", 32)
        waits = np.tile(np.geomspace(*trial.subject.wait_range(own=True), n), (len(case.waits), 1))
        case = replace(case, waits=waits, places=np.repeat(case.places[:, :1], n, axis=1))
        assert_agree(
            trial,
            case,
            both,
            cause="it is not monotone, so it implies a negative intensity",
            logs=False,
        )

    for_all_cases(trial, check, own_range=True, light=True)


@requirement("compensator-integrates-intensity")
def test_compensator_is_the_integral_of_the_intensity(trial: Trial[Model]) -> None:
    model = trial.subject

    def integral(case: Case) -> Estimate:
        return routes.integrated_intensity(model, case.contexts, case.waits.max(axis=1))(case.waits)

    def suspects(case: Case) -> dict[str, Floats]:
        rate = model.preset.ground_intensity(case.contexts, case.waits)
        area, batch_mean = (
            integral(case).value,
            "the intensity is the gradient of a mean over the batch",
        )
        known = {
            "the compensator is the intensity at the target times the wait": rate * case.waits,
            "ground_intensity returns the density λ exp(−ΔΛ)": -np.log1p(-area),
            f"{batch_mean}: take that of the sum": area * len(case.contexts),
        }
        if case.contexts.last.min() >= model.preset.min_history:
            earlier = case.one_event_earlier()
            lag = (earlier.waits - case.waits)[:, :1]
            whole = routes.hazard(model, earlier.contexts, np.hstack([lag, earlier.waits])).value
            known["off by one: the compensator ignores the latest event"] = (
                whole[:, 1:] - whole[:, :1]
            )
        return known

    def check(case: Case) -> None:
        both = {
            "cumulative_hazard": lambda case: forecasts.cumulative_hazard(model.preset, case),
            "integral of intensity": integral,
        }
        hint = "the two routes do not share one formula, or a quadrature rule is too coarse for this nll_kind"
        assert_agree(trial, case, both, suspects=suspects, fallback=hint, logs=False)

    for_all_cases(trial, check, own_range=True)


@requirement("pit-is-uniform")
def test_pit_is_uniform_on_simulated_sequences(trial: Trial[Model]) -> None:
    model, scales, rng = trial.subject, trial.subject.scales, trial.rng
    horizon = min(model.wait_range(own=True)[1], 30 * scales.gap)
    tolerance, parameters = (
        model.tolerance(trial.requirement.tolerance),
        trial.requirement.parameters,
    )
    sequences = [
        scales.history(model.preset.min_history, "typical", rng)
        for _ in range(trial.budget("sequences", 2))
    ]
    bounds = []
    for _ in range(int(parameters["events"])):
        contexts = Contexts.of(sequences)
        integral = routes.integrated_intensity(model, contexts, np.full(len(contexts), horizon))
        waits = integral.inverse(rng.exponential(size=(len(contexts), int(parameters["draws"]))))
        tau = np.minimum(waits, horizon)
        # Given no event by the horizon, the rest of the compensator is again Exp(1).
        area = model.preset.cumulative_hazard(contexts, tau)
        room = (
            tolerance.at(area)
            + integral(tau).error
            + np.abs(integral(tau + 2 * scales.step).value - integral(tau).value)
        )
        area = area + np.where(waits > horizon, rng.exponential(size=waits.shape), 0.0)
        bounds.append([np.fmax(area - room, 0.0).ravel(), np.fmin(area + room, np.inf).ravel()])
        # Time rescaling holds whatever the places are, so the data's serve.
        steps = zip(sequences, tau[:, 0], scales.typical_places(len(sequences), rng), strict=True)
        sequences = [
            each.then(np.fmax(wait, scales.shortest_wait), place) for each, wait, place in steps
        ]
    low, high = -np.expm1(-np.hstack(bounds).clip(0))
    smallest = statistics.detectable_shift(trial.alpha, len(low)) + tolerance.relative
    trial.detectable = f"{smallest:.1%} in the compensator"
    cause = "the compensator and the intensity describe different processes"
    statistics.judge(trial, {"PIT": statistics.uniform(low, high)}, {"PIT": cause})


@requirement("defective-is-declared")
def test_defective_is_true_to_the_compensator(trial: Trial[Model]) -> None:
    model, scales = trial.subject, trial.subject.scales
    lengths = [model.preset.min_history + extra for extra in (0, 1, 4, 30, 100)]
    kinds = list(product(STYLES, lengths)) * trial.budget("histories_of_a_kind")
    contexts = Contexts.of(scales.history(n, style, trial.rng) for style, n in kinds)
    limits = _final_hazards(trial, contexts)
    row = int(np.argmin(np.nan_to_num(limits, nan=np.inf)))
    survival = float(np.exp(-limits[row]))
    if (
        not model.preset.defective
        and survival > trial.requirement.parameters["negligible_survival"]
    ):
        trial.fail(
            {
                "chance of no event": f"{survival:.3g}: the compensator levels off at {limits[row]:.6g}",
                "smallest case": describe(list(contexts)[row]),
                "likely cause": "the intensity dies out. Add a background rate, or declare defective = True",
            }
        )
    if model.preset.defective and (limits == np.inf).all():
        trial.fail(
            {
                "compensator": f"grows without limit after each of {len(contexts)} histories",
                "likely cause": "the law is proper: declare defective = False",
            }
        )


def _final_hazards(trial: Trial[Model], contexts: Contexts) -> Floats:
    """Each compensator's limit: +inf if it keeps rising, and NaN if that cannot be told.

    Waits grow fourfold. A rise that shrinks from step to step is summed as a geometric series.
    """
    model, parameters = trial.subject, trial.requirement.parameters
    horizon = parameters["ode_horizon" if model.preset.nll_kind == "exact_ode" else "horizon"]
    enough = 50.0 if not model.preset.defective else 1e6
    tau = model.scales.gap * 4.0 ** np.arange(-8, np.log(horizon) / np.log(4))
    rises, active = np.zeros((len(contexts), len(tau))), np.arange(len(contexts))
    for k in range(8, len(tau)):
        columns = slice(0 if k == 8 else k, k + 1)
        rises[active, columns] = _rises(model, contexts.take(active), tau[columns])
        active = active[~(rises[active].sum(axis=1) > enough)]
        settled = k > 11 and model.preset.defective and (rises[active, k] < 1e-9).any()
        if not len(active) or settled:
            break
    ratio = np.where(rises[:, k] < 1e-9, 0.0, rises[:, k] / rises[:, k - 1])
    limits = np.where(ratio < 0.97, rises.sum(axis=1) + rises[:, k] * ratio / (1 - ratio), np.inf)
    limits[np.isnan(rises).any(axis=1)] = np.nan
    return np.where(np.isin(np.arange(len(contexts)), active), limits, np.inf)


def _rises(model: Model, contexts: Contexts, tau: Floats) -> Floats:
    """Roughly, the compensator's rise (R, G) over a fourfold step that ends at each wait."""
    waits = np.tile(tau, (len(contexts), 1))
    if model.has("ground_intensity"):
        return np.asarray(
            np.log(4) * waits / 2 * model.preset.ground_intensity(contexts, waits / 2)
        )
    start, end = np.hsplit(
        model.preset.cumulative_hazard(contexts, np.hstack([waits / 4, waits])), 2
    )
    return np.where(end == np.inf, np.inf, end - start)
