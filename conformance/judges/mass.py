"""The rule by which an integral convicts.

An excess convicts when a lower confidence bound on the mass lies above the allowed range. A search
can miss a narrow mode, so a shortfall convicts only by an exact sum, or by the model's own draws:
if they follow a density f, then E[q / f] ≤ 1 for any density q, and where f is too low by a factor
the mean is too high by as much. Standard errors only decide when to go on and when to stop.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice
from typing import Literal, NamedTuple, NoReturn

import numpy as np

from stppcheck.conformance.judges.integrals import RULES, Integrand
from stppcheck.conformance.judges.mass_causes import mass_cause
from stppcheck.conformance.judges.measures import Measure, measures
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Inconclusive, Trial
from stppcheck.reference_impl.bounds import lower_bound
from stppcheck.spec import tolerance as spec

Outcome = Literal["within", "excess", "shortfall", "unexplained", "unseen"]
ERRORS = RULES["errors"]


class Integral(NamedTuple):
    """One that should lie between `least` and 1, its case in words, and its own relative error."""

    integrand: Integrand
    case: str
    error: float = 0.0
    least: float = 1.0


@dataclass(frozen=True)
class Mass:
    """`within` is within `margin` of the allowed range. `unexplained` is a shortfall that proves
    nothing, and `unseen` one that may lie at waits too short for the clock."""

    integral: Integral
    measure: Measure
    outcome: Outcome
    margin: float = 0.0

    @property
    def is_wrong(self) -> bool:
        return self.outcome in ("excess", "shortfall", "unexplained")


def assert_unit_mass(trial: Trial[Model], label: str, integrals: Iterable[Integral]) -> None:
    """Fails on the first mass that convicts."""
    pending, masses = iter(integrals), list[Mass]()
    for integral in pending:
        searched = any(each.outcome == "unexplained" for each in masses)
        masses.append(_judged(trial, integral, search_again=not searched))
        if masses[-1].outcome in ("excess", "shortfall"):
            break
    if wrong := [each for each in masses if each.is_wrong]:
        mass = wrong[0] if wrong[-1].outcome == "unexplained" else wrong[-1]
        others = [each.integral for each in masses if each is not mass and each.outcome != "unseen"]
        _report(trial, label, mass, [each.integrand for each in islice(chain(others, pending), 3)])
    within = [each for each in masses if each.outcome == "within"]
    if not within:
        raise Inconclusive(
            "no mass could be measured: the waits are too short for the clock, or their law too "
            "noisy"
        )
    for each in within:
        value = each.measure.value
        trial.record(max(value - 1, each.integral.least - value, 0), each.margin)
    margins = [each.margin for each in within]
    trial.detectable = f"{100 * np.median(margins):.2g}% of the mass"
    if max(margins) > 1.5 * np.median(margins):
        trial.detectable += f", {100 * max(margins):.2g}% on the hardest case"
    if unseen := len(masses) - len(within):
        trial.detectable += (
            f"; only an excess in {unseen} cases, whose waits are too short for the clock"
        )


def _report(trial: Trial[Model], label: str, mass: Mass, others: list[Integrand]) -> NoReturn:
    integral, found = mass.integral, mass.measure
    trial.residual, trial.tolerance = abs(found.value - 1), _tolerance(trial, integral)
    trial.measured["mass"] = min(found.value, 1e300)
    details = {
        label: f"{found.value:.7g} ± {found.error:.1g}",
        "expected": f"{'at most ' * (integral.least < 1)}1      tolerance {trial.tolerance:.2g}",
        "smallest case": integral.case,
        "likely cause": mass_cause(integral.integrand, found, others, trial.rng),
    }
    if mass.outcome != "unexplained":
        trial.fail(details)
    more = (
        "its draws do not settle that"
        if integral.integrand.has_draws
        else "a sampler would settle that"
    )
    raise Inconclusive(f"the missing mass could lie in a mode too narrow to find; {more}", details)


def _tolerance(trial: Trial[Model], integral: Integral) -> float:
    """A sum over categories holds no integral of the model's, so its kind does not loosen it."""
    integrand, preset = integral.integrand, trial.subject.preset
    name = trial.requirement.tolerance if len(integrand.axes) else "summed_mass"
    kind = (
        "exact"
        if integrand.wait is not None and not len(integrand.axes) and not integrand.dear
        else preset.nll_kind
    )
    return spec.tolerance(str(name), kind, preset.precision).absolute + integral.error


def _judged(trial: Trial[Model], integral: Integral, search_again: bool) -> Mass:
    mass = _settled(trial, integral, RULES["first_search"])
    if mass.outcome == "unexplained" and search_again:
        dense = RULES["second_search"] * integral.integrand.share * min(trial.work, 1)
        mass = _settled(trial, integral, int(max(dense, 4 * RULES["first_search"])))
    return mass


def _settled(trial: Trial[Model], integral: Integral, search: int) -> Mass:
    integrand, tolerance = integral.integrand, _tolerance(trial, integral)
    low, high = integral.least - tolerance, 1 + tolerance
    margin = trial.requirement.parameters["margin"] / min(trial.work, 1) ** 0.5
    short = None
    for found in measures(integrand, search, trial.rng):
        # An exact error is a bound, and so counts for all of those standard errors at once.
        error, cautious = (
            (found.error / ERRORS["to_pursue"],) * 2
            if found.exact
            else (found.error, found.cautious_error)
        )
        excess, shortfall = (
            found.value - high,
            low - found.value - found.missed - found.below_the_clock,
        )
        if excess > ERRORS["to_pursue"] * error:
            if found.least(trial.spend(), excess / found.value, np.array([np.inf]))[0][0] > high:
                return Mass(integral, found, "excess")
        elif found.below_the_clock > 2 * margin and shortfall < 0:
            return Mass(integral, found, "unseen")
        elif shortfall > ERRORS["to_pursue"] * cautious:
            is_sum = found.exact and integrand.wait is not None
            if is_sum or _draws_confirm(trial, integrand, found, tolerance):
                return Mass(integral, found, "shortfall")
            if found.exact or shortfall > ERRORS["to_give_up"] * cautious:
                short = Mass(integral, found, "unexplained")
                if not integrand.has_draws:
                    return short
        else:
            reach = max(low - found.value, excess + found.missed, 0) + ERRORS["to_pursue"] * error
            is_calm = max(excess, shortfall) < ERRORS["to_be_calm"] * error
            is_spent = found.points > RULES["first_look"] * integrand.share
            if (
                found.exact
                or reach < margin
                or (is_spent and is_calm and reach < max(RULES["roughest"], 4 * margin))
            ):
                return Mass(
                    integral,
                    found,
                    "within",
                    tolerance
                    + max(reach, found.missed + found.below_the_clock if found.exact else margin),
                )
    if short:
        return short
    raise Inconclusive(
        "an integral did not settle within its budget of points", {"case": integral.case}
    )


def _draws_confirm(
    trial: Trial[Model], integrand: Integrand, found: Measure, tolerance: float
) -> bool:
    """Whether the model's own draws refute E[q / f] ≤ 1. With a rough q, they may not yet."""
    if not (integrand.has_draws and found.value > 0):
        return False
    alpha, weights, limit = trial.spend(), np.empty(0), 1 / (1 - tolerance)
    most = RULES["most_draws"] * max(integrand.share, 0.02) * min(trial.work, 1) ** 0.5
    while True:
        waits, points = integrand.draws(max(len(weights), 256), trial.rng)
        happened = (waits > 0) & np.isfinite(waits) & np.isfinite(points).all(axis=1)
        more, (waits, points) = np.zeros(len(waits)), (waits[happened], points[happened])
        if happened.any():
            log_f, error = integrand.at(waits, points)
            log_ratio = found.log_shape(integrand.to_axes(waits, points)) - log_f - error
            more[happened] = np.exp(
                np.where(np.isfinite(log_ratio), log_ratio, -np.inf).clip(max=100)
            )
        weights, share_of_events = np.append(weights, more), happened.mean()
        if lower_bound(weights, 1.0, alpha) > limit * len(weights):
            return True
        # The bound needs about this many draws, if the mass is as it was found.
        gain = max(share_of_events / found.value - limit, 1e-9)
        needed = np.log(1 / alpha) * (
            2 * np.minimum(weights * found.value, 10).var() / gain**2 + 1 / gain
        )
        if len(weights) > min(most, max(8 * needed, 2048)) or needed > most:
            return False
