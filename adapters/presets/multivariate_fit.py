"""Maximum likelihood for `multivariate`, by expectation-maximisation.

There are N events of K types, B decays, and P pairs of a target and a parent.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.presets.events import Watched, ranges, recur
from stppcheck.spec.contract import Floats, Ints

MAX_PAIRS = 1_000_000
MAX_ROUNDS = 50
# A round leaps at most this many steps, and changes no logarithm by more than this.
MAX_LEAP, MAX_LOG_CHANGE = 10, 3
# In nats an event.
CONVERGED = 1e-6
# A forecast costs time in proportion to the memory 1 / decay.
MAX_MEMORY_IN_GAPS = 100
# The likelihood is unbounded as a decay closes on tied times, so the memory is at least this
# quantile of the gaps.
LEAST_MEMORY_QUANTILE = 0.01


@dataclass(frozen=True)
class Estimate:
    """Background `rates` (K,), `branching` (K, K), and the kernel's `decays` and `weights` (B,)."""

    rates: Floats
    branching: Floats
    decays: Floats
    weights: Floats

    @property
    def logs(self) -> Floats:
        values: Floats = np.concatenate([each.ravel() for each in vars(self).values()])
        return np.log(values)

    def with_logs(self, logs: Floats) -> "Estimate":
        ends = np.cumsum([each.size for each in vars(self).values()])
        rates, branching, decays, weights = np.split(np.exp(logs), ends[:-1])
        return Estimate(rates, branching.reshape(len(rates), -1), decays, weights / weights.sum())


def estimate(
    data: Watched, types: Ints, chances: Floats, max_decays: int, rng: Generator
) -> Estimate:
    """With as many decays as the Bayesian information criterion allows."""
    problem = _Problem(data, types, chances, rng)
    count, rate = len(problem.targets), data.rate
    branching = np.tile(chances / 2, (len(chances), 1))
    best, score = problem.maximum(
        Estimate(chances * rate / 2, branching, np.array([rate]), np.ones(1))
    )
    while len(best.decays) < max_decays:
        size = len(best.decays) + 1
        decays = np.geomspace(best.decays[0] / 3, best.decays[-1] * 3, size)
        start = replace(best, decays=decays, weights=np.full(size, 1 / size))
        richer, richer_score = problem.maximum(start)
        if richer_score - score <= np.log(count + 1) / count:
            break
        best, score = richer, richer_score
    return best


class _Problem:
    """A target's parents are the latest earlier event of each type, which stands for them all.

    If that makes too many pairs, the targets are a random `share` of the scored events.
    """

    def __init__(self, data: Watched, types: Ints, chances: Floats, rng: Generator) -> None:
        self.chances, self.rate, count = chances, data.rate, len(types)
        # Sorted by sequence, type and time, each type's events in a sequence form a run.
        order = np.lexsort((types, data.owner))
        goes_on = (np.diff(types[order]) == 0) & (np.diff(data.owner[order]) == 0)
        self.in_run = np.append(False, goes_on)
        self.gaps = np.where(self.in_run, np.diff(data.times[order], prepend=0), 0)
        self.types, self.early, self.late = (each[order] for each in (types, *data.ages))

        until = np.searchsorted(data.owner, data.owner[order], "right") - 1
        until[:-1][goes_on] = order[1:][goes_on]
        scored = np.flatnonzero(data.scored)
        affordable = MAX_PAIRS * count // max((until - order).sum(), 1)
        self.targets = np.sort(rng.permutation(scored)[:affordable])
        self.share, self.duration = len(self.targets) / len(scored), data.duration
        self.target_types = types[self.targets]

        low, high = np.searchsorted(self.targets, [order, until], "right")
        self.parent, self.target = np.repeat(np.arange(count), high - low), ranges(low, high - low)
        self.ages = data.times[self.targets][self.target] - data.times[order][self.parent]
        self.cell = self.types[self.parent] * len(chances) + self.target_types[self.target]

        waits = np.diff(data.times)[np.diff(data.owner) == 0]
        gap = 1 / data.rate
        least = np.quantile(np.append(waits[waits > 0], gap), LEAST_MEMORY_QUANTILE)
        self.decay_range = 1 / (MAX_MEMORY_IN_GAPS * gap), 1 / min(least, gap)

    def maximum(self, current: Estimate) -> tuple[Estimate, float]:
        """Each round extrapolates from two steps, as in Varadhan and Roland's SQUAREM."""
        previous = -np.inf
        for _ in range(MAX_ROUNDS):
            first, _ = self.improve(current)
            second, score = self.improve(first)
            if abs(score - previous) < CONVERGED:
                break
            start, middle, end = current.logs, first.logs, second.logs
            step, bend = middle - start, end - 2 * middle + start
            length = np.sqrt(step @ step / (bend @ bend + 1e-300)).clip(1, MAX_LEAP)
            leap = (2 * length * step + length**2 * bend).clip(-MAX_LOG_CHANGE, MAX_LOG_CHANGE)
            third, leap_score = self.improve(current.with_logs(start + leap))
            current, previous = third if leap_score >= score else second, score
        return second, score

    def improve(self, now: Estimate) -> tuple[Estimate, float]:
        """One step. Also returns the log-likelihood an event before it."""
        size, decays, weights = len(self.chances), now.decays, now.weights
        kernels, mean_ages = np.stack([self.kernel(each) for each in decays], axis=1)
        terms = kernels * weights[:, None] * now.branching.take(self.cell)
        background = now.rates[self.target_types]
        intensities = background + np.bincount(self.target, terms.sum(axis=0), len(background))
        early, late = (np.exp(-decays[:, None] * each) for each in (self.early, self.late))
        masses, watched = self.share * (early - late), self.share * self.duration
        offspring = now.branching.sum(axis=1)[self.types]
        compensator = now.rates.sum() * watched + weights @ masses @ offspring
        score = (np.log(intensities).sum() - compensator) / len(intensities)

        # The expected numbers of background events and of children, as the targets are explained.
        terms /= intensities[self.target]
        immigrants = np.bincount(self.target_types, background / intensities, size)
        children = terms.sum(axis=1) + np.finfo(np.float64).eps
        counts = np.bincount(self.cell, terms.sum(axis=0), size**2).reshape(size, size)
        exposures = np.bincount(self.types, weights @ masses, size)
        # K pseudo-parents of each type have the average offspring. Otherwise a pair of types that
        # was seen once is certain, and one that was never seen is impossible.
        average = self.chances * children.sum() / (exposures.sum() + size)
        branching = (counts + size * average) / (exposures + size)[:, None]
        # A type's background is its rate in all the data, times the share of immigrants among its
        # targets and one average target.
        seen = np.bincount(self.target_types, minlength=size)
        rates = self.rate * self.chances * (immigrants + immigrants.sum() / seen.sum()) / (seen + 1)

        censored = self.share * weights * ((self.late * late - self.early * early) @ offspring)
        delays = (terms * mean_ages).sum(axis=1) + censored
        decays = (children / np.maximum(delays, children / self.decay_range[1])).clip(
            *self.decay_range
        )
        weights = children / (masses @ offspring + np.finfo(np.float64).eps)
        return Estimate(rates, branching, decays, weights / weights.sum()), float(score)

    def kernel(self, decay: float) -> tuple[Floats, Floats]:
        """For each pair, Σ β exp(−β age) over the parent's run, and the mean age so weighted."""
        kept = np.where(self.in_run, np.exp(-decay * self.gaps), 0)
        total = recur(kept, np.ones((len(kept), 1)))[:, 0]
        aged = recur(kept, (self.gaps * (total - 1))[:, None])[:, 0]
        kernel = decay * np.exp(-decay * self.ages) * total[self.parent]
        return kernel, self.ages + (aged / total)[self.parent]
