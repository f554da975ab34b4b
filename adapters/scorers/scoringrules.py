"""The scoringrules library, on its default backend."""

from typing import Any

import numpy as np
import scoringrules

from stppcheck.spec.contract import Floats


class ScoringRules:
    def crps_fair(self, samples: Floats, observed: Floats, threshold: float = np.inf) -> Any:
        return scoringrules.twcrps_ensemble(observed, samples, b=threshold, estimator="fair")

    def crps_empirical(self, samples: Floats, observed: Floats) -> Any:
        return scoringrules.crps_ensemble(observed, samples)

    def energy_score(self, samples: Floats, observed: Floats) -> Any:
        return scoringrules.es_ensemble(observed, samples, estimator="fair")

    def energy_empirical(self, samples: Floats, observed: Floats) -> Any:
        return scoringrules.es_ensemble(observed, samples)
