"""Names the likely mistake from the shape of a residual."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from stppcheck.conformance.models.cases import Case
from stppcheck.conformance.models.integrals import Mass
from stppcheck.conformance.models.model import Model
from stppcheck.conformance.trial import Inconclusive
from stppcheck.spec.contract import Bools, Floats
from stppcheck.spec.errors import AdapterError
from stppcheck.spec.tolerance import tolerance

Suspects = Callable[[Model, Case], Mapping[str, Floats]]

FLOAT32 = (
    "float32 rounding would explain this. If the model computes in float32, declare "
    'precision = "float32"; otherwise look for a stray cast'
)


@dataclass(frozen=True)
class Residual:
    """Two routes' values on a case, and the distance that was `allowed` between them."""

    case: Case
    reported: Floats
    expected: Floats
    allowed: Floats
    logs: bool

    @property
    def usable(self) -> Bools:
        """Leaves out extreme values, where rounding drowns any pattern."""
        return np.isfinite(self.reported + self.allowed) & (np.abs(self.expected) < 200)

    @property
    def wrong(self) -> Bools:
        return np.asarray(self.usable & (np.abs(self.reported - self.expected) > self.allowed))

    def explained_by(self, values: Floats) -> bool:
        """Whether the first route has these values, wherever they are defined."""
        room = self.allowed + 0.01 * np.abs(self.reported - self.expected)
        fits = (np.abs(self.reported - values) <= room)[self.usable & np.isfinite(values)]
        return bool(fits.all() and np.isfinite(values[self.wrong]).any())

    def typical(self, values: Floats) -> float:
        return float(np.median(values[self.wrong]))


def likely_cause(model: Model, residual: Residual, suspects: Suspects | None) -> str | None:
    """The first known mistake that explains every value."""
    reported, expected, waits = residual.reported, residual.expected, residual.case.waits
    if not residual.wrong.any():
        return "the routes part only at extreme values: look for a floor, a clamp or an overflow"
    with suppress(AdapterError, Inconclusive):
        for mistake, values in (suspects(model, residual.case) if suspects else {}).items():
            if residual.explained_by(values):
                return mistake
    offset, ratio = residual.typical(reported - expected), residual.typical(reported / expected)
    if residual.explained_by(expected + offset):
        meaning = scale_hint(model, np.exp(offset)) if residual.logs else "it does not start at 0"
        return f"the difference is {offset:.6g} on every case: {meaning}"
    if residual.explained_by(expected * ratio):
        meaning = (
            "a sign is flipped"
            if np.isclose(ratio, -1)
            else "a scale, such as the unit of time, is applied on one route only"
        )
        return f"the ratio is {ratio:.7g} on every case: {meaning}"
    rate = residual.typical((reported - expected) / waits)
    if residual.explained_by(expected + rate * waits):
        return (
            f"the difference is {rate:.6g} × the wait on every case: one route lacks the "
            "background rate, or measures against a unit-rate process"
        )
    wrong, right = residual.wrong, residual.usable & ~residual.wrong
    if not residual.logs and np.ptp(reported[wrong]) == 0 and (reported < expected)[wrong].all():
        return f"the value is held near {residual.typical(reported):.4g}: remove the clamp"
    if residual.logs and right.any() and (reported > expected)[wrong].all():
        only_low = np.median(expected[wrong]) < np.median(expected[right]) - 5
        if only_low:
            return "only very low densities come out too high: remove the floor or added epsilon"
    return None


def float32_explains(model: Model, residual: Residual) -> bool:
    """Whether a preset that claims float64 errs by no more than float32 would."""
    if model.preset.precision != "float64" or not residual.wrong.any():
        return False
    room = tolerance("routes", model.preset.nll_kind, "float32").at(residual.expected)
    return residual.typical(np.abs(residual.reported - residual.expected) / room) < 1


def mass_cause(model: Model, first: Mass, other: Mass | None) -> str:
    """What a wrong mass suggests, beside the mass after another history."""
    if first.unbounded:
        return (
            "the mass grows without end: the compensator or the wait is left out of the score, or "
            "the density has a floor"
        )
    if other and other.wrong and first.value > 0 and _alike(first, other):
        hint = scale_hint(model, first.value)
        if 0.5 < first.value < 1:
            hint += ". A training bound is not an exact likelihood: declare framework_approx"
        return f"the mass is the same after each history: {hint}"
    if first.value > 1:
        return (
            "the excess varies with the history: the score may read its own target, or the "
            "compensator or the normalising constant may fall short"
        )
    return (
        "the shortfall varies with the history: mass may lie outside the domain, a weight or "
        "normalising constant may be wrong, or the law may be defective without saying so"
    )


def _alike(a: Mass, b: Mass) -> bool:
    return abs(a.value - b.value) < 5 * (a.error + b.error) + 1e-3 * a.value


def scale_hint(model: Model, factor: float) -> str:
    """What a constant factor in a density suggests, given the scales of the data."""
    gap, area = model.scales.gap, float(np.prod(model.scales.spread))
    if abs(np.log(abs(factor))) > 0.3:
        scales = {"σx·σy": area, "the time scale": gap, "the time scale × σx·σy": gap * area}
        guesses = [
            (abs(np.log(abs(factor)) - power * np.log(scale)), name, scale, power)
            for name, scale in scales.items()
            for power in (1, 2, -1)
        ]
        miss, name, scale, power = min(guesses, key=lambda guess: guess[0] + 0.1 * (guess[3] != 1))
        if miss < 0.25:
            mistake = {1: "is missing", 2: "has the wrong sign", -1: "is applied twice"}[power]
            return (
                f"the Jacobian of standardising {mistake} ({name} is {scale:.4g} in the data). "
                f"A log-density in raw units is the standardised one minus log({name})"
            )
    return (
        "a constant factor is missing or extra. If the model rescales times or places, a "
        "log-density in raw units is the rescaled one minus the log of each scale (the Jacobian)"
    )
