"""The section `intensity`: the model's intensity against a true one, on a grid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.evaluation.summaries import (
    Columns,
    columns_of,
    mean,
    root_mean_square,
    summarise,
)
from stppcheck.reference_impl.evaluation.watch import Watch
from stppcheck.reference_impl.law.grids import area, box_around, cell_centres
from stppcheck.reference_impl.law.law import Law, checked
from stppcheck.reference_impl.law.queries import POINTS_A_CALL
from stppcheck.spec.contract import Contexts, EventSequence, Floats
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


def section(
    model: Law, truth: Law | None, test: Sequence[EventSequence], watch: Watch
) -> tuple[dict[str, Any], Columns]:
    """The summary, and one slice to draw. With no truth there is only the model's mass."""
    models = [model] if truth is None else [model, truth]
    box = models[-1].preset.domain or box_around(test)
    points = cell_centres(box, GRID["grid"])
    size = GRID["slices"] * len(points)
    stride = -(-len(test) * size // RANKED_POINTS) | 1
    rows: list[dict[str, Any]] = []
    picture: Columns = {}
    moments, ranked = [], []
    first = max(each.preset.min_history for each in models)
    watch.begin("intensity", sum(len(each) > first for each in test))
    for each in _surfaces(models, test, first, points):
        masses = [values.sum() * each.step * area(box) / len(points) for values in each.values]
        row = {"seq": each.seq, "mass_model": masses[0], "n_events_window": each.events}
        if truth is not None:
            row |= recovery(*each.values) | {"mass_true": masses[1]}
            pair: Floats = np.reshape(each.values, (2, -1))
            moments.append((pair.mean(axis=1), np.cov(pair, bias=True)))
            ranked.append(pair[:, -len(rows) * size % stride :: stride].copy())
            picture = picture or _picture(each, points)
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
    return summary | dict(GRID) | counts, picture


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
    return float(pearson(_ranks(a), _ranks(b)))


def _correlation(ab: Floats, aa: Floats, bb: Floats, mean_a: Floats, mean_b: Floats) -> Floats:
    varies = (aa > (1e-10 * mean_a) ** 2) & (bb > (1e-10 * mean_b) ** 2)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.where(varies, np.clip(ab / np.sqrt(aa) / np.sqrt(bb), -1, 1), np.nan)


def _ranks(values: Floats) -> Floats:
    """Mean ranks. `scipy.stats.rankdata` takes several times as long, for its stable sort."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(np.cumsum(sizes) - (sizes - 1) / 2)[group]


def _surfaces(
    models: Sequence[Law], test: Sequence[EventSequence], first: int, points: Floats
) -> Iterator[Surfaces]:
    slices = GRID["slices"]
    indices = [i for i, each in enumerate(test) if len(each) > first]
    for group in blocks(len(indices), slices * len(points), 4 * POINTS_A_CALL):
        sequences = [test[i] for i in indices[group]]
        spans = [
            np.linspace(each.times[first - 1], each.times[-1], slices + 2) for each in sequences
        ]
        times = np.array(spans)[:, 1:-1]
        last = [
            np.searchsorted(each.times, at) - 1 for each, at in zip(sequences, times, strict=True)
        ]
        row = np.repeat(np.arange(len(sequences)), slices)
        contexts = Contexts(sequences, row, np.ravel(last).clip(min=first - 1))
        tau = times.ravel() - contexts.events()[0]
        values = [_intensity(each, contexts, tau, points) for each in models]
        for i, (seq, sequence) in enumerate(zip(indices[group], sequences, strict=True)):
            step = (spans[i][-1] - spans[i][0]) / (slices + 1)
            own = [each[i * slices : (i + 1) * slices] for each in values]
            yield Surfaces(seq, times[i], step, len(sequence) - first, own)


def _intensity(model: Law, contexts: Contexts, tau: Floats, points: Floats) -> Floats:
    """Of all marks together, at places (M, D) that the rows share."""
    inner, values = model.space.of_places.contains(points), np.zeros((len(tau), len(points)))
    places = np.broadcast_to(points[inner], (len(tau), inner.sum(), points.shape[1]))
    log_intensity = model.over_marks(model.log_intensity, contexts, tau, places).value
    values[:, inner] = np.exp(checked("the intensity", log_intensity))
    return values


def _picture(surfaces: Surfaces, points: Floats) -> dict[str, Any]:
    middle, side = len(surfaces.times) // 2, GRID["grid"]
    model, true = (each[middle].reshape(side, side) for each in surfaces.values)
    where = {"seq": surfaces.seq, "time": surfaces.times[middle]}
    return where | {"x": points[::side, 0], "y": points[:side, 1], "model": model, "true": true}
