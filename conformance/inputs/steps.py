"""A cheap screen for the history length or wait at which a density's mass is most likely wrong.

Integrals are too dear to take everywhere. A mistake that is confined to one length, or to one band
of waits, shows as a step in the density at fixed points. The screen only chooses where to look.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

from stppcheck.conformance.model import Model
from stppcheck.reference_impl.law.law import OfPoints
from stppcheck.spec.contract import Contexts, EventSequence, Floats

Situation = tuple[EventSequence, float]
_SMALLEST_STEP, _POINTS = 0.003, 3


def across_lengths(model: Model, log_density: OfPoints, rng: Generator) -> list[Situation]:
    """Histories that end alike, and start ever earlier."""
    whole, wait = model.scales.history(model.longest_history, "typical", rng), model.scales.gap
    histories = [whole[-length:] for length in range(model.preset.min_history, len(whole) + 1)]
    steps = _steps(model, log_density, Contexts.of(histories), np.full(len(histories), wait), rng)
    return [(histories[k], wait) for k in steps]


def across_waits(model: Model, log_density: OfPoints, rng: Generator) -> list[Situation]:
    history = model.scales.history(model.preset.min_history + 2, "typical", rng)
    waits = np.geomspace(*model.wait_range(own=True), 1000)
    contexts = Contexts.repeated(history, len(waits))
    steps = _steps(model, log_density, contexts, waits, rng)
    return [(history, float(waits[k + side])) for k in steps for side in (-1, 1)]


def _steps(
    model: Model, log_density: OfPoints, contexts: Contexts, tau: Floats, rng: Generator
) -> list[int]:
    """The row, if any, at which the density bends far more sharply than at its neighbours."""
    points = model.scales.near(contexts.events()[1][[0] * _POINTS], rng, -2, -0.5)
    values = log_density(contexts, tau, np.tile(points, (len(tau), 1, 1))).value
    bends = np.abs(np.median(np.nan_to_num(np.diff(values, 2, axis=0), posinf=0, neginf=0), axis=1))
    usual = np.median(sliding_window_view(np.pad(bends, 4, mode="edge"), 9), axis=1)
    excess = bends - 5 * usual
    return [int(np.argmax(excess)) + 1] if excess.max() > _SMALLEST_STEP else []
