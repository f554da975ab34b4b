"""What `compare` accepts, and what it writes."""

import csv
import io
import json
import shutil
import subprocess
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from compared_results import Poisson, closed_form_nll, edit_summary, ranks, tables, without_hashes

import stppcheck.conformance.validation
from stppcheck import compare, evaluate
from stppcheck.comparison.formats import FORMATS
from stppcheck.comparison.outcome import Comparison, LeftOut
from stppcheck.comparison.submissions import _problems
from stppcheck.conformance.validation import Finding, Validation
from stppcheck.spec.file_format import file_formats

NAME = "=1+1 $\\x$ <b>_x_</b> | 100% \\input{a} & [y](z)\x1b[2J"


@pytest.mark.parametrize("other", [{"test": "other.jsonl"}, {"max_seqs": 5}])
def test_other_data_is_refused(cli, run, other):
    result = cli("compare", run("a", 1.0), run("b", 3.0, **other))
    assert (result.exit_code, "other data" in result.output) == (1, True)


def test_an_edited_result_is_left_out(run):
    cheat = run("cheat", 5.0)
    edit_summary(cheat, lambda summary: summary["nll"].update(nll_common_mean=-9.0))
    found = compare(run("a", 1.0), run("b", 3.0), cheat)
    assert ranks(found, "nll") == [{"a": 1, "b": 2}]
    assert [each.what for each in found.left_out] == [str(cheat)]


def test_results_without_hashes_are_matched_by_rows_and_unverified(run, tmp_path):
    theirs = without_hashes(run("theirs", 3.0))
    found = compare(run("ours", 1.0), theirs, shutil.copytree(theirs, tmp_path / "second seed"))
    [table] = tables(found, "nll")
    assert [(cell.preset, cell.n) for cell in table.cells] == [("ours", 1), ("theirs", 2)]
    assert [each.certificate for each in found.datasets[0].presets] == ["uncertified", "unverified"]
    assert not compare(tmp_path, certified_only=True)


def test_an_nll_in_unknown_units_is_not_ranked(run):
    found = compare(run("a", 1.0), run("b", 2.0), without_hashes(run("z", 3.0), "nll_only"))
    assert ranks(found, "nll") == [{"a": 1, "b": 2}, {"z": None}]
    assert "run_result.json" in tables(found, "nll")[1].cells[0].reason


def test_a_name_stays_text_in_every_format(run):
    found = compare(run(NAME, 1.0), run("b", 3.0))
    text = {name: write(found) for name, write in FORMATS.items()}
    assert not any("\x1b" in each for each in text.values())
    assert json.loads(text["json"])["datasets"][0]["presets"][0]["preset"] == NAME
    first = next(csv.DictReader(io.StringIO(text["csv"])))
    assert first["preset"].startswith("'=1+1")
    assert float(first["mean"]) == pytest.approx(closed_form_nll(1.0))
    assert "&lt;b&gt;_x_&lt;/b&gt;" in text["html"]
    assert r"&lt;b&gt;\_x\_&lt;/b&gt; \| 100% \\input{a} &amp; \[y\](z)" in text["markdown"]
    assert r"\textbar{} 100\% \textbackslash{}input\{a\} \& {[}y{]}" in text["latex"]


def test_latex_spells_the_signs_of_every_reason_for_leaving_out():
    checks = Path(stppcheck.conformance.validation.__file__).parent.rglob("*.py")
    words = "".join(path.read_text("utf-8") for path in checks) + "−∞"
    words += "".join(each.statement for f in file_formats().values() for each in f.identities)
    table = FORMATS["latex"](Comparison([], [LeftOut("a", "".join(set(words)))], []))
    assert r"$\lambda$" in table
    assert max(table) <= "\xff"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
def test_the_latex_tables_compile(run, tmp_path):
    found = compare(run(NAME, 1.0), run("b", 3.0), baseline="b")
    signs = Comparison([], [LeftOut("a", "± − ∞ ≤ ≥ ‖ Δ Λ λ σ – é # $ ~ ^ < >")], [])
    body = FORMATS["latex"](found) + FORMATS["latex"](signs)
    paper = rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    (tmp_path / "paper.tex").write_text(paper, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert (tmp_path / "paper.pdf").read_bytes().startswith(b"%PDF")


def test_a_link_named_as_a_certificate_is_not_read(run, tmp_path):
    folder = run("a", 1.0)
    (tmp_path / "private.json").write_text('["private words"]')
    (folder / "certificate.json").symlink_to(tmp_path / "private.json")
    assert "private words" not in FORMATS["text"](compare(folder))


def test_wrong_calls(cli, run, tmp_path):
    assert cli("compare", tmp_path).exit_code == 2
    assert cli("compare", run("a", 1.0), "--certificates", "nowhere").exit_code == 2
    assert "crps_exact" in cli("compare", tmp_path, "--metric", "crps_exakt").output
    assert cli("compare", tmp_path, "--from-index=-1").exit_code == 2
    assert cli("compare", tmp_path, "--format=csv", "--out=table.csv").exit_code == 0
    assert Path("table.csv").read_text().startswith("kind,dataset,metric")
    assert cli("compare", tmp_path, "--out=new/table.html").exit_code == 0
    assert Path("new/table.html").read_text("utf-8").startswith("<!doctype")


def test_a_name_that_is_no_unicode_text_is_spelt_out(project, tmp_path):
    folder = tmp_path / "run"
    evaluate(Poisson("caf\udce9", 1.0), "test.jsonl", out=folder, sections="nll")
    assert r"caf\udce9" in (folder / "report.html").read_text("utf-8")
    assert r"caf\udce9" in FORMATS["html"](compare(folder))


def test_scores_that_only_one_preset_has_share_a_table(run):
    folders = run("a", 1.0, sections="temporal,samples", K=8), run("b", 2.0, sections="temporal")
    *rankings, last = FORMATS["text"](compare(*folders)).split("\n\n")
    assert "scores that only one preset has" in last
    assert "Sample CRPS" in last
    assert "Threshold-weighted CRPS" not in last
    assert any("Threshold-weighted CRPS" in each for each in rankings)


def test_memory_does_not_grow_with_the_rows_of_many_results(run, tmp_path):
    events = {"times": np.arange(3000.0), "locations": np.zeros((3000, 2))}
    first = without_hashes(run("a", 1.0, test=[events] * 3))
    copies = [shutil.copytree(first, tmp_path / f"copy {n}") for n in range(12)]

    def peak(folders):
        tracemalloc.start()
        compare(*folders)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    compare(first)
    assert peak(copies) < peak(copies[:2]) + (first / "per_context.npz").stat().st_size


def test_unknown_arrays_and_keys_change_nothing(run):
    events = {"times": np.arange(70.0), "locations": np.zeros((70, 2))}
    options = {"test": [events] * 2, "sections": "temporal,rollout", "roll_M": 4}
    folders = run("a", 1.0, **options), run("b", 2.0, **options)
    before = compare(*folders)
    archive, starts = folders[0] / "per_context.npz", folders[0] / "rollout_rows.json"
    np.savez(archive, **{"comment": "mine", **np.load(archive)})
    starts.write_text(json.dumps([row | {"note": "x"} for row in json.loads(starts.read_text())]))
    assert tables(before, "rollout_time_energy_score")
    assert compare(*folders) == before


def test_a_spare_copy_of_a_summary_is_no_second_seed(run):
    folder = without_hashes(run("a", 1.0))
    shutil.copy(folder / "summary.json", folder / "summary (1).json")
    assert tables(compare(folder), "nll")[0].cells[0].n == 1


def test_a_linked_result_is_not_dropped_in_silence(run, tmp_path):
    linked, tree = run("a", 1.0), run("b", 2.0)
    (tree / "link").symlink_to(linked)
    assert "link is not followed" in compare(tree).left_out[0].reason
    assert ranks(compare(tree, tree / "link"), "nll") == [{"a": 1, "b": 2}]


def test_a_lesser_error_does_not_hide_a_fatal_one():
    lesser = Finding("rows-lost", "run/summary.json", "$.nll", "rows are lost")
    fatal = Finding("rows-disagree", "run/per_context.npz", "nll_v1[3]", "is wrong")
    assert not _problems(Validation({}, [lesser], []))[0]
    assert Path("run") in _problems(Validation({}, [replace(lesser, related=(fatal,))], []))[0]


def test_a_page_replaces_its_own_figures_and_no_others(cli, run, tmp_path):
    folders, out = (run("a", 1.0), run("b", 3.0)), tmp_path / "paper" / "table.html"
    assert cli("compare", *folders, "--out", out).exit_code == 0
    gain = out.with_name("table-gain.pdf")
    assert gain.read_bytes().startswith(b"%PDF")
    assert out.read_text("utf-8").count("<img") == len(list(out.parent.glob("*.pdf"))) == 4
    kept = shutil.copy(gain, out.with_name("table-gain-final.pdf"))
    assert cli("compare", folders[0], "--out", out).exit_code == 0
    assert (kept.exists(), gain.exists()) == (True, False)
    gain.write_text("mine")
    assert cli("compare", *folders, "--out", out).exit_code == 0
    assert gain.read_text() == "mine"
