"""The section `nll`: each target's negative log-likelihood, and its parts."""

from collections.abc import Sequence

import numpy as np

from stppcheck.reference_impl.batches import batches, blocks
from stppcheck.reference_impl.evaluation.forecast import Forecast, block_size
from stppcheck.reference_impl.evaluation.grids import inside
from stppcheck.reference_impl.evaluation.model import Model, checked
from stppcheck.spec.contract import Contexts, EventSequence, Floats
from stppcheck.spec.errors import AdapterError

EVENTS_A_CALL = 2**14


def is_assembled(model: Model) -> bool:
    """Whether the NLL is put together from its parts. The kit's own quadrature never stands in
    for a likelihood that the model reports."""
    if not (model.has("hazard") and model.has("intensity")):
        return False
    return not model.has("own_likelihood") or (
        model.has("cumulative_hazard") and model.has("exact_tier")
    )


def is_own(model: Model) -> bool:
    return model.has("own_likelihood") and not is_assembled(model)


def own_nll(model: Model, sequences: Sequence[EventSequence]) -> Floats:
    """The model's own NLL of each defined target, by sequence and then by target."""
    preset, first = model.preset, model.preset.min_history
    scored = {i: each for i, each in enumerate(sequences) if len(each) > first}
    kept = list(scored.values())
    method = "log_prob" if model.has("log_prob") else "total_log_prob"
    if method == "log_prob":
        groups = batches([len(each) for each in kept], EVENTS_A_CALL)
        scores = [each[first:] for rows in groups for each in preset.log_prob(kept[rows])]
    else:
        scores = [_prefix_differences(model, each) for each in kept]
    for index, each in zip(scored, scores, strict=True):
        valid = each < np.inf
        if method == "total_log_prob":
            # Once a total is −inf it says nothing of later events, so their rows are lost.
            valid |= np.logical_or.accumulate(np.isneginf(each)) & np.isnan(each)
        if not valid.all():
            event = int(np.argmin(valid))
            raise AdapterError(
                f"{method} gives {each[event]} for event {first + event} of sequence {index} "
                "(both counted from 0). If the model needs more history, raise min_history."
            )
    if not kept:
        return np.empty(0)
    places = np.concatenate([each.locations[first:] for each in kept])
    return -_on_domain(model, places, np.concatenate(scores))


def terms(forecast: Forecast, places: Floats, own: Floats | None) -> dict[str, Floats]:
    """What the model defines of ΔΛ, log λ_g, log p, log λ and NLL = ΔΛ − log λ.

    `own` is the model's own NLL, where that is not assembled here.
    """
    model, contexts, waits = forecast.model, forecast.contexts, forecast.waits
    found = {} if own is None else {"nll_v1": own}
    ground = None
    if model.has("cumulative_hazard"):
        increments = model.preset.cumulative_hazard(contexts, waits[:, None])
        found["d_lambda"] = checked("cumulative_hazard", increments)[:, 0]
    elif model.has("hazard"):
        found["d_lambda"] = forecast.hazard(waits[:, None])[:, 0]
    with np.errstate(divide="ignore", invalid="ignore"):
        if model.has("ground"):
            ground = model.ground_intensity(contexts, waits[:, None])
            found["log_lambda_ground"] = np.log(ground[:, 0])
        if own is not None and ground is not None:
            found["log_lambda"] = found["d_lambda"] - own
            found["log_ps"] = found["log_lambda"] - found["log_lambda_ground"]
        elif model.has("spatial_density"):
            found["log_ps"] = log_density(forecast, places, ground)
        if is_assembled(model):
            if ground is not None:
                found["log_lambda"] = found["log_lambda_ground"] + found["log_ps"]
            else:
                joint = model.intensity(contexts, waits, places[:, None])[:, 0]
                found["log_lambda"] = _on_domain(model, places, np.log(joint))
            # A hazard that has overflowed outweighs its own logarithm.
            nll = found["d_lambda"] - found["log_lambda"]
            found["nll_v1"] = np.where(np.isposinf(found["d_lambda"]), np.inf, nll)
    return found


def log_density(forecast: Forecast, places: Floats, ground: Floats | None = None) -> Floats:
    model, contexts = forecast.model, forecast.contexts
    density = model.spatial_log_density(contexts, forecast.waits, places[:, None], ground)
    return _on_domain(model, places, density[:, 0])


def of_every_target(model: Model, sequences: Sequence[EventSequence]) -> Floats:
    """The NLL alone, of each defined target."""
    if model.has("own_likelihood"):
        return own_nll(model, sequences)
    contexts = Contexts.before_targets(sequences, model.preset.min_history)
    scores = [np.empty(0)]
    for rows in blocks(len(contexts), limit=block_size(model, 1)):
        waits, places = (part := contexts.take(rows)).targets()
        scores.append(terms(Forecast(model, part, waits, 0.0), places, None)["nll_v1"])
    return np.concatenate(scores)


def _on_domain(model: Model, places: Floats, log_density: Floats) -> Floats:
    """A model on a box has no mass outside it, whatever its formula gives there."""
    box = model.preset.domain
    return log_density if box is None else np.where(inside(box, places), log_density, -np.inf)


def _prefix_differences(model: Model, sequence: EventSequence) -> Floats:
    lengths = np.arange(model.preset.min_history, len(sequence) + 1)
    totals = [
        model.preset.total_log_prob([sequence[:n] for n in lengths[rows]])
        for rows in batches(lengths, EVENTS_A_CALL)
    ]
    with np.errstate(invalid="ignore"):
        return np.diff(np.concatenate(totals))
