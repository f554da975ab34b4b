"""Whether a score is a density where the target lies, or rests on a point mass there.

A chance of an exactly repeated address, or a bonus for a remembered event, holds no mass that a
drawn event could find. It shows as a score that is lost when the target moves by a hair either way.
"""

from __future__ import annotations

import numpy as np

from stppcheck.reference_impl.audit.bias import Bias
from stppcheck.reference_impl.audit.blindness import Blindness, gap, with_the_best
from stppcheck.reference_impl.audit.targets import Targets
from stppcheck.reference_impl.batches import spread
from stppcheck.reference_impl.law import likelihood
from stppcheck.reference_impl.law.law import Law
from stppcheck.spec.contract import Bools, Contexts, Floats, Ints
from stppcheck.spec.documents import document

RULES = document("audit.yaml")["atoms"]
POINT_MASS = (
    "a point mass: the chance of an exact value, such as a repeated address or a remembered "
    "event, is scored as if it were a density. Give it a width, and spread rounded data over "
    "its rounding step"
)


def audit_atoms(law: Law, targets: Targets, scores: Floats | None) -> Blindness:
    """An event is a row (wait, *point). One move of all its columns picks the suspects."""
    count = RULES["expensive" if law.preset.expensive else "targets"]
    chosen = with_the_best(spread(len(targets), count), scores, count // 4)
    values = np.column_stack([targets.waits, targets.points[targets.index]])
    contexts, events = targets.contexts.take(chosen), values[chosen]
    hairs = _hairs(law, targets, values, chosen)
    at = _scores(law, contexts, events) if scores is None else scores[chosen]
    lost = gap(at, _scores(law, contexts, events + hairs))
    room = law.tolerance("scored_rows").at(at)
    # At an edge of the space everything is lost, which must not crowd out the other suspects.
    order = np.argsort(-np.where(lost < np.inf, lost, 2 * room))
    rows = order[(lost > room)[order]][: RULES["suspects"]]
    for column in np.flatnonzero(hairs.any(axis=0)).tolist() if len(rows) else ():
        step = hairs[rows] * (np.arange(events.shape[1]) == column)
        peaks = _peaks(law, contexts.take(rows), events[rows], step, room[rows])
        if peaks.any():
            k = rows[peaks.argmax()]
            seen = (
                f"the score of {targets.describe(chosen[k])} falls by {peaks.max():.3g} nats when "
                f"its {_name(law, column)} moves by {hairs[k, column]:.1g} either way"
            )
            return Blindness(len(chosen), Bias.of(-lost[np.isfinite(lost)]), seen, POINT_MASS)
    return Blindness(len(chosen))


def _hairs(law: Law, targets: Targets, values: Floats, chosen: Ints) -> Floats:
    """A few rounding steps of each column, or more where the data repeats the value exactly."""
    sizes = np.abs(np.column_stack([targets.times, targets.points])).max(axis=0)
    steps = RULES["rounding_steps"] * np.spacing(sizes.astype(law.preset.precision))
    # A place may repeat one in the history, which is no target.
    pools = [targets.waits, *targets.points.T]
    repeats = np.column_stack([_repeated(values[chosen, k], each) for k, each in enumerate(pools)])
    scales = np.tile(values.std(axis=0), (len(chosen), 1))
    scales[:, 0] = targets.waits[chosen]
    hairs = np.maximum(steps, repeats * RULES["if_repeated"] * scales)
    # The clock cannot move so short a wait.
    hairs[2 * RULES["hairs"] * hairs[:, 0] > targets.waits[chosen], 0] = 0.0
    return np.asarray(hairs * (np.append(0, law.space.classes) == 0))


def _repeated(values: Floats, pool: Floats) -> Bools:
    pool = np.sort(pool)
    return np.asarray(np.searchsorted(pool, values, "right") - np.searchsorted(pool, values) > 1)


def _peaks(law: Law, contexts: Contexts, events: Floats, step: Floats, room: Floats) -> Floats:
    """How far each score stands above its neighbours, if neither slope nor noise explains it."""

    def beside(k: int) -> Floats:
        return np.maximum(*(_scores(law, contexts, events + j * step) for j in (-k, k)))

    # Both neighbours of a polygon's corner may lie outside it.
    inside = np.any([law.space.contains((events + j * step)[:, 1:]) for j in (-1, 1)], axis=0)
    at, near = _scores(law, contexts, events), [beside(1)]
    if (inside & (gap(at, near[0]) > room)).any():
        near += [beside(k) for k in range(2, RULES["hairs"] + 1)]
    peaks, varies = gap(at, np.max(near, axis=0)), gap(np.max(near, axis=0), np.min(near, axis=0))
    return np.where(inside & (peaks > room + RULES["margin"] * varies), peaks, 0.0)


def _scores(law: Law, contexts: Contexts, events: Floats) -> Floats:
    """The total, or without one the sum of the parts. Outside the space it is −inf."""
    inside, observed = law.space.contains(events[:, 1:]), contexts.targets()[1]
    waits, points = events[:, 0], np.where(inside[:, None], events[:, 1:], observed)
    if likelihood.is_own(law):
        found = law.own_log_density(contexts, waits, points[:, None]).value[:, 0]
    else:
        terms = likelihood.terms(law, contexts, waits, points)
        parts = (terms[name] for name in likelihood.PARTS if name in terms)
        found = terms["total"] if "total" in terms else sum(parts, np.zeros(len(waits)))
    return np.where(inside, found, -np.inf)


def _name(law: Law, column: int) -> str:
    names = ["wait", *["place"] * law.space.dimensions, *(each.name for each in law.space.marks)]
    return names[column]
