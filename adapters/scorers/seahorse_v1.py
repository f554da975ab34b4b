"""`seahorse.evaluation.v1.scoring`.

Its functions take a mask of valid draws, which is how its own evaluation keeps waits of +inf.
"""

from typing import Any

import numpy as np
from numpy.random import Generator
from seahorse.evaluation.v1 import scoring

from stppcheck.spec.contract import Floats


class SeahorseV1:
    def rank_pit(self, samples: Floats, observed: Floats, rng: Generator) -> Any:
        return scoring.randomized_rank_pit(samples, observed, rng, valid=~np.isnan(samples))

    def crps_fair(self, samples: Floats, observed: Floats, threshold: float = np.inf) -> Any:
        return scoring.crps_fair_censored(samples, observed, threshold, valid=~np.isnan(samples))

    def crps_grid(self, cdf: Floats, grid: Floats, observed: Floats, threshold: float) -> Any:
        return scoring.crps_from_cdf_grid(cdf, grid, observed, threshold)

    def energy_score(self, samples: Floats, observed: Floats) -> Any:
        return scoring.energy_score_fair(samples, observed, valid=~np.isnan(samples).any(axis=-1))
