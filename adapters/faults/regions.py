"""Mistakes with polygons, and with other dimensions than two."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.random import Generator

from stppcheck.adapters.faults.parts import Draws, Fault, only
from stppcheck.adapters.presets.events import Past
from stppcheck.adapters.presets.places import Gaussians
from stppcheck.adapters.presets.regions import UniformPolygon
from stppcheck.adapters.presets.toys import LAND, Line, Polygon, Volume
from stppcheck.spec.contract import Floats

MAINLAND, ISLAND = shapely.get_parts(LAND)
FILLED = shapely.union(shapely.Polygon(MAINLAND.exterior), ISLAND)


class Redrawn(Polygon):
    """Scores on `LAND`, and draws as `drawn` does."""

    def drawn(self) -> UniformPolygon:
        return self.flat

    def draw_places(self, state: Floats, waits: Floats, rng: Generator) -> Floats:
        other = Polygon()
        other.flat = self.drawn()
        return other.draw_places(state, waits, rng)


@dataclass
class WrongArea(UniformPolygon):
    area: float

    def __post_init__(self) -> None:
        super().__init__(LAND)

    def log_density(self, points: Floats) -> Floats:
        return super().log_density(points) + float(np.log(LAND.area / self.area))


class AreaOfBoundingBox(Fault, Polygon):
    """The density is divided by the area of the region's bounding box."""

    caught_by = "spatial-density-integrates-to-one"
    flat = WrongArea(LAND.envelope.area)


class AreaCountsHole(Fault, Polygon):
    """The area is that of the outer rings."""

    caught_by = "spatial-density-integrates-to-one"
    flat = WrongArea(FILLED.area)


@only("log_prob")
class AreaOfFirstPart(Fault, Polygon):
    """The area leaves out the island."""

    caught_by = "nll-integrates-to-one"
    flat = WrongArea(MAINLAND.area)


class HoleIgnored(Fault, Polygon):
    """Only the outer rings are read, so the hole has a density."""

    caught_by = "zero-outside-the-domain"
    cause = "not cut off"
    flat = UniformPolygon(FILLED)


class DrawsInHole(Fault, Redrawn):
    """The sampler alone ignores the hole."""

    caught_by = "draws-are-valid"

    def drawn(self) -> UniformPolygon:
        return UniformPolygon(FILLED)


class IslandNeverDrawn(Fault, Redrawn):
    """The sampler takes the first part of the region."""

    caught_by = "places-follow-the-density"

    def drawn(self) -> UniformPolygon:
        return UniformPolygon(MAINLAND)


class TrianglesEquallyLikely(Fault, Redrawn):
    """The sampler picks a triangle of the region without regard to its area."""

    caught_by = "places-follow-the-density"

    def drawn(self) -> UniformPolygon:
        flat = UniformPolygon(LAND)
        flat.areas = np.ones_like(flat.areas)
        return flat


class PlanarGaussians(Gaussians):
    def log_bump(self, squares: Floats) -> Floats:
        return -0.5 * squares - float(np.log(2 * np.pi))


class PlanarConstantOnLine(Fault, Line):
    """The offspring's Gaussian keeps the constant 2π of the plane."""

    caught_by = "spatial-density-integrates-to-one"
    cause = "normalising constant"

    def scatter(self, log_weights: Floats, parents: Floats, ages: Floats) -> Gaussians:
        return PlanarGaussians(log_weights, parents, np.array(self.spread))


@only("log_prob")
class PlanarConstantInVolume(Fault, Volume):
    """The same constant in three dimensions, with the likelihood alone to show it."""

    caught_by = "nll-integrates-to-one"
    cause = "normalising constant"

    def scatter(self, log_weights: Floats, parents: Floats, ages: Floats) -> Gaussians:
        return PlanarGaussians(log_weights, parents, np.array(self.spread))


class DepthsOfOtherDraws(Fault, Volume):
    """The third coordinate is drawn apart from the first two, from a parent of its own."""

    caught_by = "places-follow-the-density"

    def draw_next(self, state: Past, n: int, rng: Generator) -> Draws:
        waits, places = super().draw_next(state, n, rng)
        places[..., 2] = self.draw_places(state, waits, rng)[..., 2]
        return waits, places
