"""Where a compensator ends up as the wait grows without limit."""

import numpy as np

from stppcheck.conformance.model import Model
from stppcheck.spec.contract import Contexts, Floats

# Waits grow by this factor, from this many steps below the mean gap.
_FACTOR, _EARLY = 4.0, 8
_STILL = 1e-9
# A rise that keeps this share of the one before is not dying out: log τ rises by equal steps.
_STEADY = 0.97


def final_compensators(model: Model, contexts: Contexts) -> Floats:
    """Each compensator's limit: +inf if it keeps rising, and NaN if that cannot be told.

    Waits go up to the model's horizon, but no further than it takes to confirm what the preset
    declares. A rise that shrinks from step to step is summed as a geometric series.
    """
    defective = model.preset.defective
    tau = model.scales.gap * _FACTOR ** np.arange(-_EARLY, np.log(model.horizon) / np.log(_FACTOR))
    rises, rising = np.zeros((len(contexts), len(tau))), np.zeros(len(contexts), dtype=bool)
    for k in range(_EARLY, len(tau)):
        columns, active = slice(0 if k == _EARLY else k, k + 1), np.flatnonzero(~rising)
        rises[active, columns] = _rises(model, contexts.take(active), tau[columns])
        rising = rises.sum(axis=1) > (1e6 if defective else 50)
        if rising.all() or (defective and k > _EARLY + 3 and (rises[~rising, k] < _STILL).any()):
            break
    ratio = np.where(rises[:, k] < _STILL, 0.0, rises[:, k] / rises[:, k - 1])
    limits = rises.sum(axis=1) + rises[:, k] * ratio / (1 - ratio)
    return np.where(rising | (ratio >= _STEADY), np.inf, limits)


def _rises(model: Model, contexts: Contexts, tau: Floats) -> Floats:
    """Roughly, the compensator's rise (R, G) over the step that ends at each wait."""
    waits = np.tile(tau, (len(contexts), 1))
    if model.has("exact_ground"):
        middle = waits / np.sqrt(_FACTOR)
        return np.asarray(np.log(_FACTOR) * middle * model.ground(contexts, middle).value)
    start, end = np.hsplit(
        model.compensator(contexts, np.hstack([waits / _FACTOR, waits])).value, 2
    )
    return np.where(end == np.inf, np.inf, end - start)
