"""False alarms and power of the interval on one catalogue.

Run: python benchmarks/aftershocks.py [TRIALS]

The catalogues are from a temporal ETAS model. Its Omori law is a sum of exponentials, so that a
likelihood takes linear time.
"""

import sys

import numba
import numpy as np
from scipy.optimize import brentq
from scipy.stats import t as student

from stppcheck import paired_comparison

RATES = np.geomspace(1e-3, 100, 11)  # of the exponentials, per day
BETA, LARGEST = np.log(10), 5.5  # magnitudes above the cut are exponential, up to the largest
P, HISTORY = 1.15, 1000
CATALOGUES = {  # background rate, branching ratio, productivity exponent, days of testing
    "two calm years": (1.0, 0.6, 1.2, 730),
    "two bursty years": (0.7, 0.85, 2.0, 730),
    "90 bursty days": (1.0, 0.8, 1.8, 90),
}


def omori(p):
    weights = RATES ** (p - 1) * np.exp(-0.01 * RATES)
    return weights / weights.sum()


def productivity(magnitudes, branching, alpha):
    mean = BETA / (BETA - alpha) * np.expm1((alpha - BETA) * LARGEST) / np.expm1(-BETA * LARGEST)
    return branching * np.exp(alpha * magnitudes) / mean


def simulate(rng, background, branching, alpha, days):
    """Times, magnitudes, and a normal number that each family of aftershocks shares."""
    times = rng.uniform(-HISTORY, days, rng.poisson(background * (HISTORY + days)))
    family, generations = rng.normal(size=len(times)), []
    while len(times):
        magnitudes = -np.log1p(rng.random(len(times)) * np.expm1(-BETA * LARGEST)) / BETA
        generations.append((times, magnitudes, family))
        children = rng.poisson(productivity(magnitudes, branching, alpha))
        times, family = np.repeat(times, children), np.repeat(family, children)
        times = times + rng.exponential(1 / rng.choice(RATES, len(times), p=omori(P)))
        times, family = times[times < days], family[times < days]
    events = np.hstack(generations)
    return events[:, np.argsort(events[0])]


@numba.njit
def triggered(times, productivities, weights):
    """The triggered intensity at each event, and its integral over the wait before it."""
    pending, found = np.zeros(len(RATES)), np.zeros((2, len(times)))
    for i in range(1, len(times)):
        for j, rate in enumerate(RATES):
            before = pending[j] + productivities[i - 1] * weights[j]
            pending[j] = before * np.exp(-rate * (times[i] - times[i - 1]))
            found[0, i] += rate * pending[j]
            found[1, i] += before - pending[j]
    return found


def pairs(rng, catalogues, background, branching, alpha):
    """For each pair of models, the difference of their NLLs at every catalogue's test events."""
    times, _, family = np.hstack(catalogues)
    tested = times >= 0
    waits = np.diff(times, prepend=0)[tested]

    def model(alpha=alpha, p=P):
        parts = [
            triggered(t, productivity(m, branching, alpha), omori(p)) for t, m, _ in catalogues
        ]
        intensity, compensator = np.hstack(parts)[:, tested]
        return lambda mu=1, k=1: (
            mu * background * waits + k * compensator - np.log(mu * background + k * intensity)
        )

    def equalled(nll, other, low, high):
        """Less the model `other(x)` whose mean NLL over all the catalogues is the same."""
        return nll - other(brentq(lambda x: (nll - other(x)).mean(), low, high, xtol=1e-5))

    truth, steep, flat = model(), model(p=1.3)(), model(alpha=alpha - 0.5)()
    # Places lie about a centre that each family shares. One model is 0.3 off it, the other −0.3.
    places = family[tested] + rng.normal(size=tested.sum())
    return {
        "equal: too productive, too little": equalled(truth(k=1.3), lambda k: truth(k=k), 0.1, 1),
        "equal: decay too steep, too productive": equalled(steep, lambda k: truth(k=k), 1, 5),
        "equal: each suits other families": ((places + 0.3) ** 2 - (places - 0.3) ** 2) / 2,
        "equal only through the largest events": equalled(flat, truth, 1, 30),
        "Poisson, against the truth": truth(mu=1 / (1 - branching), k=0) - truth(),
        "30% too productive, against the truth": truth(k=1.3) - truth(),
    }


def t_on_blocks(gaps, block):
    """The jackknife t test, with the blocks as clusters."""
    totals, sizes = np.bincount(block, gaps), np.bincount(block)
    others = ((totals.sum() - totals) / (len(gaps) - sizes))[sizes > 0]
    error = np.sqrt(len(others) - 1) * others.std()
    return abs(gaps.mean()) > student.isf(0.025, len(others) - 1) * error


def shares_resolved(rng, all_gaps, all_times):
    found = [
        (
            paired_comparison(gaps, 0 * gaps, 0 * gaps, rng, times).resolved,
            t_on_blocks(gaps, ((times - times[0]) / np.ptp(times) * 11.999).astype(int)),
            t_on_blocks(gaps, np.arange(len(gaps)) * 12 // len(gaps)),
        )
        for gaps, times in zip(all_gaps, all_times, strict=True)
    ]
    return np.mean(found, axis=0)


def study(rng, trials):
    print(
        f"Called different, of {trials} catalogues: ours; t on 12 equal spans; t on 12 equal counts"
    )
    for name, (*truth, days) in CATALOGUES.items():
        catalogues = [simulate(rng, *truth, days) for _ in range(trials)]
        times = [each[0, each[0] >= 0] for each in catalogues]
        counts = list(map(len, times))
        print(f"{name}: median {np.median(counts):.0f} events, at most {max(counts)}")
        for pair, gaps in pairs(rng, catalogues, *truth).items():
            shares = shares_resolved(rng, np.split(gaps, np.cumsum(counts)[:-1]), times)
            print(f"  {pair:40}", *(f"{each:7.1%}" for each in shares))


if __name__ == "__main__":
    study(np.random.default_rng(1), int(sys.argv[1]) if sys.argv[1:] else 1000)
