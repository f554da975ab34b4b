"""Ranks presets on one metric and one data set, or says why they cannot be ranked."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from stppcheck.reference_impl.paired import PairedComparison, paired_totals
from stppcheck.reference_impl.seeds import derive_rng
from stppcheck.spec.contract import Floats
from stppcheck.spec.metric import Metric

_PAIRS_AT_ONCE = 128  # bounds the memory, however many presets there are


@dataclass(frozen=True)
class Score:
    """One seed's value of one metric.

    `conditions` holds what must be the same in a ranking, by name. For a mean, `totals` are
    each sequence's sum of scores and `sizes` their number. `bias` is how far the value may be off.
    """

    preset: str
    seed: object
    value: float
    conditions: Mapping[str, str]
    refusal: str | None = None
    totals: Floats | None = None
    sizes: Floats | None = None
    bias: float = 0.0


@dataclass(frozen=True)
class Cell:
    """A preset's mean and sample standard deviation over `n` seeds; `reason` says why no `rank`."""

    preset: str
    mean: float
    sd: float | None
    n: int
    rank: int | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Difference:
    """a − b. `reason` says why it is unresolved, where the interval does not."""

    a: str
    b: str
    difference: float
    low: float
    high: float
    resolved: bool
    reason: str | None = None


@dataclass(frozen=True)
class Ranking:
    """The presets whose values of a metric were made under the same conditions, best first."""

    metric: str
    conditions: Mapping[str, str]
    cells: list[Cell]
    differences: list[Difference] = field(default_factory=list)


def rankings(metric: Metric, scores: Iterable[Score]) -> list[Ranking]:
    """One ranking for each set of conditions, the largest first."""
    groups: dict[tuple[tuple[str, str], ...], dict[str, dict[object, Score]]] = {}
    for score in scores:
        presets = groups.setdefault(tuple(score.conditions.items()), defaultdict(dict))
        presets[score.preset].setdefault(score.seed, score)
    order = sorted(groups, key=lambda conditions: (-len(groups[conditions]), conditions))
    return [
        _ranking(
            metric,
            dict(conditions),
            {preset: list(seeds.values()) for preset, seeds in groups[conditions].items()},
            _contrast(dict(conditions), [dict(each) for each in order]),
        )
        for conditions in order
    ]


def _contrast(own: Mapping[str, str], groups: Sequence[Mapping[str, str]]) -> str | None:
    """How these conditions differ from those of the largest other group."""
    other = next((each for each in groups if each != own), own)
    differing = [f"{k}: {own[k]}, against {other[k]}" for k in own if own[k] != other[k]]
    return "other " + "; other ".join(differing) if differing else None


def _ranking(
    metric: Metric,
    conditions: Mapping[str, str],
    seeds: Mapping[str, Sequence[Score]],
    contrast: str | None,
) -> Ranking:
    sign = -1 if metric.direction == "higher" else 1
    cells = [_cell(preset, seeds[preset]) for preset in sorted(seeds)]
    refused = [cell for cell in cells if cell.reason]
    ranked = sorted((cell for cell in cells if not cell.reason), key=lambda c: sign * c.mean)
    if len(ranked) == 1:
        return Ranking(metric.id, conditions, [replace(ranked[0], reason=contrast), *refused])
    ranked = [
        replace(cell, rank=1 + sum(sign * other.mean < sign * cell.mean for other in ranked))
        for cell in ranked
    ]
    paired = [cell.preset for cell in ranked if math.isfinite(cell.mean)]
    differences = _differences(metric, {preset: seeds[preset] for preset in paired})
    return Ranking(metric.id, conditions, ranked + refused, differences)


def _cell(preset: str, seeds: Sequence[Score]) -> Cell:
    """One seed that cannot be ranked bars the cell: to leave it out would flatter the rest."""
    values = np.sort([each.value for each in seeds])
    sd = float(values.std(ddof=1)) if len(values) > 1 and np.isfinite(values).all() else None
    reason = next((each.refusal for each in seeds if each.refusal), None)
    return Cell(preset, float(values.mean()), sd, len(values), reason=reason)


def _differences(metric: Metric, seeds: Mapping[str, Sequence[Score]]) -> list[Difference]:
    """Each preset less each better one, on per-target scores averaged over its seeds."""
    sizes = next((scores[0].sizes for scores in seeds.values()), None)
    if sizes is None:
        return []
    totals = {
        preset: np.mean([each.totals for each in scores if each.totals is not None], axis=0)
        for preset, scores in seeds.items()
    }
    bias = {preset: max(abs(each.bias) for each in scores) for preset, scores in seeds.items()}
    pairs = [(a, b) for b, a in combinations(seeds, 2)]
    found = []
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        gaps = [totals[a] - totals[b] for a, b in pairs[start : start + _PAIRS_AT_ONCE]]
        found += paired_totals(np.array(gaps), sizes, derive_rng(0, metric.id))
    return [
        _difference(a, b, each, bias[a] + bias[b])
        for (a, b), each in zip(pairs, found, strict=True)
    ]


def _difference(a: str, b: str, found: PairedComparison, bias: float) -> Difference:
    reason = None
    if math.isinf(found.high):
        reason = "too few sequences"
    elif found.resolved and abs(found.difference) < bias:
        reason = f"smaller than the certified NLL bias, {bias:.2g}"
    resolved = found.resolved and not reason
    return Difference(a, b, found.difference, found.low, found.high, resolved, reason)
