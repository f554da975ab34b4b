"""The scores library. Its PIT is a distribution and not a value a row, so it is not checked."""

from typing import Any

import numpy as np
from scores import probability
from xarray import DataArray

from stppcheck.spec.contract import Floats


class Scores:
    def crps_fair(self, samples: Floats, observed: Floats, threshold: float = np.inf) -> Any:
        return probability.tail_tw_crps_for_ensemble(
            *_ensemble(samples, observed),
            threshold,
            tail="lower",
            method="fair",
            preserve_dims=["row"],
        )

    def crps_empirical(self, samples: Floats, observed: Floats) -> Any:
        return probability.crps_for_ensemble(*_ensemble(samples, observed), preserve_dims=["row"])

    def crps_grid(self, cdf: Floats, grid: Floats, observed: Floats, threshold: float) -> Any:
        return probability.crps_cdf(
            DataArray(cdf, dims=["row", "threshold"], coords={"threshold": grid}),
            DataArray(observed, dims=["row"]),
            threshold_weight=DataArray([1.0, 0.0], coords={"threshold": [0.0, threshold]}),
            preserve_dims=["row"],
        ).total


def _ensemble(samples: Floats, observed: Floats) -> tuple[DataArray, DataArray, str]:
    return DataArray(samples, dims=["row", "draw"]), DataArray(observed, dims=["row"]), "draw"
