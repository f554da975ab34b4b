"""The epoch metrics written straight from their definitions, and epochs to try them on."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.scorers import Arguments
from stppcheck.spec.contract import Floats
from stppcheck.spec.metric import metrics


def _wsu(coordinate: Floats, lower: Floats, upper: Floats) -> Any:
    c, w = np.transpose(sorted(zip(coordinate, upper - lower, strict=True)))
    terms = [(w[i] + w[i + 1]) / 2 * (c[i] - c[0]) for i in range(1, len(c) - 1)]
    return sum(terms) / (c[-1] - c[0]) ** 2


def _sample_crps(targets: Floats, samples: Floats) -> Any:
    between = np.abs(samples[:, :, None] - samples[:, None, :]).mean()
    return np.abs(samples - targets[:, None]).mean() - between / 2


def _crps(samples: Floats, reference: Floats, grid: Floats) -> Any:
    def integrand(z: Floats) -> Any:
        f, q = ((each[:, :, None] <= z).mean(axis=1) for each in (samples, reference))
        return (q * (1 - f) ** 2 + (1 - q) * f**2).mean(axis=0)

    # Beyond the grid the integrand is constant from each value to the next.
    values = np.unique(np.r_[samples.ravel(), reference.ravel(), grid[0], grid[-1]])
    tails = values[values <= grid[0]], values[values >= grid[-1]]
    beyond = sum(integrand(each[:-1]) @ np.diff(each) for each in tails)
    return np.trapezoid(integrand(grid), grid) + beyond


DEFINITIONS: dict[str, Callable[..., Any]] = {
    "epoch_rmse": lambda targets, mean: np.sqrt(np.mean((targets - mean) ** 2)),
    "epoch_nll": lambda log_likelihood: -np.mean(log_likelihood),
    "epoch_coverage": lambda y, lower, upper: np.mean((lower <= y) & (y <= upper)),
    "epoch_wsu": _wsu,
    "epoch_point_crps": lambda targets, samples, grid: _crps(samples, targets[:, None], grid),
    "epoch_crps": _crps,
    "epoch_sample_crps": _sample_crps,
}


def epoch(rng: Generator, function: str, units: int, step: float, reach: float = 1.0) -> Arguments:
    """Skewed values that are multiples of `step`. The grid spans `reach` of their range."""

    def drawn(*shape: int) -> Floats:
        values: Floats = rng.exponential(2.0, shape).clip(max=12.0) - 4.0
        return np.round(values / step) * step

    sizes = rng.choice([1, 2, 7, 20], 2)
    lower, upper = np.sort(drawn(2, units), axis=0)
    fields = {
        "targets": drawn(units),
        "mean": drawn(units),
        "log_likelihood": drawn(units),
        "lower": lower,
        "upper": upper,
        "coordinate": rng.permutation(np.cumsum(rng.integers(1, 9, units)) / 4),
        "predictive_samples": drawn(units, sizes[0]),
        "reference_samples": drawn(units, sizes[1]),
        "grid": reach * np.unique(np.r_[-5.0, drawn(12), 9.0]),
    }
    return {name: fields[name] for name in metrics()[function].vectors()[0]["input"]}


def leaves_its_grid(arguments: Arguments) -> bool:
    if "grid" not in arguments:
        return False
    low, high = arguments["grid"][[0, -1]]
    return any(np.min(each) < low or np.max(each) > high for each in arguments.values())
