"""The mass of the scored densities, pooled over the targets.

If Mᵢ is the mass after history i, the NLL is too low by the mean of log Mᵢ, which is at most the
logarithm of the mean of Mᵢ. For an event drawn from a known law q, the weight w = exp(score) / q
has the mean Mᵢ, or less if q misses some of the mass. So the mean weight measures the gain, and a
lower confidence bound on it that lies above 1 convicts. A shortfall proves nothing.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import count

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.audit import quiet, weights
from stppcheck.reference_impl.audit.bias import Bias
from stppcheck.reference_impl.audit.ledger import IMPOSSIBLE, RULES, Ledger, MassAudit
from stppcheck.reference_impl.audit.proposal import TAIL, Proposal
from stppcheck.reference_impl.audit.targets import Targets
from stppcheck.reference_impl.audit.weights import Round
from stppcheck.reference_impl.batches import spread
from stppcheck.reference_impl.law import likelihood
from stppcheck.reference_impl.law.law import Law
from stppcheck.reference_impl.law.likelihood import Terms
from stppcheck.spec.contract import Floats

_ROUND = RULES["round"]


def audit_mass(
    law: Law,
    targets: Targets,
    alpha: float,
    work: float,
    rng: Generator,
    stretches: Floats | None = None,
) -> MassAudit:
    """A right model is convicted with chance at most `alpha`. `work` scales the first look.

    With `stretches`, the chances of quiet stretches of these lengths are audited too.
    """
    proposal, budgets = Proposal(law, targets), _budgets(law, targets, work, 1)
    together = int(np.clip(budgets["undecided"] / len(targets), 1, _ROUND["together"]))
    rounds, ledger = (
        weights.Rounds(law, targets, proposal, together, rng),
        Ledger(law, targets, alpha),
    )
    least = min(_ROUND["least"], max(budgets["undecided"], 16))
    size, repeats = max(_ROUND["share"] * budgets["first_look"], least), 2
    at_the_ends, uncounted = 0.0, _ROUND["uncounted"]
    for number in count():
        drawn = rounds.draw(int(np.clip(_ROUND["growth"] * ledger.count, size, _ROUND["most"])))
        given = targets.waits[drawn.chosen] if weights.by_parts(law) else drawn.waits
        query = drawn.chosen, given, drawn.points, drawn.recent
        log_q = proposal.log_densities(*query)
        log_q["time"] = proposal.log_wait(drawn.chosen, drawn.waits)
        if not (log_weights := _log_weights(law, targets, drawn, log_q, repeats)):
            return MassAudit(Bias(0.0, law.accuracy))  # The kit normalises every part itself.
        if number == 0:
            repeats = _repeats(log_weights)
            budgets = _budgets(law, targets, work, repeats)
        lessons = _lessons(log_weights, log_q)
        of_waits = lessons.get("time", np.zeros(len(drawn.waits)))
        if number < uncounted + _ROUND["learning"]:
            proposal.learn(drawn.waits, *query, lessons)
        if number < uncounted:
            if proposal.reach_further(drawn.waits, of_waits):
                uncounted = number + 1 + _ROUND["uncounted"]
            continue
        at_the_ends += len(of_waits) * proposal.at_the_ends(drawn.waits, of_waits)
        ledger.add(drawn.chosen, log_weights)
        # What costs a row each is audited on a share of the draws.
        rows = spread(len(drawn.chosen), int(_ROUND["with_rows"] * len(drawn.chosen)) + 1)
        some = drawn.take(rows)
        if "total" in log_weights:
            own_q = {name: each[rows] for name, each in log_q.items()}
            ledger.add(
                some.chosen, _of_parts(law, targets, some, log_weights["total"][:, rows], own_q)
            )
        of_events = log_weights.get("total", log_weights.get("time"))
        if stretches is not None and of_events is not None:
            ledger.add(
                some.chosen, quiet.log_weights(law, some, of_events[:, rows], stretches, rng)
            )
        if found := ledger.verdict(budgets, least=len(targets) * rounds.together):
            # What a defective law lacks is its chance of no further event, and no bias.
            if law.preset.defective or at_the_ends > TAIL["heavy"] * ledger.count:
                return _without_shortfall(found, unmeasured=not law.preset.defective)
            return found
    raise AssertionError("the rounds have no end")


def _without_shortfall(found: MassAudit, unmeasured: bool) -> MassAudit:
    """A shortfall that may lie at `unmeasured` waits is no bias, and goes into the error."""

    def clipped(bias: Bias) -> Bias:
        return Bias(min(bias.value, 0.0), bias.error + unmeasured * max(bias.value, 0.0))

    parts = {name: clipped(each) if name == "time" else each for name, each in found.parts.items()}
    return replace(found, bias=clipped(found.bias), parts=parts)


def _budgets(law: Law, targets: Targets, work: float, repeats: int) -> dict[str, float]:
    """The most weights at each stage."""
    by_rule = likelihood.is_assembled(law) and law.has("ground") and not law.has("exact_ground")
    effort = repeats * (law.box_rule.order**law.space.dimensions / 16 if by_rule else 1)
    # Parts read a history once for several draws.
    history = (targets.contexts.last.mean() + 1) / (weights.STRIDE if weights.by_parts(law) else 1)
    # With totals alone a weight takes a whole sequence, and not a few events of one.
    by_totals = likelihood.is_own(law) and law.own_likelihood != "log_prob"
    events = "events_of_totals" if by_totals else "events"
    most = {
        name: min(stage["weights"], stage["a_target"] * len(targets), stage[events] / history)
        for name, stage in RULES["stages"].items()
    }
    return most | {
        "first_look": most["first_look"] * work / effort,
        "undecided": most["undecided"] / effort,
    }


def _log_weights(law: Law, targets: Targets, drawn: Round, log_q: Terms, repeats: int) -> Terms:
    """log w (repeats, n) of each score."""
    # The `point` is what is left of it beside the parts that can be read.
    read = {"time": True, "place": law.has("spatial_density"), "mark": law.has("mark_density")}
    unread = [each for name, each in log_q.items() if not read[name]]
    log_q = log_q | {"total": np.sum(list(log_q.values()), axis=0), "point": np.sum(unread, axis=0)}
    found: Terms = defaultdict(lambda: np.empty((repeats, len(drawn.chosen))))
    for k in range(repeats):
        again, order = weights.reordered(drawn, k) if k else (drawn, np.arange(len(drawn.chosen)))
        for name, scores in weights.log_scores(law, targets, again).items():
            found[name][k, order] = scores
    return {name: _tamed(name, each - log_q[name], drawn) for name, each in found.items()}


def _of_parts(law: Law, targets: Targets, drawn: Round, of_total: Floats, log_q: Terms) -> Terms:
    """The parts are ranked too, so each must be a density, the remainder among them."""
    rest = likelihood.remainder(law)
    if len(log_q) == 1 or not rest:
        return {}
    totals = np.where(of_total > IMPOSSIBLE, of_total + sum(log_q.values()), -np.inf)
    if law.has("approximate_tier") and len(totals) == 1:
        totals = totals[[0, 0]]  # A part may be noisy where the whole is not.
    query = law, drawn.contexts, drawn.waits, drawn.points
    calls = [likelihood.parts(*query, total) for total in totals]
    found = {
        name: _tamed(name, np.array([each[name] for each in calls]) - log_q[name], drawn)
        for name in calls[0]
    }
    # The remainder holds whatever the parts and the whole differ by, such as the error of the
    # model's compensator. No longer wait is ever scored, so there it counts as a right one would.
    late = drawn.waits > targets.waits.max()
    found[rest][:, late] = of_total[:, late] if rest == "time" else 0.0
    return found


def _tamed(name: str, log_weights: Floats, drawn: Round) -> Floats:
    """What is no number, or lies outside the space, has the weight 0. No weight overflows."""
    inside = drawn.inside | (name in ("time", "mark"))
    return np.where(inside & (log_weights < np.inf), log_weights, -np.inf).clip(IMPOSSIBLE, 100)


def _lessons(log_weights: Terms, log_q: Terms) -> Terms:
    """For each factor of q, the weights that it learns from: its own part's, or else the
    whole's."""
    means = {name: np.exp(each.mean(axis=0)) for name, each in log_weights.items()}
    whole = [means[name] for name in ("total", "point") if name in means]
    return {
        name: means[name] if name in means else whole[0] for name in log_q if name in means or whole
    }


def _repeats(log_weights: Terms) -> int:
    """From two calls: how many it takes to average the noise away, where the mass is."""
    variance = sum(
        np.average((a - b) ** 2 / 2, weights=np.exp(np.minimum(a, b)).clip(max=10))
        for a, b in log_weights.values()
    )
    rules = RULES["repeats"]
    if variance < rules["none_below"]:
        return 1
    return 2 * int(np.clip(np.ceil(variance / rules["variance"] / 2), 1, rules["most"] / 2))
