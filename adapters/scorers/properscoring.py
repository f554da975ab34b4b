"""The properscoring library. Its one ensemble score is the CRPS of the draws' own distribution."""

from typing import Any

import properscoring

from stppcheck.spec.contract import Floats


class ProperScoring:
    def crps_empirical(self, samples: Floats, observed: Floats) -> Any:
        return properscoring.crps_ensemble(observed, samples)
