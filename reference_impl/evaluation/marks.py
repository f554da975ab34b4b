"""The section `marks`: each mark's law, given the wait, the place and the event's other marks."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.evaluation.summaries import Columns, summarise
from stppcheck.reference_impl.law.law import Law, checked
from stppcheck.reference_impl.law.queries import POINTS_A_CALL
from stppcheck.reference_impl.quadrature import integrate
from stppcheck.spec.contract import Contexts, Floats, Ints
from stppcheck.spec.metric import metrics
from stppcheck.spec.space import Mark

SCORES = "hit", "brier", "confidence", "pit"
RULE = metrics()["mark_pit"].parameters

LogDensity = Callable[[Ints, Floats], Floats]
"""(rows (r,), values of one mark (r, G)) -> log-densities (r, G), up to a constant in each row."""


def most_targets(law: Law, contexts: Contexts) -> int:
    """All of them, unless each value that is tried costs a whole sequence's likelihood."""
    if any(map(law.has, ("mark_log_density", "intensity_grid", "few_categories"))):
        return len(contexts)
    tried = sum(each.classes or RULE["values"] for each in law.space.marks)
    return int(max(RULE["events"] / tried / (contexts.last.mean() + 1), RULE["least_targets"]))


def scores(
    law: Law, contexts: Contexts, waits: Floats, points: Floats, rng: Generator
) -> dict[str, Floats]:
    """The arrays `<score>_of_<mark>` (R,), for the observed waits (R,) and points (R, W)."""
    found: dict[str, Floats] = {}
    for column, mark in enumerate(law.space.marks, law.space.dimensions):
        unit = float(np.concatenate([each.locations[:, column] for each in law.data]).std())
        for rows in blocks(len(waits), mark.classes or RULE["values"], POINTS_A_CALL):
            density = _along(law, contexts.take(rows), waits[rows], points[rows], column)
            observed = points[rows, column]
            if mark.classes:
                every = np.tile(np.arange(mark.classes, dtype=np.float64), (len(observed), 1))
                log_chances = density(np.arange(len(observed)), every)
                some = category_scores(log_chances, observed.astype(np.int64), law.accuracy, rng)
            else:
                some = {"pit": interval_pit(density, observed, mark, unit or 1.0, law.accuracy)}
            for score, values in some.items():
                found.setdefault(array_name(score, mark.name), np.empty(len(waits)))[rows] = values
    return found


def category_scores(
    log_chances: Floats, observed: Ints, tolerance: float, rng: Generator
) -> dict[str, Floats]:
    """From (R, K) and (R,). Chances within the relative `tolerance` of each other tie."""
    with np.errstate(invalid="ignore"):
        chances = np.exp(log_chances - log_chances.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        own, top = chances[np.arange(len(observed)), observed], chances.max(axis=1)
        likelier = (chances * (chances > own[:, None] * (1 + tolerance))).sum(axis=1)
        as_likely = (chances * (chances >= own[:, None] * (1 - tolerance))).sum(axis=1) - likelier
        tied = (chances >= top[:, None] * (1 - tolerance)).sum(axis=1)
        return {
            "hit": (own >= top * (1 - tolerance)) / tied,
            "brier": (chances**2).sum(axis=1) - 2 * own + 1,
            "confidence": top,
            "pit": (likelier + rng.random(len(own)) * as_likely).clip(0, 1),
        }


def interval_pit(
    density: LogDensity, observed: Floats, mark: Mark, unit: float, tolerance: float
) -> Floats:
    """The share of the mass below each observed value m.

    Each side is an integral in v, where |x − m| = step × sinh(reach × (1 − v²)). The nodes thin
    out away from m, and gather again at the end, where a density may have a pole.
    """
    step, start = RULE["step"] * unit, observed[:, None]
    level = density(np.arange(len(observed)), start)
    level = np.where(np.isfinite(level), level, 0.0)
    edges = np.tile(np.sqrt(np.linspace(1e-12, 1, RULE["panels"] + 1)), (len(observed), 1))
    error = max(tolerance, RULE["error"])
    inner = np.nextafter([mark.low, mark.high], [mark.high, mark.low])

    def mass(end: float) -> Floats:
        reach = np.arcsinh(np.minimum(np.abs(end - start), RULE["reach"] * unit) / step)

        def integrand(rows: Ints, v: Floats) -> Floats:
            u = reach[rows] * (1 - v**2)
            values = start[rows] + np.sign(end - start[rows]) * step * np.sinh(u)
            heights = density(rows, values.clip(*inner)) - level[rows]
            return np.asarray(np.exp(heights.clip(max=600)) * np.cosh(u) * reach[rows] * v)

        return integrate(integrand, edges, error * RULE["step"], error, 64).totals[:, -1]

    below, above = mass(mark.low), mass(mark.high)
    with np.errstate(invalid="ignore"):
        return np.asarray(below / (below + above)).clip(0, 1)


def section(names: list[str], rows: Columns) -> dict[str, Any]:
    return {name: summarise("marks", columns_of_mark(name, rows)) for name in names}


def columns_of_mark(name: str, rows: Columns) -> Columns:
    stored = {score: array_name(score, name) for score in SCORES}
    scored = {score: rows[each] for score, each in stored.items() if each in rows}
    return scored | {"defined": rows["defined"]}


def array_name(score: str, mark: str) -> str:
    return f"{score}_of_{mark}"


def _along(law: Law, contexts: Contexts, waits: Floats, points: Floats, column: int) -> LogDensity:
    if law.has("mark_log_density"):
        joint = law.log_mark_density
    else:
        joint = law.log_intensity if law.has("own_intensity") else law.own_log_density

    def density(rows: Ints, values: Floats) -> Floats:
        tried = np.repeat(points[rows, None], values.shape[1], axis=1)
        tried[..., column] = values
        return checked(
            "the density of a mark", joint(contexts.take(rows), waits[rows], tried).value
        )

    return density
