"""The audit's law of the place: a mixture that can follow most models of this field.

Its components are heavy-tailed kernels around recent events and around the observed target,
Gaussians whose means are linear in the last place, the uniform law on the domain's box, Cauchy laws
along the axes, and histograms of the data's places, from all times and from around the target's.
All work in standard units. Their shares, and the Gaussians, are fitted by weighted EM.
"""

from itertools import product
from math import lgamma

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.audit.targets import Targets
from stppcheck.reference_impl.audit.trees import Trees
from stppcheck.reference_impl.batches import blocks, spread
from stppcheck.reference_impl.cores import one_blas_thread
from stppcheck.spec.contract import Floats, Ints
from stppcheck.spec.space import Space

LAGS = 16
# Kernels around the events so many back share one weight; 0 is the observed target.
_GROUPS = np.array([0, 1, 2, 3, 7, LAGS + 1])
_SIZES = np.diff(_GROUPS)
_WIDTHS = np.array([1e-3, 4e-3, 0.016, 0.06, 0.2, 0.6, 2.0])
_KERNELS, _GAUSSIANS = len(_SIZES) * len(_WIDTHS), 10
_BOX, _CAUCHY, _TREES = (_KERNELS + _GAUSSIANS + k for k in range(3))
# The Cauchy laws end this many times as far out as the data.
_FARTHEST = 30
_TREE_DEPTH, _RUN = 15, 256
_REACHES = np.inf, 0.03, 0.005


class PlaceMixture:
    """`shares` (classes of the wait, components) are the kernels', the Gaussians', and the
    rest's."""

    @one_blas_thread()
    def __init__(self, space: Space, targets: Targets, classes: int) -> None:
        self.d = d = space.dimensions
        places = targets.points[:, :d]
        self.centre, self.unit = (
            places.mean(axis=0),
            np.where(places.std(axis=0) > 0, places.std(axis=0), 1.0),
        )
        self.observed = self._standard(places[targets.index])
        self.previous = self._standard(places[targets.index - 1])
        # A model on the plane may still spread its mass over the catalogue's region.
        region = targets.contexts.sequences[0].source.region if d == 2 else None
        box = space.box or Space.declared(domain=region).box
        self.box = self._standard(np.transpose(box)) if box else np.outer([-6, 6], np.ones(d))
        # Student's law with this many degrees of freedom has the density (1 + r²)⁻³.
        self.freedom = 6 - d
        self.shares = np.tile(
            [0.4 / _KERNELS] * _KERNELS + [0.03] * (_GAUSSIANS + 2) + [0.04] * 2 * len(_REACHES),
            (classes, 1),
        )
        low, self.median, high = np.quantile(self.observed, [0.25, 0.5, 0.75], axis=0)
        self.scale = np.where(high > low, (high - low) / 2, 1.0)
        farthest = np.abs(self.observed - self.median).max(axis=0) / self.scale
        self.angle = np.arctan(_FARTHEST * farthest.clip(1))
        size = 2 ** min((len(places) - 1).bit_length(), _TREE_DEPTH)
        everywhere = np.arange(size) * len(places) // size
        # Runs of events that overlap by half, of which each target has the one that it lies best
        # in.
        run = min(2 ** (len(places).bit_length() - 1), _RUN)
        firsts = np.arange(0, len(places) - run // 2, max(run // 2, 1)).clip(max=len(places) - run)
        nearest = (np.searchsorted(firsts, targets.index - run // 2) - 1).clip(0)
        self.trees = [
            (Trees(self._standard(places[everywhere])[None]), np.zeros_like(nearest)),
            (Trees(self._standard(places[firsts[:, None] + np.arange(run)])), nearest),
        ]
        some = spread(len(targets), 2000)
        self.slopes: Floats = np.zeros((_GAUSSIANS, d + 1, d))
        self.slopes[:, 0] = np.resize(
            self.observed[spread(len(targets), _GAUSSIANS)], (_GAUSSIANS, d)
        )
        self.roots = np.tile(np.eye(d), (_GAUSSIANS, 1, 1))
        for _ in range(4):
            fits = self._gaussians(some, self.observed[some]) + 1e-300
            self._fit_gaussians(some, self.observed[some], fits / fits.sum(axis=1, keepdims=True))

    def draw(self, chosen: Ints, classes: Ints, rng: Generator) -> tuple[Ints, Floats]:
        """How many events back each place's centre is, or 0, and its offset from that centre."""
        n = len(chosen)
        totals = np.cumsum(self.shares, axis=1)[classes]
        component = (totals[:, :-1] < rng.random((n, 1))).sum(axis=1)
        group, width = np.divmod(component.clip(max=_KERNELS - 1), len(_WIDTHS))
        is_kernel, noise = component < _KERNELS, rng.normal(size=(n, self.d))
        lags = np.where(is_kernel, _GROUPS[group] + rng.integers(_SIZES[group]), 0)
        steps = (
            noise
            * (_WIDTHS[width] * np.sqrt(self.freedom / rng.chisquare(self.freedom, n)))[:, None]
        )
        k = (component - _KERNELS).clip(0, _GAUSSIANS - 1)
        means = np.einsum("ni,nij->nj", self._features(chosen), self.slopes[k])
        z = np.where(
            is_kernel[:, None],
            self.observed[chosen] + steps,
            means + np.einsum("nij,nj->ni", self.roots[k], noise),
        )
        z[component == _BOX] = rng.uniform(self.box[0], self.box[1], z[component == _BOX].shape)
        angles = rng.uniform(-self.angle, self.angle, z[component == _CAUCHY].shape)
        z[component == _CAUCHY] = self.median + self.scale * np.tan(angles)
        for k, ((trees, tree), reach) in enumerate(product(self.trees, _REACHES), _TREES):
            z[component == k] = trees.draw(tree[chosen[component == k]], reach, rng)
        return lags, np.where(lags[:, None] > 0, steps * self.unit, self.centre + z * self.unit)

    @one_blas_thread()
    def log_density(self, chosen: Ints, classes: Ints, points: Floats, recent: Floats) -> Floats:
        density = np.einsum(
            "nk,nk->n", self._components(chosen, points, recent), self.shares[classes]
        )
        return np.asarray(np.log(density) - np.log(self.unit).sum())

    @one_blas_thread()
    def learn(
        self, chosen: Ints, classes: Ints, points: Floats, recent: Floats, weights: Floats
    ) -> None:
        components, z = (
            self._components(chosen, points, recent),
            self._standard(points[:, : self.d]),
        )
        membership = np.eye(len(self.shares))[classes]
        for _ in range(8):
            parts = components * self.shares[classes]
            parts *= (weights / parts.sum(axis=1))[:, None]
            # No share dies out, so that a component can come back and the tails stay covered.
            counts = membership.T @ parts
            counts += 0.02 * (counts.sum(axis=1, keepdims=True) + 1) / counts.shape[1]
            self.shares = counts / counts.sum(axis=1, keepdims=True)
        self._fit_gaussians(chosen, z, parts[:, _KERNELS:_BOX])

    def _components(self, chosen: Ints, points: Floats, recent: Floats) -> Floats:
        """Each component's density (n, components), in standard units."""
        z, values = (
            self._standard(points[:, : self.d]),
            np.empty((len(chosen), self.shares.shape[1])),
        )
        offsets = (recent[..., : self.d] - points[:, None, : self.d]) / self.unit
        squares = np.column_stack(
            [
                ((z - self.observed[chosen]) ** 2).sum(axis=1),
                np.einsum("nld,nld->nl", offsets, offsets),
            ]
        )
        scales = self.freedom * _WIDTHS**2
        heights = np.exp(lgamma(3) - lgamma(self.freedom / 2)) / (np.pi * scales) ** (self.d / 2)
        averages = np.repeat(np.diag(1 / _SIZES), _SIZES, axis=0)
        for rows in blocks(len(z), LAGS):
            for k, (scale, height) in enumerate(zip(scales, heights, strict=True)):
                kernels = scale / (scale + squares[rows])
                values[rows, k : _KERNELS : len(_WIDTHS)] = (kernels * kernels * kernels) @ (
                    height * averages
                )
        values[:, _KERNELS:_BOX] = self._gaussians(chosen, z)
        values[:, _BOX] = ((z >= self.box[0]) & (z <= self.box[1])).all(axis=1) / np.ptp(
            self.box, axis=0
        ).prod()
        x = (z - self.median) / self.scale
        cauchy = (np.abs(x) <= np.tan(self.angle)) / (2 * self.angle * self.scale * (1 + x * x))
        values[:, _CAUCHY] = cauchy.prod(axis=1)
        histograms = [
            each
            for trees, tree in self.trees
            for each in trees.densities(tree[chosen], z, _REACHES)
        ]
        values[:, _TREES:] = np.transpose(histograms)
        return values

    def _gaussians(self, chosen: Ints, z: Floats) -> Floats:
        whitened = (z - self._features(chosen) @ self.slopes) @ np.linalg.inv(self.roots).mT
        heights = (2 * np.pi) ** (-self.d / 2) / np.linalg.det(self.roots)
        return np.asarray(
            np.exp(-np.einsum("knd,knd->nk", whitened, whitened).clip(max=1000) / 2) * heights
        )

    def _fit_gaussians(self, chosen: Ints, z: Floats, weights: Floats) -> None:
        """Weighted least squares, in which the present fit counts for a few events."""
        x, prior = self._features(chosen), 5.0
        weighted = weights.T[:, :, None] * x
        gram = weighted.mT @ x + prior * np.eye(self.d + 1)
        self.slopes = np.asarray(
            np.linalg.solve(gram, weighted.mT @ z + prior * self.slopes), np.float64
        )
        residuals = z - x @ self.slopes
        scatter = (
            weights.T[:, :, None] * residuals
        ).mT @ residuals + prior * self.roots @ self.roots.mT
        covariances = scatter / (weights.sum(axis=0) + prior)[:, None, None]
        self.roots = np.linalg.cholesky(1.05 * covariances + 1e-10 * np.eye(self.d))

    def _features(self, chosen: Ints) -> Floats:
        return np.column_stack([np.ones(len(chosen)), self.previous[chosen]])

    def _standard(self, places: Floats) -> Floats:
        return np.asarray((places - self.centre) / self.unit)
