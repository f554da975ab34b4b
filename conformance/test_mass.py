"""Densities hold the mass that they should, in raw units."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.models import routes, seams
from stppcheck.conformance.models.cases import describe
from stppcheck.conformance.models.diagnosis import mass_cause
from stppcheck.conformance.models.integrals import (
    Integrand,
    LogDensity,
    Mass,
    likely_places,
    over_places,
    over_waits_and_places,
)
from stppcheck.conformance.models.model import Model
from stppcheck.conformance.models.routes import Estimate
from stppcheck.conformance.models.scales import STYLES
from stppcheck.conformance.models.seams import Situation
from stppcheck.conformance.trial import Inconclusive, Trial
from stppcheck.spec.contract import Contexts, EventSequence, Floats

LogTotal = Callable[[Contexts, Floats], Estimate]


@requirement("spatial-density-integrates-to-one")
def test_spatial_density_integrates_to_one(trial: Trial[Model]) -> None:
    log_density = partial(routes.log_place_weight, trial.subject)
    assert_spatial_mass(trial, "spatial mass", log_density, lambda _, tau: Estimate(0 * tau))


@requirement("intensity-integrates-to-ground")
def test_joint_intensity_integrates_to_the_ground_intensity(trial: Trial[Model]) -> None:
    model = trial.subject
    log_intensity = partial(routes.log_intensity, model)

    def log_ground(contexts: Contexts, tau: Floats) -> Estimate:
        if model.has("hazard"):
            return routes.log_ground(model, contexts, tau)
        [history] = contexts
        places = likely_places(model.scales, history, 32, trial.rng)
        best = places[np.argmax(log_intensity(contexts, tau[0], places[None]))]
        implied = partial(routes.implied_hazard, model, history, best)
        return routes.slope(model, implied, tau).log()

    assert_spatial_mass(trial, "∫ intensity_grid / ground", log_intensity, log_ground)


@requirement("nll-has-the-wait-density")
def test_log_prob_integrates_to_the_density_of_the_wait(trial: Trial[Model]) -> None:
    model = trial.subject
    log_total = partial(routes.log_wait_density, model)
    assert_spatial_mass(trial, "∫ exp(log_prob) / λ exp(−ΔΛ)", model.log_prob_of, log_total)


@requirement("nll-integrates-to-one")
def test_log_prob_integrates_to_one(trial: Trial[Model]) -> None:
    model, chosen = trial.subject, situations(trial)
    if trial.work >= 1:
        chosen += seams.across_lengths(model, model.log_prob_of, trial.rng)
    integrals = (
        Integral(over_waits_and_places(model, each, model.log_prob_of), describe(each))
        for each, _ in chosen
    )
    assert_unit_mass(trial, "∫ exp(log_prob)", integrals, at_most=model.preset.defective)


def situations(trial: Trial[Model]) -> list[Situation]:
    """Histories and waits, the shortest history first: some corners, and then random ones."""
    model, rng, least = trial.subject, trial.rng, trial.subject.preset.min_history
    # Events beyond min_history, the history's style, and the wait in mean gaps.
    corners = [
        (0, "typical", 1.0),
        (max(model.longest_history - least - 56, 30), "dense", 0.3),
        (1, "typical", 0.1),
        (2, "far", 0.03),
        (4, "burst", 1e-3),
        (24, "typical", 4.0),
        (2, "lull", 30.0),
        (1, "burst", 1e-5),
    ]
    count = trial.budget("integrals", 2)
    others = [
        (int(rng.integers(40)), str(rng.choice(STYLES)), 10 ** rng.uniform(-3, 1.5))
        for _ in range(count)
    ]
    return [
        (
            model.scales.history(least + extra, model.style(style, own=True), rng),
            float(np.clip(wait * model.scales.gap, *model.wait_range(own=True))),
        )
        for extra, style, wait in sorted((corners + others)[:count])
    ]


class Integral(NamedTuple):
    """One that should be 1, its case in words, and the error of the total it was divided by."""

    integrand: Integrand
    case: str
    error: float = 0.0


def assert_spatial_mass(
    trial: Trial[Model], label: str, log_density: LogDensity, log_total: LogTotal
) -> None:
    """At each history and wait, the density integrates over places to the total."""
    model, chosen = trial.subject, situations(trial)
    if trial.work >= 1:
        chosen += seams.across_lengths(model, log_density, trial.rng)
        chosen += seams.across_waits(model, log_density, trial.rng)

    def relative_to_total(history: EventSequence, wait: float) -> Integral | None:
        contexts, tau = Contexts.of([history]), np.array([wait])
        total, error = (float(np.squeeze(each)) for each in log_total(contexts, tau[:, None]))
        if not (abs(total) < 50 and error < 0.05):
            return None  # The wait is all but impossible, and the ratio would be noise.
        integrand = over_places(
            model, history, wait, lambda points: log_density(contexts, tau, points[None])[0] - total
        )
        return Integral(integrand, f"{describe(history)}, wait {wait:.7g}", error)

    assert_unit_mass(trial, label, filter(None, (relative_to_total(*each) for each in chosen)))


def assert_unit_mass(
    trial: Trial[Model], label: str, integrals: Iterable[Integral], at_most: bool = False
) -> None:
    """Fails on the first mass that convicts. A shortfall that does not is inconclusive."""
    tolerance = trial.subject.tolerance(trial.requirement.tolerance).absolute
    margin = trial.requirement.parameters["margin"] / min(trial.work, 1) ** 0.5
    pending, margins = iter(integrals), []
    doubt: Inconclusive | None = None

    def mass_of(integral: Integral, confirm: bool) -> Mass:
        room = tolerance + integral.error
        allowed = 0 if at_most else 1 - room, 1 + room
        mass = integral.integrand.mass(allowed, margin, trial.rng)
        if mass.wrong and confirm and not (doubt and integral.integrand.excuse(mass, trial.work)):
            return integral.integrand.confirmed(mass, allowed, trial.work, trial.rng)
        return mass

    for integral in pending:
        mass = mass_of(integral, confirm=True)
        margins.append(tolerance + integral.error + mass.margin)
        trial.record(max(mass.value - 1, 0 if at_most else 1 - mass.value), margins[-1])
        excused = integral.integrand.excuse(mass, trial.work)
        if not mass.wrong or (doubt and excused):
            continue
        # The next integral shows whether the error is one factor everywhere.
        other = next(pending, None) if len(margins) == 1 else None
        details = {
            label: f"{mass.value:.6g} ± {mass.error:.1g}, in two independent searches",
            "expected": f"{'at most ' * at_most}1      tolerance {tolerance:g}",
            "smallest case": integral.case,
            "likely cause": mass_cause(
                trial.subject, mass, other and mass_of(other, confirm=False)
            ),
        }
        if not excused:
            trial.residual, trial.tolerance = abs(mass.value - 1), tolerance
            trial.fail(details)
        doubt = Inconclusive(excused, details)
    if doubt or not margins:
        raise doubt or Inconclusive("the preset's own law of the wait is too noisy to compare with")
    trial.detectable = f"{np.median(margins):.1%} of the mass"
    if max(margins) > 1.5 * np.median(margins):
        trial.detectable += f", {max(margins):.1%} on the hardest case"
