"""Paths, recognition, output and exit status."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from result_edits import edit_json, the_error

from stppcheck import validate
from stppcheck.cli import main
from stppcheck.spec.file_format import file_formats


def run(*arguments):
    return CliRunner().invoke(main, ["validate", *map(str, arguments)])


def test_exit_status(results, tmp_path):
    assert run(results).exit_code == 0
    assert run(results, "--strict").exit_code == 1
    assert run(results / "ours", "--strict", "--test", results / "test.jsonl").exit_code == 0
    assert run(results, tmp_path / "absent").exit_code == 2
    assert run(results, "--test", tmp_path / "absent.jsonl").exit_code == 2


def test_a_folder_of_other_programs_files_holds_nothing_recognisable(tmp_path):
    for name in ("summary.json", "metrics.json", "results.json", "log.jsonl", "notes.txt"):
        (tmp_path / name).write_text('{"accuracy": 0.9}')
    for path in (tmp_path, tmp_path / "summary.json"):
        result = run(path)
        assert result.exit_code == 2
        assert "nothing here is a result" in result.output


def test_json_output(results):
    edit_json(results / "evaluation/summary.json", ("rollout", "es_time_h1"), 0.5)
    result = run(results / "evaluation", "--format", "json")
    output = json.loads(result.output)
    assert (result.exit_code, output["passed"], output["errors"]) == (1, False, 1)
    first = output["findings"][0]
    assert (first["severity"], first["place"]) == ("error", "$.rollout.es_time_h1")
    assert (first["claimed"], first["recomputed"]) == (0.5, pytest.approx(1.1))
    assert first["advice"]


def test_it_says_what_it_could_not_check(results):
    (results / "evaluation/notes.txt").touch()
    text = run(results / "evaluation").output
    assert "give --test" in text
    assert "pooled correlations" in text
    assert "notes.txt" in text


def test_two_formats_of_one_name_are_told_apart_by_content(originals):
    files = validate(originals).files
    assert files[str(originals / "evaluation/summary.json")] == "evaluation-summary"
    assert files[str(originals / "calibration/summary.json")] == "calibration-summary"


@pytest.mark.parametrize("format_id", ["ground-truth", "run-result", "certificate"])
def test_a_renamed_file_is_known_by_its_keys_and_meets_its_schema(tmp_path, format_id):
    valid = next(case["data"] for case in file_formats()[format_id].examples() if case["valid"])
    (path := tmp_path / "renamed.json").write_text(json.dumps(valid))
    assert validate(tmp_path).files == {str(path): format_id}
    # The schema's example of a certificate lists too few requirements to be an intact one.
    codes = [each.code for each in validate(tmp_path).errors]
    assert codes == ["records-disagree"] * (format_id == "certificate")
    edit_json(path, file_formats()[format_id].marks[:1], [])
    assert the_error(tmp_path).code == "schema-violation"


def test_an_edited_certificate_is_an_error(tmp_path):
    released = Path(__file__).parents[1] / "benchmark/released/0.1.0/certificate.json"
    path = Path(shutil.copy(released, tmp_path))
    assert validate(path)
    edit_json(path, ("adapter", "name"), "another")
    assert the_error(path).message == "the digest does not match the content"


@pytest.mark.parametrize("name", ["metrics.json", "scores/temporal_crps_per_context.npy"])
def test_a_file_is_checked_with_the_rest_of_its_result(originals, name):
    assert validate(originals / "metrics" / name).files == validate(originals / "metrics").files


def test_a_renamed_summary_finds_its_rows(results):
    renamed = (results / "evaluation/summary.json").rename(results / "evaluation/final.json")
    edit_json(renamed, ("nll", "nll_common_mean"), 0.0)
    assert the_error(renamed).code == "summary-mismatch"


def test_a_result_named_twice_is_reported_once(results):
    edit_json(summary := results / "evaluation/summary.json", ("nll", "nll_common_mean"), 0.0)
    the_error(summary, results / "evaluation/per_context.npz", results)


@pytest.mark.parametrize(
    "name",
    [
        "evaluation/summary.json",
        "evaluation/per_context.npz",
        "evaluation/rollout_rows.json",
        "calibration/per_target.npz",
        "metrics/metrics.json",
        "metrics/temporal_pit_per_event.npy",
        "ours/summary.json",
        "ours/evaluation_manifest.json",
    ],
)
def test_a_missing_file_is_one_error(results, name):
    (results / name).unlink()
    error = the_error(results)
    assert (error.code, error.file) == ("missing-file", str(results / name))


def test_a_summary_named_alone_is_a_warning(originals, tmp_path):
    alone = validate(shutil.copy(originals / "calibration/summary.json", tmp_path))
    assert [each.code for each in alone.findings] == ["lone-file"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_summary_saved_on_windows(results, encoding):
    path = results / "evaluation/summary.json"
    path.write_text(json.dumps(json.loads(path.read_text()), indent=1), encoding, newline="\r\n")
    assert validate(results)


def test_no_heavy_library_is_imported(originals):
    script = (
        "import sys, stppcheck; assert stppcheck.validate(sys.argv[1], test=sys.argv[2]); "
        "assert not {'numba', 'pandas', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, originals, originals / "test.jsonl"], check=True)


def test_a_warning_that_several_files_share_is_printed_once(results):
    alone = validate(results).warnings
    shutil.copytree(results, results.parent / "twice/a")
    shutil.copytree(results, results.parent / "twice/b")
    twice = validate(results.parent / "twice")
    assert len(twice.warnings) == 2 * len(alone) > 0
    assert str(twice).count("warning ") == str(validate(results)).count("warning ")
    assert "(and 1 more; see --format json)" in str(twice)
