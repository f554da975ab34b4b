"""Whether the scored rows, and the draws, come back without their future and their batch."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from math import comb

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.audit.bias import Bias
from stppcheck.reference_impl.audit.targets import Targets
from stppcheck.reference_impl.batches import spread
from stppcheck.reference_impl.law import likelihood
from stppcheck.reference_impl.law.law import Law
from stppcheck.reference_impl.law.likelihood import Terms
from stppcheck.spec.contract import SIGNATURES, Contexts, EventSequence, Floats, Ints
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
BATCH = "the forecast depends on its batch: statistics of the batch, or padding that is not masked"
NOISE = "the answer changes from call to call: dropout left on, or a random estimate under an exact nll_kind"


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
    gaps = {name: _gap(scored[name], blind[name]) for name in blind}
    shift = Bias.of(-gaps["total"][typical]) if "total" in gaps else None
    for name, gap in gaps.items():
        excess = np.abs(gap) / _room(law, targets.contexts.last[chosen], blind[name])
        if excess.max() <= 1:
            continue
        if law.has("approximate_tier"):
            return _audit_noisy_rows(law, targets, alpha, rng)
        k = int(np.argmax(excess))
        seen = (
            f"{_WORDS[name]} of {targets.describe(chosen[k])} is {scored[name][k]:.6g} as scored, and "
            f"{blind[name][k]:.6g} with the later events deleted"
        )
        return Blindness(
            len(chosen), shift, seen, _traced(law, targets.contexts.take(chosen[[k]]), name, gap[k])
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
    best: Ints | list[int] = (
        [] if scores is None else np.argsort(-np.nan_to_num(scores, nan=-np.inf))[: count // 4]
    )
    others = rng.permutation(np.union1d(typical, best).astype(np.int64))
    chosen = np.append(history.argmax(), others[others != history.argmax()])
    return chosen, np.flatnonzero(np.isin(chosen, typical))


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


def _gap(a: Floats, b: Floats) -> Floats:
    """a − b, which is 0 where both are lost or both are all but impossible."""
    with np.errstate(invalid="ignore"):
        same = (a == b) | (np.maximum(a, b) < -60) | (np.isnan(a) & np.isnan(b))
        return np.where(same, 0.0, np.nan_to_num(a - b, nan=np.inf))


def _room(law: Law, last: Ints, values: Floats) -> Floats:
    """The tolerance. A difference of totals is rounded as a total of all those events is."""
    room = law.tolerance("scored_rows").at(values)
    if likelihood.is_own(law) and law.own_likelihood != "log_prob":
        room = room + law.tolerance("prefix").relative * last * np.nanmedian(
            np.abs(values).clip(max=1e3)
        )
    return np.asarray(room)


def _traced(law: Law, context: Contexts, name: str, gap: float) -> str:
    """Which it is, of noise, the future and the batch, by changing one at a time."""
    blind, again, seeing = (_answers(law, context, each)[name] for each in (True, True, False))
    if abs(_gap(blind, again)[0]) > abs(gap) / 1000:
        return NOISE
    return FUTURE if abs(_gap(seeing, blind)[0]) > abs(gap) / 10 else BATCH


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
                moves = {
                    "moves more with other later events and batch mates than from call to call": abs(
                        _gap(value, other[name])[0]
                    )
                    - abs(_gap(value, again[name])[0]),
                    "differs in one direction with other later events and batch mates": _gap(
                        again[name], other[name]
                    )[0],
                    "differs in one direction without later events and batch mates": _gap(
                        value, alone[name]
                    )[0],
                }
                for what, move in moves.items():
                    signs.setdefault((name, what), []).append(np.sign(move) * (abs(move) > room))
            shifts += list(_gap(real["total"], alone["total"])) if "total" in real else []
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


def audit_draws(law: Law, targets: Targets, n: int, alpha: float, rng: Generator) -> Blindness:
    """With one rng, another future must give the same draws. Another batch must give the same law."""
    count = RULES["targets"]["expensive"] if law.preset.expensive else RULES["draws"]["contexts"]
    count = min(
        count,
        max(int(RULES["targets"]["events"] / targets.lengths.max()), RULES["targets"]["least"]),
    )
    # Neighbours, as `evaluate` asks: each one's history ends in the target of the one before.
    ends = np.append(spread(len(targets), count // 2), targets.contexts.last.argmax())
    chosen = np.union1d(ends, (ends - 1).clip(0))
    contexts, rows, seed = (
        targets.contexts.take(chosen),
        np.arange(len(chosen)),
        int(rng.integers(2**32)),
    )
    real = Contexts([contexts.sequences[row] for row in contexts.row], rows, contexts.last)
    others = [targets.with_other_future(k, targets.contexts.last[k] + 1, rng) for k in chosen]
    waits, points = contexts.targets()
    observed = np.column_stack([points, np.log(waits)])[:, None]
    unit = np.append(targets.points.std(axis=0), 1.0).clip(1e-300)
    samplers = dict(_samplers(law, waits, min(n, RULES["draws"]["each"])))
    for method, draw in samplers.items():
        first, other = (
            draw(each, np.random.default_rng(seed))
            for each in (real, Contexts(others, rows, contexts.last))
        )
        moved = np.abs(_gap(first / unit, other / unit)) > law.tolerance("scored_rows").absolute
        # An adaptive solver lets later events move a draw within its tolerance, which may change all that follow.
        if (
            moved.any()
            and law.preset.nll_kind != "exact_ode"
            and np.array_equal(first, draw(real, np.random.default_rng(seed)), equal_nan=True)
        ):
            where = targets.describe(chosen[np.argmax(moved.any(axis=(1, 2)))])
            return Blindness(
                len(chosen),
                None,
                f"with one rng, {method} draws {where} differently if it and the later events are changed",
                FUTURE,
            )
        order = rng.permutation(rows)
        apart = draw(Contexts.of(contexts.take(order)), rng, order)[np.argsort(order)]
        near, far = (
            np.median(np.nan_to_num(np.abs(each - observed), nan=np.inf), axis=1)
            for each in (draw(contexts, rng), apart)
        )
        p = min(sign_test(np.sign(each)) for each in _gap(near, far).T)
        if p * near.shape[1] * len(samplers) < alpha:
            return Blindness(
                len(chosen),
                None,
                f"the draws of {method} lie at another distance from their targets without the later events and the batch (p = {p:.1g})",
                f"{FUTURE} or batch",
            )
    return Blindness(len(chosen))


def _samplers(law: Law, waits: Floats, n: int) -> Iterator[tuple[str, Callable[..., Floats]]]:
    """Each as a function to draws (R, n, W + 1): the point and the log wait, or 0 if not drawn."""
    for method in filter(law.has, (name for name, each in SIGNATURES.items() if each.draws)):

        def draw(
            contexts: Contexts,
            rng: Generator,
            order: Ints | slice = slice(None),
            method: str = method,
        ) -> Floats:
            made = np.zeros((len(contexts), n, law.space.width + 1))
            if method == "sample_space":
                made[..., : law.space.dimensions] = law.preset.sample_space(
                    contexts, waits[order], n, rng
                )[0]
            else:
                drawn, made[..., :-1] = law.only(method).own_draws(contexts, n, rng)
                made[..., -1] = np.log(drawn)
            return made

        yield method, draw
