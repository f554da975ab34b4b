"""Names the cause of a wrong mass by experiment: across cases, and by undoing known mistakes."""

from collections.abc import Iterator

import numpy as np

from stppcheck.conformance.judges.diagnosis import jacobian
from stppcheck.conformance.judges.mass import Mass
from stppcheck.conformance.model import Model
from stppcheck.spec.contract import Floats

_UNBOUNDED = {
    "wait": "the mass grows without end with the wait: the compensator or the wait is left out of the score, or the density has a floor",
    "point": "the mass grows without end far from the data: the density has a floor, or a coordinate or mark is left out of it",
}


def mass_cause(model: Model, wrong: Mass, others: list[Mass]) -> str:
    """`others` are the masses in other cases."""
    measure, integrand = wrong.measure, wrong.integral.integrand
    if measure.unbounded:
        return _UNBOUNDED[measure.unbounded]
    others = [each for each in others if each.outcome != "unseen"]
    if integrand.wait is None and (mistake := _undone(model, [wrong, *others])):
        return mistake
    is_excess, what = measure.value > 1, _what(model, wrong)
    same = bool(others) and all(_alike(wrong, each) for each in others)
    if same and (scale := jacobian(model, measure.value)):
        return f"the mass is the same in each case: {scale}"
    if integrand.summed and not len(integrand.axes) and integrand.wait is not None:
        if is_excess:
            return "the chances of the categories add up to more than 1: they are floored or normalised apart, or a category's chance reads the target"
        return "the chances of the categories add up to less than 1: a padding or end class takes the rest, or a class is left out"
    suspects = _suspects(model, wrong)
    if same:
        return f"unknown. The mass of {what} is the same in each case, so the history is not at fault. Look for a constant factor, {suspects}"
    if right := [
        each for each in others if each.outcome == "within" and each.margin < abs(measure.value - 1)
    ]:
        return f"the mass is right in other cases, such as {right[0].integral.case}. Look at what {what} does differently after this history, or at this wait"
    return f"unknown. The {'excess' if is_excess else 'shortfall'} of {what} varies from case to case, so it is no constant factor. Look for {suspects}"


def _what(model: Model, mass: Mass) -> str:
    integrand = mass.integral.integrand
    parts = ["the wait"] * (integrand.wait is None)
    parts += ["the place"] * bool((integrand.columns < model.space.dimensions).any())
    parts += ["the marks"] * bool((integrand.columns >= model.space.dimensions).any())
    return " and ".join(parts) or "the wait"


def _suspects(model: Model, mass: Mass) -> str:
    integrand, what = mass.integral.integrand, _what(model, mass)
    over_time = integrand.wait is None or (
        len(integrand.columns) == model.space.width and integrand.dear
    )
    if mass.measure.value > 1:
        found = ["a leak (a score that reads its own target)"] * integrand.dear
        found += ["a compensator that is too small or covers only one mark"] * (
            over_time and model.has("marks")
        )
        found += ["a compensator that is too small"] * (over_time and model.has("no_marks"))
        found += ["a normalising constant or Jacobian that is wrong"]
    else:
        found = ["mass outside the domain"] * model.has("box") + ["a padding class"] * (
            model.has("categories") and "marks" in what
        )
        found += ["a law that is cut off, or a normalising constant or Jacobian that is wrong"]
        found += [
            "a compensator that is too large, a training bound in place of the likelihood, or a law that is defective"
        ] * over_time
    return ", or ".join(found)


def _alike(a: Mass, b: Mass) -> bool:
    first, second = a.measure, b.measure
    return (
        abs(first.value - second.value)
        < 4 * (first.error + second.error) + 0.02 * abs(first.value - 1) + 1e-6
    )


def _undone(model: Model, masses: list[Mass]) -> str | None:
    """The known mistake in the wait whose undoing gives a mass of 1 after each history."""
    for mistake, _ in _mistakes(model, np.ones(1)):
        for mass in masses:
            found = mass.measure
            repaired = found.weights * dict(_mistakes(model, found.waits))[mistake]
            # The repair may move the mass to where the sample is thin.
            error = found.error / found.value + (
                0 if found.exact else np.sqrt((repaired**2).sum()) / 4
            )
            if not abs(repaired.sum() - 1) + error < min(
                5 * error + 0.01, abs(found.value - 1) / 3, 0.15
            ):
                break
        else:
            return mistake
    return None


def _mistakes(model: Model, tau: Floats) -> Iterator[tuple[str, Floats]]:
    """Each with the factor that undoes it."""
    yield (
        "the density of log τ is reported as that of the wait τ: its Jacobian 1/τ is missing",
        1 / tau,
    )
    yield "the Jacobian 1/τ of a density in log τ is applied twice", tau
    yield (
        "the density of log(1 + τ) is reported as that of the wait τ: its Jacobian 1/(1 + τ) is missing",
        1 / (1 + tau),
    )
    yield (
        "the score is measured against a unit-rate process, which adds the wait to it",
        np.exp(-tau),
    )
