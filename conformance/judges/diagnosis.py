"""Names the likely mistake behind two routes that differ, or says what experiment has ruled out."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from stppcheck.conformance.inputs.cases import Case
from stppcheck.conformance.model import Model
from stppcheck.reference_impl.law.estimate import Unsettled
from stppcheck.spec.contract import Bools, Floats
from stppcheck.spec.errors import AdapterError
from stppcheck.spec.tolerance import tolerance

Mistakes = Callable[[Model, Case], Mapping[str, Floats]]

FLOAT32 = (
    "float32 rounding would explain this. If the model computes in float32, declare "
    'precision = "float32"; otherwise look for a stray cast'
)
_COLUMNS = 16


@dataclass(frozen=True)
class Residual:
    """Two routes' values on a case, and the distance that was `allowed` between them."""

    case: Case
    reported: Floats
    expected: Floats
    allowed: Floats
    logs: bool

    @property
    def difference(self) -> Floats:
        return self.reported - self.expected

    @property
    def usable(self) -> Bools:
        """Leaves out extreme values, where rounding drowns any pattern."""
        return np.isfinite(self.reported + self.allowed) & (np.abs(self.expected) < 200)

    @property
    def wrong(self) -> Bools:
        return np.asarray(self.usable & (np.abs(self.difference) > self.allowed))

    def explained_by(self, values: Floats) -> bool:
        """Whether the first route has these values, wherever they are defined."""
        room = self.allowed + 0.01 * np.abs(self.difference)
        fits = (np.abs(self.reported - values) <= room)[self.usable & np.isfinite(values)]
        return bool(fits.all() and np.isfinite(values[self.wrong]).any())

    def typical(self, values: Floats) -> float:
        return float(np.median(values[self.wrong]))


def experiment(model: Model, case: Case, row: int, column: int) -> Case:
    """Four rows around a failing candidate. The first varies its wait and the second its point.

    The other two are the first, after other histories.
    """
    rng, scales = case.rng(), model.scales
    history, wait, point = (
        list(case.contexts)[row],
        case.waits[row, column],
        case.points[row, column],
    )
    others = [scales.history(len(history) + extra, "typical", rng) for extra in (0, 3)]
    low, high = model.wait_range(own=True)
    varied = Case.around([history, history, *others], scales, rng, _COLUMNS, (low, high))
    ends = varied.contexts.events()[0][:, None]
    waits = (ends + np.sort(np.append(np.geomspace(low, high, _COLUMNS - 1), wait))) - ends
    waits[1], points = wait, np.tile(point, (4, _COLUMNS, 1))
    points[1, 1:] = varied.points[1, 1:]
    return replace(varied, waits=waits, points=points)


def likely_cause(
    model: Model,
    found: Residual,
    varied: Residual | None,
    mistakes: Mistakes | None,
    hint: str | None,
) -> str:
    """The first known mistake that explains every value, in the case and in its `experiment`."""
    if not found.wrong.any():
        return "the routes part only at extreme values: look for a floor, a clamp or an overflow"
    if model.is_rough:
        # Such a kind's tolerance is so wide that any pattern would fit within it.
        found = replace(found, allowed=found.allowed / 30)
        varied = varied and replace(varied, allowed=varied.allowed / 30)
    both = [found] + ([varied] if varied and varied.wrong.any() else [])
    with suppress(AdapterError, Unsettled):
        known = [mistakes(model, each.case) if mistakes else {} for each in both]
        for mistake in known[0]:
            if all(
                mistake in values and each.explained_by(values[mistake])
                for each, values in zip(both, known, strict=True)
            ):
                return mistake
    if pattern := _pattern(model, both):
        return pattern
    if varied is None or not varied.wrong.any():
        return f"unknown. Look for {hint}" if hint else "unknown"
    return _dependence(model, varied, hint)


def _pattern(model: Model, both: list[Residual]) -> str | None:
    found = both[0]
    offset, ratio = found.typical(found.difference), found.typical(found.reported / found.expected)
    if all(each.explained_by(each.expected + offset) for each in both):
        constant = (
            "a constant factor is missing or extra on one route, such as the Jacobian of a change "
            "of units"
        )
        meaning = (
            (constant_factor(model, np.exp(offset), 0.0) or constant)
            if found.logs
            else "it does not start at 0"
        )
        return f"the difference is {offset:.6g} on every case: {meaning}"
    if all(each.explained_by(each.expected * ratio) for each in both):
        meaning = (
            "a sign is flipped"
            if np.isclose(ratio, -1)
            else "a scale, such as the unit of time, is applied on one route only"
        )
        return f"the ratio is {ratio:.7g} on every case: {meaning}"
    rate = (
        found.typical(found.difference / found.case.waits)
        if found.difference.shape == found.case.waits.shape
        else np.nan
    )
    if np.isfinite(rate) and all(
        each.explained_by(each.expected + rate * each.case.waits) for each in both
    ):
        return (
            f"the difference is {rate:.6g} × the wait on every case: one route lacks the "
            "background rate or counts an event twice, or measures against a unit-rate process"
        )
    wrong, right = found.wrong, found.usable & ~found.wrong
    if (
        not found.logs
        and np.ptp(found.reported[wrong]) == 0
        and (found.difference < 0)[wrong].all()
        and wrong.sum() > 1
    ):
        return f"the value is held near {found.typical(found.reported):.4g}: remove the clamp"
    if found.logs and right.any() and all((each.difference > 0)[each.wrong].all() for each in both):
        # A floor leaves the high densities alone, and holds the low ones at one level.
        lowest = found.expected[wrong].argmin()
        if (
            found.expected[wrong].max() < found.expected[right].max() - 5
            and found.difference[wrong][lowest] > 1
        ):
            return "only very low densities come out too high: remove the floor or added epsilon"
    return None


def _dependence(model: Model, varied: Residual, hint: str | None) -> str:
    """Which of the wait, the point and the history the difference changes with."""
    difference = np.where(varied.usable, varied.difference, np.nan)
    room = 2 * np.where(varied.usable, varied.allowed, np.nan) + 0.02 * np.abs(difference)

    def differs(a: Floats, b: Floats, room: Floats) -> bool:
        return bool((np.abs(a - b) > room).any())

    changes = {
        "the wait": differs(
            difference[0], np.nanmedian(difference[0]), room[0] + np.nanmedian(room[0])
        ),
        "the point": differs(
            difference[1], np.nanmedian(difference[1]), room[1] + np.nanmedian(room[1])
        ),
        "the history": differs(difference[2:], difference[0], room[2:] + room[0]),
    }
    size, waits = np.abs(difference[0]), varied.case.waits[0]
    first = int(np.argmax(varied.wrong[0]))
    # A missing term costs in proportion to the wait from the start; a rule's error comes later.
    comes_later = np.nanmin((size / waits)[: first + 1]) < np.nanmax((size / waits)[first:]) / 30
    if first > 0 and comes_later and not changes["the point"]:
        return (
            f"the routes agree at short waits and part from about {waits[first]:.3g} on, so the "
            "integral over the wait is at fault: a quadrature rule is too coarse at long waits, or "
            "the intensity decays differently in it"
        )
    is_steady = abs(difference[0, 0] - difference[0, 1]) < 0.1 * size[0]
    if varied.wrong[0, 0] and is_steady and not changes["the point"]:
        return (
            "the routes differ already at a wait of almost 0, by an amount that the point does not "
            "change: a compensator does not start at 0, or one route has a factor of its own"
        )
    if not (model.space.width and varied.logs):
        del changes["the point"]
    does, does_not = (
        " and ".join(name for name in changes if changes[name] is each) for each in (True, False)
    )
    seen = [f"changes with {does}"] * bool(does) + [f"does not change with {does_not}"] * bool(
        does_not
    )
    if changes.get("the point") and not changes["the wait"]:
        return (
            f"the difference {', and '.join(seen)}: the two routes have different laws of the "
            "place or the marks"
        )
    return f"unknown. The difference {', and '.join(seen)}" + (f". Look for {hint}" if hint else "")


def float32_explains(model: Model, residual: Residual) -> bool:
    """Whether a preset that claims float64 errs as float32 would: by little, and in both
    directions."""
    if model.preset.precision != "float64" or not residual.wrong.any():
        return False
    room = tolerance("routes", model.preset.nll_kind, "float32").at(residual.expected)
    errors = (residual.difference / room)[residual.wrong]
    return bool(np.abs(errors).max() < 1 and (len(errors) < 8 or errors.min() < 0 < errors.max()))


def constant_factor(model: Model, factor: float, error: float) -> str | None:
    """The known slip, if any, that makes a density too large by this factor, known to this
    error."""
    space = model.space
    slips = {"a law in powers of ten lacks its factor ln 10, or has it twice": np.log(10)}
    if space.polygon is not None:
        slips["the polygon's area is mistaken for its bounding box's"] = (
            space.polygon.envelope.area / space.polygon.area
        )
    if model.has("categories"):
        slips[
            "that is the number of categories, so the compensator covers only the mark that "
            "occurred, or a mean over the categories stands for their sum"
        ] = np.prod(space.classes[space.classes > 0])
    if space.dimensions:
        slips |= {
            f"a normal law's constant is off by {name}": np.sqrt(2 * np.pi) ** k
            for k, name in ((1, "√(2π)"), (2, "2π"))
        }
    for slip, size in slips.items():
        if size > 1.01 and abs(abs(np.log(factor)) - np.log(size)) < min(
            3 * error / factor + 1e-4, 0.02
        ):
            return f"the factor is {size:.5g} or its inverse: {slip}"
    return _jacobian(model, factor)


def _jacobian(model: Model, factor: float) -> str | None:
    """The slip of units, if any, that makes a density too large by this constant factor."""
    if not (factor > 0 and abs(np.log(factor)) > 0.3):
        return None
    space, spread, gap = model.space, model.scales.spread, model.scales.gap
    scales = {
        "·".join(f"σ{axis}" for axis in space.names[: space.dimensions]): float(
            np.prod(spread[: space.dimensions])
        )
    }
    scales = scales if space.dimensions else {}
    scales |= {f"the time scale × {name}": gap * each for name, each in scales.items()} | {
        "the time scale": gap
    }
    scales |= {
        f"σ of {name}": spread[k]
        for k, name in enumerate(space.names)
        if k >= space.dimensions and not space.classes[k]
    }
    miss, name, power = min(
        (abs(np.log(factor / scale**power)) + 0.1 * (power != 1), name, power)
        for name, scale in scales.items()
        for power in (1, 2, -1)
    )
    if miss > min(0.3, abs(np.log(factor)) / 4):
        return None
    mistake = {1: "is missing", 2: "has the wrong sign", -1: "is applied twice"}[power]
    return (
        f"the Jacobian of standardising {mistake} ({name} is {scales[name]:.4g} in the data). "
        f"A log-density in raw units is the standardised one minus log({name})"
    )
