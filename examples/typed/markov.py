"""A sound submission: after an event of type j, events of type k come at the rate[j, k]."""

import numpy as np


class Markov:
    dimensions = 0
    marks = {"type": 3}

    def fit(self, train, rng):
        counts, exposure = np.full((3, 3), 0.5), np.zeros(3)
        for each in train:
            types = each.marks["type"]
            np.add.at(counts, (types[:-1], types[1:]), 1)
            np.add.at(exposure, types[:-1], np.diff(each.times))
        self.rate = counts / exposure[:, None]

    def log_prob(self, sequences):
        scores = []
        for each in sequences:
            last, following = each.marks["type"][:-1], each.marks["type"][1:]
            compensator = self.compensator(last, following, np.diff(each.times))
            scores.append(np.append(np.nan, np.log(self.rate[last, following]) - compensator))
        return scores

    def compensator(self, last, following, waits):
        return self.rate[last].sum(axis=1) * waits
