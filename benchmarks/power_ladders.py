"""Errors of a chosen size, each with the requirement that should see it."""

from dataclasses import dataclass

import numpy as np

from stppcheck.adapters.faults.mass import Weighted
from stppcheck.adapters.faults.parts import only
from stppcheck.adapters.presets.hawkes import GivenHawkes
from stppcheck.adapters.presets.toys import CUT, Magnitudes, Temporal, Typed
from stppcheck.adapters.presets.windowed import Windowed
from stppcheck.spec.contract import METHODS

DENSITY, SCORE = ("spatial_log_density",), ("log_prob",)
DENSITY_AND_DRAWS = "ground_intensity", "cumulative_hazard", "spatial_log_density", "sample_next"


class Compensator:
    def compensator(self, state, tau):
        return (1 + self.size) * super().compensator(state, tau)


class Nll:
    def score(self, state, waits, places):
        return (1 + self.size) * super().score(state, waits, places)


class ExtraMass:
    def places(self, state, tau):
        return Weighted(super().places(state, tau), 1 + self.size)


class MissingMass:
    def places(self, state, tau):
        return Weighted(super().places(state, tau), 1 - self.size)


class WaitScale:
    def draw_waits(self, state, n, rng):
        return (1 + self.size) * super().draw_waits(state, n, rng)


class Spread:
    def draw_places(self, state, waits, rng):
        wider = 1 + self.size
        components = [(*each[:3], wider * each[3], wider * each[4]) for each in self.components]
        drawn = GivenHawkes(spread=np.multiply(wider, self.spread), components=components)
        return drawn.draw_places(state, waits, rng)


class WaitTailCut:
    def draw_waits(self, state, n, rng):
        waits = super().draw_waits(state, n, rng)
        while (late := self.compensator(state, waits) > -np.log(self.size)).any():
            waits = np.where(late, super().draw_waits(state, n, rng), waits)
        return waits


class WaitsSentFar:
    def draw_waits(self, state, n, rng):
        waits = super().draw_waits(state, n, rng)
        return waits + (rng.random(waits.shape) < self.size) * 7 / self.rate


class PlacesSentFar:
    def draw_places(self, state, waits, rng):
        places = super().draw_places(state, waits, rng)
        return places + (rng.random(waits.shape) < self.size)[..., None] * rng.normal(
            0, 2, places.shape
        )


class WaitMass:
    def score(self, state, waits, points):
        return super().score(state, waits, points) + np.log1p(self.size)


class ClassChance:
    """The first class is drawn more often by `size`, at the cost of the second."""

    def chances(self, drive):
        return np.broadcast_to(
            np.array([0.4, 0.3, 0.15, 0.1, 0.05])[:, None, None], (5, *drive.shape)
        )

    def draw_types(self, drive, rng):
        return rng.choice(5, drive.shape, p=[0.4 + self.size, 0.3 - self.size, 0.15, 0.1, 0.05])


class MagnitudeScale:
    def draw_magnitudes(self, drive, rng):
        return CUT + (1 + self.size) * (super().draw_magnitudes(drive, rng) - CUT)


@dataclass(frozen=True)
class Ladder:
    error: type
    size: float
    requirement: str
    methods: tuple = METHODS
    preset: type = GivenHawkes
    seeds: int = 20

    def adapter(self):
        own = {"size": self.size, "__module__": __name__}
        return only(*self.methods)(type("Planted", (self.error, self.preset), own))()


COMPENSATOR, NLL = "compensator-integrates-intensity", "nll-matches-intensity"
PLACE_MASS, JOINT_MASS = "spatial-density-integrates-to-one", "nll-integrates-to-one"
WAITS, PLACES = "waits-follow-the-density", "places-follow-the-density"
SAMPLED = (*DENSITY, "sample_space")

LADDERS = {
    "Compensator, float64": Ladder(Compensator, 3e-6, COMPENSATOR, seeds=3),
    "Compensator, float32": Ladder(Compensator, 3e-4, COMPENSATOR, preset=Windowed, seeds=3),
    "NLL, float64": Ladder(Nll, 1e-8, NLL, seeds=3),
    "NLL, float32": Ladder(Nll, 3e-5, NLL, preset=Windowed, seeds=3),
    "Extra spatial mass": Ladder(ExtraMass, 0.005, PLACE_MASS, DENSITY, seeds=5),
    "Missing spatial mass, with a sampler": Ladder(
        MissingMass, 0.005, PLACE_MASS, SAMPLED, seeds=5
    ),
    "Extra mass, `log_prob` alone": Ladder(ExtraMass, 0.03, JOINT_MASS, SCORE, seeds=5),
    "Extra mass of a temporal `log_prob`": Ladder(WaitMass, 1e-4, JOINT_MASS, SCORE, Temporal, 3),
    "Extra mass over five types": Ladder(WaitMass, 1e-4, JOINT_MASS, SCORE, Typed, 3),
    "Missing mass over five types, `log_prob` alone": Ladder(
        WaitMass, -1e-4, JOINT_MASS, SCORE, Typed, 3
    ),
    "Scale of drawn waits": Ladder(WaitScale, 0.02, WAITS, DENSITY_AND_DRAWS),
    "Spread of drawn places": Ladder(Spread, 0.02, PLACES, DENSITY_AND_DRAWS),
    "Chance of a drawn class": Ladder(ClassChance, 0.01, PLACES, preset=Typed),
    "Scale of drawn magnitudes": Ladder(MagnitudeScale, 0.02, PLACES, preset=Magnitudes),
    "Tail of the waits cut off": Ladder(WaitTailCut, 0.001, WAITS, DENSITY_AND_DRAWS, seeds=5),
    "Waits sent to the tail": Ladder(WaitsSentFar, 0.002, WAITS, DENSITY_AND_DRAWS, seeds=5),
    "Places sent to the tail": Ladder(PlacesSentFar, 0.002, PLACES, DENSITY_AND_DRAWS, seeds=5),
}
