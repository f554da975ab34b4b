"""Errors of a chosen size, each with the requirement that should see it."""

from dataclasses import dataclass

import numpy as np

from stppcheck.adapters.faults.mass import Weighted
from stppcheck.adapters.faults.parts import only
from stppcheck.adapters.presets.hawkes import GivenHawkes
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


@dataclass(frozen=True)
class Ladder:
    title: str
    error: type
    requirement: str
    target: float
    sizes: tuple
    methods: tuple = METHODS
    preset: type = GivenHawkes

    def adapter(self, size):
        return only(*self.methods)(type("Planted", (self.error, self.preset), {"size": size}))()


FLOAT64 = 1e-9, 1e-8, 1e-7, 1e-6, 3e-6, 1e-5
FLOAT32 = 1e-5, 3e-5, 1e-4, 3e-4, 1e-3
MASS = 0.001, 0.002, 0.003, 0.005
SCORE_MASS = 0.01, 0.02, 0.03, 0.05
SCALE = 0.01, 0.015, 0.02, 0.03
TAIL = 0.0005, 0.001, 0.002, 0.004
COMPENSATOR, NLL = "compensator-integrates-intensity", "nll-matches-intensity"
PLACE_MASS, JOINT_MASS = "spatial-density-integrates-to-one", "nll-integrates-to-one"
WAITS, PLACES = "waits-follow-the-density", "places-follow-the-density"

LADDERS = {
    each.title: each
    for each in [
        Ladder("Compensator, float64", Compensator, COMPENSATOR, 1e-5, FLOAT64),
        Ladder("Compensator, float32", Compensator, COMPENSATOR, 1e-3, FLOAT32, preset=Windowed),
        Ladder("NLL, float64", Nll, NLL, 1e-5, FLOAT64),
        Ladder("NLL, float32", Nll, NLL, 1e-3, FLOAT32, preset=Windowed),
        Ladder("Extra spatial mass", ExtraMass, PLACE_MASS, 0.005, MASS, DENSITY),
        Ladder("Missing spatial mass", MissingMass, PLACE_MASS, 0.005, MASS, DENSITY),
        Ladder(
            "Missing spatial mass, with a sampler",
            MissingMass,
            PLACE_MASS,
            0.005,
            MASS,
            (*DENSITY, "sample_space"),
        ),
        Ladder("Extra mass, log_prob alone", ExtraMass, JOINT_MASS, 0.03, SCORE_MASS, SCORE),
        Ladder("Missing mass, log_prob alone", MissingMass, JOINT_MASS, 0.03, SCORE_MASS, SCORE),
        Ladder("Scale of drawn waits", WaitScale, WAITS, 0.02, SCALE, DENSITY_AND_DRAWS),
        Ladder("Spread of drawn places", Spread, PLACES, 0.02, SCALE, DENSITY_AND_DRAWS),
        Ladder("Tail of the waits cut off", WaitTailCut, WAITS, 0.002, TAIL, DENSITY_AND_DRAWS),
        Ladder("Waits sent to the tail", WaitsSentFar, WAITS, 0.002, TAIL, DENSITY_AND_DRAWS),
        Ladder("Places sent to the tail", PlacesSentFar, PLACES, 0.002, TAIL, DENSITY_AND_DRAWS),
    ]
}
