"""Densities that do not integrate to 1."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.faults.parts import Fault, Scaled, only
from stppcheck.adapters.presets.hawkes import GivenHawkes
from stppcheck.adapters.presets.places import Distribution, Gaussians
from stppcheck.adapters.presets.rmtpp import Rmtpp
from stppcheck.adapters.presets.wave import BoxedGaussians, Wave
from stppcheck.spec.contract import Contexts, EventSequence, Floats, Ints

# What standardising divides an area by: the product of the data's standard deviations.
AREA = float(np.vstack([each.locations for each in Scaled().examples]).std(axis=0).prod())


@dataclass
class Weighted(Distribution):
    """A law whose density is multiplied by a constant, or by one for each context (R, 1)."""

    law: Distribution
    factor: Floats | float

    def log_density(self, points: Floats) -> Floats:
        return np.asarray(self.law.log_density(points) + np.log(self.factor))

    def draw(self, rows: Ints, rng: np.random.Generator) -> Floats:
        return self.law.draw(rows, rng)


class JacobianMissing(Fault, Scaled):
    """Every route gives the density of standardised places, so they all agree."""

    caught_by = "spatial-density-integrates-to-one"
    cause = "standardising is missing"

    def places(self, state: Floats, tau: Floats) -> Distribution:
        return Weighted(super().places(state, tau), AREA)


class JacobianSign(Fault, Scaled):
    """The log of the scales is added where it must be subtracted."""

    caught_by = "spatial-density-integrates-to-one"
    cause = "wrong sign"

    def places(self, state: Floats, tau: Floats) -> Distribution:
        return Weighted(super().places(state, tau), AREA**2)


class JacobianTwice(Fault, Scaled):
    """The model and its adapter both convert to raw units."""

    caught_by = "spatial-density-integrates-to-one"
    cause = "twice"

    def places(self, state: Floats, tau: Floats) -> Distribution:
        return Weighted(super().places(state, tau), 1 / AREA)


class WeightsFloored(Fault, Scaled):
    """Each of three mixture weights gets 0.002 added after the softmax."""

    caught_by = "spatial-density-integrates-to-one"

    def places(self, state: Floats, tau: Floats) -> Distribution:
        law = super().places(state, tau)
        assert isinstance(law, Gaussians)
        law.log_shares = np.logaddexp(law.log_shares, np.log(0.002))
        return law


class CutWithoutRenormalising(Fault, Wave):
    """Kernels are cut to the box, and keep the normalising constant of the plane."""

    caught_by = "spatial-density-integrates-to-one"
    cause = "outside the domain"

    def offspring(self, parents: Floats, ages: Floats) -> Gaussians:
        law = super().offspring(parents, ages)
        assert isinstance(law, BoxedGaussians)
        law.kept = np.ones_like(law.kept)
        return law


class CutPowerLaws(Gaussians):
    """Components with density (0.8 / π) (1 + r²)^−1.8, in units of the spread, up to r = 10."""

    def log_bump(self, squares: Floats) -> Floats:
        return np.where(squares < 10**2, np.log(0.8 / np.pi) - 1.8 * np.log1p(squares), -np.inf)

    def offsets(self, count: int, rng: Generator) -> Floats:
        return super().offsets(count, rng) / np.sqrt(rng.chisquare(2 * 0.8, (count, 1)))


class PowerLawCutOff(Fault, GivenHawkes):
    """A neighbour search drops parents beyond 10 spreads, and their tails with them."""

    caught_by = "spatial-density-integrates-to-one"
    cause = "cut off"

    def scatter(self, log_weights: Floats, parents: Floats, ages: Floats) -> Gaussians:
        return CutPowerLaws(log_weights, parents, np.array(self.spread))


@only("intensity_grid", "ground_intensity", "sample_space")
class GroundOverThePlane(Fault, Wave):
    """The ground intensity counts offspring that fall outside the box."""

    caught_by = "intensity-integrates-to-ground"

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        ages = self.encode(contexts).ages[:, None] + tau[..., None]
        return np.asarray(self.rate + np.exp(self.log_kernel(ages)).sum(axis=-1))


@only("log_prob", "cumulative_hazard")
class TimeJacobianMissing(Fault, Scaled):
    """The score is the density of the standardised wait."""

    caught_by = "nll-has-the-wait-density"
    cause = "the time scale"

    def score(self, state: Floats, waits: Floats, places: Floats) -> Floats:
        return super().score(state, waits, places) + float(np.log(self.time_scale))


@only("log_prob")
class ScoredAfterUpdate(Fault, Scaled):
    """An event is scored from the state that has already read it."""

    caught_by = "nll-integrates-to-one"
    cause = "its own target"

    def score(self, state: Floats, waits: Floats, places: Floats) -> Floats:
        return super().score(self.advance(state, waits, places), waits, places)


@only("log_prob")
class StandardisedScore(Fault, Scaled):
    """The score of standardised waits and places is reported as raw."""

    caught_by = "nll-integrates-to-one"
    cause = "standardising is missing"

    def score(self, state: Floats, waits: Floats, places: Floats) -> Floats:
        log_scale = float(np.log(self.time_scale * AREA))
        return super().score(state, waits, places) + log_scale


@only("log_prob")
class SpatialScoreAlone(Fault, Scaled):
    """The wait never enters the score, so the mass grows without end."""

    caught_by = "nll-integrates-to-one"
    cause = "wait"

    def score(self, state: Floats, waits: Floats, places: Floats) -> Floats:
        return self.places(state, waits).log_density(places[:, None])[:, 0]


@only("log_prob")
class BoundCalledExact(Fault, Scaled):
    """A variational bound, some 0.05 nats loose, is declared an exact likelihood."""

    caught_by = "nll-integrates-to-one"
    cause = "bound"
    outcome = "inconclusive"

    def score(self, state: Floats, waits: Floats, places: Floats) -> Floats:
        return super().score(state, waits, places) - 0.05 * (1 + state[:, 1] ** 2)


@only("log_prob")
class DefectiveWithExcess(Fault, Rmtpp):
    """The compensator is halved, and `defective` is no excuse for a mass above 1."""

    caught_by = "nll-integrates-to-one"
    cause = "excess"

    def compensator(self, state: Floats, tau: Floats) -> Floats:
        return super().compensator(state, tau) / 2


@only("log_prob")
class ChunkSeam(Fault, Scaled):
    """Targets 48, 96 and so on open a chunk, and lose 7% of their compensator."""

    caught_by = "nll-integrates-to-one"

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        scores = super().log_prob(sequences)
        for each, sequence in zip(scores, sequences, strict=True):
            for i in range(48, len(sequence), 48):
                wait = np.diff(sequence.times[None, i - 1 : i + 1])
                each[i] += (
                    0.07 * self.compensator(self.encode(Contexts.of([sequence[:i]])), wait)[0, 0]
                )
        return scores


@only("log_prob")
class RateRaisedInBursts(Fault, Scaled):
    """After a gap under 1% of the mean, the rate is raised by 8% and the compensator is not."""

    caught_by = "nll-integrates-to-one"

    def log_prob(self, sequences: Sequence[EventSequence]) -> list[Floats]:
        scores = super().log_prob(sequences)
        for each, sequence in zip(scores, sequences, strict=True):
            each[2:] += np.log(1.08) * (np.diff(sequence.times)[:-1] < 0.01 * self.time_scale)
        return scores


@only("log_prob")
class GateUnnormalised(Fault, Scaled):
    """After a run of events to the west, a fifth of all histories, the mass is 1.05."""

    caught_by = "nll-integrates-to-one"

    def score(self, state: Floats, waits: Floats, places: Floats) -> Floats:
        return np.asarray(
            super().score(state, waits, places) + np.log(1.05) * (state[:, 1] < -0.45)
        )


class WaitBinNormaliser(Fault, Scaled):
    """For waits of 2.2 to 2.9 mean gaps the spatial mass is 1.015, on every route alike."""

    caught_by = "spatial-density-integrates-to-one"

    def places(self, state: Floats, tau: Floats) -> Distribution:
        in_bin = abs(tau[:, None] / self.time_scale - 2.55) < 0.35
        return Weighted(super().places(state, tau), np.where(in_bin, 1.015, 1))
