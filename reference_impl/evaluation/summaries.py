"""From rows to the numbers of a summary, as `spec/summaries.yaml` declares them.

A NaN row is lost: it is left out, and counted. An infinite row stays in, so its mean is infinite.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stppcheck.reference_impl.scoring import ks_distance, ks_p_value
from stppcheck.spec.contract import Bools, Floats
from stppcheck.spec.documents import document

Columns = Mapping[str, NDArray[Any]]
PARAMETERS = document("summaries.yaml")["parameters"]


def summarise(
    section: str, columns: Columns, common_min_target: int = PARAMETERS["common_min_target"]
) -> dict[str, Any]:
    """Every declared number of a section whose arrays are among `columns`."""
    summary: dict[str, Any] = {}
    for group in document("summaries.yaml")["sections"][section]:
        for key, (statistic, first, *others) in group["keys"].items():
            absent = set(PARAMETERS["optional"]).difference(columns)
            names = [first, *(name for name in others if name not in absent)]
            if not all(name in columns for name in names):
                continue
            rows = row_set(group["rows"], columns, common_min_target)
            value = STATISTICS[statistic](*(columns[name][rows] for name in names))
            block = summary if group["block"] == "." else summary.setdefault(group["block"], {})
            if statistic in ("mean", "bare_mean"):
                block[f"{key}_mean" if statistic == "mean" else key] = value.pop("mean")
                block.update({f"{key}_{name}": count for name, count in value.items()})
            else:
                block[key] = value
    return summary


def row_set(name: str, columns: Columns, common_min_target: int) -> Bools:
    """The mask of a named set of rows."""
    every = np.ones(len(next(iter(columns.values()))), dtype=bool)
    defined = columns.get("defined", every)
    sampled = columns.get("sampled", ~every)
    sets: dict[str, Callable[[], Bools]] = {
        "all": lambda: every,
        "defined": lambda: defined,
        "undefined": lambda: ~defined,
        "common": lambda: defined & (columns["target"] >= common_min_target),
        "checked": lambda: defined & np.isfinite(columns["nll_pkg"]),
        "sampled": lambda: sampled,
        "sampled_common": lambda: sampled & (columns["target"] >= common_min_target),
        "crps_subset": lambda: columns.get("crps_subset_mask", every),
        "hpd_subset": lambda: columns.get("hpd_subset_mask", every),
    }
    return sets[name]()


def columns_of(rows: Sequence[Mapping[str, Any]]) -> dict[str, Floats]:
    """A list of JSON objects as columns; `null` and a missing key are NaN."""
    keys = dict.fromkeys(key for row in rows for key in row)
    return {key: np.array([row.get(key) for row in rows], dtype=np.float64) for key in keys}


def rows_of(columns: Columns) -> list[dict[str, Any]]:
    values = zip(*(each.tolist() for each in columns.values()), strict=True)
    return [dict(zip(columns, each, strict=True)) for each in values]


def kept(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def average(values: Floats) -> float:
    values = kept(values)
    with np.errstate(invalid="ignore", over="ignore"):
        return float(values.mean()) if len(values) else np.nan


def row_mean(values: Floats) -> Floats:
    """The mean along axis 1 of the values that are not NaN; NaN where there are none."""
    present = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(values.sum(axis=1, where=present) / present.sum(axis=1))


def mean(values: Floats) -> dict[str, float]:
    lost, infinite = int(np.isnan(values).sum()), int(np.isinf(values).sum())
    return {
        "mean": average(values),
        "n": len(values) - lost,
        "n_infinite": infinite,
        "n_lost": lost,
    }


def root_mean_square(values: Floats) -> float:
    return float(np.sqrt(average(values**2)))


def weighted_average(values: Floats, weights: Floats) -> float:
    return ratio_of_sums(np.where(weights > 0, values * weights, 0.0), weights)


def ratio_of_sums(numerators: Floats, denominators: Floats) -> float:
    with np.errstate(all="ignore"):
        return float(np.divide(numerators.sum(), denominators.sum()))


def ks(pit: Floats) -> dict[str, float]:
    pit = kept(pit)
    distance = ks_distance(pit)
    return {"ks": distance, "p_value": ks_p_value(distance, len(pit)), "n": len(pit)}


def ks_with_critical_value(pit: Floats) -> dict[str, float]:
    block = ks(pit)
    return block | {"ks_crit_95": PARAMETERS["ks_critical_95"] / np.sqrt(block["n"] or np.nan)}


def histogram(pit: Floats) -> dict[str, Any]:
    pit = kept(pit)
    counts, edges = np.histogram(pit, PARAMETERS["histogram_bins"], range=(0.0, 1.0))
    return {"counts": counts.tolist(), "edges": edges.tolist(), "n": len(pit)}


def tails(pit: Floats) -> dict[str, float]:
    pit, eps = kept(pit), 1 / PARAMETERS["tail_ranks"]
    below, above = (pit < eps).astype(float), (pit > 1 - eps).astype(float)
    return {"below": average(below), "above": average(above), "eps": eps, "n": len(pit)}


def calibration_error(chances: Floats, outcomes: Floats) -> float:
    """Σ over bins of the chance of |Σ (chance − outcome)|, over the number of rows."""
    gaps, count = kept(chances - outcomes), PARAMETERS["calibration_bins"]
    bins = (chances[~np.isnan(chances - outcomes)] * count).clip(0, count - 1).astype(np.int64)
    return float(np.abs(np.bincount(bins, gaps)).sum() / len(gaps)) if len(gaps) else np.nan


def share_ordered(*columns: Floats) -> float:
    """The share of rows in which each column is at most the next."""
    ordered = np.all([low <= high for low, high in pairwise(columns)], axis=0)
    return average(np.where(np.isnan(columns).any(axis=0), np.nan, ordered))


def difference(values: Floats, reference: Floats, relative: bool = False) -> Floats:
    with np.errstate(invalid="ignore"):
        gap = np.where(values == reference, 0.0, np.abs(values - reference))
        return gap / np.maximum(np.abs(reference), 1e-12) if relative else gap


def quantile(values: Floats, level: float) -> float:
    values = kept(values)
    if not len(values):
        return np.nan
    with np.errstate(invalid="ignore"):
        return float(values.max() if level == 1 else np.quantile(values, level))


STATISTICS: dict[str, Callable[..., Any]] = {
    "size": len,
    "count": lambda values: len(kept(values)),
    "lost": lambda values: int(np.isnan(values).sum()),
    "total": lambda counts: int(np.nansum(counts)),
    "sum": lambda values: float(values.sum()),
    "average": average,
    "mean": mean,
    "bare_mean": mean,
    "root_mean_square": root_mean_square,
    "weighted_average": weighted_average,
    "ratio_of_sums": ratio_of_sums,
    "ks": ks,
    "ks_with_critical_value": ks_with_critical_value,
    "mean_ks": lambda *pits: float(np.mean([ks_distance(kept(pit)) for pit in pits])),
    "histogram": histogram,
    "tails": tails,
    "calibration_error": calibration_error,
    "share_ordered": share_ordered,
    "max_abs_difference": lambda a, b: quantile(difference(a, b), 1),
    "mean_abs_difference": lambda a, b: average(difference(a, b)),
    "median_rel_difference": lambda a, b: quantile(difference(a, b, relative=True), 0.5),
    "p99_rel_difference": lambda a, b: quantile(difference(a, b, relative=True), 0.99),
}
