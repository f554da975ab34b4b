"""The point errors and interval coverage of the profile `predictive`, from valid draws."""

import numpy as np

from stppcheck.reference_impl.evaluation.summaries import row_mean
from stppcheck.spec.contract import Floats, Ints
from stppcheck.spec.metric import metrics

COVERAGE = metrics()["temporal_coverage"].parameters


def wait_errors(draws: Floats, observed: Floats, c: float) -> dict[str, Floats]:
    ordered = np.sort(draws, axis=1)
    valid = (~np.isnan(draws)).sum(axis=1)

    def smallest(rank: Ints) -> Floats:
        return np.take_along_axis(ordered, rank.clip(min=1)[:, None] - 1, axis=1)[:, 0]

    middle = np.minimum([smallest((valid + 1) // 2), smallest(valid // 2 + 1)], c)
    found = {
        "temporal_mae": np.abs(middle.mean(axis=0) - np.minimum(observed, c)),
        "temporal_rmse": np.abs(row_mean(np.minimum(draws, c)) - np.minimum(observed, c)),
    }
    for level in COVERAGE["levels"]:
        rank = np.floor(np.round((valid + 1) * (1 - level) / 2, 9) + 0.5).astype(int).clip(min=1)
        covered = (smallest(rank) <= observed) & (observed <= smallest(valid + 1 - rank))
        found[f"temporal_coverage_{level}"] = np.where(valid > 0, covered, np.nan)
    return found


def place_errors(draws: Floats, observed: Floats) -> dict[str, Floats]:
    distances = np.linalg.norm(row_mean(draws) - observed, axis=1)
    return {"spatial_mae": distances, "spatial_rmse": distances}
