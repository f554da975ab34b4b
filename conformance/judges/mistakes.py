"""What a route would return under each well-known mistake, so that a failure can name it."""

import numpy as np

from stppcheck.conformance.inputs.cases import Case
from stppcheck.conformance.model import Model
from stppcheck.spec.contract import Floats


def of_log_prob(model: Model, case: Case) -> dict[str, Floats]:
    model = model.direct
    joint, ground, compensator = _parts(model, case)
    known = {
        "the compensator is left out of log_prob, or the intensity is a density": joint,
        "the compensator is added, not subtracted": joint + compensator,
        "log_prob is the NLL: its sign is flipped": compensator - joint,
        "log_prob is the spatial part alone": joint - ground,
        "log_prob is the temporal part alone": ground - compensator,
        "log_prob is a density in log τ: the Jacobian 1/τ is missing": joint
        - compensator
        + np.log(case.waits),
    }
    if model.has("mark_density"):
        marks = case.at_candidates(model.log_mark_density).value
        known["the marks are left out of log_prob"] = joint - compensator - marks
    if model.has("countable") and model.has("marks"):
        known["the compensator covers only the mark that occurred"] = joint - _of_own_mark(
            model, case
        )
    if case.contexts.last.min() >= model.preset.min_history:
        earlier = case.one_event_earlier()
        waits, points = earlier.contexts.targets()
        latest = _parts(model, Case(earlier.contexts, waits[:, None], points[:, None]))
        known["off by one: entry i holds the score of event i − 1"] = (
            latest[0] - latest[2] + 0 * joint
        )
        joint, _, compensator = _parts(model, earlier)
        known["off by one: log_prob ignores the latest event"] = joint - compensator
    return known


def of_intensity_grid(model: Model, case: Case) -> dict[str, Floats]:
    joint, ground, compensator = _parts(model.direct, case)
    known = {
        "intensity_grid returns the density λ exp(−ΔΛ)": joint - compensator,
        "intensity_grid returns the spatial density alone": joint - ground,
    }
    if model.has("mark_log_density"):
        known["the marks are left out of intensity_grid"] = (
            joint - case.at_candidates(model.log_mark_density).value
        )
    return known


def of_compensator(model: Model, case: Case) -> dict[str, Floats]:
    contexts, waits = case.contexts, case.waits
    integral = model.integrated_ground(contexts, waits.max(axis=1))(waits).value
    known = {
        "the compensator is the intensity at the target times the wait": model.ground(
            contexts, waits
        ).value
        * waits,
        "ground_intensity returns the density λ exp(−ΔΛ)": -np.log1p(-integral),
        "the intensity is the gradient of the batch's mean, not its sum": integral * len(contexts),
    }
    if contexts.last.min() >= model.preset.min_history:
        earlier = case.one_event_earlier()
        tau = np.hstack([(earlier.waits - waits)[:, :1], earlier.waits])
        whole = model.integrated_ground(earlier.contexts, tau.max(axis=1))(tau).value
        known["off by one: the compensator ignores the latest event"] = whole[:, 1:] - whole[:, :1]
    return known


def _parts(model: Model, case: Case) -> tuple[Floats, Floats, Floats]:
    """log λ(τ, s), log λ(τ) and Λ(τ)."""
    return (
        case.at_candidates(model.factored.log_intensity).value,
        model.ground(case.contexts, case.waits).log().value,
        model.compensator(case.contexts, case.waits).value,
    )


def _of_own_mark(model: Model, case: Case) -> Floats:
    """∫ λ(u, s) du up to each candidate's wait, at its own category s, by a fixed rule in log u."""
    contexts, tau, points = case.pairs()
    nodes, weights = np.polynomial.legendre.leggauss(64)
    waits = tau[:, None] * np.exp(10 * (nodes - 1))
    rows = np.repeat(np.arange(len(tau)), len(nodes))
    rates = np.exp(
        model.factored.log_intensity(contexts.take(rows), waits.ravel(), points[rows]).value
    )
    return np.asarray((10 * waits * rates.reshape(waits.shape)) @ weights).reshape(case.waits.shape)
