"""A scorer's epoch metrics against the spec's vectors and definitions."""

from collections.abc import Callable

import numpy as np

from stppcheck.adapters.scorers import Arguments, Scorer, copied, vector_arguments
from stppcheck.conformance.scorers.agreement import allowance, described, each_function
from stppcheck.conformance.scorers.epoch import DEFINITIONS, epoch, leaves_its_grid
from stppcheck.conformance.trial import Trial
from stppcheck.reference_impl.scoring.arrays import numbers
from stppcheck.spec.errors import AdapterError, InputError
from stppcheck.spec.metric import metrics

# Powers of two, so that neither a scale nor the clock rounds a value or breaks a tie.
STEPS = (1.0, 2.0**-16)
SCALES = (1.0, 2.0**-30, 2.0**30)
CLOCK = 1.7e9


@each_function("epoch-vectors")
def test_epoch_metric_reproduces_the_vectors(trial: Trial[Scorer], function: str) -> None:
    _assert_vectors(trial, function, lambda case: _is_finite(case) and not leaves_its_grid(case))


@each_function("epoch-definition")
def test_epoch_metric_follows_the_definition(trial: Trial[Scorer], function: str) -> None:
    sizes = [*range(3, 3 + trial.budget("cases")), trial.budget("most_units", least=100)]
    for i, units in enumerate(sizes):
        scale, case = SCALES[i % len(SCALES)], epoch(trial.rng, function, units, STEPS[i % 2])
        case = {name: scale * each for name, each in case.items()}
        unit = 1.0 if function in ("epoch_coverage", "epoch_wsu") else scale
        _assert_value(trial, function, case, DEFINITIONS[function](*case.values()), {}, unit)


@each_function("epoch-beyond-grid")
def test_epoch_crps_goes_on_beyond_the_grid(trial: Trial[Scorer], function: str) -> None:
    cause = {"likely cause": "the integral stops at the ends of the grid"}
    _assert_vectors(trial, function, leaves_its_grid, cause)
    for i in range(trial.budget("cases")):
        case = epoch(trial.rng, function, 1 + i, STEPS[i % 2], reach=0.25)
        _assert_value(trial, function, case, DEFINITIONS[function](*case.values()), cause)


@each_function("epoch-shift")
def test_epoch_metric_is_unchanged_by_a_shift(trial: Trial[Scorer], function: str) -> None:
    cause = {"likely cause": "float32, or sums of raw values: subtract the target first"}
    for i in range(trial.budget("cases")):
        case = epoch(trial.rng, function, 3 + i, STEPS[i % 2])
        shifted = {name: CLOCK + each for name, each in case.items()}
        _assert_value(trial, function, shifted, _value(trial, function, case), cause)


@each_function("epoch-zero-density")
def test_epoch_nll_scores_a_zero_density(trial: Trial[Scorer], function: str) -> None:
    def is_scored(case: Arguments) -> bool:
        try:
            trial.subject.call(function, copied(case), trial.rng)
        except AdapterError:
            return False
        return not np.isnan(_value(trial, function, case))

    cause = {"likely cause": "−inf is left out, or raised to a floor"}
    _assert_vectors(trial, function, lambda case: not _is_finite(case) and is_scored(case), cause)


def _is_finite(case: Arguments) -> bool:
    return all(np.isfinite(each).all() for each in case.values())


def _assert_vectors(
    trial: Trial[Scorer],
    function: str,
    wanted: Callable[[Arguments], bool],
    notes: dict[str, str] | None = None,
) -> None:
    for vector in metrics()[function].vectors():
        if wanted(case := vector_arguments(vector)):
            source = {"derivation": f"{vector['description']}. {vector['derivation']}"}
            _assert_value(trial, function, case, float(vector["expected"]), source | (notes or {}))


def _assert_value(
    trial: Trial[Scorer],
    function: str,
    case: Arguments,
    expected: float,
    notes: dict[str, str],
    unit: float = 1.0,
) -> None:
    found = _value(trial, function, case)
    if found == expected:
        return
    allowed = unit * float(allowance(trial).at(expected / unit)) if np.isfinite(expected) else 0.0
    if np.isfinite(residual := abs(found - expected)):
        trial.record(residual / unit, allowed / unit)
    if not residual <= allowed:
        right = f"{expected:.12g}    tolerance {allowed:.1e}"
        trial.fail(
            {"returned": f"{found:.12g}", "expected": right, "case": described(case)} | notes
        )


def _value(trial: Trial[Scorer], function: str, case: Arguments) -> float:
    try:
        value = numbers("the result", trial.subject.call(function, copied(case), trial.rng))
    except (AdapterError, InputError) as error:
        trial.fail({"error": str(error), "case": described(case)})
    if value.ndim:
        trial.fail({"returned": f"the shape {value.shape}", "expected": "one number"})
    return float(value)
