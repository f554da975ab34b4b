"""The log-likelihood that is scored and ranked, and its parts. The audit checks these functions."""

from collections.abc import Callable, Sequence

import numpy as np

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.law.law import SIZES, Law
from stppcheck.reference_impl.law.queries import calls_of
from stppcheck.reference_impl.law.table import CompensatorTable
from stppcheck.spec.contract import Contexts, EventSequence, Floats

Terms = dict[str, Floats]
PARTS = "time", "place", "mark"


def is_assembled(law: Law) -> bool:
    """Whether the score is log λ − Λ. The kit's quadrature never replaces a model's own score."""
    if not law.has("own_likelihood"):
        return law.has("assembled_likelihood")
    parts = law.without("window_log_prob")
    return law.has("exact_tier") and parts.has("cumulative_hazard") and parts.has("intensity")


def is_own(law: Law) -> bool:
    return law.has("own_likelihood") and not is_assembled(law)


def own_scores(law: Law, contexts: Contexts) -> Floats:
    """The adapter's own log-density (R,) of the event that follows each context."""
    if law.own_likelihood == "log_prob":
        sequences, lengths = list(contexts.sequences), np.array([*map(len, contexts.sequences)])
        scores = [
            each for call in calls_of(lengths) for each in law.preset.log_prob(sequences[call])
        ]
        index = (np.cumsum(lengths) - lengths)[contexts.row] + contexts.last + 1
        values = np.concatenate([np.empty(0), *scores])[index]
    else:
        values = law.totals(law.own_likelihood).scores(contexts)
    return _on_space(law, contexts.targets()[1], values)


def terms(
    law: Law,
    contexts: Contexts,
    waits: Floats,
    points: Floats,
    own: Floats | None = None,
    table: Callable[[], CompensatorTable] | None = None,
) -> Terms:
    """What the law defines (R,) of one next event a context, with `waits` and `points` (R, W).

    That is the `compensator`, the logarithms of the `ground` and the `joint` intensity, the
    log-density `total`, and its `PARTS`, which add up to it. `own` is the adapter's own total,
    where that is the score. `table` gives the compensator, if the caller has it at hand.
    """
    found = wait_terms(law, contexts, waits[:, None], table)
    found |= point_terms(law, contexts, waits, points[:, None])
    found = {name: each[:, 0] for name, each in found.items()}
    with np.errstate(invalid="ignore"):
        if own is not None:
            found["total"] = own
            if "compensator" in found:
                found["joint"] = own + found["compensator"]
        elif is_assembled(law):
            if law.has("ground"):
                factors = (found[name] for name in ("place", "mark", "point") if name in found)
                found["joint"] = sum(factors, found["ground"])
            else:
                joint = law.log_intensity(contexts, waits, points[:, None]).value[:, 0]
                found["joint"] = _on_space(law, points, joint)
            found["total"] = _less(found["joint"], found["compensator"])
    return _with_remainder(law, found) if "total" in found else found


def wait_terms(
    law: Law, contexts: Contexts, tau: Floats, table: Callable[[], CompensatorTable] | None = None
) -> Terms:
    """At waits (R, G): the `compensator`, the log `ground` intensity, and the density's `time`."""
    found = {}
    if law.has("compensator"):
        found["compensator"] = compensators(law, contexts, tau, table)
    if law.has("ground"):
        with np.errstate(divide="ignore", invalid="ignore"):
            found["ground"] = np.log(law.ground(contexts, tau).value)
            found["time"] = _less(found["ground"], found["compensator"])
    return found


def compensators(
    law: Law, contexts: Contexts, tau: Floats, table: Callable[[], CompensatorTable] | None = None
) -> Floats:
    """Λ (R, G) as it is scored: the adapter's own, or else the kit's table."""
    if law.has("own_compensator"):
        return law.compensator(contexts, tau).value
    return (table() if table else CompensatorTable.up_to(law, contexts, tau.max(axis=1)))(tau)


def point_terms(law: Law, contexts: Contexts, waits: Floats, points: Floats) -> Terms:
    """At points (R, M, W): the `place` and the `mark`, or what cannot be split, as the `point`."""
    found, query = {}, (contexts, waits, points)
    if law.has("spatial_density"):
        found["place"] = _on_space(law, points, law.log_place_density(*query).value)
    if law.has("mark_density"):
        found["mark"] = law.log_mark_density(*query).value
    is_split = len(found) == law.has("places") + law.has("marks")
    if not is_split and is_assembled(law) and law.has("ground"):
        whole = _on_space(law, points, law.log_point_density(*query).value)
        found["point"] = whole - sum(found.values())
    return found


def parts(law: Law, contexts: Contexts, waits: Floats, points: Floats, total: Floats) -> Terms:
    """The `PARTS` of a total, as `terms` gives them."""
    found = point_terms(law, contexts, waits, points[:, None])
    found |= {} if remainder(law) == "time" else wait_terms(law, contexts, waits[:, None])
    found = _with_remainder(
        law, {name: each[:, 0] for name, each in found.items()} | {"total": total}
    )
    return {name: found[name] for name in PARTS if name in found}


def remainder(law: Law) -> str | None:
    """The part, if any, that is what the total leaves after the other parts."""
    missing = [name for name, direct in _parts(law).items() if not direct]
    if not missing:
        # An own likelihood holds its own compensator, which need not be the one that it shows.
        return "time" if is_own(law) else None
    return missing[0] if len(missing) == 1 else None


def _parts(law: Law) -> dict[str, bool]:
    """The parts that the space has, and whether each can be read directly."""
    direct = {"time": law.has("ground")}
    direct |= {"place": law.has("spatial_density")} if law.has("places") else {}
    return direct | ({"mark": law.has("mark_density")} if law.has("marks") else {})


def _with_remainder(law: Law, found: Terms) -> Terms:
    if not (rest := remainder(law)):
        return found
    with np.errstate(invalid="ignore"):
        total = found["total"]
        others = sum((found[name] for name in _parts(law) if name != rest), np.zeros(len(total)))
        # Beside a part that is impossible, the total says nothing of the rest.
        return found | {
            rest: np.where(np.isfinite(others), total - others, found.get(rest, np.nan))
        }


def scores(law: Law, contexts: Contexts) -> Floats:
    """The scored log-density (R,) of the event that follows each context."""
    if is_own(law):
        return own_scores(law, contexts)
    values = [np.empty(0)]
    for rows in blocks(len(contexts), limit=SIZES["blocks"]["contexts"]):
        part = contexts.take(rows)
        values.append(terms(law, part, *part.targets())["total"])
    return np.concatenate(values)


def scored_contexts(law: Law, sequences: Sequence[EventSequence]) -> Contexts:
    """The context of each target that the model defines, without the sequences that have none."""
    return Contexts.before_targets(sequences, law.preset.min_history).take(slice(None))


def _less(log_intensity: Floats, compensator: Floats) -> Floats:
    """A compensator that has overflowed outweighs its own logarithm."""
    return np.where(np.isposinf(compensator), -np.inf, log_intensity - compensator)


def _on_space(law: Law, points: Floats, log_density: Floats) -> Floats:
    """A model has no mass outside its domain, whatever its formula gives there."""
    return np.where(law.space.contains(points), log_density, -np.inf)
