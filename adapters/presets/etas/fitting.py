"""Maximum likelihood: Σ log λ over the watched events, less the integral of λ over the watch."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np
from scipy.optimize import LinearConstraint, minimize
from scipy.spatial import KDTree
from scipy.special import digamma

from stppcheck.adapters.presets.etas.omori import MOST_P
from stppcheck.adapters.presets.etas.triggering import MOST_TAIL, Kernel, Triggering
from stppcheck.adapters.presets.events import Watched
from stppcheck.reference_impl.batches import spread
from stppcheck.spec.contract import Bools, Floats, Ints

NAMES = ("rate", *Kernel._fields)
# The others are searched as logarithms.
LINEAR = np.isin(NAMES, ("alpha", "gamma"))
# log λ is summed over at most this many evenly spread events. With k parameters and m of the n
# events, the expected loss against the full maximum is k (1/m − 1/n) / 2 nats an event.
MOST_TARGETS = 50_000
# The search begins on about this many, and goes on with four times as many each round.
FIRST_TARGETS = 1000
# A round ends when a step gains less than this, in nats a target.
CONVERGED = 1e-6
MAX_STEPS = 300
DIFFERENCE = 1e-7


@dataclass(frozen=True)
class Likelihood:
    """`log_background` is the background's log-density at each event's place."""

    data: Watched
    places: Floats
    excess: Floats
    log_background: Floats

    def at(self, theta: Floats, targets: Ints) -> tuple[float, Floats, Floats]:
        """The log-likelihood of the events thinned to `targets`, its gradient and information."""
        rate, kernel = _parameters(theta)
        triggered = self._triggering(kernel).moments(self.data.first[targets], targets)
        background = rate * np.exp(self.log_background[targets])
        intensity = (background + triggered[:, 0]).clip(min=np.finfo(np.float64).tiny)
        one, m, age, late, delay, distance, far, far_m = triggered.T
        half = self.places.shape[1] / 2
        falloff = half + kernel.tail
        slopes = {
            "rate": background,
            "productivity": one,
            "alpha": m,
            "c": kernel.p * late,
            "p": -kernel.p * delay,
            "taper": age / kernel.taper,
            "spread": 2 * (falloff * far - half * one),
            "gamma": falloff * far_m - half * m,
            "tail": kernel.tail * ((digamma(falloff) - digamma(kernel.tail)) * one - distance),
        }
        # The sums in time alone are cheap, and are differentiated numerically.
        here, changes = self._in_time(theta), np.zeros((len(NAMES), 2))
        for k in map(NAMES.index, ("alpha", "c", "p", "taper")):
            changes[k] = self._in_time(theta + DIFFERENCE * np.eye(len(NAMES))[k]) - here
        expected_slopes, log_mass_slopes = changes.T / DIFFERENCE
        expected_slopes[:2] = rate * self.data.duration, here[0]
        scores = np.column_stack([slopes[name] for name in NAMES]) - np.outer(one, log_mass_slopes)
        scores /= intensity[:, None]
        share = len(targets) / self.data.scored.sum()
        value = np.log(intensity).sum() - share * expected_slopes[:2].sum()
        return float(value), scores.sum(axis=0) - share * expected_slopes, scores.T @ scores

    def _triggering(self, kernel: Kernel) -> Triggering:
        return Triggering(kernel, self.data.times, self.places, self.excess)

    def _in_time(self, theta: Floats) -> Floats:
        """The expected number of offspring, and the log of the Omori law's mass."""
        kernel = _parameters(theta)[1]
        expected = self._triggering(kernel).expected(self.data).sum()
        return np.array([expected, np.log(kernel.omori.mass())])

    def ranges(self, beta: float) -> dict[str, Sequence[float]]:
        """Each parameter's least value, those to start from, and its greatest value."""
        duration, count = self.data.duration, self.data.scored.sum()
        gap, gaps = duration / count, np.diff(self.data.times)
        least_gap = gaps[(gaps > 0) & (np.diff(self.data.owner) == 0)].min(initial=gap)
        closest, typical, size = _distances(self.places)
        return {
            "rate": (1e-3 / duration, 0.5 / gap, 2 / gap),
            "productivity": (1e-6, 0.3, 100),
            "alpha": (0, beta / 2, 2 * beta),
            "c": (least_gap / 10, max(gap / 100, least_gap), gap, duration),
            "p": (0.05, 1.1, MOST_P),
            "taper": (least_gap, max(duration / 4, least_gap), 100 * duration),
            # Repeated places would otherwise reward an ever narrower kernel.
            "spread": (closest / 2, *np.geomspace(typical, max(size / 4, typical), 3), 10 * size),
            "gamma": (0, beta / 4, 2 * beta),
            "tail": (0.2, 1, MOST_TAIL),
        }


def maximise(
    likelihood: Likelihood, beta: float, values: Mapping[str, float], free: Collection[str]
) -> dict[str, float]:
    """The best values of the `free` parameters, with the others at these `values`."""
    found, moves = likelihood.ranges(beta), np.isin(NAMES, list(free))
    ranges = [found[name] if name in free else [values[name]] * 3 for name in NAMES]
    low, high = (_theta([each[end] for each in ranges]) for end in (0, -1))
    scored = np.flatnonzero(likelihood.data.scored)
    most = min(len(scored), MOST_TARGETS)
    rounds = max(round(np.log(most / FIRST_TARGETS) / np.log(4)), 0)
    samples = [scored[spread(len(scored), most // 4**k)] for k in range(rounds, -1, -1)]
    starts = map(_theta, product(*(each[1:-1] for each in ranges)))
    theta = max(starts, key=lambda each: likelihood.at(each, samples[0])[0])
    # A taper that moved at once could take the part of c, and stay there.
    if (first := moves & np.not_equal(NAMES, "taper")).any():
        theta = _climb(likelihood, samples[0], theta, low, high, first)
    for targets in samples:
        theta = _climb(likelihood, targets, theta, low, high, moves)
    rate, kernel = _parameters(theta)
    # exp(log(x)) may round to just beyond x.
    best = zip(NAMES, (rate, *kernel), ranges, strict=True)
    return {name: float(min(each, ends[-1])) for name, each, ends in best if name in free}


def _climb(
    likelihood: Likelihood, targets: Ints, start: Floats, low: Floats, high: Floats, moves: Bools
) -> Floats:
    """Quasi-Newton steps, in coordinates in which the information at the start is the identity."""

    @lru_cache(maxsize=1)
    def at(*theta: float) -> tuple[float, Floats, Floats]:
        return likelihood.at(np.clip(theta, low, high), targets)

    # The added identity keeps the steps modest where the data says nothing.
    information = (at(*start)[2] + np.eye(len(start)))[moves][:, moves]
    axes = np.eye(len(start))[:, moves] @ np.linalg.inv(np.linalg.cholesky(information)).T

    def loss(step: Floats) -> tuple[float, Floats]:
        value, gradient, _ = at(*(start + axes @ step))
        return -value, -gradient @ axes

    limits = LinearConstraint(axes[moves], (low - start)[moves], (high - start)[moves])
    options = {"ftol": CONVERGED * len(targets), "maxiter": MAX_STEPS}
    found = minimize(
        loss, np.zeros(moves.sum()), jac=True, method="SLSQP", constraints=limits, options=options
    )
    return np.asarray(np.clip(start + axes @ found.x, low, high))


def _theta(values: Sequence[float]) -> Floats:
    return np.log(values, out=np.array(values, dtype=np.float64), where=~LINEAR)


def _parameters(theta: Floats) -> tuple[float, Kernel]:
    rate, *others = np.exp(theta, out=theta.copy(), where=~LINEAR).tolist()
    return rate, Kernel(*others)


def _distances(places: Floats) -> tuple[float, float, float]:
    """From a place to the nearest other one, the first percentile and the median; and the range."""
    distinct = np.unique(places, axis=0) if places.size else places[:0]
    if len(distinct) < 2:
        return 1.0, 1.0, 1.0
    nearest = KDTree(distinct).query(distinct, k=2)[0][:, 1]
    closest, typical = np.quantile(nearest, [0.01, 0.5])
    return closest, typical, np.ptp(distinct, axis=0).max()
