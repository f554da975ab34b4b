"""The verdicts on real libraries, each failure confirmed by calling the library directly."""

import numpy as np
import pytest

from stppcheck.adapters.scorers import load_scorer
from stppcheck.conformance.engine import run_suite


def failed(name):
    report = run_suite(load_scorer(name), effort="quick")
    return {each.id.removeprefix("scorer-") for each in report.results if each.blocks}


def test_properscoring_passes_as_the_empirical_estimator():
    pytest.importorskip("properscoring")
    assert failed("properscoring") == set()


def test_scoringrules_passes_though_it_passes_nan_on():
    scoringrules = pytest.importorskip("scoringrules")
    assert np.isnan(scoringrules.crps_ensemble(0.0, np.array([1, np.nan, 3])))
    assert failed("scoringrules") == set()


def test_scores_fails_only_where_it_drops_narrow_cells():
    probability = pytest.importorskip("scores.probability")
    from xarray import DataArray

    cdf = DataArray([0.0, 1.0], coords={"threshold": [0, 5e-9]})
    drops = probability.crps_cdf(cdf, DataArray(0.0)).total == 0
    report = run_suite(load_scorer("scores"))
    failing = {each.details["function"] for each in report.results if each.blocks}
    assert failing == ({"crps_grid"} if drops else set())


def test_seahorse_fails_only_by_broadcasting():
    scoring = pytest.importorskip("seahorse.evaluation.v1.scoring")
    assert scoring.energy_score_fair([[[3, 4], [3, 4]]], [[0]]) == 5
    assert failed("seahorse") == {"shapes"}


def test_seahorse_legacy_doubles_the_energy_score_and_has_a_lattice_pit():
    pytest.importorskip("seahorse.evaluation.metrics")
    legacy = load_scorer("seahorse-legacy").library
    assert legacy.energy_score(np.array([[[3.0, 4], [3, 4]]]), np.zeros((1, 2))) == 10
    assert legacy.rank_pit(np.array([[1.0, 2, 3, 4]]), np.array([1.5]), None) == 1 / 4
    assert failed("seahorse-legacy") >= {"closed-forms", "pit-uniform"}
