"""The section `samples`: scores of K draws of the next event."""

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.evaluation.summaries import row_mean
from stppcheck.reference_impl.law.forecast import Forecast, draws_by_cells, exact_places
from stppcheck.reference_impl.scoring import crps_fair, energy_score, rank_pit
from stppcheck.spec.contract import Floats


def valid_draws(waits: Floats, places: Floats) -> tuple[Floats, Floats]:
    """The draws with NaN for each invalid wait, and for each place that cannot be scored."""
    valid = waits > 0
    finite = np.isfinite(places)
    if not (valid.all() and finite.all()):
        waits = np.where(valid, waits, np.nan)
        places = np.where((valid & finite.all(axis=2))[..., None], places, np.nan)
    return waits, places


def wait_scores(draws: Floats, observed: Floats, c: float, rng: Generator) -> dict[str, Floats]:
    invalid = np.isnan(draws)
    return {
        "smp_t_crps_fair": crps_fair(draws, observed, c),
        "smp_t_pit_rand": rank_pit(draws, observed, rng),
        "smp_frac_invalid_time": invalid.mean(axis=1),
        "smp_legacy_frac_pit": row_mean(np.where(invalid, np.nan, draws < observed[:, None])),
    }


def place_scores(
    waits: Floats, draws: Floats, observed: Floats, rng: Generator
) -> dict[str, Floats]:
    return {
        "frac_invalid_place": (np.isfinite(waits) & np.isnan(draws[..., 0])).mean(axis=1),
        "smp_s_es_marg": energy_score(draws, observed),
        **{
            f"smp_s_pit_{axis}": rank_pit(draws[..., k], observed[:, k], rng)
            for k, axis in enumerate("xyz"[: observed.shape[1]])
        },
    }


def conditional_scores(
    forecast: Forecast, observed: Floats, log_density: Floats | None, n: int, rng: Generator
) -> dict[str, Floats]:
    """Scores of the place given its time. `log_density` is the model's, at the observed place."""
    law = forecast.law
    if draws_by_cells(law):
        draws = forecast.cells.sample(n, rng)
        with np.errstate(divide="ignore"):
            heights = np.log(forecast.cells.mass_at(draws))
            log_density = np.log(forecast.cells.mass_at(observed[:, None]))[:, 0]
        heights[np.isnan(draws[..., 0])] = np.nan
    else:
        draws, heights = exact_places(law, forecast.contexts, forecast.waits, n, rng)
    found = {"smp_s_es_cond": energy_score(draws, observed)}
    if log_density is not None:
        found["smp_s_hpd_cond"] = hpd_rank_pit(heights, log_density, law.accuracy, rng)
    return found


def hpd_rank_pit(drawn: Floats, observed: Floats, tolerance: float, rng: Generator) -> Floats:
    """From the log-densities (R, K) of the draws and (R,) of the observation.

    Those within `tolerance` tie, or else rounding alone would rank the draws of a flat density.
    """
    with np.errstate(invalid="ignore"):
        tied = np.abs(drawn - observed[:, None]) <= tolerance
    return rank_pit(-np.where(tied, observed[:, None], drawn), -observed, rng)


def kde_nll(
    waits: Floats, places: Floats, observed_waits: Floats, observed_places: Floats
) -> Floats:
    """From valid draws (R, K) and (R, K, D), and observations (R,) and (R, D)."""
    offsets = np.concatenate(
        [np.log(waits / observed_waits[:, None])[..., None], places - observed_places[:, None]],
        axis=2,
    )
    finite = np.isfinite(offsets).all(axis=2, keepdims=True)
    offsets = np.where(finite, offsets, 0.0)
    count, dimension = np.maximum(finite.sum(axis=1, keepdims=True), 2), offsets.shape[2]
    centred = (offsets - offsets.sum(axis=1, keepdims=True) / count) * finite
    kernel = centred.mT @ centred / (count - 1) * count ** (-2 / (dimension + 4))
    # As a correlation matrix, so that the test for a singular kernel does not depend on units.
    scales = np.sqrt(np.diagonal(kernel, axis1=1, axis2=2))[:, None].clip(min=1e-150)
    variances, axes = np.linalg.eigh(kernel / (scales * scales.mT))
    varies = scales[:, 0] > 1e-12 * np.abs(offsets).max(axis=1)
    spans = (variances[:, 0] > 1e-12) & varies.all(axis=1)
    variances[~spans] = 1.0
    whitened = np.where(spans[:, None, None], offsets, 0.0) / scales @ axes
    exponents = np.where(
        finite[..., 0], -(whitened**2 / variances[:, None]).sum(axis=2) / 2, -np.inf
    )
    peak = exponents.max(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        log_sum = peak + np.log(np.exp(exponents - peak[:, None]).sum(axis=1))
        log_norm = np.log(2 * np.pi * variances * scales[:, 0] ** 2).sum(axis=1) / 2
        log_density = log_sum - log_norm - np.log((~np.isnan(waits)).sum(axis=1))
    return np.where(spans, np.log(observed_waits) - log_density, np.nan)
