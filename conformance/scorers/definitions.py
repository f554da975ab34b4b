"""Each scoring function as the spec defines it.

These share no code or algebra with the kit's fast functions, so they can judge those too.
"""

import numpy as np

from stppcheck.adapters.scorers import Arguments
from stppcheck.spec.contract import Floats

FAIR = {"crps_fair": "crps_empirical", "energy_score": "energy_empirical"}
EMPIRICAL = tuple(FAIR.values())
OF_POINTS = ("energy_score", "energy_empirical")


def defined_range(function: str, arguments: Arguments) -> tuple[Floats, Floats]:
    """The least and greatest right value of each row. They differ only for the randomised PIT."""
    forecasts, observed = next(iter(arguments.values())), arguments["observed"]
    threshold = arguments.get("threshold", np.inf)
    rows = zip(forecasts, observed, strict=True)
    if function == "rank_pit":
        ranks, y = np.sum(~np.isnan(forecasts), axis=1) + 1, observed[:, None]
        return np.sum(forecasts < y, axis=1) / ranks, (np.sum(forecasts <= y, axis=1) + 1) / ranks
    if function == "crps_grid":
        scores = [_brier_integral(f, arguments["grid"], y, threshold) for f, y in rows]
    else:
        scores = [_energy(x, y, threshold, function in EMPIRICAL) for x, y in rows]
    return np.array(scores), np.array(scores)


def distances(a: Floats, b: Floats) -> Floats:
    """(I, J) Euclidean distances between I and J numbers or points."""
    differences = a.reshape(len(a), 1, -1) - b.reshape(1, len(b), -1)
    return np.asarray(np.linalg.norm(differences, axis=-1))


def _energy(draws: Floats, y: Floats, threshold: float, self_pairs: bool) -> float:
    valid = ~np.isnan(draws.reshape(len(draws), -1)).any(axis=1)
    x, y = np.minimum(draws[valid], threshold), np.minimum([y], threshold)
    pairs = len(x) ** 2 if self_pairs else len(x) * (len(x) - 1)
    return float(distances(x, y).mean() - distances(x, x).sum() / (2 * pairs))


def _brier_integral(cdf: Floats, grid: Floats, y: float, threshold: float) -> float:
    """Between the nodes, y and c the integrand is quadratic, so Simpson's rule is exact."""
    knots = np.unique(np.clip([*grid, y, threshold], 0, threshold))
    start, stop = knots[:-1], knots[1:]
    gaps = np.interp([start, (start + stop) / 2, stop], grid, cdf) - (start >= y)
    return float(np.array([1, 4, 1]) / 6 @ gaps**2 @ (stop - start))
