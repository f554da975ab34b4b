"""What a scorer does with its arguments."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from stppcheck.adapters.scorers import Arguments, Scorer, copied
from stppcheck.conformance.scorers.agreement import each_function
from stppcheck.conformance.scorers.cases import censored, forecast
from stppcheck.conformance.scorers.definitions import OF_POINTS
from stppcheck.conformance.trial import Trial
from stppcheck.spec.errors import AdapterError


@each_function("scorer-shapes")
def test_scorer_refuses_shapes_that_do_not_match(trial: Trial[Scorer], function: str) -> None:
    for rows, size in (3, 5), (4, 4):
        arguments = forecast(trial.rng, function, rows, size)
        flat = trial.subject.rows(function, arguments, trial.stream("shapes"))
        for wrong in _mismatched(function, arguments):
            try:
                found = trial.subject.call(function, copied(wrong), trial.stream("shapes"))
            except AdapterError:
                continue
            # A column that is read as the flat vector has only that one meaning.
            same_values = wrong["observed"].size == arguments["observed"].size
            if same_values and np.size(found) == rows and np.allclose(np.ravel(found), flat):
                continue
            shapes = [f"{name} {np.shape(each)}" for name, each in wrong.items() if np.ndim(each)]
            trial.fail(
                {
                    "given": ", ".join(shapes),
                    "returned": f"the shape {tuple(np.shape(found))}",
                    "expected": "an exception",
                    "likely cause": "the shapes are not compared, so they broadcast or are cut",
                }
            )


def _mismatched(function: str, arguments: Arguments) -> Iterator[Arguments]:
    observed = arguments["observed"]
    wrong = [observed[:, None], observed[:1], np.concatenate([observed, observed])]
    for each in [*wrong, observed[:, :1]] if function in OF_POINTS else wrong:
        yield {**arguments, "observed": each}


@each_function("scorer-keeps-arguments")
def test_scorer_leaves_its_arguments_unchanged(trial: Trial[Scorer], function: str) -> None:
    arguments = censored(function, forecast(trial.rng, function, rows=8, size=9))
    if "samples" in arguments:
        arguments["samples"][0, 0] = np.nan
    given = copied(arguments)
    with suppress(AdapterError):  # A crash on the NaN is another requirement's to report.
        trial.subject.call(function, given, trial.rng)
    changed = [name for name in given if not np.array_equal(given[name], arguments[name], True)]
    if changed:
        cause = "an array is sorted, centred, filled or censored in place"
        trial.fail({"changed": ", ".join(changed), "likely cause": cause})


@each_function("scorer-pit-seeded")
def test_scorer_pit_draws_from_its_generator(trial: Trial[Scorer], function: str) -> None:
    arguments, rng = forecast(trial.rng, function, rows=50, size=3), trial.stream("seeded")
    first, following, repeated = (
        trial.subject.rows(function, arguments, each) for each in (rng, rng, trial.stream("seeded"))
    )
    if not np.array_equal(first, repeated, equal_nan=True):
        seen, cause = "different values from equal generators", "a global or unseeded generator"
    elif np.array_equal(first, following):
        seen, cause = "the same values on the next call", "no randomisation, or a fixed seed"
    else:
        return
    trial.fail({"returned": seen, "likely cause": cause})
