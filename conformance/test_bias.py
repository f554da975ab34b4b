"""The reported NLL is not flattered, or harmed, by the way that it is computed."""

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.models import routes
from stppcheck.conformance.models.cases import Case
from stppcheck.conformance.models.integrals import RULES, over_waits_and_places
from stppcheck.conformance.models.model import Model
from stppcheck.conformance.trial import Trial
from stppcheck.spec.contract import Contexts, EventSequence


@requirement("nll-is-unbiased")
def test_the_nll_is_unbiased_on_the_data(trial: Trial[Model]) -> None:
    model = trial.subject
    limit = model.tolerance(trial.requirement.tolerance).absolute
    direct = model.has("hazard") and model.has("place_density")
    bias, doubt = _against_intensity(trial) if direct else _against_mass(trial, limit)
    trial.measured["nll_bias"] = bias
    trial.record(abs(bias), limit + doubt)
    if abs(bias) > limit + doubt:
        seen = f"{bias:+.4g} ± {doubt:.1g} nats an event      tolerance {limit}"
        cause = "the compensator is wrong or its rule too coarse"
        cause = cause if direct else "the density is not normalised; the mass checks say more"
        trial.fail({"NLL − true NLL": seen, "likely cause": cause})


def _data(trial: Trial[Model]) -> list[EventSequence]:
    """The data in pieces of bounded length, or typical histories if it is all too short."""
    model, least = trial.subject, trial.subject.preset.min_history
    size = model.longest_history
    pieces = [
        each[start : start + size]
        for each in model.preset.examples
        for start in range(0, len(each), size)
    ]
    pieces = [each for each in pieces if len(each) > least]
    return pieces or [model.scales.history(least + 30, "typical", trial.rng) for _ in range(8)]


def _against_intensity(trial: Trial[Model]) -> tuple[float, float]:
    """Mean of NLL − (∫λ − log λ) over targets of the data, and its uncertainty."""
    model = trial.subject
    contexts = Contexts.before_targets(_data(trial), model.preset.min_history)
    population = len(contexts)
    chosen = trial.rng.permutation(population)[: trial.budget("targets", 24)]
    contexts = contexts.take(np.sort(chosen))
    waits, places = contexts.targets()
    tau, scores = waits[:, None], model.preset.log_prob(contexts.sequences)
    reported = [
        scores[row][last + 1] for row, last in zip(contexts.row, contexts.last, strict=True)
    ]
    if model.has("ground_intensity"):
        area = routes.integrated_intensity(model, contexts, waits)(tau)
    else:
        area = routes.hazard(model, contexts, tau)
    true = routes.log_joint(model, Case(contexts, tau, places[:, None])) - area
    excess, errors = true.value[:, 0] - reported, np.broadcast_to(true.error, tau.shape)[:, 0]
    # An event that the model calls impossible has no NLL to compare.
    scored = np.isfinite(excess) & (errors < 0.1)
    count = int(scored.sum())
    trial.measured |= {"nll_bias_targets": count, "nll_bias_left_out": len(contexts) - count}
    if not count:
        return _against_mass(trial, model.tolerance("nll_bias").absolute)
    sampling = excess[scored].std() * np.sqrt((1 - len(contexts) / population) / count)
    doubt = errors[scored].mean() + RULES["errors_to_acquit"] * sampling
    return float(excess[scored].mean()), float(doubt)


def _against_mass(trial: Trial[Model], limit: float) -> tuple[float, float]:
    """Mean of −log ∫ exp(log_prob) over some of the data's histories, and its uncertainty."""
    model, rng, least = trial.subject, trial.rng, trial.subject.preset.min_history
    pieces, masses, convicts = _data(trial), [], False
    allowed = 0 if model.preset.defective else 1 - limit, 1 + limit
    for extra in range(trial.budget("integrals")):
        history = pieces[rng.integers(len(pieces))][: least + 2 * extra + 1]
        integrand = over_waits_and_places(model, history, model.log_prob_of)
        mass = integrand.mass(allowed, limit, rng)
        if mass.wrong and not convicts and not integrand.excuse(mass, trial.work):
            mass = integrand.confirmed(mass, allowed, trial.work, rng)
            convicts = mass.wrong and not integrand.excuse(mass, trial.work)
        masses.append((mass.value, mass.error))
    values, errors = np.transpose(masses)
    values = values.clip(1 if model.preset.defective else 1e-300, None)
    trial.measured["nll_bias_targets"] = len(masses)
    bias = float(-np.log(values).mean())
    doubt = RULES["errors_to_convict"] * float(np.linalg.norm(errors / values)) / len(masses)
    return bias, doubt if convicts else max(doubt, abs(bias))
