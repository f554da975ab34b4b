"""Whether the scored rows come back without their future and their batch."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import comb

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.audit.bias import Bias
from stppcheck.reference_impl.audit.targets import Targets
from stppcheck.reference_impl.law import likelihood
from stppcheck.reference_impl.law.law import Law
from stppcheck.reference_impl.law.likelihood import Terms
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints
from stppcheck.spec.documents import document

RULES = document("audit.yaml")["blindness"]
_WORDS = {
    "total": "the score",
    "compensator": "the compensator",
    "ground": "the log ground intensity",
    "place": "the log-density of the place",
    "mark": "the log-density of the marks",
    "grid": "log intensity_grid",
}
FUTURE = (
    "a leak: the forecast reads its target or later events, or statistics of the whole sequence"
)
BATCH = (
    "the forecast depends on its batch: statistics of the batch, or padding that is not masked, as "
    "when a mask lets each event see the next position"
)
NOISE = (
    "the answer changes from call to call: dropout left on, or a random estimate under an exact "
    "nll_kind"
)


@dataclass(frozen=True)
class Blindness:
    """`bias` is the NLL as scored less that without the future, on the `checked` targets.

    `convicted` says in words what was seen, and `cause` what it was traced to.
    """

    checked: int
    bias: Bias | None = None
    convicted: str | None = None
    cause: str | None = None


def audit_rows(
    law: Law, targets: Targets, stored: Terms, alpha: float, rng: Generator
) -> Blindness:
    """`stored` holds the terms that were scored, for every target; it may lack any of them."""
    chosen, typical = _chosen(law, targets, stored.get("total"), rng)
    scored = {name: each[chosen] for name, each in stored.items() if name in _WORDS}
    scored = _answers(law, targets.contexts.take(chosen), False, scored.get("total")) | scored
    alone = max(round(RULES["alone"] * len(chosen)), 2)
    calls = [*np.arange(len(chosen))[:alone, None], np.arange(alone, len(chosen))]
    parts = [
        _answers(law, targets.contexts.take(chosen[rows]), True) for rows in calls if len(rows)
    ]
    blind = {name: np.concatenate([each[name] for each in parts]) for name in parts[0]}
    gaps = {name: gap(scored[name], blind[name]) for name in blind}
    shift = Bias.of(-gaps["total"][typical]) if "total" in gaps else None
    for name, moved in gaps.items():
        excess = np.abs(moved) / _room(law, targets.contexts.last[chosen], blind[name])
        if excess.max() <= 1:
            continue
        if law.has("approximate_tier"):
            return _audit_noisy_rows(law, targets, alpha, rng)
        k = int(np.argmax(excess))
        seen = (
            f"{_WORDS[name]} of {targets.describe(chosen[k])} is {scored[name][k]:.6g} as scored, "
            "and "
            f"{blind[name][k]:.6g} with the later events deleted"
        )
        return Blindness(
            len(chosen),
            shift,
            seen,
            _traced(law, targets.contexts.take(chosen[[k]]), name, moved[k]),
        )
    return Blindness(len(chosen), shift)


def _chosen(law: Law, targets: Targets, scores: Floats | None, rng: Generator) -> tuple[Ints, Ints]:
    """The last target of the longest sequence, the best scored ones, and a random spread.

    The second array says which of them are that spread.
    """
    sizes, history = RULES["targets"], targets.contexts.last
    count = int(np.clip(sizes["events"] / (history.mean() + 1), sizes["least"], sizes["most"]))
    count = sizes["expensive"] if law.preset.expensive else count
    typical = np.unique(
        ((np.arange(count) + rng.random(count)) * len(targets) / count).astype(np.int64)
    )
    others = rng.permutation(with_the_best(typical, scores, count // 4))
    chosen = np.append(history.argmax(), others[others != history.argmax()])
    return chosen, np.flatnonzero(np.isin(chosen, typical))


def with_the_best(chosen: Ints, scores: Floats | None, count: int) -> Ints:
    """The chosen targets and the `count` best scored ones, which is where a gain would lie."""
    if scores is None:
        return chosen
    return np.union1d(chosen, np.argsort(-np.nan_to_num(scores, nan=-np.inf))[:count])


def _answers(law: Law, contexts: Contexts, blind: bool, own: Floats | None = None) -> Terms:
    """The terms of each context's target. If `blind`, the adapter is given nothing after it."""
    waits, points = contexts.targets()
    if likelihood.is_own(law) and own is None:
        # Up to the target, which takes its unscored marks from the event before.
        ends = replace(contexts, last=contexts.last + 1)
        whole = [each[:-1].with_events(each.times, each.locations) for each in ends]
        cut = Contexts(whole, np.arange(len(whole)), contexts.last)
        own = likelihood.own_scores(law, cut if blind else contexts)
    contexts = Contexts.of(contexts) if blind else contexts
    found = likelihood.terms(law, contexts, waits, points, own if likelihood.is_own(law) else None)
    if law.has("intensity_grid") and law.has("factors"):
        found["grid"] = law.log_intensity(contexts, waits, points[:, None]).value[:, 0]
    remainder = likelihood.remainder(law) if "total" in found else None
    return {name: found[name] for name in _WORDS if name in found and name != remainder}


def gap(a: Floats, b: Floats, least: float = -60) -> Floats:
    """a − b, which is 0 where both are lost or both are below `least`, as all but impossible."""
    with np.errstate(invalid="ignore"):
        same = (a == b) | (np.maximum(a, b) < least) | (np.isnan(a) & np.isnan(b))
        return np.where(same, 0.0, np.nan_to_num(a - b, nan=np.inf))


def _room(law: Law, last: Ints, values: Floats) -> Floats:
    """The tolerance. A difference of totals is rounded as a total of all those events is."""
    room = law.tolerance("scored_rows").at(values)
    if likelihood.is_own(law) and law.own_likelihood != "log_prob":
        room = room + law.tolerance("prefix").relative * last * np.nanmedian(
            np.abs(values).clip(max=1e3)
        )
    return np.asarray(room)


def _traced(law: Law, context: Contexts, name: str, moved: float) -> str:
    """Which it is, of noise, the future and the batch, by changing one at a time."""
    blind, again, seeing = (_answers(law, context, each)[name] for each in (True, True, False))
    if abs(gap(blind, again)[0]) > abs(moved) / 1000:
        return NOISE
    return FUTURE if abs(gap(seeing, blind)[0]) > abs(moved) / 10 else BATCH


def _audit_noisy_rows(law: Law, targets: Targets, alpha: float, rng: Generator) -> Blindness:
    """Sign tests. Each answer has a call of its own, since one call may share its noise.

    Noise from a fixed seed depends on a call's shape, so edits keep the shape.
    """
    rules, room = RULES["noisy"], law.tolerance("scored_rows").absolute
    signs: dict[tuple[str, str], list[float]] = {}
    shifts = []
    for number in range(1, rules["rounds"] + 1):
        for target in rng.integers(len(targets), size=rules["targets"]).tolist():
            real, again, other, alone = _in_four_ways(law, targets, target, rng)
            for name, value in real.items():
                edited, repeated, deleted = (
                    gap(value, each[name])[0] for each in (other, again, alone)
                )
                moves = {
                    "moves more with another future and batch than between calls": abs(edited)
                    - abs(repeated),
                    "moves in one direction with another future and batch": gap(
                        again[name], other[name]
                    )[0],
                    "moves in one direction without its future and batch": deleted,
                }
                for what, move in moves.items():
                    signs.setdefault((name, what), []).append(np.sign(move) * (abs(move) > room))
            shifts += list(gap(real["total"], alone["total"])) if "total" in real else []
        p, (name, what) = min((sign_test(np.array(each)), key) for key, each in signs.items())
        checked, shift = number * rules["targets"], Bias.of(-np.array(shifts)) if shifts else None
        if p * len(signs) * rules["rounds"] < alpha:
            return Blindness(
                checked, shift, f"{_WORDS[name]} {what} (p = {p:.1g})", f"{FUTURE} or batch"
            )
        if p > rules["suspicious"]:
            break
    return Blindness(checked)


def _in_four_ways(law: Law, targets: Targets, target: int, rng: Generator) -> list[Terms]:
    """A target's terms: twice beside a mate, once with the future and mate changed, and alone."""
    context, mate = targets.contexts.take([target]), int(rng.integers(len(targets)))
    last, (waits, points) = context.last, context.targets()
    mates = targets.contexts.take([mate]).sequences[0], targets.with_other_future(mate, 1, rng)

    def beside(sequence: EventSequence, other: EventSequence, edited: EventSequence) -> Terms:
        rows, both = np.arange(2), np.append(last, targets.contexts.last[mate])
        own = (
            likelihood.own_scores(law, Contexts([sequence, other], rows, both))
            if likelihood.is_own(law)
            else None
        )
        found = likelihood.terms(
            law, Contexts([edited, other], rows, both), waits[[0, 0]], points[[0, 0]], own
        )
        return {name: found[name][:1] for name in alone if name in found}

    alone, real = _answers(law, context, True), context.sequences[0]
    later, with_target = (targets.with_other_future(target, int(last[0]) + k, rng) for k in (2, 1))
    return [
        beside(real, mates[0], real),
        beside(real, mates[0], real),
        beside(later, mates[1], with_target),
        alone,
    ]


def sign_test(signs: Floats) -> float:
    """The two-sided p-value that independent signs are as likely to be +1 as −1. 0 is a tie."""
    up, down = int((signs > 0).sum()), int((signs < 0).sum())
    return min(
        1.0, 2 * sum(comb(up + down, k) for k in range(min(up, down) + 1)) / 2 ** (up + down)
    )
