"""Densities hold the mass that they should, in raw units."""

from collections.abc import Callable, Iterator

import numpy as np

from stppcheck.conformance import routes
from stppcheck.conformance.cases import describe
from stppcheck.conformance.diagnosis import mass_cause
from stppcheck.conformance.engine import requirement
from stppcheck.conformance.integrals import (
    Integrand,
    likely_places,
    over_places,
    over_waits_and_places,
)
from stppcheck.conformance.model import Model
from stppcheck.conformance.routes import Estimate, in_blocks
from stppcheck.conformance.trial import Inconclusive, Trial
from stppcheck.spec.contract import Contexts, EventSequence, Floats

Density = Callable[[Contexts, Floats, Floats], Floats]
Total = Callable[[Contexts, Floats], Estimate]


@requirement("spatial-density-integrates-to-one")
def test_spatial_density_integrates_to_one(trial: Trial[Model]) -> None:
    model = trial.subject
    assert_spatial_mass(
        trial,
        lambda *query: in_blocks(model.preset.spatial_log_density, *query),
        lambda contexts, tau: Estimate(np.zeros_like(tau)),
        "spatial mass",
    )


@requirement("intensity-integrates-to-ground")
def test_joint_intensity_integrates_to_the_ground_intensity(trial: Trial[Model]) -> None:
    model = trial.subject

    def log_intensity(contexts: Contexts, tau: Floats, points: Floats) -> Floats:
        return np.log(in_blocks(model.preset.intensity_grid, contexts, tau, points))

    def log_ground(contexts: Contexts, tau: Floats) -> Estimate:
        if model.has("hazard"):
            return routes.log_ground(model, contexts, tau)
        places = likely_places(model.scales, next(iter(contexts)), 32, trial.rng)
        best = places[np.argmax(log_intensity(contexts, tau[0], places[None]))]

        def implied_hazard(waits: Floats) -> Floats:
            query = (
                contexts.take(np.zeros(waits.size, dtype=np.int64)),
                waits[0],
                np.tile(best, (waits.size, 1, 1)),
            )
            return (log_intensity(*query) - model.log_prob_of(*query)).T

        return routes.slope(model, implied_hazard, tau).log()

    assert_spatial_mass(trial, log_intensity, log_ground, "∫ intensity_grid / ground")


@requirement("nll-has-the-wait-density")
def test_log_prob_integrates_to_the_density_of_the_wait(trial: Trial[Model]) -> None:
    model = trial.subject

    def log_wait_density(contexts: Contexts, tau: Floats) -> Estimate:
        rate, area = (
            routes.log_ground(model, contexts, tau),
            routes.nll_hazard(model, contexts, tau),
        )
        return Estimate(rate.value - area.value, rate.error + area.error)

    assert_spatial_mass(trial, model.log_prob_of, log_wait_density, "∫ exp(log_prob) / λ exp(−ΔΛ)")


@requirement("nll-integrates-to-one")
def test_log_prob_integrates_to_one(trial: Trial[Model]) -> None:
    model = trial.subject
    integrands = (
        (over_waits_and_places(model, history), 0.0, describe(history))
        for history, _ in situations(trial)
    )
    assert_unit_mass(trial, integrands, "∫ exp(log_prob)", at_most=model.preset.defective)


def situations(trial: Trial[Model]) -> Iterator[tuple[EventSequence, float]]:
    """Histories and waits, from the plainest on."""
    model, scales, least = trial.subject, trial.subject.scales, trial.subject.preset.min_history
    listed = [
        (least, "typical", 1.0),
        (model.longest_history - 30, "dense", 0.3),
        (least + 1, "typical", 0.1),
        (least + 2, "far", 0.03),
        (least + 4, "burst", 0.001),
        (least + 24, "typical", 4.0),
        (least + 2, "lull", 30.0),
        (least + 1, "burst", 1e-5),
        (least + 8, "far", 2.0),
        (least + 50, "burst", 0.05),
    ]
    own_range = model.preset.nll_kind == "numerical_quadrature"
    shortest, longest = model.data_waits if own_range else (scales.shortest_wait, np.inf)
    chosen = [listed[k % len(listed)] for k in range(trial.budget("integrals", 2))]
    for length, style, wait in sorted(chosen):
        history = scales.history(length, "typical" if own_range else style, trial.rng)
        yield history, float(np.clip(wait * scales.gap, shortest, longest))


def assert_spatial_mass(
    trial: Trial[Model], log_density: Density, log_total: Total, label: str
) -> None:
    """At each history and wait, the density integrates over places to the total."""

    def integrands() -> Iterator[tuple[Integrand, float, str]]:
        for history, wait in situations(trial):
            contexts, tau = Contexts.of([history]), np.array([wait])
            total, error = (float(np.squeeze(each)) for each in log_total(contexts, tau[:, None]))
            # Where the wait is all but impossible, the ratio is noise.
            if abs(total) < 50 and error < 0.05:

                def ratio(
                    points: Floats,
                    contexts: Contexts = contexts,
                    tau: Floats = tau,
                    total: float = total,
                ) -> Floats:
                    return np.asarray(log_density(contexts, tau, points[None])[0] - total)

                yield (
                    over_places(trial.subject, history, wait, ratio),
                    error,
                    f"{describe(history)}, wait {wait:.7g}",
                )

    assert_unit_mass(trial, integrands(), label)


def assert_unit_mass(
    trial: Trial[Model],
    integrands: Iterator[tuple[Integrand, float, str]],
    label: str,
    at_most: bool = False,
) -> None:
    """Each integrand comes with the error of its own normaliser, and its case in words."""
    model = trial.subject
    tolerance = model.tolerance(trial.requirement.tolerance).absolute
    margin = trial.requirement.parameters["margin"] / min(trial.work, 1) ** 0.5
    wrong, done = [], 0
    for integrand, error, case in integrands:
        room = tolerance + error
        mass = integrand.mass(0 if at_most else 1 - room, 1 + room, margin, trial.work, trial.rng)
        trial.record(max(mass.value - 1, 0 if at_most else 1 - mass.value), room + margin)
        done += 1
        if mass.wrong:
            wrong.append((mass, case))
        # A second wrong mass shows whether the error is a constant factor.
        if wrong and done > 1:
            break
    if wrong:
        mass, case = wrong[0]
        trial.fail(
            {
                label: f"{mass.value:.6g} ± {mass.error:.1g}, in two independent searches",
                "expected": f"{'at most ' * at_most}1      tolerance {tolerance:g}",
                "smallest case": case,
                "likely cause": mass_cause(
                    model, [each for each, _ in wrong], everywhere=len(wrong) == done
                ),
            }
        )
    if not done:
        raise Inconclusive("the preset's own law of the wait is too noisy to compare with")
    trial.detectable = f"{tolerance + margin:.1%} of the mass"
