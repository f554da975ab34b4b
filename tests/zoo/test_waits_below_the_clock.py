import numpy as np

from stppcheck.adapters.loader import load_preset
from stppcheck.conformance.engine import Run


class SelfCorrecting:
    """λ = exp(t − N): after a lull of 30 gaps, the next wait is near 1e-13."""

    def log_prob(self, sequences):
        scores = []
        for each in sequences:
            waits, steps = np.diff(each.times), np.diff(each.locations, axis=0)
            log_rate = each.times[1:] - each.times[0] - np.arange(1, len(each))
            hazard = np.exp(log_rate + np.log(-np.expm1(-waits)))
            log_place = -(steps**2).sum(axis=1) / 2 - np.log(2 * np.pi)
            scores.append(np.append(np.nan, log_rate - hazard + log_place))
        return scores


def test_mass_at_waits_too_short_for_the_clock_does_not_convict():
    result = Run(load_preset(SelfCorrecting)).result("nll-integrates-to-one")
    assert result.outcome == "pass", str(result)
    assert "only an excess" in result.detectable
