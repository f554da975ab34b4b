"""What a route would return under each well-known mistake, so that a failure can name it."""

import numpy as np

from stppcheck.conformance.models import forecasts, routes
from stppcheck.conformance.models.cases import Case
from stppcheck.conformance.models.model import Model
from stppcheck.spec.contract import Floats


def of_log_prob(model: Model, case: Case) -> dict[str, Floats]:
    joint, ground, area = _parts(model, case)
    previous = forecasts.history_log_prob(model.preset, case)[:, :1]
    known = {
        "the compensator is left out of log_prob, or the intensity is a density": joint,
        "the compensator is added, not subtracted": joint + area,
        "log_prob is the NLL: its sign is flipped": area - joint,
        "log_prob is the spatial part alone": joint - ground,
        "log_prob is the temporal part alone": ground - area,
        "off by one: entry i holds the score of event i − 1": previous + 0 * joint,
    }
    if case.contexts.last.min() >= model.preset.min_history:
        joint, _, area = _parts(model, case.one_event_earlier())
        known["off by one: log_prob ignores the latest event"] = joint - area
    return known


def of_intensity_grid(model: Model, case: Case) -> dict[str, Floats]:
    joint, ground, area = _parts(model, case)
    return {
        "intensity_grid returns the density λ exp(−ΔΛ)": joint - area,
        "intensity_grid returns the spatial density alone": joint - ground,
    }


def of_compensator(model: Model, case: Case) -> dict[str, Floats]:
    contexts, waits = case.contexts, case.waits
    rate = model.preset.ground_intensity(contexts, waits)
    area = routes.integrated_intensity(model, contexts, waits.max(axis=1))(waits).value
    known = {
        "the compensator is the intensity at the target times the wait": rate * waits,
        "ground_intensity returns the density λ exp(−ΔΛ)": -np.log1p(-area),
        "the intensity is the gradient of the batch's mean, not its sum": area * len(contexts),
    }
    if contexts.last.min() >= model.preset.min_history:
        earlier = case.one_event_earlier()
        tau = np.hstack([(earlier.waits - waits)[:, :1], earlier.waits])
        whole = routes.integrated_intensity(model, earlier.contexts, tau.max(axis=1))(tau).value
        known["off by one: the compensator ignores the latest event"] = whole[:, 1:] - whole[:, :1]
    return known


def _parts(model: Model, case: Case) -> tuple[Floats, Floats, Floats]:
    """log λ(t, s), log λ(t) and ΔΛ."""
    return (
        routes.log_joint(model, case).value,
        routes.log_ground(model, case.contexts, case.waits).value,
        routes.hazard(model, case.contexts, case.waits).value,
    )
