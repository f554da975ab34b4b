"""A preset of one's own: log-normal waits, and places from one Gaussian."""

import numpy as np


class Renewal:
    def __init__(self):
        self.mean, self.sd = np.zeros(3), np.ones(3)

    def fit(self, train, rng):
        events = np.vstack([self._features(each) for each in train])
        self.mean, self.sd = events.mean(axis=0), events.std(axis=0)

    def log_prob(self, sequences):
        return [np.append(np.nan, self._log_density(self._features(each))) for each in sequences]

    def sample_next(self, contexts, n, rng):
        draws = rng.normal(self.mean, self.sd, (len(contexts), n, 3))
        return np.exp(draws[..., 0]), draws[..., 1:]

    def _features(self, sequence):
        return np.column_stack([np.log(np.diff(sequence.times)), sequence.locations[1:]])

    def _log_density(self, features):
        z = (features - self.mean) / self.sd
        normal = -(z**2) / 2 - np.log(self.sd * np.sqrt(2 * np.pi))
        # The last term is the Jacobian from log wait to wait.
        return normal.sum(axis=1) - features[:, 0]
