"""Densities hold the mass that they should, in raw units."""

from collections.abc import Callable, Iterator

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.inputs import steps
from stppcheck.conformance.inputs.cases import describe, describe_point
from stppcheck.conformance.inputs.scales import STYLES
from stppcheck.conformance.inputs.steps import Situation
from stppcheck.conformance.judges.chart import likely_points
from stppcheck.conformance.judges.integrals import Integrand, whole_event
from stppcheck.conformance.judges.mass import Integral, assert_unit_mass
from stppcheck.conformance.judges.wait_law import implied_compensator
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Trial
from stppcheck.reference_impl.law.estimate import Estimate
from stppcheck.reference_impl.law.law import OfPoints
from stppcheck.spec.contract import SIGNATURES, Contexts, EventSequence, Floats, Ints

LogTotal = Callable[[Contexts, Floats], Estimate]


@requirement("spatial-density-integrates-to-one")
def test_spatial_density_integrates_to_one(trial: Trial[Model]) -> None:
    model = trial.subject
    integrals = at_fixed_waits(
        trial, model, model.log_place_density, np.arange(model.space.dimensions)
    )
    assert_unit_mass(trial, "spatial mass", integrals)


@requirement("mark-density-integrates-to-one")
def test_mark_density_integrates_to_one(trial: Trial[Model]) -> None:
    model = trial.subject
    marks = np.arange(model.space.dimensions, model.space.width)
    assert_unit_mass(
        trial, "mass of the marks", at_fixed_waits(trial, model, model.log_mark_density, marks)
    )


@requirement("intensity-integrates-to-ground")
def test_joint_intensity_integrates_to_the_ground_intensity(trial: Trial[Model]) -> None:
    model = trial.subject.direct
    other = model.without("intensity_grid")

    def log_ground(contexts: Contexts, tau: Floats) -> Estimate:
        if other.has("compensator"):
            return other.ground(contexts, tau).log()
        history, waits = next(iter(contexts)), tau[:, 0]
        points = (
            likely_points(model.scales, history, 32, trial.stream("points"))
            if model.space.width
            else history.locations
        )
        best = points[
            np.argmax(model.log_intensity(contexts.take([0]), waits[:1], points[None]).value)
        ]

        def implied(each: Floats) -> Floats:
            return implied_compensator(model, history, best, each.reshape(1, -1)).reshape(
                each.shape
            )

        return model.slope(implied, tau).log()

    integrals = at_fixed_waits(
        trial, model, over(model.log_intensity, log_ground), np.arange(model.space.width)
    )
    assert_unit_mass(trial, "∫ intensity_grid / ground", integrals)


@requirement("nll-has-the-wait-density")
def test_log_prob_integrates_to_the_density_of_the_wait(trial: Trial[Model]) -> None:
    model = trial.subject.direct
    ratio = over(model.own_log_density, model.log_wait_density)
    integrals = at_fixed_waits(trial, model, ratio, np.arange(model.space.width), dear=True)
    bounded = (each._replace(least=float(model.has("exact_tier"))) for each in integrals)
    assert_unit_mass(trial, f"∫ exp({model.own_likelihood}) / λ exp(−ΔΛ)", bounded)


@requirement("nll-integrates-to-one")
def test_log_prob_integrates_to_one(trial: Trial[Model]) -> None:
    model, chosen = trial.subject.direct, situations(trial, trial.subject)
    if trial.work >= 1:
        chosen += steps.across_lengths(model, model.own_log_density, trial.rng)
    integrals = (
        Integral(
            whole_event(model, each, model.own_log_density, dear=True),
            describe(each),
            least=_least(trial, each),
        )
        for each, _ in chosen
    )
    what = "log_prob" if model.has("log_prob") else "a difference of totals"
    assert_unit_mass(trial, f"∫ exp({what})", integrals)


def _least(trial: Trial[Model], history: EventSequence) -> float:
    """A bound may lack any mass. A defective law has that of the events which its sampler draws."""
    model = trial.subject
    if model.has("approximate_tier") or (model.preset.defective and not model.has("own_sampler")):
        return 0.0
    if not model.preset.defective:
        return 1.0
    events = np.isfinite(
        model.own_draws(Contexts.of([history]), trial.budget("draws", 64), trial.rng)[0]
    )
    # Hoeffding's inequality.
    return float(events.mean() - np.sqrt(np.log(1 / trial.alpha) / 2 / events.size))


def over(log_density: OfPoints, log_total: LogTotal) -> OfPoints:
    """A density divided by what it should integrate to at its wait."""
    known: dict[tuple[bytes, bytes], Estimate] = {}

    def ratio(contexts: Contexts, tau: Floats, points: Floats) -> Estimate:
        # One integral asks again and again after one history, at one wait.
        key = (
            tau.tobytes(),
            b"".join(
                each.times.tobytes() + each.locations.tobytes() for each in contexts.sequences
            ),
        )
        if key not in known:
            known.clear()
            value, error = log_total(contexts, tau[:, None])
            known[key] = Estimate(value, np.where(np.abs(value) < 50, error, np.inf))
        return log_density(contexts, tau, points) - known[key]

    return ratio


def situations(trial: Trial[Model], model: Model) -> list[Situation]:
    """Histories and waits, the shortest history first: some corners, and then random ones."""
    rng, least = trial.rng, model.preset.min_history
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
            model.scales.history(
                least + extra * (not model.opening), model.style(style, own=True), rng
            ),
            float(np.clip(wait * model.scales.gap, *model.wait_range(own=True))),
        )
        for extra, style, wait in sorted((corners + others)[:count])
    ]


def at_fixed_waits(
    trial: Trial[Model], model: Model, log_density: OfPoints, columns: Ints, dear: bool = False
) -> Iterator[Integral]:
    """The integrals over these columns, each at one history and wait."""
    chosen = situations(trial, model)
    # A slope of windows takes dozens of them, which is too dear for a screen.
    if trial.work >= 1 and any(map(model.has, set(SIGNATURES) - {"window_log_prob"})):
        chosen += steps.across_lengths(model, log_density, trial.rng)
        chosen += steps.across_waits(model, log_density, trial.rng)
    for history, wait in chosen:
        base = model.scales.near(history.locations[-1], trial.rng, -2, 0)
        integrand = Integrand(model, history, log_density, columns, base, wait, dear)
        # What the density is divided by may be all but 0, or too noisy for the ratio to mean much.
        points = np.vstack([base, model.scales.typical_points((3,), trial.rng)])
        error = np.min(integrand.at(np.full(len(points), wait), points).error)
        if error < 0.05:
            given = (
                f", place {describe_point(base[: columns[0]])}"
                if len(columns) and columns[0]
                else ""
            )
            yield Integral(integrand, f"{describe(history)}, wait {wait:.7g}{given}", float(error))
