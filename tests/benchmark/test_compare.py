import csv
import io
import json
import shutil
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import stppcheck.conformance.validation
from stppcheck import compare, evaluate, load_sequences, paired_comparison
from stppcheck.comparison.formats import FORMATS
from stppcheck.comparison.outcome import Comparison, LeftOut
from stppcheck.comparison.ranking import Score, rankings
from stppcheck.comparison.scores import Run, _circumstances, score
from stppcheck.comparison.submissions import _problems
from stppcheck.conformance.validation import Finding, Validation
from stppcheck.reference_impl.seeds import derive_rng
from stppcheck.spec.documents import document
from stppcheck.spec.file_format import file_formats
from stppcheck.spec.metric import metrics

NAME = "=1+1 <b>_x_</b> | 100% \\input{a} & [y](z)\x1b[2J"


class Poisson:
    def __init__(self, name, rate, **declared):
        vars(self).update(name=name, rate=rate, **declared)

    def ground_intensity(self, contexts, tau):
        return np.full_like(tau, self.rate)

    def spatial_log_density(self, contexts, tau, points):
        return -(points**2).sum(-1) / 2 - np.log(2 * np.pi)

    def sample_next(self, contexts, n, rng):
        shape = len(contexts), n
        return rng.exponential(1 / self.rate, shape), rng.normal(size=(*shape, 2))


@pytest.fixture
def run(project, tmp_path):
    def make(name, rate, test="test.jsonl", declared=(), **options):
        out = tmp_path / str(len(list(tmp_path.iterdir())))
        adapter = Poisson(name, rate, **dict(declared))
        evaluate(adapter, test, "train.jsonl", out, **{"sections": "temporal"} | options)
        return out

    return make


def tables(comparison, metric):
    return [r for dataset in comparison.datasets for r in dataset.rankings if r.metric == metric]


def ranks(comparison, metric):
    return [{cell.preset: cell.rank for cell in each.cells} for each in tables(comparison, metric)]


def closed_form_nll(rate, first=20):
    rows = [
        rate * np.diff(each.times)[first - 1 :] + (each.locations[first:] ** 2).sum(1) / 2
        for each in load_sequences("test.jsonl")
    ]
    return np.concatenate(rows).mean() + np.log(2 * np.pi / rate)


def test_cells_and_differences_have_their_closed_forms(run):
    seeds = [run("near", 1.0), run("near", 1.1, seed=1)]
    repeated = run("near", 1.0)
    [table] = tables(compare(run("far", 5.0), *seeds, repeated, seeds[0]), "nll")
    near, far = table.cells
    values = closed_form_nll(1.0), closed_form_nll(1.1)
    assert (near.preset, near.rank, near.n, far.n, far.sd) == ("near", 1, 2, 1, None)
    assert (near.mean, near.sd) == pytest.approx((np.mean(values), np.std(values, ddof=1)))
    [gap] = table.differences
    assert gap.difference == pytest.approx(closed_form_nll(5.0) - np.mean(values))
    assert (gap.a, gap.b, gap.resolved) == ("far", "near", True)


def test_another_threshold_bars_only_the_crps(run):
    found = compare(run("a", 1.0, c=2.0), run("b", 3.0, c=3.0))
    assert ranks(found, "nll") == [{"a": 1, "b": 2}]
    assert ranks(found, "crps_exact") == [{"a": None}, {"b": None}]
    assert tables(found, "crps_exact")[0].cells[0].reason == "other c: 2, against 3"
    assert found


def test_tiers_are_apart_for_the_nll_alone(run):
    found = compare(run("a", 1.0), run("b", 3.0, declared={"nll_kind": "framework_approx"}))
    assert ranks(found, "nll") == [{"b": None}, {"a": None}]
    assert ranks(found, "crps_exact") == [{"a": 1, "b": 2}]


def test_another_stride_is_another_target_set(run):
    found = compare(*(run(f"s{n}", n, sections="nll,samples", K=8, ctx_stride=n) for n in (1, 2)))
    assert ranks(found, "temporal_crps") in (
        [{"s1": None}, {"s2": None}],
        [{"s2": None}, {"s1": None}],
    )
    assert "other target set" in tables(found, "temporal_crps")[0].cells[0].reason
    assert ranks(found, "nll") == [{"s1": 1, "s2": 2}]


def test_the_common_set_starts_where_every_preset_is_defined(run):
    found = compare(run("a", 1.0), run("b", 3.0, declared={"min_history": 30}))
    assert tables(found, "nll")[0].cells[0].mean == pytest.approx(closed_form_nll(1.0, first=30))


@pytest.mark.parametrize("other", [{"test": "other.jsonl"}, {"max_seqs": 5}])
def test_other_data_is_refused(cli, run, other):
    result = cli("compare", run("a", 1.0), run("b", 3.0, **other))
    assert (result.exit_code, "other data" in result.output) == (1, True)


def edit_summary(folder, edit):
    summary = json.loads((folder / "summary.json").read_text())
    edit(summary)
    (folder / "summary.json").write_text(json.dumps(summary))


def test_an_edited_result_is_left_out(run):
    cheat = run("cheat", 5.0)
    edit_summary(cheat, lambda summary: summary["nll"].update(nll_common_mean=-9.0))
    found = compare(run("a", 1.0), run("b", 3.0), cheat)
    assert ranks(found, "nll") == [{"a": 1, "b": 2}]
    assert [each.what for each in found.left_out] == [str(cheat)]


def test_two_adapters_with_one_name_are_not_seeds_of_each_other(run):
    other = run("a", 3.0, seed=1)
    edit_summary(other, lambda s: s["provenance"]["origin"].update(adapter_sha256="f" * 64))
    [table] = tables(compare(run("a", 1.0), other), "nll")
    assert [cell.n for cell in table.cells] == [1, 1]


def without_hashes(folder, family="factorized"):
    """The folder as Seahorse would have written it."""

    def strip(summary):
        for key in ("format", "format_version", "data", "units", "sections", "complete"):
            del summary[key]
        del summary["provenance"]["origin"]
        summary["adapter"]["family"] = family
        nll = summary["nll"]
        nll.update(
            legacy_protocol_mean=nll["nll_defined_mean"], legacy_protocol_n=nll["nll_defined_n"]
        )

    edit_summary(folder, strip)
    return folder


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


def seed_of(preset, shift, **more):
    rows = shift + np.random.default_rng(len(preset)).normal(0, 1e-4, 100)
    totals, sizes = rows.reshape(10, 10).sum(axis=1), np.full(10, 10.0)
    return Score(preset, 0, rows.mean(), {}, totals=totals, sizes=sizes, **more)


@pytest.mark.parametrize(("bias", "resolved"), [(0.001, True), (-0.008, False)])
def test_a_gap_within_the_certified_bias_is_not_resolved(bias, resolved):
    [table] = rankings(metrics()["nll"], [seed_of("a", 0), seed_of("bb", 0.005, bias=bias)])
    assert table.differences[0].low > 0
    assert table.differences[0].resolved == resolved


def test_one_refused_seed_bars_its_preset_and_an_infinite_score_is_last():
    lost = replace(seed_of("lossy", -5), seed=1, refusal="rows are lost")
    scores = [seed_of("a", 0), seed_of("lossy", -5), lost, seed_of("box", np.inf)]
    [table] = rankings(metrics()["nll"], scores)
    assert [(c.preset, c.rank) for c in table.cells] == [("a", 1), ("box", 2), ("lossy", None)]


@pytest.mark.parametrize(
    ("invalid", "value", "refusal"),
    [
        (0.01, 1.0, None),
        (0.02, 1.0, "2.0% of its paths"),
        (0.0, np.nan, "1 of its 2 rows"),
        (0.0, -np.inf, "1 of its rows are −∞"),
    ],
)
def test_rollouts_with_invalid_paths_or_lost_rows_are_refused(run, invalid, value, refusal):
    summary = json.loads((run("a", 1.0) / "summary.json").read_text())
    columns = {
        "seq": [0, 1],
        "k0": [49, 49],
        "frac_invalid": [invalid] * 2,
        "es_time_h1": [1, value],
    }
    rollouts = {name: np.array(each, float) for name, each in columns.items()}
    entry = next(e for e in document("comparison.yaml")["scores"] if e.get("array") == "es_time_h1")
    found = score(Run("a", 0, summary, "exact", "raw", 0.0), entry, rollouts, 20)
    assert found.refusal == refusal or found.refusal.startswith(refusal)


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


def test_names_that_are_given_make_presets_whatever_their_sources(run):
    folders = run("a", 1.0), run("b", 3.0, seed=1)
    edit_summary(folders[1], lambda s: s["provenance"]["origin"].update(adapter_sha256="f" * 64))
    [table] = tables(compare(*folders, names=dict.fromkeys(folders, "one")), "nll")
    assert [(cell.preset, cell.n) for cell in table.cells] == [("one", 2)]


def test_a_link_named_as_a_certificate_is_not_read(run, tmp_path):
    folder = run("a", 1.0)
    (tmp_path / "private.json").write_text('["private words"]')
    (folder / "certificate.json").symlink_to(tmp_path / "private.json")
    assert "private words" not in FORMATS["text"](compare(folder))


def test_every_condition_of_a_ranked_metric_is_enforced(run):
    summary = json.loads((run("a", 1.0) / "summary.json").read_text())
    compared = _circumstances(Run("a", 0, summary, "exact", "raw", 0.0), is_nll=True)
    always = {"data", "targets", "no_lost_rows", "valid_paths", "space"}
    for entry in document("comparison.yaml")["scores"]:
        assert set(metrics()[entry["metric"]].comparable_when) <= always | compared.keys()


def test_wrong_calls(cli, run, tmp_path):
    assert cli("compare", tmp_path).exit_code == 2
    assert cli("compare", run("a", 1.0), "--certificates", "nowhere").exit_code == 2
    assert "crps_exact" in cli("compare", tmp_path, "--metric", "crps_exakt").output
    assert cli("compare", tmp_path, "--format=csv", "--out=table.csv").exit_code == 0
    assert Path("table.csv").read_text().startswith("kind,dataset,metric")
    assert cli("compare", tmp_path, "--out=new/table.html").exit_code == 0
    assert Path("new/table.html").read_text("utf-8").startswith("<!doctype")


def test_a_name_that_is_no_unicode_text_is_spelt_out(run):
    folder = run("caf\udce9", 1.0)
    assert r"caf\udce9" in (folder / "report.html").read_text("utf-8")
    assert r"caf\udce9" in FORMATS["html"](compare(folder))


def test_scores_that_only_one_preset_has_share_a_table(run):
    folders = run("a", 1.0, sections="temporal,samples", K=8), run("b", 2.0)
    *rankings, last = FORMATS["text"](compare(*folders)).split("\n\n")
    assert "scores that only one preset has" in last
    assert "Sample CRPS" in last
    assert "Threshold-weighted CRPS" not in last
    assert any("Threshold-weighted CRPS" in each for each in rankings)


def test_many_presets_get_the_intervals_of_single_pairs():
    rng = np.random.default_rng(0)
    sequence = np.repeat(np.arange(12), rng.integers(3, 30, 12))
    rows = {f"p{n}": rng.exponential(size=len(sequence)) for n in range(18)}
    sizes = np.bincount(sequence).astype(float)
    scores = [
        Score(name, 0, each.mean(), {}, None, np.bincount(sequence, each), sizes)
        for name, each in rows.items()
    ]
    [table] = rankings(metrics()["nll"], scores)
    assert len(table.differences) == 18 * 17 // 2
    for each in table.differences[::8]:
        alone = paired_comparison(rows[each.a], rows[each.b], sequence, derive_rng(0, "nll"))
        assert (each.low, each.high) == pytest.approx((alone.low, alone.high))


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
