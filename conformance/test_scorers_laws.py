"""What a scorer gives on average. Over a law on a few points, an expectation is a finite sum."""

from itertools import product

import numpy as np

from stppcheck.adapters.scorers import Scorer
from stppcheck.conformance.judges import statistics
from stppcheck.conformance.scorers.agreement import allowance, each_function, values
from stppcheck.conformance.scorers.definitions import (
    EMPIRICAL,
    OF_POINTS,
    defined_range,
    distances,
)
from stppcheck.conformance.trial import Trial
from stppcheck.spec.contract import Floats

NUMBERS = np.array([0.5, 1.0, 2.0, 5.0])
CORNERS = np.array([[0.0, 0.0], [0.0, 2.0], [1.0, 0.0], [1.0, 2.0]])
# Chances of the four numbers, corners or cells. On the corners, the truth's coordinates are
# dependent, and the last three rivals get both or one of its marginal laws right.
TRUTH = np.array([0.5, 0.1, 0.1, 0.3])
RIVALS = {
    "collapsed on the mode": np.array([1.0, 0.0, 0.0, 0.0]),
    "slightly too narrow": np.array([0.52, 0.1, 0.1, 0.28]),
    "slightly too wide": np.array([0.48, 0.1, 0.1, 0.32]),
    "uniform noise": np.full(4, 0.25),
    "with its coordinates shuffled": np.array([0.36, 0.24, 0.24, 0.16]),
    "wrong in the first coordinate": np.array([0.3, 0.1, 0.3, 0.3]),
    "wrong in the second coordinate": np.array([0.3, 0.3, 0.1, 0.3]),
}


@each_function("scorer-bias")
def test_scorer_has_the_stated_mean_for_every_k(trial: Trial[Scorer], function: str) -> None:
    points = CORNERS if function in OF_POINTS else NUMBERS
    spread = TRUTH @ distances(points, points) @ TRUTH
    for size in 2, 3, 4:
        # X, X′ and Y have one law, so E|X − Y| − E|X − X′|/2 is half the spread.
        exact = spread / 2 + (spread / (2 * size) if function in EMPIRICAL else 0)
        found = _expected_sample_scores(trial, function, size, [TRUTH])[0]
        allowed = float(allowance(trial).at(exact))
        trial.record(np.nan_to_num(abs(found - exact), nan=1.0), allowed)
        if not abs(found - exact) <= allowed:
            details = {
                "expected score": f"{found:.12g}, summed over all sets of {size} draws",
                "should be": f"{exact:.12g}",
                "law": f"{points.tolist()} with chances {TRUTH.tolist()}",
            }
            if np.isclose(found - exact, spread / (2 * size)):
                details["likely cause"] = "each draw is paired with itself: divide by K(K − 1)"
            trial.fail(details)


@each_function("scorer-proper")
def test_scorer_prefers_the_true_law(trial: Trial[Scorer], function: str) -> None:
    forecasts = [TRUTH, *RIVALS.values()]
    if function == "crps_grid":
        truth, *rivals = _expected_grid_scores(trial, forecasts)
    else:
        truth, *rivals = _expected_sample_scores(trial, function, 2, forecasts)
    for name, rival in zip(RIVALS, rivals, strict=True):
        if not rival > truth + allowance(trial).at(truth):
            trial.fail(
                {
                    "the true law": f"expects {truth:.9g}",
                    "a wrong forecast": f"expects {rival:.9g}, though it is {name}",
                    "likely cause": "the spread term is misweighted, or a coordinate is ignored",
                }
            )


def _expected_sample_scores(
    trial: Trial[Scorer], function: str, size: int, forecasts: list[Floats]
) -> list[float]:
    points = CORNERS if function in OF_POINTS else NUMBERS
    outcomes = np.array(list(product(range(len(points)), repeat=size + 1)))
    draws, observed = outcomes[:, 1:], outcomes[:, 0]
    scores = values(trial, function, {"samples": points[draws], "observed": points[observed]})
    return [float(each[draws].prod(axis=1) * TRUTH[observed] @ scores) for each in forecasts]


def _expected_grid_scores(trial: Trial[Scorer], forecasts: list[Floats]) -> list[float]:
    """Within a cell the score is cubic in the observation, so two Gauss nodes average it."""
    grid = np.append(0.0, NUMBERS)
    nodes = (1 + np.array([-1, 1]) / np.sqrt(3)) / 2
    observed = (grid[:-1, None] + np.outer(np.diff(grid), nodes)).ravel()
    cdf = np.pad(np.cumsum(forecasts, axis=1), ((0, 0), (1, 0))).clip(max=1.0)
    arguments = {
        "cdf": cdf.repeat(len(observed), axis=0),
        "grid": grid,
        "observed": np.tile(observed, len(cdf)),
        "threshold": grid[-1],
    }
    return list(values(trial, "crps_grid", arguments).reshape(len(cdf), -1) @ TRUTH.repeat(2) / 2)


@each_function("scorer-pit-uniform")
def test_scorer_pit_is_uniform_when_calibrated(trial: Trial[Scorer], function: str) -> None:
    rows, rng = trial.budget("rows"), trial.rng
    calibrated = {
        "one draw": rng.exponential(size=(rows, 2)),
        "nine draws": rng.exponential(size=(rows, 10)),
        "zero-heavy counts": rng.poisson(0.5, size=(rows, 5)).astype(np.float64),
    }
    tests, causes = {}, {}
    for name, drawn in calibrated.items():
        arguments = {"samples": drawn[:, 1:], "observed": drawn[:, 0]}
        u = np.nan_to_num(values(trial, function, arguments)).clip(0, 1)
        # The place of u within its rank's range is the spec's V, however the scorer draws it.
        low, high = defined_range(function, arguments)
        v = ((u - low) / (high - low)).clip(0, 1)
        tests[name] = statistics.strongest(
            [
                statistics.uniform(u),
                statistics.uniform(v).about("within the ranks"),
                statistics.independent(v[:-1:2], v[1::2]).about("V of neighbouring rows"),
            ]
        )
        causes[name] = "the PIT is not randomised, is rounded, or uses one V for several rows"
    if min(tests["one draw"].p, tests["nine draws"].p) > trial.alpha:
        causes["zero-heavy counts"] = "ties fall on one side or in the middle, and not at random"
    shift = statistics.detectable_shift(trial.alpha, rows) / np.sqrt(12)
    trial.detectable = f"a mean PIT about {shift:.2g} off"
    statistics.judge(trial, tests, causes)
