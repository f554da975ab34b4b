"""What a reader must be told, even where every number follows from its rows."""

import numpy as np
import pytest
import seahorse_results as seahorse
from result_edits import DELETE, edit_json, the_error

from stppcheck import evaluate, validate
from stppcheck.adapters.loader import BUILT_IN


def spoilt(folder, **changes):
    """An evaluation whose summary is true to its rows, after those were changed."""
    rows = seahorse.poisson_rows()
    for name, (where, value) in changes.items():
        rows[name][where] += value
    seahorse.evaluation(folder, rows)
    return folder


def run(folder, **changes):
    seahorse.write(folder / "run_result.json", seahorse.run_result(**changes))
    return folder


def test_a_mean_that_lost_rows(tmp_path):
    error = the_error(spoilt(tmp_path, smp_s_es_marg=(slice(30, 50), np.nan)))
    assert error.code == "rows-lost"
    assert "116 of its 136 rows" in error.message


def test_a_nan_headline(tmp_path):
    nan = (-1, np.nan)
    assert the_error(spoilt(tmp_path, nll_v1=nan, log_lambda=nan)).code == "nan-headline"


def test_nll_routes_are_held_to_the_tolerance_of_the_kind(tmp_path):
    assert the_error(spoilt(tmp_path, nll_pkg=(3, 1e-3))).code == "routes-disagree"
    edit_json(tmp_path / "summary.json", ("adapter", "nll_kind"), "exact_ode")
    edit_json(tmp_path / "summary.json", ("nll", "nll_kind_preset"), "exact_ode")
    assert validate(tmp_path)


@pytest.mark.parametrize(("rows", "sound"), [(slice(1), True), (slice(None), False)])
def test_one_wait_beyond_the_grid_is_no_alarm_but_a_wrong_hazard_is(tmp_path, rows, sound):
    arrays = seahorse.poisson_rows()
    arrays["lambda_grid_at_y"][rows] /= 2
    arrays["pit_grid"] = 1 - np.exp(-arrays["lambda_grid_at_y"])
    seahorse.evaluation(tmp_path, arrays)
    assert [each.code for each in validate(tmp_path).errors] == (
        [] if sound else ["routes-disagree"]
    )


def test_a_crps_above_c(tmp_path):
    assert the_error(spoilt(tmp_path, crps_exact=(5, seahorse.C))).code == "impossible-value"


def test_a_normalised_nll_that_says_so_is_a_warning_with_the_raw_value(tmp_path):
    run(tmp_path, test_nll=1.51, nll_report_space="native", extra_metrics={})
    [warning] = validate(tmp_path).findings
    assert (warning.code, warning.recomputed) == ("nll-not-raw", pytest.approx(4.51))
    assert validate(tmp_path)
    assert not validate(tmp_path, strict=True)


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"test_nll": 1.51}, "nll-claimed-raw"),
        ({"test_nll": 1.51, "extra_metrics": {}}, "nll-claimed-raw"),
        ({"test_nll_method": "approx_next_event_joint_sample_kde"}, "approximate-labelled-exact"),
        ({"test_nll": None}, "nan-headline"),
        ({"temporal_nll": 0.4}, "records-disagree"),
        ({"test_nll_contexts": 200, "test_nll_missing_contexts": 7}, "routes-disagree"),
    ],
)
def test_a_training_run(tmp_path, changes, code):
    assert the_error(run(tmp_path, **changes)).code == code


@pytest.mark.parametrize("correction", [None, 3.0, -3.0])
def test_the_minus_sign_is_named(tmp_path, correction):
    extra = correction and {"raw_space_nll": -1.5, "raw_reporting_correction": correction}
    error = the_error(run(tmp_path, test_nll=-1.49, extra_metrics=extra or {}))
    assert error.code == "unit-conversion"
    assert "wrong sign" in error.message
    assert error.recomputed == pytest.approx(4.5, abs=0.02)


def test_a_test_nll_far_from_the_training_route(tmp_path):
    assert [each.code for each in validate(run(tmp_path, test_nll=4)).findings] == [
        "implausible-nll"
    ]


def test_a_training_run_beside_an_evaluation_must_report_its_nll(results):
    honest = seahorse.poisson_rows()["nll_v1"].mean()
    assert validate(run(results / "evaluation", test_nll=honest))
    assert the_error(run(results / "evaluation", test_nll=honest + 0.01)).code == "records-disagree"


@pytest.mark.parametrize(
    ("name", "keys", "value", "code"),
    [
        ("ours/summary.json", ["complete"], False, "unfinished-run"),
        ("ours/summary.json", ["samples"], DELETE, "unfinished-run"),
        ("evaluation/summary.json", ["rollout"], DELETE, "unfinished-run"),
        ("evaluation/summary.json", ["adapter"], DELETE, "schema-violation"),
        (
            "evaluation/summary.json",
            ["nll", "nll_kind_preset"],
            "approx",
            "approximate-labelled-exact",
        ),
        ("calibration/summary.json", ["errors"], [{"type": "KeyError"}], "unfinished-run"),
        ("calibration/summary.json", ["checks_max", "check_temporal_nll"], 0.1, "routes-disagree"),
        (
            "calibration/summary.json",
            ["campaign_binding", "test_split_sha256"],
            "1",
            "records-disagree",
        ),
        (
            "metrics/metrics.json",
            ["spatial_nll_sample_kde", "method"],
            "exact",
            "approximate-labelled-exact",
        ),
        ("metrics/metrics.json", ["temporal_crps"], DELETE, "records-disagree"),
        ("bench/results.json", [3], DELETE, "unfinished-run"),
    ],
)
def test_what_a_result_says_of_itself(results, name, keys, value, code):
    edit_json(results / name, keys, value)
    assert the_error(results).code == code


def test_an_approximate_nll_in_the_table_of_exact_ones(results):
    (results / "bench/table_test_nll_all.csv").replace(results / "bench/table_test_nll_exact.csv")
    assert the_error(results).code == "approximate-labelled-exact"


def test_a_seahorse_run_without_its_last_section(results):
    (results / "evaluation/rollout_rows.json").unlink()
    for keys in (["rollout"], ["timings_sec", "rollout"]):
        edit_json(results / "evaluation/summary.json", keys, DELETE)
    assert (validation := validate(results / "evaluation"))
    assert "possibly-unfinished" in {each.code for each in validation.warnings}


def test_a_crash_recorded_as_unavailable(results):
    edit_json(results / "metrics/metrics.json", ("mmd", "reason"), "error: IndexError: 0")
    assert "crash-as-unavailable" in {each.code for each in validate(results).warnings}


def test_a_metric_may_skip_rows_that_lack_history_and_no_others(results):
    rows = np.load(path := results / "metrics/nll_per_event.npy")
    rows[np.nanargmax(rows)] = np.nan
    np.save(path, rows)
    edit_json(results / "metrics/metrics.json", ("nll", "value"), np.nanmean(rows))
    assert the_error(results).code == "rows-lost"


@pytest.mark.parametrize("kind", ["evaluation", "calibration", "metrics", "run", "ours"])
def test_other_test_data(results, kind):
    first, *others = seahorse.events()
    other = [*others, {name: values[:-1] for name, values in first.items()}]
    assert the_error(results / kind, test=other).code == "data-mismatch"


@pytest.mark.parametrize("kind", ["calibration", "metrics", "ours"])
def test_one_event_moved_in_the_test_data(results, kind):
    moved = seahorse.events()
    moved[1]["times"][-1] += 0.01
    assert the_error(results / kind, test=moved).code == "data-mismatch"


@pytest.mark.parametrize(
    "preset", [name for name in BUILT_IN if name not in ("flow", "ode") and "toy" not in name]
)
@pytest.mark.parametrize("length", [10, 62], ids=["no common set", "every section"])
def test_whatever_evaluate_writes_passes_strictly(tmp_path, preset, length):
    test = [{name: each[name][:length] for name in each} for each in seahorse.events()[:2]]
    evaluate(preset, test, out=tmp_path, profile="full", c=2.0, K=4, roll_M=2, ctx_stride=5)
    assert validate(tmp_path, test=test, strict=True).findings == []
