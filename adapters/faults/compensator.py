"""Compensators that are not the integral of the intensity."""

import numpy as np

from stppcheck.adapters.faults.parts import Fault, Scaled, only
from stppcheck.adapters.presets.etas import Etas
from stppcheck.adapters.presets.events import Past
from stppcheck.adapters.presets.hawkes import GivenHawkes
from stppcheck.adapters.presets.quadrature import Quadrature
from stppcheck.adapters.presets.rmtpp import Rmtpp
from stppcheck.adapters.presets.windowed import Windowed
from stppcheck.spec.contract import Contexts, Floats


class StartsAboveZero(Fault, Scaled):
    """A learned compensator ends in a softplus, and its value at 0 is not subtracted."""

    caught_by = "compensator-starts-at-zero"
    cause = "subtract"

    def compensator(self, state: Floats, tau: Floats) -> Floats:
        return super().compensator(state, tau) + float(np.logaddexp(0, -9))


@only("cumulative_hazard")
class DipsOnce(Fault, Scaled):
    """A learned compensator is not held monotone, and falls for a short while."""

    caught_by = "compensator-never-falls"
    cause = "monotone"

    def compensator(self, state: Floats, tau: Floats) -> Floats:
        compensators = super().compensator(state, tau)
        return compensators - 0.3 * np.exp(-(((compensators - 2) / 0.2) ** 2))


class CompensatorInRawTime(Fault, Scaled):
    """The standardised rate is multiplied by the raw wait."""

    caught_by = "compensator-integrates-intensity"
    cause = "ratio is 45"

    def compensator(self, state: Floats, tau: Floats) -> Floats:
        return super().compensator(state, tau * self.time_scale)


class CompensatorWithoutBackground(Fault, GivenHawkes):
    """Only the triggered part is integrated."""

    caught_by = "compensator-integrates-intensity"
    cause = "background"

    def compensator(self, state: Past, tau: Floats) -> Floats:
        return self.triggered_compensator(state, tau)


class GradientOfBatchMean(Fault, Scaled):
    """The intensity is the gradient of the batch's mean compensator, not of its sum."""

    caught_by = "compensator-integrates-intensity"
    cause = "batch"

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        return super().ground_intensity(contexts, tau) / len(contexts)


class DensityForIntensity(Fault, GivenHawkes):
    """The density of the wait is returned as its intensity."""

    caught_by = "compensator-integrates-intensity"
    cause = "density"

    def ground_intensity(self, contexts: Contexts, tau: Floats) -> Floats:
        survival = np.exp(-self.cumulative_hazard(contexts, tau))
        return super().ground_intensity(contexts, tau) * survival


class EndsWeighedFully(Fault, Quadrature):
    """The mean of 8 evenly spaced nodes, both ends included, stands for the integral."""

    caught_by = "compensator-integrates-intensity"
    cause = "too coarse"

    def rule(self) -> tuple[Floats, Floats]:
        return np.linspace(0, 1, self.panels), np.full(self.panels, 1 / self.panels)


class FixedNodesOnOmori(Fault, Etas):
    """A 32-node Gauss rule is called exact, and misses the kernel's spike."""

    caught_by = "compensator-integrates-intensity"
    cause = "too coarse"

    def cumulative_hazard(self, contexts: Contexts, tau: Floats) -> Floats:
        nodes, weights = np.polynomial.legendre.leggauss(32)
        rates = [self.ground_intensity(contexts, tau * (1 + node) / 2) for node in nodes]
        return np.asarray(tau * np.average(rates, axis=0, weights=weights))


class CompensatorClamped(Fault, Scaled):
    """The compensator is held at 50, so that exp(−Λ) cannot underflow."""

    caught_by = "compensator-integrates-intensity"
    cause = "held near 50"

    def compensator(self, state: Floats, tau: Floats) -> Floats:
        return np.minimum(super().compensator(state, tau), 50)


class InvertsWrongCompensator(Fault, Scaled):
    """The compensator is 10% high, and the sampler inverts it, so its own draws look uniform."""

    caught_by = "pit-is-uniform"
    cause = "different processes"

    def compensator(self, state: Floats, tau: Floats) -> Floats:
        return 1.1 * super().compensator(state, tau)

    def invert_compensator(self, state: Floats, compensators: Floats) -> Floats:
        return super().invert_compensator(state, compensators / 1.1)


class LevelsOffUndeclared(Fault, Rmtpp):
    """The compensator levels off, and the preset does not say so."""

    caught_by = "defective-is-declared"
    cause = "defective = True"
    defective = False


class ProperButDeclaredDefective(Fault, GivenHawkes):
    """A proper law claims to be defective, which would excuse missing mass."""

    caught_by = "defective-is-declared"
    cause = "defective = False"
    defective = True


class FirstFullWindow(Fault, Windowed):
    """With exactly 21 events, as the window first slides, a float32 compensator is 0.4% high."""

    caught_by = "compensator-integrates-intensity"

    def cumulative_hazard(self, contexts: Contexts, tau: Floats) -> Floats:
        factors = np.where(contexts.last == self.memory, 1.004, 1)
        return super().cumulative_hazard(contexts, tau) * factors[:, None]


@only("log_prob", "sample_next", "ground_intensity", "cumulative_hazard")
class QuadratureErrorsCancel(Fault, Quadrature):
    """The rule is 12% high after some histories and 12% low after the others."""

    caught_by = "nll-is-unbiased"

    def compensator(self, state: Floats, tau: Floats) -> Floats:
        return np.asarray(
            super().compensator(state, tau) * (1 + 0.12 * np.sign(state[:, 1:2] - 0.2))
        )
