"""The section `intensity`: the model's intensity against a true one, on a grid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.cores import on_cores
from stppcheck.reference_impl.evaluation.summaries import (
    Columns,
    columns_of,
    mean,
    root_mean_square,
    summarise,
)
from stppcheck.reference_impl.evaluation.watch import Watch
from stppcheck.reference_impl.law.grids import area, box_around, cell_centres, cells_a_side
from stppcheck.reference_impl.law.law import Law, checked
from stppcheck.reference_impl.law.queries import POINTS_A_CALL
from stppcheck.spec.contract import Contexts, Floats
from stppcheck.spec.metric import metrics

GRID = metrics()["slice_pearson"].parameters
FLOOR = metrics()["log_rmse"].parameters["floor"]
RANKED_POINTS = metrics()["spearman"].parameters["points"]


@dataclass(frozen=True)
class Surfaces:
    """One sequence's slices: the `times` (S,), and an intensity (S, points) for each model."""

    seq: int
    times: Floats
    step: float
    events: int
    values: list[Floats]


def grid_of(law: Law) -> dict[str, int]:
    return dict(GRID) | {"grid": cells_a_side(GRID["grid"], law.space.dimensions)}


def section(model: Law, truth: Law | None, watch: Watch) -> tuple[dict[str, Any], Columns]:
    """The summary, and one slice to draw. With no truth there is only the model's mass."""
    models, test = [model] if truth is None else [model, truth], model.data
    box = models[-1].preset.domain or box_around(test, model.space.dimensions)
    grid = grid_of(model)
    points = cell_centres(box, grid["grid"])
    size = GRID["slices"] * len(points)
    stride = -(-len(test) * size // RANKED_POINTS) | 1
    rows: list[dict[str, Any]] = []
    picture: Columns = {}
    moments, ranked = [], []
    first = max(each.preset.min_history for each in models)
    firsts = [max(first, each.before_window) for each in test]
    firsts_of = {seq: first for seq, first in enumerate(firsts) if len(test[seq]) > first}
    watch.begin("intensity", len(firsts_of))
    for each in _surfaces(models, firsts_of, points):
        masses = [values.sum() * each.step * area(box) / len(points) for values in each.values]
        row = {"seq": each.seq, "mass_model": masses[0], "n_events_window": each.events}
        if truth is not None:
            row |= recovery(*each.values) | {"mass_true": masses[1]}
            pair: Floats = np.reshape(each.values, (2, -1))
            moments.append((pair.mean(axis=1), np.cov(pair, bias=True)))
            ranked.append(pair[:, -len(rows) * size % stride :: stride].copy())
            picture = picture or (_picture(each, points) if len(box) == 2 else {})
        rows.append(row)
        watch.advance(1)
    summary = summarise("intensity", columns_of(rows))
    if ranked:
        pooled = np.hstack(ranked)
        summary |= {
            "pooled_pearson": pooled_pearson(*map(np.array, zip(*moments, strict=True))),
            "spearman": spearman(*pooled),
            "spearman_n": pooled.shape[1],
        }
    counts = {"n_points": len(rows) * size, "box": box, "per_sequence": rows}
    return summary | grid | counts, picture


def recovery(model: Floats, true: Floats) -> dict[str, float]:
    """How well one sequence's intensities (S, points) agree."""
    slices = mean(pearson(model, true))
    return {
        "slice_pearson_mean": slices["mean"],
        "slice_pearson_n": slices["n"],
        "slice_pearson_n_lost": slices["n_lost"],
        "pooled_pearson": float(pearson(model.ravel(), true.ravel())),
        "spearman": spearman(model.ravel(), true.ravel()),
        "log_rmse": root_mean_square(np.log(np.maximum(model, FLOOR) / np.maximum(true, FLOOR))),
        "rmse": root_mean_square(model - true),
    }


def pearson(a: Floats, b: Floats) -> Floats:
    """Along the last axis; NaN where either is flat to within rounding."""
    means = a.mean(axis=-1), b.mean(axis=-1)
    a, b = a - means[0][..., None], b - means[1][..., None]
    return _correlation(np.vecdot(a, b), np.vecdot(a, a), np.vecdot(b, b), *means)


def pooled_pearson(means: Floats, covariances: Floats) -> float:
    """Of equally large groups, from their means (n, 2) and covariance matrices (n, 2, 2)."""
    pooled = covariances.mean(axis=0) + np.cov(means.T, bias=True)
    return float(_correlation(pooled[0, 1], pooled[0, 0], pooled[1, 1], *means.mean(axis=0)))


def spearman(a: Floats, b: Floats) -> float:
    return float(pearson(*on_cores(_ranks, (a, b))))


def _correlation(ab: Floats, aa: Floats, bb: Floats, mean_a: Floats, mean_b: Floats) -> Floats:
    varies = (aa > (1e-10 * mean_a) ** 2) & (bb > (1e-10 * mean_b) ** 2)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(varies, np.clip(ab / np.sqrt(aa) / np.sqrt(bb), -1, 1), np.nan)


def _ranks(values: Floats) -> Floats:
    """Mean ranks. `scipy.stats.rankdata` takes several times as long, for its stable sort."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(np.cumsum(sizes) - (sizes - 1) / 2)[group]


def _surfaces(models: Sequence[Law], firsts: dict[int, int], points: Floats) -> Iterator[Surfaces]:
    """`firsts` gives the first target of each sequence that has one."""
    slices, numbers = GRID["slices"], list(firsts)
    for group in blocks(len(numbers), slices * len(points), 4 * POINTS_A_CALL):
        some = numbers[group]
        # The event before the first target, and those after it.
        events = [models[0].data[seq].times[firsts[seq] - 1 :] for seq in some]
        times = np.array([np.linspace(each[0], each[-1], slices + 2)[1:-1] for each in events])
        last = [
            firsts[seq] - 1 + np.searchsorted(each[1:], at)
            for seq, each, at in zip(some, events, times, strict=True)
        ]
        row, values = np.repeat(np.arange(len(some)), slices), []
        for model in models:
            contexts = Contexts([model.data[seq] for seq in some], row, np.ravel(last))
            tau = times.ravel() - contexts.events()[0]
            values.append(_intensity(model, contexts, tau, points))
        for i, (seq, each) in enumerate(zip(some, events, strict=True)):
            own = [surface[i * slices : (i + 1) * slices] for surface in values]
            yield Surfaces(seq, times[i], (each[-1] - each[0]) / (slices + 1), len(each) - 1, own)


def _intensity(model: Law, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
    """Of all marks together, at places (M, D) that the rows share."""
    inner, values = model.space.of_places.contains(points), np.zeros((len(tau), len(points)))
    places = np.broadcast_to(points[inner], (len(tau), inner.sum(), points.shape[1]))
    if model.has("spatial_log_density") and model.has(
        "ground" if model.has("marks") else "ground_intensity"
    ):
        ground = model.ground(contexts, tau[:, None]).log()
        log_intensity = ground + model.log_place_density(contexts, tau, places)
    else:
        log_intensity = model.over_marks(model.log_intensity, contexts, tau, places)
    values[:, inner] = np.exp(checked("the intensity", log_intensity.value))
    return values


def _picture(surfaces: Surfaces, points: Floats) -> dict[str, Any]:
    middle, side = len(surfaces.times) // 2, GRID["grid"]
    model, true = (each[middle].reshape(side, side) for each in surfaces.values)
    where = {"seq": surfaces.seq, "time": surfaces.times[middle]}
    return where | {"x": points[::side, 0], "y": points[:side, 1], "model": model, "true": true}
