"""Damaged and malicious files give findings: no traceback, no code run, no read outside."""

import io
import json
import os
import pickle
import random
import zipfile

import numpy as np
import pytest
from result_edits import DELETE, edit_arrays, edit_json, places, the_error

from stppcheck import validate
from stppcheck.spec.documents import document

KINDS = ["evaluation", "calibration", "metrics", "run", "bench", "ours"]
ODD_VALUES = [None, DELETE, "text", True, -1, 0, 2.5, 1e308, 10**400, np.nan, [], {}, [[]], [{}]]


def read_files(folder):
    return sorted(map(type(folder), validate(folder).files))


@pytest.mark.parametrize("kind", KINDS)
def test_each_file_cut_short_is_one_error(results, kind):
    for path in read_files(results / kind):
        whole = path.read_bytes()
        for size in (0, len(whole) // 2):
            path.write_bytes(whole[:size])
            assert the_error(results / kind).file == str(path)
        path.write_bytes(whole)


@pytest.mark.parametrize("kind", KINDS)
def test_fuzzed_bytes(results, kind):
    rng, paths = random.Random(0), read_files(results / kind)
    failures = 0
    for _ in range(40):
        whole = (path := rng.choice(paths)).read_bytes()
        fuzzed = bytearray(whole)
        for _ in range(rng.randint(1, 4)):
            start = rng.choice([0, len(whole) // 2, max(len(whole) - 128, 0)])
            fuzzed[min(start + rng.randrange(128), len(whole) - 1)] = rng.randrange(256)
        path.write_bytes(fuzzed)
        validation = validate(results / kind)
        json.dumps(validation.to_json(), allow_nan=False)
        failures += str(validation).splitlines()[-1].startswith("FAILED")
        path.write_bytes(whole)
    assert failures > 20


@pytest.mark.parametrize("kind", KINDS)
def test_fuzzed_values(results, kind):
    rng = random.Random(0)
    paths = [path for path in read_files(results / kind) if path.suffix == ".json"]
    for _ in range(60):
        whole = (path := rng.choice(paths)).read_bytes()
        keys, _ = rng.choice([each for each in places(json.loads(whole)) if len(each[0]) < 5])
        edit_json(path, keys, rng.choice(ODD_VALUES))
        validation = validate(results / kind, test=results / "test.jsonl")
        json.dumps(validation.to_json(), allow_nan=False)
        assert "too malformed" not in str(validation)
        path.write_bytes(whole)


def test_a_pickle_is_never_loaded(results, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    edit_arrays(results / "ours/per_context.npz", lambda a: a | {"x": np.array([Trap()])})
    (results / "metrics/nll_per_event.npy").write_bytes(pickle.dumps(Trap()))
    assert [each.code for each in validate(results).errors] == ["damaged-file", "unsafe-file"]
    assert not (tmp_path / "sprung").exists()


def test_a_header_that_promises_a_petabyte(results):
    with (results / "metrics/nll_per_event.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**14,)}
        np.lib.format.write_array_header_1_0(file, header)
    assert "promises" in the_error(results).message


@pytest.mark.parametrize("compression", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
def test_an_archive_that_unpacks_past_the_limit(results, monkeypatch, compression):
    monkeypatch.setitem(document("validation.yaml")["limits"], "array_bytes", 10**6)
    np.save(zeros := io.BytesIO(), np.zeros(10**6))
    with zipfile.ZipFile(results / "evaluation/per_context.npz", "w", compression) as archive:
        archive.writestr("seq.npy", zeros.getvalue())
    assert the_error(results).code == "unsafe-file"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("[" * 10**6, "unsafe-file"),
        ('"' + '\\"' * 10**6, "damaged-file"),
        ('{"test_nll": 9, "test_nll": 1}', "damaged-file"),
        ('["' + "[" * 100 + '"]', "schema-violation"),
    ],
    ids=["nesting", "unclosed string", "a key twice", "brackets in a string are no nesting"],
)
def test_odd_json(tmp_path, text, code):
    (tmp_path / "run_result.json").write_text(text)
    assert the_error(tmp_path).code == code


def test_a_file_past_the_limit_of_size(tmp_path):
    with (tmp_path / "run_result.json").open("wb") as file:
        file.truncate(2**27)
    assert the_error(tmp_path).code == "unsafe-file"


def test_a_link_out_of_the_folder_is_not_followed(results, tmp_path):
    rows = results / "evaluation/per_context.npz"
    rows.symlink_to(rows.rename(tmp_path / "outside.npz"))
    (results / "loop").symlink_to(results)
    assert the_error(results).code == "unsafe-file"
    assert the_error(results / "evaluation/summary.json").code == "unsafe-file"


def test_a_pipe_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "run_result.json")
    assert the_error(tmp_path).code == "unsafe-file"


def test_a_name_in_a_file_leads_nowhere(results):
    (results / "metrics/nll_per_event.npy").rename(results / "nll.npy")
    keys = ("metrics", "value_array_files", 0)
    listed = {"metric_name": "../metrics/nll", "path": "../nll.npy"}
    edit_json(results / "metrics/evaluation_manifest.json", keys, listed)
    assert the_error(results / "metrics").code == "missing-file"


def test_text_from_a_file_cannot_forge_a_line(results):
    entry = {"value": 1, "method": "exact", "available": True}
    edit_json(results / "metrics/metrics.json", ["\x1b[2J\npassed: all"], entry)
    text = str(validate(results / "metrics"))
    assert "\x1b" not in text
    assert "\npassed" not in text
