"""Ranks the values of one metric, and says which of their differences are resolved."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from stppcheck.comparison.outcome import Difference, Ranking
from stppcheck.comparison.scores import Sample, Value
from stppcheck.reference_impl.paired import PairedComparison, paired_totals
from stppcheck.reference_impl.seeds import derive_rng
from stppcheck.spec.metric import metrics

_PAIRS_AT_ONCE = 128  # bounds the memory, however many presets there are


def ranking(
    metric_id: str, conditions: Mapping[str, str], values: Sequence[Value], sample: Sample | None
) -> Ranking:
    sign = -1 if metrics()[metric_id].direction == "higher" else 1
    values = sorted(values, key=lambda each: each.cell.preset)
    refused = [each.cell for each in values if each.cell.reason]
    ranked = sorted((v for v in values if not v.cell.reason), key=lambda v: sign * v.cell.mean)
    cells = [each.cell for each in ranked]
    if len(cells) > 1:
        cells = [
            replace(cell, rank=1 + sum(sign * other.mean < sign * cell.mean for other in cells))
            for cell in cells
        ]
    paired = [each for each in ranked if each.totals is not None]
    pairs = [(worse, better) for better, worse in combinations(paired, 2)]
    found = differences(metric_id, pairs, sample) if sample else []
    return Ranking(
        metric_id, conditions, cells + refused, found, sample.targets if sample else None
    )


def differences(
    metric_id: str, pairs: Sequence[tuple[Value, Value]], sample: Sample
) -> list[Difference]:
    """a − b for each pair, on per-target scores averaged over seeds. The lower score is better."""
    found = []
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        totals = np.array([(a.totals, b.totals) for a, b in pairs[start : start + _PAIRS_AT_ONCE]])
        gaps = totals[:, 0] - totals[:, 1]
        found += paired_totals(gaps, sample.clusters, derive_rng(0, metric_id))
    return [_difference(*pair, each) for pair, each in zip(pairs, found, strict=True)]


def _difference(a: Value, b: Value, found: PairedComparison) -> Difference:
    """Less the winner's flattery, its interval must exclude 0 and it must exceed both errors."""
    winner, loser = (b.audit, a.audit) if found.difference > 0 else (a.audit, b.audit)
    margin = winner.flattery + winner.error + loser.error
    reason, nearer_end = None, min(abs(found.low), abs(found.high))
    if math.isinf(found.high):
        reason = "too few sequences or targets for an interval"
    elif found.resolved and (math.isinf(margin) or (loser.measured and not winner.measured)):
        reason = "the better likelihood has no audit"
    elif found.resolved and (nearer_end <= winner.flattery or abs(found.difference) <= margin):
        reason = f"within the possible bias of the likelihoods, {margin:.2g}"
    resolved = found.resolved and not reason
    names = a.cell.preset, b.cell.preset
    return Difference(*names, found.difference, found.low, found.high, resolved, reason)


def with_contrasts(rankings: Sequence[Ranking]) -> list[Ranking]:
    """One metric's rankings. A preset that stands alone says how it differs from another."""
    contrasted = []
    for each in rankings:
        other = next((o.conditions for o in rankings if o is not each), each.conditions)
        own, (first, *cells) = each.conditions, each.cells
        contrast = "; ".join(
            f"other {k}: {own[k]}, against {other[k]}" for k in own if own[k] != other[k]
        )
        if not first.rank and not first.reason:
            first = replace(first, reason=contrast or None)
        contrasted.append(replace(each, cells=[first, *cells]))
    return contrasted
