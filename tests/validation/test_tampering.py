"""Changing any one recomputable number of a sound result gives exactly one error."""

import json
import re
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from result_edits import DELETE, edit_arrays, edit_json, edit_row, places, the_error

from stppcheck import validate

# Settings, times, and values whose rows are not stored. Every other number must be caught.
NOT_RECOMPUTABLE = re.compile(
    r"^(provenance|parameters|timings_sec|execution|data\.train|diagnostics\.quad|checks_max|norm_stats)"
    r"|tau_grid_n|max_starts|rollout\.(stride|first)|box|spatial_grid_n|mean_abs_diff$"
    r"|per_sequence\.\d+\.(pooled_pearson|spearman)|^test_nll$|^\d+\.norm_stats|rel_err"
    r"|_gap\.|coverage\.curve|^(wasserstein|mmd|\w+_chi2|\w+_ripley_k)\.value|pkg_check_seqs"
)
DOCUMENTS = [
    "evaluation/summary.json",
    "evaluation/rollout_rows.json",
    "calibration/summary.json",
    "metrics/metrics.json",
    "metrics/evaluation_manifest.json",
    "metrics/next_event_benchmark_summary.json",
    "bench/cell_index.json",
    "bench/results.json",
    "ours/summary.json",
    "ours/metrics.json",
    "ours/rollout_rows.json",
]
ARRAYS = {
    "evaluation/per_context.npz": "nll_v1 d_lambda log_lambda crps_exact pit_exact pit_grid "
    "surv_at_c lambda_grid_at_y smp_s_es_marg",
    "calibration/per_target.npz": "pit d_lambda crps_raw y_raw nll_campaign_path",
    "ours/per_context.npz": "nll_v1 log_ps log_lambda_ground crps_exact smp_t_crps_fair wait",
    "ours/per_target.npz": "pit crps_raw y_raw q50_censored",
}


def recomputable(path):
    return [
        keys
        for keys, value in places(json.loads(path.read_text()))
        if type(value) in (int, float) and not NOT_RECOMPUTABLE.search(".".join(map(str, keys)))
    ]


def test_the_results_are_sound_to_begin_with(originals):
    validation = validate(originals, test=originals / "test.jsonl")
    assert validation.errors == []
    assert {each.code for each in validation.warnings} == {"deprecated-metric", "legacy-estimator"}


@pytest.mark.parametrize("name", DOCUMENTS)
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(data=st.data(), change=st.floats(1e-3, 0.5))
def test_any_changed_number_is_one_error(originals, name, data, change):
    keys = data.draw(st.sampled_from(recomputable(originals / name)))
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree((originals / name).parent, folder, dirs_exist_ok=True)
        path = Path(folder, Path(name).name)
        edit_json(path, keys, lambda x: x + 1 if type(x) is int else x + change * max(abs(x), 1))
        the_error(folder)


@pytest.mark.parametrize("name", ARRAYS)
@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(data=st.data(), row=st.integers(20, 60), factor=st.floats(0.1, 0.999) | st.just(np.nan))
def test_any_changed_row_is_one_error(originals, name, data, row, factor):
    array = data.draw(st.sampled_from(ARRAYS[name].split()))
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree((originals / name).parent, folder, dirs_exist_ok=True)
        edit_row(Path(folder, Path(name).name), array, row, lambda x: x * factor)
        the_error(folder)


def test_a_finding_gives_the_place_and_both_values(results):
    path, keys = results / "evaluation/summary.json", ("nll", "nll_common_mean")
    honest = json.loads(path.read_text())["nll"]["nll_common_mean"]
    edit_json(path, keys, -9.0)
    error = the_error(results)
    assert (error.code, error.file) == ("summary-mismatch", str(path))
    assert (error.place, error.claimed) == ("$.nll.nll_common_mean", -9.0)
    assert error.recomputed == pytest.approx(honest)


def test_a_changed_row_is_named_and_the_means_are_its_symptoms(results):
    edit_row(results / "evaluation/per_context.npz", "nll_v1", 30, lambda x: x - 1)
    error = the_error(results)
    assert (error.code, error.place) == ("rows-disagree", "nll_v1[30]")
    assert "$.nll.nll_common_mean" in {each.place for each in error.related}


def test_two_mistakes_are_two_errors(results):
    edit_json(results / "evaluation/summary.json", ("nll", "nll_common_mean"), 0.0)
    edit_json(results / "evaluation/summary.json", ("temporal", "common", "crps_exact_mean"), 0.1)
    assert len(validate(results).errors) == 2


@pytest.mark.parametrize("name", ARRAYS)
@pytest.mark.parametrize(
    "rows",
    [
        lambda n: np.arange(n - 1),
        lambda n: np.delete(np.arange(n), 40),
        lambda n: np.arange(n)[::-1],
    ],
    ids=["last dropped", "one dropped", "reversed"],
)
def test_rows_dropped_or_moved_are_one_error(results, name, rows):
    def moved(arrays):
        n = len(arrays["d_lambda"])
        return {key: each[rows(n)] if len(each) == n else each for key, each in arrays.items()}

    edit_arrays(results / name, moved)
    the_error(results)


def test_the_rows_of_another_run_are_one_error(results):
    def scaled(arrays):
        names = ("crps_exact", "surv_at_c", "smp_s_es_marg", "smp_t_pit_rand")
        return arrays | {name: arrays[name] * 0.9 for name in names}

    edit_arrays(results / "evaluation/per_context.npz", scaled)
    assert the_error(results).code == "summary-mismatch"


@pytest.mark.parametrize("array", ["crps_exact", "log_lambda", "smp_s_es_marg", "target"])
def test_a_deleted_array_is_one_error(results, array):
    path = results / "evaluation/per_context.npz"
    edit_arrays(path, lambda arrays: {k: each for k, each in arrays.items() if k != array})
    assert the_error(results).code == "schema-violation"


def test_a_deleted_value_is_one_error(results):
    edit_json(results / "evaluation/summary.json", ("samples", "common", "s_es_marg_mean"), DELETE)
    assert "absent" in the_error(results).message


@pytest.mark.parametrize(
    "name", ["temporal_crps", "temporal_rmse", "spatial_energy_score", "spatial_nll_sample_kde"]
)
def test_rows_and_value_halved_together_are_caught_by_the_draws(results, name):
    rows = results / f"metrics/{name}_per_event.npy"
    np.save(rows, np.load(rows) / 2)
    edit_json(results / "metrics/metrics.json", (name, "value"), lambda value: value / 2)
    assert "stored draws" in the_error(results).message


def test_a_changed_table_cell_is_one_error(results):
    table = results / "bench/table_test_nll_exact.csv"
    table.write_bytes(table.read_bytes().replace(b"4.5000", b"4.4990"))
    assert the_error(results).recomputed == pytest.approx([4.5, 0.02**0.5])


def test_extra_keys_and_arrays_are_allowed(results):
    for name in DOCUMENTS:
        document = json.loads((results / name).read_text())
        # In these two the keys are the user's names, and no fields.
        named = {"answers", "parameters"}
        containers = [document, *(each for keys, each in places(document) if not named & {*keys})]
        for each in containers:
            if isinstance(each, dict) and not all(key[0].isdigit() for key in each):
                each["remark"] = "text"
        (results / name).write_text(json.dumps(document))
    for name in ARRAYS:
        edit_arrays(results / name, lambda arrays: arrays | {"remark": np.array(["text"])})
    assert validate(results).errors == []
