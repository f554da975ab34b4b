"""The metrics and their data, on NumPy alone."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stppcheck import epoch as e
from stppcheck.adapters.scorers import load_scorer, vector_arguments
from stppcheck.adapters.scorers.epoch import EpochScorer
from stppcheck.adapters.scorers.epoch_faults import FAULTS
from stppcheck.conformance.engine import Run, run_suite
from stppcheck.conformance.scorers.epoch import DEFINITIONS
from stppcheck.spec.metric import metrics
from stppcheck.spec.requirement import requirements

METRICS = (
    e.RootMeanSquaredError(),
    e.NegativeLogLikelihood(),
    e.IntervalCoverage(0.9),
    e.WeightedSpread(0.9),
    e.PointContinuousRankedProbabilityScore(),
    e.ContinuousRankedProbabilityScore(),
    e.SampleContinuousRankedProbabilityScore(),
)
VECTORS = [(name, case) for name in DEFINITIONS for case in metrics()[name].vectors()]
OURS = [each.id for each in requirements().values() if each.id.startswith("epoch-")]


def rows(index=slice(None), shift=0.0, **changes):
    """Some rows of one fixed epoch. Its values are multiples of 2⁻¹⁰, which no shift rounds."""
    values = np.round(np.random.default_rng(1).normal(size=(12, 11)) * 1024)[index] / 1024 + shift
    fields = {
        "targets": values[:, 0],
        "mean": values[:, 1],
        "predictive_samples": values[:, 2:7],
        "reference_samples": values[:, 7:10],
        "intervals": (e.PredictionInterval(0.9, *np.sort(values[:, 2:4]).T),),
        "coordinate": values[:, 10],
        "evaluation_grid": e.EvaluationGrid(np.array([-1, -0.25, 0, 1.5]) + shift),
        "log_likelihood": values[:, 1] - shift,
    }
    return e.EpochPredictionData(**fields | changes)


@pytest.mark.parametrize(("name", "case"), VECTORS, ids=[c["description"] for _, c in VECTORS])
def test_the_metric_and_its_definition_reproduce_the_vector(name, case):
    for function in (getattr(EpochScorer(), name), DEFINITIONS[name]):
        found = function(*vector_arguments(case).values())
        assert found == pytest.approx(float(case["expected"]), abs=1e-14)


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.permutations(range(12)), st.sets(st.integers(1, 11)))
def test_splitting_and_reordering_rows_changes_nothing(order, cuts):
    merged = e.merge_epoch_prediction_data([rows(part) for part in np.split(order, sorted(cuts))])
    assert [each(merged) for each in METRICS] == pytest.approx([each(rows()) for each in METRICS])


@pytest.mark.parametrize("metric", METRICS, ids=lambda metric: metric.name)
def test_a_large_offset_costs_no_digits(metric):
    assert metric(rows(shift=1.7e12)) == pytest.approx(metric(rows()), rel=1e-13)


def test_a_perfect_forecast_of_a_timestamp_scores_zero():
    y = np.full(3, 1_700_000_000.1)
    data = e.EpochPredictionData(y, y, predictive_samples=np.tile(y[:, None], 64))
    assert e.SampleContinuousRankedProbabilityScore()(data) == 0


def test_the_rmse_does_not_overflow():
    data = e.EpochPredictionData([3e200, -3e200], [0, 0])
    assert e.RootMeanSquaredError()(data) == 3e200


def test_a_level_is_found_however_it_was_computed():
    data = rows(intervals=[e.PredictionInterval(1 - 0.7, np.full(12, -9), np.full(12, 9))])
    assert e.IntervalCoverage(0.3)(data) == e.IntervalCoverage(np.float32(0.3))(data) == 1
    with pytest.raises(ValueError, match=r"no interval at level 0\.31"):
        e.IntervalCoverage(0.31)(data)


def test_arrays_are_copied_and_read_only():
    targets = np.zeros(12)
    data = rows(targets=targets)
    targets[0] = 1
    assert data.targets[0] == 0
    assert not data.targets.flags.writeable


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rows(mean=np.zeros(3)), "mean has 3 rows"),
        (lambda: rows(mean=np.zeros((12, 1))), "1-D"),
        (lambda: rows(mean=None), "mean must hold real numbers"),
        (lambda: rows(mean=np.full(12, np.inf)), "finite"),
        (lambda: rows(log_likelihood=np.full(12, np.inf)), "finite"),
        (lambda: rows(log_likelihood=np.full(12, np.nan)), "finite"),
        (lambda: rows(mean=np.ma.array(np.zeros(12), mask=True)), "masked"),
        (lambda: rows(mean=[True] * 12), "real numbers"),
        (lambda: rows(mean=["1"] * 12), "real numbers"),
        (lambda: rows(mean=np.zeros(12, complex)), "real numbers"),
        (lambda: rows(variance=-np.ones(12)), "negative"),
        (lambda: rows(predictive_samples=np.zeros((12, 0))), "empty"),
        (lambda: rows(intervals=rows().intervals * 2), "repeated"),
        (lambda: e.PredictionInterval(0.5, [1], [0]), "above upper"),
        (lambda: e.PredictionInterval(0.5, [1], [2, 3]), "rows"),
        (lambda: e.IntervalCoverage(1), "between 0 and 1"),
        (lambda: e.MetricRequirements(interval_levels={np.nan}), "between 0 and 1"),
        (lambda: e.EvaluationGrid([0, 0]), "strictly increasing"),
        (lambda: e.NegativeLogLikelihood()(rows(log_likelihood=None)), "needs log_likelihood"),
        (lambda: e.WeightedSpread(0.9)(rows([0, 1])), "three"),
        (lambda: e.WeightedSpread(0.9)(rows([0, 1, 1])), "tied"),
        (lambda: e.merge_epoch_prediction_data([]), "at least one"),
    ],
)
def test_bad_data_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize("change", [{"evaluation_grid": np.arange(2)}, {"intervals": [(0, 1)]}])
def test_a_field_of_the_wrong_class_is_a_type_error(change):
    with pytest.raises(TypeError):
        rows(**change)


@pytest.mark.parametrize(
    "change",
    [
        {"coordinate": None},
        {"predictive_samples": np.zeros((12, 2))},
        {"intervals": ()},
        {"evaluation_grid": e.EvaluationGrid([-1, -0.25, 1e-15, 1.5])},
    ],
)
def test_parts_that_differ_are_not_merged(change):
    with pytest.raises(ValueError, match="differs"):
        e.merge_epoch_prediction_data([rows(), rows(**change)])


def test_the_package_imports_without_torch_or_scipy():
    code = "import sys; sys.modules.update(torch=None, scipy=None); from stppcheck.epoch import *"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_reference_meets_every_epoch_requirement():
    run = Run(load_scorer("reference"))
    assert {run.result(each).outcome for each in OURS} == {"pass"}


def test_each_requirement_catches_its_planted_fault():
    assert [each.caught_by for each in FAULTS] == OURS
    for fault in FAULTS:
        assert Run(load_scorer(fault)).result(fault.caught_by).outcome == "fail"


def test_stagereg_differs_only_where_the_spec_says_so():
    pytest.importorskip("stagereg.core")
    failed = {each.id for each in run_suite(load_scorer("stagereg")).results if each.blocks}
    assert failed == {"epoch-beyond-grid"}
