"""Draws from a density of the place that an adapter describes as a mixture of Gaussians."""

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.law.law import Law
from stppcheck.reference_impl.law.queries import PAIRS_A_CALL
from stppcheck.spec.contract import Contexts, Floats, Ints


def mixture_places(law: Law, contexts: Contexts, tau: Floats, n: int, rng: Generator) -> Floats:
    """n places for each wait: tau (R, G) → (R, G, n, D).

    `place_mixture(contexts, tau)` gives log-weights (R, G, C) in any scale, and means and scales
    (R, G, C, D). Any of their axes but the weights' R and C may have length 1.
    """
    places = np.empty((*tau.shape, n, law.space.dimensions))
    # A mixture commonly has a component for each past event.
    components = int(contexts.last.max(initial=0)) + 64
    for rows in blocks(len(tau), tau.shape[1] * components, PAIRS_A_CALL):
        log_weights, *both = law.preset.place_mixture(contexts.take(rows), tau[rows])
        totals = np.exp(log_weights - log_weights.max(axis=2, keepdims=True)).cumsum(axis=2)
        shape = places[rows].shape
        levels = rng.random(shape[:3]).reshape(*totals.shape[:2], -1) * totals[..., -1:]
        chosen = _first_above(totals, levels).reshape(*shape[:3], 1)
        means, scales = (np.take_along_axis(x, chosen % x.shape[2], axis=2) for x in both)
        places[rows] = means + scales * rng.standard_normal(shape)
    return places


def _first_above(totals: Floats, levels: Floats) -> Ints:
    """By bisection along the last axis, in every row at once."""
    low, high = np.zeros(levels.shape, dtype=int), np.full(levels.shape, totals.shape[2] - 1)
    for _ in range(totals.shape[2].bit_length()):
        middle = (low + high) // 2
        above = np.take_along_axis(totals, middle, axis=2) > levels
        low, high = np.where(above, low, middle + 1), np.where(above, middle, high)
    return high
