"""Draws that each have the right law, but depend on one another."""

import numpy as np
from numpy.random import Generator
from scipy.special import ndtr

from stppcheck.adapters.faults.parts import Draws, Fault, Scaled, only
from stppcheck.adapters.presets.places import Gaussians
from stppcheck.spec.contract import Contexts, Floats


@only("sample_next")
class SharedProposals(Fault, Scaled):
    """All of a context's draws thin one set of proposal times."""

    caught_by = "draws-are-independent"
    cause = "shared"

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        proposals = rng.standard_exponential((len(state), 200)).cumsum(axis=1) / 5
        accepted = np.minimum(rng.geometric(1 / 5, (len(state), n)), 200) - 1
        return self.invert_compensator(state, np.take_along_axis(proposals, accepted, axis=1))


@only("sample_next")
class NoiseSharedByContexts(Fault, Scaled):
    """One row of noise is broadcast over the batch."""

    caught_by = "draws-are-independent"
    cause = "shared"

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        return self.invert_compensator(state, rng.standard_exponential((1, n)))


@only("sample_next")
class StratifiedDraws(Fault, Scaled):
    """Each of n draws takes its own n-th of the law, which flatters a fair score."""

    caught_by = "draws-are-independent"
    cause = "stratified"

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        shares = (np.arange(n) + rng.random((len(state), n))) / n
        return self.invert_compensator(state, -np.log1p(-rng.permuted(shares, axis=1)))


@only("sample_next")
class StickyChain(Fault, Scaled):
    """Draws are successive states of a Markov chain that stays put one time in ten."""

    caught_by = "draws-are-independent"
    cause = "chained"

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        moves = np.where(rng.random((len(state), n)) < 0.9, np.arange(n), 0)
        latest = np.maximum.accumulate(moves, axis=1)
        return np.take_along_axis(super().draw_waits(state, n, rng), latest, axis=1)


@only("sample_next")
class StratifiedInBlocks(Fault, Scaled):
    """The waits of each 64 draws are stratified, and then all are shuffled."""

    caught_by = "draws-are-independent"

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        shares, full = rng.random((len(state), n)), n - n % 64
        shares[:, :full] = (shares[:, :full] + np.arange(full) % 64) / 64
        return self.invert_compensator(state, -np.log1p(-rng.permuted(shares, axis=1)))


@only("sample_next")
class NoiseSlicesOverlap(Fault, Scaled):
    """The noise of one draw's x is the noise of the next draw's wait."""

    caught_by = "draws-are-independent"

    def draw_next(self, state: Floats, n: int, rng: Generator) -> Draws:
        shared = rng.standard_normal((len(state), n + 1))
        waits = self.invert_compensator(state, -np.log(ndtr(shared[:, :-1])))
        law = self.places(state.repeat(n, axis=0), waits.ravel())
        assert isinstance(law, Gaussians)
        centres, spreads = law.pick(np.arange(waits.size), rng)
        noise = np.column_stack([shared[:, 1:].ravel(), rng.standard_normal(waits.size)])
        return waits, (centres + spreads * noise).reshape(len(state), n, 2)


@only("sample_next")
class PlaceStreamRestarts(Fault, Scaled):
    """Places come from the seed of `rng` and not from its state, so calls share their noise."""

    caught_by = "draws-are-independent"

    def draw_places(self, state: Floats, waits: Floats, rng: Generator) -> Floats:
        child = np.random.default_rng(rng.bit_generator.seed_seq.generate_state(6))
        return super().draw_places(state, waits, child)


@only("sample_next")
class LatentSharedByDraws(Fault, Scaled):
    """A latent 10% jitter of the wait's scale is drawn once for a context, not for each draw."""

    caught_by = "draws-are-independent"

    def draw_waits(self, state: Floats, n: int, rng: Generator) -> Floats:
        return super().draw_waits(state, n, rng) * rng.lognormal(0, 0.1, (len(state), 1))


class SampleSpaceRowsPaired(Fault, Scaled):
    """In sample_space, rows 2k and 2k + 1 share their noise."""

    caught_by = "draws-are-independent"

    def sample_space(self, contexts: Contexts, tau: Floats, n: int, rng: Generator) -> Draws:
        places, log_density = np.empty((len(tau), n, 2)), np.empty((len(tau), n))
        state, seed = self.encode(contexts), int(rng.integers(2**62))
        for r in range(len(tau)):
            law, noise = self.places(state[[r]], tau[[r]]), np.random.default_rng([seed, r // 2])
            places[[r]], log_density[[r]] = law.draw_tracked(1, n, noise)
        return places, log_density
