"""Inputs for scoring functions. They come smallest first, so the first failure is a small one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.scorers import Arguments, Scorer, vector_arguments
from stppcheck.conformance.scorers.definitions import FAIR, OF_POINTS, defined_range
from stppcheck.conformance.trial import Trial
from stppcheck.spec.contract import Floats
from stppcheck.spec.metric import metrics

Kind = Literal["finite", "invalid", "infinite", "undefined"]


@dataclass(frozen=True)
class Case:
    """A call, and the range of each row's right value. `unit` scales the absolute tolerance."""

    function: str
    arguments: Arguments
    low: Floats
    high: Floats
    unit: float = 1.0
    source: str = "the definition"


def defined(function: str, arguments: Arguments, unit: float | None = None) -> Case:
    """The case that the definition gives. Its unit is by default the size of the forecast."""
    if unit is None:
        values = _support(arguments)
        unit = np.abs(values[np.isfinite(values)]).max(initial=0.0) or 1.0
    low, high = defined_range(function, arguments)
    return Case(function, arguments, low, high, 1.0 if function == "rank_pit" else unit)


def vectors(function: str, kind: Kind) -> Iterator[Case]:
    """The spec's test vectors of one kind."""
    for vector in metrics()[function].vectors():
        arguments, expected = vector_arguments(vector), vector["expected"]
        ends = (expected["low"], expected["high"]) if function == "rank_pit" else [expected] * 2
        low, high = np.array(ends, dtype=np.float64)
        if _kind(next(iter(arguments.values())), low) == kind:
            yield Case(function, arguments, low, high, source=vector["derivation"])


def _kind(forecasts: Floats, expected: Floats) -> Kind:
    if not np.isfinite(expected).all():
        return "undefined"
    if np.isnan(forecasts).any():
        return "invalid"
    return "infinite" if np.isinf(forecasts).any() else "finite"


def generated(trial: Trial[Scorer], function: str, least: int = 0) -> Iterator[dict[str, Floats]]:
    """The requirement's number of `cases`, with at least `least` draws, at scales far from 1."""
    rng = trial.stream(trial.requirement.id, function)
    least = max(least, 2 if function in (*FAIR, "crps_grid") else 1)
    for index in range(trial.budget("cases", least=8)):
        size = least + min(index // 2, 5) + (int(rng.integers(40)) if index > 11 else 0)
        # As many rows as draws is where a wrong axis raises no error.
        rows = size if index % 4 == 3 else int(rng.integers(1, 7))
        scale = 1.0 if index < 4 else 10.0 ** (rng.integers(1, 10) * (-1) ** index)
        yield forecast(rng, function, rows, size, scale, (2, 1, 3, 2, 20)[index % 5])


def forecast(
    rng: Generator, function: str, rows: int, size: int, scale: float = 1.0, dimension: int = 2
) -> dict[str, Floats]:
    """Skewed forecasts of `size` draws or nodes; about one observation in five is far off."""
    reach = np.where(rng.random(rows) < 0.2, 10 ** rng.uniform(0, 4, rows), 1.0)
    if function == "crps_grid":
        grid = scale * np.append(0.0, rng.exponential(size=size - 1).cumsum())
        mass = rng.exponential(size=(rows, size + 1)) ** 2
        mass[rng.random(rows) < 0.8, 0] = 0.0
        mass[rng.random(rows) < 0.5, -1] = 0.0
        cdf = mass.cumsum(axis=1)
        observed = grid[-1] * rng.random(rows) * reach
        return {
            "cdf": cdf[:, :-1] / cdf[:, -1:],
            "grid": grid,
            "observed": observed,
            "threshold": grid[-1],
        }
    shape = (rows, size + 1, dimension) if function in OF_POINTS else (rows, size + 1)
    values = scale * (rng.lognormal(0, 1.5, shape) - rng.exponential(size=shape))
    return {"samples": values[:, 1:].copy(), "observed": (values[:, 0].T * reach).T.copy()}


def censored(function: str, arguments: Arguments) -> Arguments:
    """The same arrays with a threshold that cuts into them, if the function takes one."""
    if function not in ("crps_fair", "crps_grid"):
        return arguments
    return {**arguments, "threshold": float(np.nanmedian(np.abs(_support(arguments))))}


def _support(arguments: Arguments) -> Floats:
    return np.asarray(arguments.get("samples", arguments.get("grid")))
