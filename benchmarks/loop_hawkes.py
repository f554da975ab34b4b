"""A textbook Hawkes process, as a first adapter is written: Python loops over histories and events.

NumPy serves only for the waits, points or draws of one history.
"""

import numpy as np

RATE, BRANCHING, DECAY = 0.4, 0.6, 2.5
CENTRE, BACKGROUND_SPREAD, SPREAD = np.array([0.5, 0.5]), 0.3, 0.1


def log_gaussian(offsets, spread):
    return -(offsets**2).sum(axis=-1) / (2 * spread**2) - np.log(2 * np.pi * spread**2)


def to_come(history):
    """Each event's expected number of offspring after the last event."""
    return BRANCHING * np.exp(-DECAY * (history.times[-1] - history.times))


def intensity(history, tau):
    return RATE + to_come(history).sum() * DECAY * np.exp(-DECAY * tau)


def compensator(history, tau):
    return RATE * tau - to_come(history).sum() * np.expm1(-DECAY * tau)


def log_joint(history, tau, points):
    ages = history.times[-1] - history.times + tau
    background = np.log(RATE) + log_gaussian(points - CENTRE, BACKGROUND_SPREAD)
    triggered = log_gaussian(points[:, None] - history.locations, SPREAD) - DECAY * ages
    total = np.log(BRANCHING * DECAY) + np.logaddexp.reduce(triggered, axis=1)
    return np.logaddexp(background, total)


def draw(history, n, rng):
    """Waits by thinning under the intensity at the last proposal, then each one's parent."""
    waits, pending = np.zeros(n), np.arange(n)
    while len(pending):
        bound = intensity(history, waits[pending])
        waits[pending] += rng.exponential(1 / bound)
        pending = pending[rng.random(len(pending)) * bound > intensity(history, waits[pending])]
    weights = to_come(history)
    parents = history.locations[rng.choice(len(history), n, p=weights / weights.sum())]
    fresh = (rng.random(n) * intensity(history, waits) < RATE)[:, None]
    centres, spreads = np.where(fresh, CENTRE, parents), np.where(fresh, BACKGROUND_SPREAD, SPREAD)
    return waits, rng.normal(centres, spreads)


class LoopHawkes:
    def log_prob(self, sequences):
        scores = [np.zeros(len(each)) for each in sequences]
        for score, sequence in zip(scores, sequences, strict=True):
            for i in range(1, len(sequence)):
                history, wait = sequence[:i], sequence.times[i] - sequence.times[i - 1]
                score[i] = log_joint(history, wait, sequence.locations[i : i + 1])[0]
                score[i] -= compensator(history, wait)
        return scores

    def ground_intensity(self, contexts, tau):
        return [intensity(history, tau[r]) for r, history in enumerate(contexts)]

    def cumulative_hazard(self, contexts, tau):
        return [compensator(history, tau[r]) for r, history in enumerate(contexts)]

    def spatial_log_density(self, contexts, tau, points):
        return [
            log_joint(history, tau[r], points[r]) - np.log(intensity(history, tau[r]))
            for r, history in enumerate(contexts)
        ]

    def sample_next(self, contexts, n, rng):
        waits, places = zip(*(draw(history, n, rng) for history in contexts), strict=True)
        return np.array(waits), np.array(places)
