"""Compares a scorer's values with the right ones, and words the failure."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import wraps

import numpy as np

from stppcheck.adapters.scorers import Arguments, Scorer
from stppcheck.conformance.engine import requirement
from stppcheck.conformance.scorers.cases import Case
from stppcheck.conformance.scorers.definitions import FAIR, defined_range
from stppcheck.conformance.trial import Failure, Trial
from stppcheck.spec.contract import Floats
from stppcheck.spec.errors import AdapterError
from stppcheck.spec.tolerance import Tolerance, tolerance

FunctionCheck = Callable[[Trial[Scorer], str], None]


def each_function(requirement_id: str) -> Callable[[FunctionCheck], Callable[..., None]]:
    """Marks a requirement's check, to run on each function that it needs and the scorer has."""

    def register(check: FunctionCheck) -> Callable[..., None]:
        @wraps(check)
        def check_all(trial: Trial[Scorer]) -> None:
            failures = {}
            for (function,) in trial.requirement.needs.alternatives:
                try:
                    if trial.subject.has(function):
                        check(trial, function)
                except Failure as failure:
                    failures[function] = failure.details
            if failures:
                first, *others = failures
                also = {"also fails": ", ".join(others)} if others else {}
                trial.fail({"function": first} | failures[first] | also)

        return requirement(requirement_id)(check_all)

    return register


def allowance(trial: Trial[Scorer]) -> Tolerance:
    assert trial.requirement.tolerance
    return tolerance(trial.requirement.tolerance, "exact", "float64")


def values(trial: Trial[Scorer], function: str, arguments: Arguments) -> Floats:
    """The scorer's values. A crash on a valid input is a failure, shown with that input."""
    try:
        return trial.subject.rows(function, arguments, trial.rng)
    except AdapterError as error:
        trial.fail({"error": str(error), "case": described(arguments)})


def assert_right_or_declined(trial: Trial[Scorer], cases: Iterable[Case], cause: str) -> None:
    """Fails at the first finite number that is wrong. A row may get none, and a call may raise."""
    for case in cases:
        try:
            found = trial.subject.rows(case.function, case.arguments, trial.rng)
        except AdapterError:
            continue
        # The range of a declined row is whatever was returned for it.
        low, high = (np.where(np.isfinite(found), each, found) for each in (case.low, case.high))
        assert_agree(trial, [replace(case, low=low, high=high)], cause)


def assert_agree(trial: Trial[Scorer], cases: Iterable[Case], cause: str = "") -> None:
    """Fails at the first row that is wrong. `cause` is the guess where the values suggest none."""
    for case in cases:
        found = values(trial, case.function, case.arguments)
        residual, allowed = _residual(trial, case, found)
        row = int(np.argmax(residual / allowed))
        if np.isfinite(residual[row]):
            trial.record(residual[row] / case.unit, allowed[row] / case.unit)
        if residual[row] <= allowed[row]:
            continue
        low, high, alone = case.low[row], case.high[row], _row_of(case, row)
        right = f"{low:.12g} to {high:.12g}" if low < high else f"{low:.12g}"
        details = {
            "returned": f"{found[row]:.12g}",
            "expected": f"{right}    tolerance {allowed[row]:.1e}",
            "derivation": case.source,
            "smallest case": described(alone.arguments),
        }
        if case.function != "rank_pit" and len(found) > 1 and _is_right(trial, alone):
            cause = f"right alone, but wrong as row {row} of {len(found)}: rows affect each other"
        else:
            cause = _likely_cause(alone, found[row], cause)
        trial.fail(details | ({"likely cause": cause} if cause else {}))


def described(arguments: Arguments) -> str:
    with np.printoptions(threshold=24, formatter={"float": lambda x: f"{x}"}):
        texts = [np.array2string(np.asarray(each), separator=", ") for each in arguments.values()]
    named = zip(arguments, texts, strict=True)
    return "\n".join(f"{name} = {' '.join(text.split())}" for name, text in named)


def _residual(trial: Trial[Scorer], case: Case, found: Floats) -> tuple[Floats, Floats]:
    """Each row's distance from its range, and the distance allowed."""
    outside = np.abs(found - np.clip(found, case.low, case.high))
    same = (found == case.low) | (np.isnan(found) & np.isnan(case.low))
    residual = np.where(same, 0.0, np.where(np.isnan(outside), np.inf, outside))
    return residual, case.unit * allowance(trial).at(case.high / case.unit)


def _is_right(trial: Trial[Scorer], case: Case) -> bool:
    residual, allowed = _residual(trial, case, values(trial, case.function, case.arguments))
    return bool((residual <= allowed).all())


def _row_of(case: Case, row: int) -> Case:
    arguments = {
        name: each if name in ("grid", "threshold") else each[[row]]
        for name, each in case.arguments.items()
    }
    return replace(case, arguments=arguments, low=case.low[[row]], high=case.high[[row]])


def _likely_cause(case: Case, found: float, otherwise: str) -> str:
    right = case.low[0]
    if case.function == "rank_pit" or not np.isfinite([right, found]).all():
        return otherwise
    other = (FAIR | {empirical: fair for fair, empirical in FAIR.items()}).get(case.function)
    if other and np.isclose(found, defined_range(other, case.arguments)[0][0], 1e-9, 0):
        return f"this is {other}: the two divide the sum over pairs by K² and by K(K − 1)"
    for factor, words in ((2, "twice"), (0.5, "half")):
        if np.isclose(found, factor * right, 1e-9, 0):
            return f"the score is {words} the specified one"
    if not otherwise and np.isclose(found, right, 1e-6, 0):
        return "float32 arithmetic, or a small constant added for safety"
    return otherwise
