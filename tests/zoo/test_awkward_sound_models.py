"""Right models that are hard on the kit's own numerics. None may be convicted."""

import numpy as np
import pytest
from scipy import stats

from stppcheck.adapters.faults.parts import only
from stppcheck.adapters.loader import load_preset
from stppcheck.conformance.engine import Run


class Renewal:
    """Independent waits and places, each with a SciPy law."""

    start = 0.0
    wait = stats.expon()
    place = stats.norm([0, 0], [0.3, 2])

    @property
    def examples(self):
        waits, places = Renewal.sample_next(self, range(3), 40, np.random.default_rng(0))
        times = self.start + waits.cumsum(axis=1)
        return [{"times": t, "locations": s} for t, s in zip(times, places, strict=True)]

    def log_place(self, points):
        return self.place.logpdf(points).sum(axis=-1)

    def log_prob(self, sequences):
        waits = np.concatenate([np.diff(each.times, prepend=np.nan) for each in sequences])
        places = np.concatenate([each.locations for each in sequences])
        scores = self.wait.logpdf(waits) + self.log_place(places)
        return np.split(scores, np.cumsum([len(each) for each in sequences])[:-1])

    def cumulative_hazard(self, contexts, tau):
        return -self.wait.logsf(tau)

    def ground_intensity(self, contexts, tau):
        return np.exp(self.wait.logpdf(tau) - self.wait.logsf(tau))

    def spatial_log_density(self, contexts, tau, points):
        return self.log_place(points)

    def sample_next(self, contexts, n, rng):
        shape = len(contexts), n
        return self.wait.ppf(rng.random(shape)), self.place.rvs((*shape, 2), rng)


class PoleAtZero(Renewal):
    wait = stats.weibull_min(0.45, scale=3)


@only("log_prob")
class PoleInScoreAlone(PoleAtZero):
    pass


@only("cumulative_hazard", "sample_next")
class DeadTime(Renewal):
    wait = stats.expon(loc=2, scale=0.5)


class UnixClockInACity(Renewal):
    start = 1.7e9
    wait = stats.expon(scale=600)
    domain = (-122.5, -122.4), (37.7, 37.8)
    place = stats.beta(2, 3, loc=[-122.5, 37.7], scale=0.1)


@only("spatial_log_density")
class FarNeedle(Renewal):
    """A tenth of the mass lies where no example and no draw hints at it."""

    def log_place(self, points):
        needle = stats.norm.logpdf(points, [40, -300], 1e-4).sum(axis=-1)
        return np.logaddexp(np.log(0.9) + super().log_place(points), np.log(0.1) + needle)


class UndeclaredFloat32(Renewal):
    def log_prob(self, sequences):
        return [each.astype(np.float32) for each in super().log_prob(sequences)]


RELEVANT = {
    PoleAtZero: ["compensator-integrates-intensity", "pit-is-uniform", "nll-matches-intensity"],
    PoleInScoreAlone: ["densities-are-numbers", "nll-integrates-to-one"],
    DeadTime: [
        "compensator-never-falls",
        "defective-is-declared",
        "waits-follow-the-density",
        "crps-exact-matches-sampled",
    ],
    UnixClockInACity: [
        "clock-resolves-gaps",
        "nll-matches-intensity",
        "zero-outside-the-domain",
        "spatial-density-integrates-to-one",
        "draws-have-no-atoms",
    ],
}


@pytest.mark.parametrize("model", RELEVANT, ids=lambda model: model.__name__)
def test_an_awkward_model_passes(model):
    results = list(map(Run(load_preset(model)).result, RELEVANT[model]))
    assert [f"{each.outcome} {each}" for each in results if each.outcome != "pass"] == []


def test_mass_that_the_kit_cannot_find_does_not_convict():
    result = Run(load_preset(FarNeedle)).result("spatial-density-integrates-to-one")
    assert result.outcome in ("pass", "inconclusive"), str(result)


def test_undeclared_float32_is_named_and_passes_once_declared():
    model = UndeclaredFloat32()
    result = Run(load_preset(model)).result("nll-matches-intensity")
    assert result.outcome == "fail"
    assert 'precision = "float32"' in str(result)
    model.precision = "float32"
    assert Run(load_preset(model)).result("nll-matches-intensity").outcome == "pass"
