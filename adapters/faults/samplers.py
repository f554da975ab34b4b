"""Samplers that do not follow their own density."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.faults.parts import Draws, Fault, Scaled, only
from stppcheck.adapters.presets.etas import Etas
from stppcheck.adapters.presets.events import Past
from stppcheck.adapters.presets.hawkes import GivenHawkes
from stppcheck.adapters.presets.places import Gaussians
from stppcheck.adapters.presets.quadrature import Quadrature
from stppcheck.adapters.presets.rmtpp import Rmtpp
from stppcheck.adapters.presets.wave import Wave
from stppcheck.spec.contract import Contexts, Floats


class ThinningWithoutAccumulation(Fault, Quadrature):
    """Proposal gaps are taken for arrival times."""

    caught_by = "waits-follow-the-density"
    cause = "thinning"

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        ceiling, waits = self.ceiling(state)[:, None], np.full((len(state), n), np.nan)
        while (pending := np.isnan(waits)).any():
            gaps = rng.standard_exponential(waits.shape) / ceiling
            accepted = rng.random(waits.shape) * ceiling < np.exp(self.log_rate(state, gaps))
            waits = np.where(pending & accepted, gaps, waits)
        return waits


class ThinningBoundLow(Fault, Quadrature):
    """The envelope is probed a little after the last event, and so misses the peak."""

    caught_by = "waits-follow-the-density"
    cause = "thinning"

    def ceiling(self, state: Floats) -> Floats:
        return np.exp(self.log_rate(state, np.full((len(state), 1), self.time_scale / 4)))[:, 0]


class WaitsInStandardUnits(Fault, Scaled):
    """Drawn waits are never scaled back to raw time."""

    caught_by = "waits-follow-the-density"
    cause = "unit"

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        return super().draw_waits(state, n, rng) / self.time_scale


@only("log_prob", "sample_next")
class TailRedrawn(Fault, Scaled):
    """Waits in the last 1% of the law are drawn again, which leaves no pile-up."""

    caught_by = "waits-follow-the-density"
    cause = "tail"

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        return self.invert_compensator(state, -np.log1p(-0.99 * rng.random((len(state), n))))


class AlwaysAnEvent(Fault, Rmtpp):
    """A defective law is sampled given that an event comes."""

    caught_by = "waits-follow-the-density"
    cause = "no further event"

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        shares = rng.random((len(state), n)) * -np.expm1(-self.total_compensator(state))
        return self.invert_compensator(state, -np.log1p(-shares))


class IntensityFrozen(Fault, GivenHawkes):
    """The wait is exponential at the intensity just after the last event."""

    caught_by = "crps-exact-matches-sampled"
    cause = "different laws"

    def draw_waits(self, state: Past, n: int, rng: Generator) -> Floats:
        rates = np.exp(self.log_rate(state, np.zeros((len(state), 1))))
        return rng.standard_exponential((len(state), n)) / rates


class PlacesForAnotherWait(Fault, Scaled):
    """Waits and places each have the right law, but are drawn independently."""

    caught_by = "places-follow-the-density"
    cause = "another wait"

    def draw_places(self, state: Floats, waits: Floats, rng: Generator) -> Floats:
        return super().draw_places(state, self.draw_waits(state, waits.shape[1], rng), rng)


@only("log_prob", "sample_next")
class CooledPlaces(Fault, Scaled):
    """Places are drawn at a temperature of 0.9."""

    caught_by = "places-follow-the-density"
    cause = "spread"

    def draw_places(self, state: Floats, waits: Floats, rng: Generator) -> Floats:
        law = self.places(state.repeat(waits.shape[1], axis=0), waits.ravel())
        assert isinstance(law, Gaussians)
        cooled = replace(law, spreads=0.9 * law.spreads)
        return cooled.draw(np.arange(waits.size), rng).reshape(*waits.shape, 2)


class OneNoiseForBothAxes(Fault, GivenHawkes):
    """Offspring move by the same normal draw in x and y, so each margin is right."""

    caught_by = "places-follow-the-density"

    def scatter(self, log_weights: Floats, parents: Floats, ages: Floats) -> Gaussians:
        return Diagonal(log_weights, parents, np.array(self.spread))


class Diagonal(Gaussians):
    def offsets(self, count: int, rng: Generator) -> Floats:
        return rng.standard_normal((count, 1))


class TailIndexSlip(Fault, Etas):
    """Power-law offsets are drawn with a tail index a quarter too large."""

    caught_by = "places-follow-the-density"

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> Draws:
        return Etas.sample_next(replace(self, tail=1.25 * self.tail), contexts, n, rng)


class SampleSpaceIgnoresWait(Fault, Scaled):
    """Places are drawn for the mean gap, whatever wait is given."""

    caught_by = "conditional-places-follow-the-density"
    cause = "ignore the given wait"

    def sample_space(self, contexts: Contexts, tau: Floats, n: int, rng: Generator) -> Draws:
        places, _ = super().sample_space(contexts, np.full_like(tau, self.time_scale), n, rng)
        return places, self.spatial_log_density(contexts, tau, places)


class TrackedInStandardUnits(Fault, Scaled):
    """The density tracked while drawing lacks the last step, back to raw units."""

    caught_by = "tracked-density-matches-forward"
    cause = "Jacobian"

    def sample_space(self, contexts: Contexts, tau: Floats, n: int, rng: Generator) -> Draws:
        places, log_density = super().sample_space(contexts, tau, n, rng)
        return places, log_density + np.log(self.extent).sum()


class SlowSolvesBecomeNever(Fault, Rmtpp):
    """The latest finite waits, 0.5% of the law, are reported as "no further event"."""

    caught_by = "waits-follow-the-density"

    def invert_compensator(self, state: Floats, compensators: Floats) -> Floats:
        late = np.exp(-compensators) < np.exp(-self.total_compensator(state)) + 0.005
        return np.where(late, np.inf, super().invert_compensator(state, compensators))


class CornerRedrawn(Fault, Wave):
    """Draws in one corner, 0.7% of the box, are masked and drawn again uniformly."""

    caught_by = "places-follow-the-density"

    def draw_next(self, state: Past, n: int, rng: Generator) -> Draws:
        waits, places = super().draw_next(state, n, rng)
        masked = (places[..., 0] > 11 / 12) & (places[..., 1] < 1 / 12)
        places[masked] = rng.random((masked.sum(), 2))
        return waits, places


class ShortWaitTakenForUnset(Fault, Scaled):
    """Waits under 1.5% of the mean gap get the places of a typical wait."""

    caught_by = "places-follow-the-density"

    def draw_places(self, state: Floats, waits: Floats, rng: Generator) -> Floats:
        seen = np.where(waits < 0.015 * self.time_scale, self.time_scale, waits)
        return super().draw_places(state, seen, rng)
