"""The section `nll`: each target's negative log-likelihood, and its parts."""

import numpy as np

from stppcheck.reference_impl.evaluation.summaries import Columns
from stppcheck.reference_impl.law import likelihood
from stppcheck.reference_impl.law.forecast import Forecast
from stppcheck.reference_impl.law.law import Law, bad_value
from stppcheck.spec.contract import Bools, Contexts, Floats, Ints
from stppcheck.spec.errors import AdapterError

# Each array is one of the law's terms, with a sign.
_ARRAYS = {
    "d_lambda": (1, "compensator"),
    "log_lambda_ground": (1, "ground"),
    "log_lambda": (1, "joint"),
    "log_ps": (1, "place"),
    "nll_v1": (-1, "total"),
    "nll_time": (-1, "time"),
    "nll_place": (-1, "place"),
    "nll_mark": (-1, "mark"),
}
# The method to name, if a term is NaN.
_SOURCES = {
    "compensator": "cumulative_hazard",
    "ground": "ground_intensity",
    "place": "spatial_log_density",
    "mark": "mark_log_density",
    "joint": "intensity_grid",
}


def own_nll(law: Law, contexts: Contexts) -> Floats:
    """The model's own NLL of the event after each context."""
    used = contexts.take(slice(None))
    scores = likelihood.own_scores(law, used)
    valid = scores < np.inf
    if law.own_likelihood != "log_prob":
        # Once a total is −inf it says nothing of later events, so their rows are lost.
        valid |= np.isnan(scores) & _follows(np.isneginf(scores), contexts.row)
    if not valid.all():
        k = int(np.argmin(valid))
        raise AdapterError(
            f"{law.own_likelihood} gives {scores[k]} for event {contexts.last[k] + 1} of sequence "
            f"{contexts.row[k]} (both counted from 0). If the model needs more history, raise "
            "min_history."
        )
    return -scores


def rows(forecast: Forecast, points: Floats, own: Floats | None) -> dict[str, Floats]:
    """The arrays that the model defines. `own` is its own NLL, where that is the score."""
    law, total = forecast.law, None if own is None else -own
    found = likelihood.terms(
        law, forecast.contexts, forecast.waits, points, total, lambda: forecast.table
    )
    derived = {likelihood.remainder(law), None if own is None else "joint"}
    for name, method in _SOURCES.items():
        if name in found and name not in derived and np.isnan(found[name]).any():
            raise bad_value(method if law.has(method) else "the intensity", np.nan)
    return {key: sign * found[name] for key, (sign, name) in _ARRAYS.items() if name in found}


def stored_terms(arrays: Columns) -> likelihood.Terms:
    return {name: sign * arrays[key] for key, (sign, name) in _ARRAYS.items() if key in arrays}


def _follows(flags: Bools, sequence: Ints) -> Bools:
    """Which rows come at or after a flagged row of their own sequence."""
    return np.asarray(np.maximum.accumulate(np.where(flags, sequence, -1)) == sequence)
