"""The NLL that is ranked is the one that is checked: `evaluate`'s, on the data's own targets."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.judges.mass_causes import LEAK
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Inconclusive, Trial
from stppcheck.reference_impl.audit.atoms import audit_atoms
from stppcheck.reference_impl.audit.bias import Bias
from stppcheck.reference_impl.audit.blindness import RULES, Blindness, audit_rows
from stppcheck.reference_impl.audit.draws import audit_draws
from stppcheck.reference_impl.audit.ledger import MassAudit
from stppcheck.reference_impl.audit.mass import audit_mass
from stppcheck.reference_impl.audit.targets import Targets
from stppcheck.reference_impl.batches import blocks, spread
from stppcheck.reference_impl.law import likelihood
from stppcheck.reference_impl.law.law import Law
from stppcheck.spec.contract import Contexts, Floats, Ints
from stppcheck.spec.errors import AdapterError

_IN_A_PART = {
    "time": "the excess is in the law of the wait: the compensator is too small for the intensity",
    "place": "the excess is in the law of the place, which is not normalised or reads its target",
    "mark": "the excess is in the law of the marks, which is not normalised or reads its target",
}


@dataclass(frozen=True)
class Scored:
    """The law as `evaluate` has it, the data's targets, and their scores if it has a likelihood."""

    law: Law
    targets: Targets
    scores: Floats | None


def scored(trial: Trial[Model]) -> Scored:
    """Data too short to have a target gives way to typical histories."""
    model, rng, least = trial.subject, trial.stream("scored"), trial.subject.preset.min_history
    data = model.data
    if not len(Contexts.before_targets(data, least)):
        data = [model.scales.history(least + 30, "typical", rng) for _ in range(8)]
    law, targets = Law(model.preset, data), Targets(Contexts.before_targets(data, least))
    if not law.has("likelihood"):
        return Scored(law, targets, None)
    scores = likelihood.scores(law, targets.contexts.take(slice(None)))
    # Once a total is −inf it says nothing of later events.
    if (bad := ~(scores < np.inf)).any() and not np.isneginf(scores[: bad.argmax()]).any():
        raise AdapterError(
            f"the score of {targets.describe(int(bad.argmax()))} is {scores[bad][0]}"
        )
    return Scored(law, targets, scores)


@requirement("scored-targets-ignore-the-future")
def test_scored_targets_come_back_without_their_future(trial: Trial[Model]) -> None:
    data, rng = trial.shared(scored), trial.rng
    stored = {} if data.scores is None else {"total": data.scores}
    rows = audit_rows(data.law, data.targets, stored, trial.alpha / 2, rng)
    if rows.convicted and rows.bias:
        trial.measured |= {"shift": rows.bias.value, "shift_error": rows.bias.error}
    _assert_blind(trial, rows)
    _assert_blind(
        trial, audit_draws(data.law, data.targets, RULES["draws"]["each"], trial.alpha / 2, rng)
    )
    trial.detectable = (
        f"{data.law.tolerance('scored_rows').absolute} nats on any of {rows.checked} targets"
    )


def _assert_blind(trial: Trial[Model], found: Blindness) -> None:
    if found.convicted:
        trial.fail({"on the data": found.convicted, "likely cause": str(found.cause)})


@requirement("nll-is-unbiased")
def test_the_nll_is_unbiased_on_the_data(trial: Trial[Model]) -> None:
    model, data = trial.subject, trial.shared(scored)
    audit = audit_mass(data.law, data.targets, trial.alpha, trial.work, trial.rng)
    by_parts, bias = _against_the_intensity(trial, data), audit.bias
    # The second route is far sharper, but holds only if the parts are right and have a mass of 1.
    if by_parts and abs(by_parts.value - bias.value) < 2 * bias.error + by_parts.error:
        bias = by_parts
    trial.measured |= {
        "nll_bias": bias.value,
        "nll_bias_error": bias.error,
        "nll_bias_targets": len(data.targets),
        "audited_bias": audit.bias.value,
        "audited_error": audit.bias.error,
        "weights": audit.weights,
    }
    if data.law.has("own_likelihood") and not likelihood.is_own(data.law):
        trial.measured["own_less_scored"] = _own_less_scored(data, trial.budget("targets", 24))
    limit = model.tolerance(trial.requirement.tolerance).absolute
    if by_parts and _is_biased(model, by_parts, limit):
        trial.record(abs(by_parts.value), limit)
        cause = (
            "the score is not log λ less the integral of λ: its compensator's rule is too coarse "
            "or wrongly weighted, or one of the two lacks a term"
        )
        seen = f"{by_parts}      tolerance {limit}"
        trial.fail({"NLL − (∫λ − log λ)": seen, "likely cause": cause})
    if audit.convicted:
        details = {"on the data": audit.convicted, "NLL − true NLL": str(bias)}
        trial.fail(details | {"likely cause": _cause(audit)})
    atoms = audit_atoms(data.law, data.targets, data.scores)
    if atoms.convicted and atoms.bias:
        bias += atoms.bias
        trial.measured |= {"nll_bias": bias.value, "nll_bias_error": bias.error}
    _assert_blind(trial, atoms)
    if audit.open:
        raise Inconclusive(audit.open, {"NLL − true NLL": str(bias)})
    smallest = model.tolerance("scored_mass").absolute + 4 * audit.bias.error
    trial.detectable = f"about {smallest:.2g} nats an event"


def _own_less_scored(data: Scored, count: int) -> float:
    """The adapter's own NLL less the one that is scored from its parts, on the first targets."""
    assert data.scores is not None
    with suppress(AdapterError):
        gaps = data.scores[:count] - likelihood.own_scores(
            data.law, data.targets.contexts.take(slice(count))
        )
        return float(np.nan_to_num(gaps, posinf=0.0, neginf=0.0).mean())
    return 0.0


def _is_biased(model: Model, bias: Bias, limit: float) -> bool:
    """A bound may be as loose as it likes."""
    return (abs(bias.value) if model.has("exact_tier") else -bias.value) > limit + bias.error


def _cause(audit: MassAudit) -> str:
    found = _IN_A_PART.get(audit.where or "")
    suspects = f"{LEAK}, a compensator that is too small, or a wrong normalising constant"
    if not audit.band:
        return found or f"unknown. Look for {suspects}"
    return (
        f"{found or 'the history is at fault'}; it shows only on {audit.band}. Look for a chunk, a "
        "window or a clock that changes there" + ("" if found else f", and then for {suspects}")
    )


def _against_the_intensity(trial: Trial[Model], data: Scored) -> Bias | None:
    """The mean of the NLL less (∫λ − log λ): on some targets, and on all if that looks wrong."""
    model = trial.subject.direct
    model = model.factored if model.has("ground_intensity") else model
    if (
        data.scores is None
        or not (model.has("exact_ground") and model.has("intensity"))
        or model.has("approximate_log_prob")
    ):
        return None
    if not (likelihood.is_own(data.law) or data.law.has("own_compensator")):
        return None  # The score is the kit's own integral of the intensity.
    limit, total = model.tolerance(trial.requirement.tolerance).absolute, len(data.targets)
    some = _mean_difference(model, data, spread(total, trial.budget("targets", 24)))
    if (
        some
        and total > trial.budget("targets", 24)
        and _is_biased(model, Bias(some.value, -some.error), limit)
    ):
        return _mean_difference(model, data, np.arange(total))
    return some


def _mean_difference(model: Model, data: Scored, chosen: Ints) -> Bias | None:
    assert data.scores is not None
    differences, errors = np.empty((2, len(chosen)))
    for rows in blocks(len(chosen), limit=512):
        contexts = data.targets.contexts.take(chosen[rows])
        waits, points = contexts.targets()
        true = model.log_intensity(contexts, waits, points[:, None]) - model.integrated_ground(
            contexts, waits
        )(waits[:, None])
        value, errors[rows] = true.reshape(-1)
        differences[rows] = value - data.scores[chosen[rows]]
    # An event that the model calls impossible has no NLL to compare.
    known = np.isfinite(differences) & (errors < 0.1)
    if not known.any():
        return None
    sample = Bias.of(differences[known])
    unsampled = np.sqrt(1 - len(chosen) / len(data.targets))
    return Bias(sample.value, sample.error * unsampled + float(errors[known].mean()))
