"""Rounds of drawn events in place of the scored targets, and the model's scores for them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.audit.places import LAGS
from stppcheck.reference_impl.audit.proposal import Proposal
from stppcheck.reference_impl.audit.targets import Targets
from stppcheck.reference_impl.law import likelihood
from stppcheck.reference_impl.law.law import Law
from stppcheck.reference_impl.law.likelihood import Terms
from stppcheck.spec.contract import Bools, Contexts, Floats, Ints
from stppcheck.spec.documents import document

STRIDE = document("audit.yaml")["mass"]["stride"]
_RUN = 16


@dataclass(frozen=True, eq=False)
class Round:
    """n events drawn from q, each after its context, in place of the `chosen` targets.

    `inside` says whose place lies in the domain. For the others it has the weight 0, and `points`
    holds the observed place. `recent` is as `Proposal` takes it. Each target may have several
    draws `together`, in neighbouring rows.
    """

    chosen: Ints
    contexts: Contexts
    waits: Floats
    points: Floats
    inside: Bools
    recent: Floats
    together: int = 1

    def take(self, rows: Ints | slice) -> Round:
        arrays = self.waits[rows], self.points[rows], self.inside[rows], self.recent[rows]
        return Round(self.chosen[rows], self.contexts.take(rows), *arrays, self.together)


class Rounds:
    """Rounds that pass through all targets, in a new order each time.

    Where the parts are audited one by one, a target gets several draws `together`.
    """

    def __init__(
        self, law: Law, targets: Targets, proposal: Proposal, together: int, rng: Generator
    ) -> None:
        self.law, self.targets, self.proposal, self.rng = law, targets, proposal, rng
        self.edits = likelihood.is_own(law) and law.own_likelihood == "log_prob"
        self.together = together if by_parts(law) else 1
        # A unit is every fourth target of a sequence, from one offset, or else a run of targets.
        # Either way, few sequences serve a round.
        row, last = targets.contexts.row, targets.contexts.last
        key = row * STRIDE + last % STRIDE if self.edits else np.arange(len(targets)) // _RUN
        order = np.argsort(key, kind="stable")
        self.units = np.split(order, np.flatnonzero(np.diff(key[order])) + 1)
        self.waiting: list[int] = []

    def draw(self, size: int) -> Round:
        units, count = [], 0
        while count < size:
            self.waiting = self.waiting or self.rng.permutation(len(self.units)).tolist()
            units.append(self.units[self.waiting.pop()])
            count += self.together * len(units[-1])
        if self.edits:
            return _in_sequences(self.law, self.targets, self.proposal, units, self.rng)
        chosen = np.repeat(np.sort(np.concatenate(units)), self.together)
        return replace(
            _after_histories(self.law, self.targets, self.proposal, chosen, self.rng),
            together=self.together,
        )


def _after_histories(
    law: Law, targets: Targets, proposal: Proposal, chosen: Ints, rng: Generator
) -> Round:
    """Each draw follows the data's own history."""
    index, waits = targets.index[chosen], proposal.draw_waits(chosen, rng)
    first = targets.starts[targets.contexts.row[chosen]]
    # Where the parts are audited one by one, the point is drawn at the wait that is scored.
    given = targets.waits[chosen] if by_parts(law) else waits
    lags, points = proposal.draw_points(chosen, given, rng)
    places = np.s_[..., : law.space.dimensions]
    points[places] += (lags > 0)[:, None] * targets.points[np.maximum(index - lags, first)][places]
    inside, points = _kept_inside(law, points, targets.points[index])
    return Round(
        chosen,
        targets.contexts.take(chosen),
        waits,
        points,
        inside,
        _recent(targets.points, index, first),
    )


def _in_sequences(
    law: Law, targets: Targets, proposal: Proposal, units: list[Ints], rng: Generator
) -> Round:
    """Each unit's draws stand in one copy of their sequence, so one call of log_prob scores
    many."""
    contexts, chosen = targets.contexts, np.concatenate(units)
    rows = contexts.row[[unit[0] for unit in units]]
    lengths, copy = (
        targets.lengths[rows],
        np.repeat(np.arange(len(units)), [len(unit) for unit in units]),
    )
    starts = np.cumsum(lengths) - lengths
    source = np.arange(lengths.sum()) + np.repeat(targets.starts[rows] - starts, lengths)
    times, points = targets.times[source], targets.points[source]
    first, index = starts[copy], starts[copy] + contexts.last[chosen] + 1
    waits = proposal.draw_waits(chosen, rng)
    lags, offsets = proposal.draw_points(chosen, waits, rng)
    observed, parents = points[index], np.maximum(index - lags, first)
    moves = (lags > 0)[:, None] & (np.arange(law.space.width) < law.space.dimensions)
    while True:  # A draw may be centred on an earlier draw, so they settle from the front.
        inside, drawn = _kept_inside(law, offsets + moves * points[parents], observed)
        if np.array_equal(drawn, points[index]):
            break
        points[index] = drawn
    # A later event keeps its time if it can, and else comes after half of its wait.
    steps, earliest = np.diff(times, prepend=0.0) / 2, times.copy()
    steps[starts], steps[index], earliest[index] = 0.0, waits.clip(max=targets.reach), -np.inf
    sequences = []
    for row, span in zip(rows, map(slice, starts, starts + lengths), strict=True):
        elapsed = np.cumsum(steps[span])
        clock = elapsed + np.maximum.accumulate(earliest[span] - elapsed)
        sequences.append(contexts.sequences[row].with_events(_apart(clock), points[span]))
    edited = Contexts(sequences, copy, contexts.last[chosen])
    return Round(chosen, edited, waits, drawn, inside, _recent(points, index, first))


def _kept_inside(law: Law, points: Floats, observed: Floats) -> tuple[Bools, Floats]:
    inside, d = law.space.of_places.contains(points), law.space.dimensions
    return inside, np.where(inside[:, None] | (np.arange(law.space.width) >= d), points, observed)


def _apart(times: Floats) -> Floats:
    """Rounding may have tied two events that were within a step of the clock."""
    while (tied := np.flatnonzero(times[1:] <= times[:-1])).size:
        times[tied + 1] = np.nextafter(times[tied], np.inf)
    return times


def _recent(points: Floats, index: Ints, first: Ints) -> Floats:
    earlier = np.maximum(index[:, None] - np.arange(1, LAGS + 1), first[:, None])
    return np.asarray(points.take(earlier, axis=0))


def by_parts(law: Law) -> bool:
    """Whether all that is scored are parts, each of which is a density of its own."""
    return not law.has("likelihood") or (likelihood.is_assembled(law) and law.has("ground"))


def log_scores(law: Law, targets: Targets, drawn: Round) -> Terms:
    """The scores of a round's events, by the route that scores the data: `total`, or the parts.

    A part that the kit itself normalises, by a sum or by quadrature, is left out.
    """
    contexts, waits, points = drawn.contexts, drawn.waits, drawn.points
    if by_parts(law):
        rows, shape = np.s_[:: drawn.together], (len(waits) // drawn.together, drawn.together)
        contexts, scored = contexts.take(rows), targets.waits[drawn.chosen[rows]]
        found = likelihood.point_terms(
            law, contexts, scored, points.reshape(*shape, law.space.width)
        )
        if law.has("countable_marks") and not law.has("mark_log_density"):
            found.pop("mark", None)
        if law.has("own_compensator") and law.has("ground"):
            found["time"] = likelihood.wait_terms(law, contexts, waits.reshape(shape))["time"]
        return {name: each.ravel() for name, each in found.items()}
    if not likelihood.is_own(law):
        return {"total": law.assembled_log_density(contexts, waits, points[:, None]).value[:, 0]}
    if law.own_likelihood == "log_prob":
        scores = likelihood.own_scores(law, contexts)
        if (far := np.flatnonzero(waits > targets.reach)).size:
            alone = law.own_log_density(contexts.take(far), waits[far], points[far, None])
            scores[far] = alone.value[:, 0]
        return {"total": scores}
    return {"total": law.own_log_density(contexts, waits, points[:, None]).value[:, 0]}


def reordered(drawn: Round, shift: int) -> tuple[Round, Ints]:
    """The round in another order, which changes noise that comes from a fixed seed, and the
    order."""
    order = np.roll(np.arange(len(drawn.chosen)), shift * drawn.together)
    other = drawn.take(order)
    sequences, row = list(other.contexts.sequences), other.contexts.row
    k = shift % len(sequences)
    contexts = Contexts(
        sequences[k:] + sequences[:k], (row - k) % len(sequences), other.contexts.last
    )
    return replace(other, contexts=contexts), order
