"""Each method's answers to a case, one row a context, in units where one tolerance fits."""

from collections.abc import Callable

import numpy as np

from stppcheck.conformance.models.cases import Case
from stppcheck.reference_impl.preset import Preset
from stppcheck.spec.contract import Floats

Forecast = Callable[[Preset, Case], Floats]
_DRAWS, _STEPS = 8, 2


def history_log_prob(preset: Preset, case: Case) -> Floats:
    """The scores of each history's own events, the latest first, padded with 0."""
    contexts = case.contexts
    scores = preset.log_prob(contexts.sequences)
    padded = np.zeros((len(contexts), max(contexts.last.max() + 1 - preset.min_history, 1)))
    for r, (row, last) in enumerate(zip(contexts.row, contexts.last, strict=True)):
        own = scores[row][preset.min_history : last + 1][::-1]
        padded[r, : len(own)] = own
    return padded


def log_ground_intensity(preset: Preset, case: Case) -> Floats:
    return np.log(preset.ground_intensity(case.contexts, case.waits))


def cumulative_hazard(preset: Preset, case: Case) -> Floats:
    return preset.cumulative_hazard(case.contexts, case.waits)


def spatial_log_density(preset: Preset, case: Case) -> Floats:
    return preset.spatial_log_density(*case.pairs()).reshape(case.waits.shape)


def log_intensity(preset: Preset, case: Case) -> Floats:
    return np.log(preset.intensity_grid(*case.pairs())).reshape(case.waits.shape)


def next_draws(preset: Preset, case: Case) -> Floats:
    return _in_a_row(case, *preset.sample_next(case.contexts, _DRAWS, case.rng()))


def place_draws(preset: Preset, case: Case) -> Floats:
    waits = np.median(case.waits, axis=1)
    places, _ = preset.sample_space(case.contexts, waits, _DRAWS, case.rng())
    return _in_a_row(case, np.ones((len(waits), 0)), places)


def path_draws(preset: Preset, case: Case) -> Floats:
    return _in_a_row(case, *preset.rollout(case.contexts, _DRAWS // _STEPS, _STEPS, case.rng()))


def _in_a_row(case: Case, waits: Floats, places: Floats) -> Floats:
    """Log waits, and places in units of the candidates' spread. No event counts as 0."""
    rows, spread = len(waits), np.median(np.abs(case.places - case.places[:, :1])) or 1.0
    both = np.hstack([np.log(waits).reshape(rows, -1), places.reshape(rows, -1) / spread])
    return np.where(np.isfinite(both), both, 0.0)


DENSITIES: dict[str, Forecast] = {
    "log_prob": history_log_prob,
    "ground_intensity": log_ground_intensity,
    "cumulative_hazard": cumulative_hazard,
    "spatial_log_density": spatial_log_density,
    "intensity_grid": log_intensity,
}
DRAWS: dict[str, Forecast] = {
    "sample_next": next_draws,
    "sample_space": place_draws,
    "rollout": path_draws,
}
LABELS = {
    "log_prob": "log_prob of an event in the history",
    "ground_intensity": "log ground_intensity",
    "intensity_grid": "log intensity_grid",
} | {method: f"a draw of {method}: a log wait or a scaled coordinate" for method in DRAWS}
