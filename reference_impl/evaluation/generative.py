"""The profile `generative`: distances between generated and observed continuations.

Each function takes `generated` (R, M, H, 1 + D), in which an invalid path is NaN, and `observed`
(R, H, 1 + D). An event is its offset in time and then its place. At least one path is valid.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from stppcheck.reference_impl.batches import spread
from stppcheck.spec.contract import Bools, Floats, Ints
from stppcheck.spec.metric import metrics

TIME, SPACE = slice(0, 1), slice(1, None)


def wasserstein(generated: Floats, observed: Floats) -> float:
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    scale = _scale(observed)
    costs = (
        cdist(generated[start, path] / scale, observed[start] / scale)
        for start, path in np.argwhere(is_valid(generated))
    )
    return float(np.mean([cost[linear_sum_assignment(cost)].mean() for cost in costs]))


def mmd(generated: Floats, observed: Floats) -> float:
    from scipy.spatial.distance import cdist, pdist

    valid, scale = is_valid(generated), _scale(observed)
    rows = np.flatnonzero(valid.any(axis=1))
    rows = rows[spread(len(rows), metrics()["mmd"].parameters["starts"])]
    if len(rows) < 2:
        return np.nan
    drawn, seen = generated[rows, valid[rows].argmax(axis=1)] / scale, observed[rows] / scale
    bandwidth = np.median(pdist(_events(seen)))

    def kernel(a: Floats, b: Floats) -> float:
        squares = (cdist(_events(b), each, "sqeuclidean").reshape(len(b), -1) for each in a)
        means = np.array([np.exp(-each / (2 * bandwidth**2)).mean(axis=1) for each in squares])
        return float(means[~np.eye(len(a), dtype=bool)].mean())

    return kernel(seen, seen) + kernel(drawn, drawn) - 2 * kernel(seen, drawn)


def count_chi2(generated: Floats, observed: Floats, axes: slice) -> float:
    from scipy.stats import chi2_contingency

    bins = metrics()["temporal_count_chi2"].parameters["bins"]
    drawn, seen = _events(generated[is_valid(generated)])[:, axes], _events(observed)[:, axes]
    cuts = np.quantile(seen, np.arange(1, bins) / bins, axis=0).T
    edges = [np.concatenate([[-np.inf], np.unique(each), [np.inf]]) for each in cuts]
    table = np.array([np.histogramdd(each, edges)[0].ravel() for each in (seen, drawn)])
    return float(chi2_contingency(table[:, table.any(axis=0)], correction=False).statistic)


def ripley_k(generated: Floats, observed: Floats, axes: slice) -> float:
    from scipy.spatial.distance import pdist

    if observed.shape[1] < 2:
        return np.nan
    count = metrics()["temporal_ripley_k"].parameters["radii"]
    seen = np.concatenate([pdist(each[:, axes]) for each in observed])
    radii = np.quantile(seen, np.arange(1, count + 1) / (count + 1))

    def within(distances: Floats) -> Ints:
        return np.asarray(np.searchsorted(np.sort(distances), radii, "right"))

    paths = generated[is_valid(generated)]
    drawn = sum(within(pdist(each[:, axes])) for each in paths)
    gap = drawn / (len(paths) * len(seen) / len(observed)) - within(seen) / len(seen)
    return float(np.sqrt(np.mean(gap**2)))


def is_valid(generated: Floats) -> Bools:
    return ~np.isnan(generated[:, :, 0, 0])


def _events(paths: Floats) -> Floats:
    return paths.reshape(-1, paths.shape[-1])


def _scale(observed: Floats) -> Floats:
    deviations = _events(observed).std(axis=0)
    return np.where(deviations > 0, deviations, 1.0)


DISTANCES: dict[str, Callable[[Floats, Floats], float]] = {
    "wasserstein": wasserstein,
    "mmd": mmd,
    "temporal_count_chi2": partial(count_chi2, axes=TIME),
    "spatial_count_chi2": partial(count_chi2, axes=SPACE),
    "temporal_ripley_k": partial(ripley_k, axes=TIME),
    "spatial_ripley_k": partial(ripley_k, axes=SPACE),
}
