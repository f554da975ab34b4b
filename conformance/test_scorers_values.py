"""A scorer's values against the spec's vectors, definitions and closed forms."""

from collections.abc import Iterator

import numpy as np

from stppcheck.adapters.scorers import ROW_FUNCTIONS, Arguments, Scorer, functions
from stppcheck.conformance.engine import requirement
from stppcheck.conformance.scorers.agreement import (
    assert_agree,
    assert_right_or_declined,
    described,
    each_function,
)
from stppcheck.conformance.scorers.cases import (
    Case,
    censored,
    defined,
    forecast,
    generated,
    vectors,
)
from stppcheck.conformance.scorers.definitions import EMPIRICAL, OF_POINTS
from stppcheck.conformance.trial import Trial
from stppcheck.spec.errors import AdapterError
from stppcheck.spec.metric import metrics


@requirement("scorer-wiring")
def test_scorer_returns_one_value_a_row(trial: Trial[Scorer]) -> None:
    scorer = trial.subject
    if not any(map(scorer.has, functions())):
        trial.fail({"nothing to check": f"{scorer.name} has none of {', '.join(functions())}"})
    for function in filter(scorer.has, ROW_FUNCTIONS):
        scorer.rows(function, forecast(trial.rng, function, rows=3, size=5), trial.rng)


@each_function("scorer-vectors")
def test_scorer_reproduces_the_vectors(trial: Trial[Scorer], function: str) -> None:
    assert_agree(trial, vectors(function, "finite"))


@each_function("scorer-definition")
def test_scorer_follows_the_definition(trial: Trial[Scorer], function: str) -> None:
    assert_agree(trial, (defined(function, each) for each in generated(trial, function)))
    sizes = (trial.budget("most_rows"), 3), (1, trial.budget("most_draws"))
    large = (defined(function, forecast(trial.rng, function, *each)) for each in sizes)
    assert_agree(trial, large, "small inputs are right: look for a cap, a subsample or a batch")


@each_function("scorer-closed-forms")
def test_scorer_matches_closed_forms(trial: Trial[Scorer], function: str) -> None:
    assert_agree(trial, _evenly_spaced(function), "the score is approximated, or is another one")


def _evenly_spaced(function: str) -> Iterator[Case]:
    """K draws a step apart on a line, and an observation `miss` before the first."""
    miss = np.array([0.0, 1.0, 1e3, 1e6])
    direction = np.array([0.6, -0.8]) if function in OF_POINTS else np.array(1.0)
    for step, size in (0, 2), (1, 2), (1, 5), (1, 101):
        spread = (size**2 - 1) / size if function in EMPIRICAL else size + 1
        exact = miss + step * ((size - 1) / 2 - spread / 6)
        draws = miss[:, None] + step * np.arange(size)
        arguments = {
            "samples": np.multiply.outer(draws, direction),
            "observed": np.zeros(miss.shape + direction.shape),
        }
        source = f"{size} draws, {step} apart" if step else "a point forecast scores its distance"
        yield Case(function, arguments, exact, exact, source=source)


@each_function("scorer-exponential-grid")
def test_scorer_grid_matches_the_exponential(trial: Trial[Scorer], function: str) -> None:
    standard = metrics()[function].parameters
    grid = standard["span"] * np.linspace(0, 1, standard["nodes"]) ** standard["power"]
    observed, error = np.array([0.0, 1e-4, 0.03, 0.4, 1.0, 2.5]), standard["exponential_error"]
    y = np.minimum(observed, 1.0)
    for rate in 0.2, 1.0, 12.0, 300.0:
        cdf = np.tile(-np.expm1(-rate * grid), (len(y), 1))
        exact = y + (2 * np.exp(-rate * y) - 1.5 - np.exp(-2 * rate) / 2) / rate
        arguments = {"cdf": cdf, "grid": grid, "observed": observed, "threshold": 1.0}
        source = f"the closed form for the exponential law of rate {rate}"
        case = Case(function, arguments, exact - error, exact + error, source=source)
        assert_agree(trial, [case], "the cell that holds y or c is not split there")


@each_function("scorer-ties")
def test_scorer_counts_ties(trial: Trial[Scorer], function: str) -> None:
    for each in generated(trial, function):
        if function == "crps_grid":
            each["observed"] = trial.rng.choice(each["grid"], len(each["cdf"]))
        else:
            step = np.abs(each["samples"]).mean()
            each = {name: step * np.round(value / step) + 0.0 for name, value in each.items()}
        assert_agree(trial, [defined(function, each)], "equal values are merged or miscounted")


@each_function("scorer-censoring")
def test_scorer_censors_at_the_threshold(trial: Trial[Scorer], function: str) -> None:
    for each in generated(trial, function):
        values = np.abs(each["grid"][1:] if function == "crps_grid" else each["samples"].ravel())
        at_a_value = float(trial.rng.choice(values))
        for threshold in at_a_value, at_a_value * trial.rng.uniform(0.1, 1):
            case = defined(function, {**each, "threshold": threshold})
            assert_agree(trial, [case], "the forecast and the observation must both be cut at c")


@each_function("scorer-grid-reach")
def test_scorer_does_not_stop_at_the_end_of_the_grid(trial: Trial[Scorer], function: str) -> None:
    # The law is uniform on (0, 1). Its CDF has reached 1, so every extension of it agrees.
    cdf, grid, observed = np.array([[0.0, 1.0]]), np.array([0.0, 1.0]), np.array([7.0])
    arguments = {"cdf": cdf, "grid": grid, "observed": observed, "threshold": 10.0}
    if _gives_a_number(trial, function, arguments):
        cause = "the integral stops at the last node, so far misses cost too little"
        assert_agree(trial, [defined(function, arguments)], cause)


@each_function("scorer-invalid-draws")
def test_scorer_leaves_out_invalid_draws(trial: Trial[Scorer], function: str) -> None:
    cause = "a NaN draw must be left out, and its row must use its own K"
    assert_right_or_declined(trial, vectors(function, "invalid"), cause)
    for each in generated(trial, function, least=3):
        for draws in each["samples"]:
            # At least two draws stay valid. A point loses one coordinate, or all of them.
            for index in trial.rng.permutation(len(draws))[: trial.rng.integers(len(draws) - 1)]:
                one = function in OF_POINTS and trial.rng.random() < 0.5
                draws[(index, trial.rng.integers(draws.shape[1])) if one else index] = np.nan
        assert_right_or_declined(trial, [defined(function, each)], cause)
        if function == "crps_fair":
            assert_right_or_declined(trial, [defined(function, censored(function, each))], cause)


@each_function("scorer-infinite-draws")
def test_scorer_keeps_infinite_draws(trial: Trial[Scorer], function: str) -> None:
    cause = "a draw of +inf is valid: it must be neither dropped nor replaced"
    assert_right_or_declined(trial, vectors(function, "infinite"), cause)
    if function != "rank_pit":
        uncensored = {"samples": np.array([[1.0, 2.0, np.inf, np.inf]]), "observed": np.zeros(1)}
        if _gives_a_number(trial, function, uncensored):
            found = {"returned": "a finite score", "expected": "inf, NaN or a refusal"}
            trial.fail(found | {"smallest case": described(uncensored), "likely cause": cause})
    if function in EMPIRICAL:
        return
    for each in generated(trial, function):
        draws, arguments = each["samples"], censored(function, each)
        draws[trial.rng.random(draws.shape) < trial.rng.uniform(0, 1.2, (len(draws), 1))] = np.inf
        assert_right_or_declined(trial, [defined(function, arguments)], cause)


@each_function("scorer-undefined-rows")
def test_scorer_marks_rows_without_a_score(trial: Trial[Scorer], function: str) -> None:
    cause = "a row without a finite score is given one, such as 0"
    assert_right_or_declined(trial, vectors(function, "undefined"), cause)


@each_function("scorer-shift")
def test_scorer_is_unchanged_by_a_shift(trial: Trial[Scorer], function: str) -> None:
    cause = "values are rounded, squared or compared before the observation is subtracted"
    assert_agree(trial, _shifted(trial, function), cause)


@each_function("scorer-centred")
def test_scorer_loses_no_digits_to_a_shift(trial: Trial[Scorer], function: str) -> None:
    cause = "values are summed before the observation is subtracted"
    assert_agree(trial, _shifted(trial, function), cause)


def _shifted(trial: Trial[Scorer], function: str) -> Iterator[Case]:
    """The definition takes differences first, and those of nearby floats are exact."""
    for offset in 1e3, -1e6, 1e9, 1.7e9:
        for size in 2, 7, 64:
            near = forecast(trial.rng, function, rows=6, size=size)
            moved = {name: offset + np.tanh(value) for name, value in near.items()}
            yield defined(function, moved, unit=1.0)
            if function == "crps_fair" and offset > 0:
                yield defined(function, {**moved, "threshold": offset + 0.5}, unit=1.0)


def _gives_a_number(trial: Trial[Scorer], function: str, arguments: Arguments) -> bool:
    try:
        return bool(np.isfinite(trial.subject.rows(function, arguments, trial.rng)).any())
    except AdapterError:
        return False
