"""Mixtures of Gaussians in float64. A Gaussian is the mixture of one."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.optimize.elementwise import find_root
from scipy.special import ndtr, ndtri

from stppcheck.spec.contract import Floats, Ints


@dataclass(frozen=True, eq=False)
class GaussianMixture:
    """`weights`, `loc` and `scale` are (N, K), and each row of the weights sums to 1."""

    targets: Floats
    weights: Floats
    loc: Floats
    scale: Floats

    def mean(self) -> Floats:
        first = self.loc[:, :1]
        return np.asarray(first[:, 0] + np.vecdot(self.weights, self.loc - first))

    def variance(self) -> Floats:
        about_mean = self.scale**2 + (self.loc - self.mean()[:, None]) ** 2
        return np.asarray(np.vecdot(self.weights, about_mean))

    def log_density(self) -> Floats:
        z = (self.targets[:, None] - self.loc) / self.scale
        terms = np.log(self.weights) - np.log(self.scale) - (z**2 + np.log(2 * np.pi)) / 2
        return np.asarray(np.logaddexp.reduce(terms, axis=1))

    def interval(self, tail: float) -> tuple[Floats, Floats]:
        # The upper bound is the mirror image's lower one, which keeps a small tail's digits.
        return self._quantile(self.loc, tail), -self._quantile(-self.loc, tail)

    def sample(self, count: int, rng: Generator) -> Floats:
        chosen = np.zeros((len(self.loc), count), dtype=np.int64)
        uniform = rng.random(chosen.shape)
        for bound in np.cumsum(self.weights, axis=1).T[:-1]:
            chosen += uniform >= bound[:, None]
        loc, scale = (np.take_along_axis(each, chosen, 1) for each in (self.loc, self.scale))
        return loc + scale * rng.standard_normal(chosen.shape)

    def _quantile(self, loc: Floats, probability: float) -> Floats:
        """It lies between the least and the greatest of the components' own quantiles."""
        own = loc + self.scale * ndtri(probability)
        if own.shape[1] == 1:
            return np.asarray(own[:, 0])

        def excess(x: Floats, rows: Ints) -> Floats:
            below = ndtr((x[:, None] - loc[rows]) / self.scale[rows])
            return np.asarray(np.vecdot(self.weights[rows], below) - probability)

        margin = self.scale + 4 * np.abs(np.spacing(own))
        bracket = (own - margin).min(axis=1), (own + margin).max(axis=1)
        return np.asarray(find_root(excess, bracket, args=(np.arange(len(loc)),)).x)
