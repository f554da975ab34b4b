"""Each method's answers to a case, one row a context, in units where one tolerance fits."""

from collections.abc import Callable
from functools import partial

import numpy as np

from stppcheck.conformance.inputs.cases import Case
from stppcheck.reference_impl.law.queries import of_continuations
from stppcheck.reference_impl.law.totals import Totals
from stppcheck.reference_impl.preset import Preset
from stppcheck.spec.contract import SIGNATURES, Floats

Forecast = Callable[[Preset, Case], Floats]
_DRAWS, _STEPS = 8, 2
INTENSITIES = "ground_intensity", "intensity_grid"
# Their answers are not log-densities, and so neither underflow nor need a point to be described.
SUMS = "cumulative_hazard", "total_log_prob", "window_log_prob"


def at_candidates(method: str, preset: Preset, case: Case) -> Floats:
    """A method's own values (R, G). A window runs on to each wait, with no event at its end."""
    if method == "window_log_prob":
        return Totals(preset, method).after(case.contexts, case.waits)
    if method in ("log_prob", "total_log_prob"):
        score = preset.last_log_prob if method == "log_prob" else preset.total_log_prob
        return of_continuations(score, *case.pairs()).reshape(case.waits.shape)
    query = (
        case.pairs() if "points" in SIGNATURES[method].arguments else (case.contexts, case.waits)
    )
    return preset.call(method, *query)[0].reshape(case.waits.shape)


def _comparable(method: str, preset: Preset, case: Case) -> Floats:
    values = at_candidates(method, preset, case)
    return np.log(values) if method in INTENSITIES else values


def history_log_prob(preset: Preset, case: Case) -> Floats:
    """The scores of each history's own events, the latest first, padded with 0."""
    contexts = case.contexts
    scores = preset.log_prob(contexts.sequences)
    padded = np.zeros((len(contexts), max(contexts.last.max() + 1 - preset.min_history, 1)))
    for r, (row, last) in enumerate(zip(contexts.row, contexts.last, strict=True)):
        own = scores[row][preset.min_history : last + 1][::-1]
        padded[r, : len(own)] = own
    return padded


def next_draws(preset: Preset, case: Case) -> Floats:
    return _in_a_row(case, *preset.sample_next(case.contexts, _DRAWS, case.rng()))


def place_draws(preset: Preset, case: Case) -> Floats:
    waits = np.median(case.waits, axis=1)
    places, _ = preset.sample_space(case.contexts, waits, _DRAWS, case.rng())
    return _in_a_row(case, np.ones((len(waits), 0)), places)


def path_draws(preset: Preset, case: Case) -> Floats:
    return _in_a_row(case, *preset.rollout(case.contexts, _DRAWS // _STEPS, _STEPS, case.rng()))


def _in_a_row(case: Case, waits: Floats, points: Floats) -> Floats:
    """Log waits, and points in units of the candidates' spread. No event counts as 0."""
    moves = np.abs(case.points - case.points[:, :1])
    spread = np.median(moves[moves > 0]) if moves.any() else 1.0
    both = np.hstack(
        [np.log(waits).reshape(len(waits), -1), points.reshape(len(waits), points[0].size) / spread]
    )
    return np.where(np.isfinite(both), both, 0.0)


DENSITIES: dict[str, Forecast] = {
    method: partial(_comparable, method) for method, each in SIGNATURES.items() if not each.draws
} | {"log_prob": history_log_prob}
DRAWS: dict[str, Forecast] = {
    "sample_next": next_draws,
    "sample_space": place_draws,
    "rollout": path_draws,
}
LABELS = (
    {"log_prob": "log_prob of an event in the history"}
    | {method: f"log {method}" for method in INTENSITIES}
    | {method: f"a draw of {method}: a log wait or a scaled coordinate" for method in DRAWS}
)
