"""Names the cause of a wrong mass by experiment: in other cases, and by undoing known mistakes."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from stppcheck.conformance.inputs.cases import describe
from stppcheck.conformance.judges.diagnosis import constant_factor
from stppcheck.conformance.judges.integrals import RULES, Integrand
from stppcheck.conformance.judges.measures import Measure, measures
from stppcheck.reference_impl.law.estimate import Estimate
from stppcheck.spec.contract import Contexts, Floats

LEAK = (
    "a leak (a score that reads its own target: a state that is not shifted by one, an attention "
    "mask that is off by one, or a convolution that is not causal)"
)
_UNBOUNDED = {
    "wait": "the mass grows without end with the wait: the compensator or the wait is left out of "
    "the score, or the density has a floor",
    "point": "the mass grows without end far from the data: the density has a floor, or a "
    "coordinate or mark is left out of it",
}
# Each mistake in the wait, and the logarithm of the factor that undoes it.
_MISTAKES: dict[str, Callable[[Floats], Floats]] = {
    "the density of log τ is reported as that of the wait τ: its Jacobian 1/τ is missing": (
        lambda tau: -np.log(tau)
    ),
    "the Jacobian 1/τ of a density in log τ is applied twice": np.log,
    "the density of log(1 + τ) is reported as that of the wait τ: its Jacobian 1/(1 + τ) is "
    "missing": lambda tau: -np.log1p(tau),
    "the score is measured against a unit-rate process, which adds the wait to it": np.negative,
}
# A mistake is named if its undoing gives a mass of 1 to within this, in two cases.
_REPAIRED = 0.012


def mass_cause(
    integrand: Integrand, wrong: Measure, others: list[Integrand], rng: Generator
) -> str:
    """`others` are the same integral in other cases."""
    if wrong.unbounded:
        return _UNBOUNDED[wrong.unbounded]
    if integrand.wait is None and (mistake := _undone([integrand, *others[:1]], wrong, rng)):
        return mistake
    # The other masses are measured until they could show a fifth of this error.
    scale = min(abs(wrong.value - 1), wrong.value)
    masses = [_measured(each, scale / wrong.value / 10, rng) for each in others]
    gaps = [
        abs(each.value - wrong.value) - 3 * np.hypot(each.error, wrong.error) for each in masses
    ]
    what, suspects = _what(integrand), ", or ".join(_suspects(integrand, wrong.value > 1))
    side = "excess" if wrong.value > 1 else "shortfall"
    for other, mass, gap in zip(others, masses, gaps, strict=True):
        if gap > 0 and abs(mass.value - 1) < 3 * mass.error + scale / 10:
            case = describe(other.history) + (
                "" if other.wait is None else f", wait {other.wait:.4g}"
            )
            return (
                f"the mass is right after {case}. The {side} is in the integral over {what}: "
                f"look at what differs here, and there for {suspects}"
            )
    if max(gaps, default=0) > scale / 50:
        unseen = ". With a likelihood alone, only the mass can show such a leak" * (
            LEAK in suspects
        )
        return (
            f"unknown. The {side} of {what} varies from case to case, so it is no constant factor. "
            f"Look for {suspects}{unseen}"
        )
    if not masses or any(abs(each.value - 1) < 3 * each.error for each in masses):
        return f"unknown. The {side} is in the integral over {what}. Look for {suspects}"
    if constant := constant_factor(integrand.model, wrong.value, wrong.error):
        return f"the mass is the same in each case: {constant}"
    return (
        f"unknown. The {side} of {what} is the same in each case. Look for a constant factor, or "
        f"{suspects}"
    )


def _measured(integrand: Integrand, relative_error: float, rng: Generator) -> Measure:
    for found in measures(integrand, RULES["first_search"], rng):
        if (
            found.error < relative_error * found.value
            or found.points > RULES["first_look"] * integrand.share
        ):
            break
    return found


def _undone(integrands: list[Integrand], wrong: Measure, rng: Generator) -> str | None:
    for mistake, log_factor in _MISTAKES.items():
        # A first guess from the sample at hand, and then the integrals of the repaired density.
        if abs(wrong.weights @ np.exp(log_factor(wrong.waits)) - 1) > min(
            abs(wrong.value - 1) / 2, 0.3
        ):
            continue
        masses = (_measured(_times(each, log_factor), _REPAIRED / 4, rng) for each in integrands)
        if all(abs(each.value - 1) < min(_REPAIRED, 4 * each.error + 1e-3) for each in masses):
            return mistake
    return None


def _times(integrand: Integrand, log_factor: Callable[[Floats], Floats]) -> Integrand:
    def log_density(contexts: Contexts, tau: Floats, points: Floats) -> Estimate:
        return integrand.log_density(contexts, tau, points) + Estimate(log_factor(tau)[:, None])

    return replace(integrand, log_density=log_density)


def _what(integrand: Integrand) -> str:
    is_place = integrand.columns < integrand.model.space.dimensions
    parts = {
        "the wait": integrand.wait is None,
        "the place": is_place.any(),
        "the marks": not is_place.all(),
    }
    return " and ".join(filter(parts.__getitem__, parts)) or "the wait"


def _suspects(integrand: Integrand, is_excess: bool) -> Iterator[str]:
    """The mistakes that could be in this integrand, and would err in this direction."""
    model, what = integrand.model, _what(integrand)
    has_compensator = integrand.dear
    has_categories = model.has("categories") and "marks" in what
    if is_excess:
        yield from [LEAK] * integrand.dear
        yield from ["a compensator that covers only one mark"] * (
            has_compensator and has_categories
        )
        yield from ["a compensator that is too small"] * has_compensator
        yield from ["chances of categories that are floored or not normalised"] * has_categories
    else:
        yield from ["a padding class, or a class that is left out"] * has_categories
        yield from ["mass outside the domain"] * (model.has("box") and "place" in what)
        yield from ["a law that is cut off"] * (what != "the marks" or model.has("interval_marks"))
        if has_compensator:
            yield "a compensator that is too large, a training bound in place of the likelihood"
            yield LEAK
    if len(integrand.axes) or integrand.wait is None or not has_categories:
        yield "a normalising constant or Jacobian that is wrong"
