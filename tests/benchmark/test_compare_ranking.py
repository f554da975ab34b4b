"""Who is ranked with whom, on which targets, and which differences are resolved."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from compared_results import (
    Poisson,
    as_seed,
    closed_form_nll,
    edit_summary,
    ranks,
    tables,
    with_audit,
    without_hashes,
    write_result,
)

from stppcheck import InputError, compare, evaluate, load_sequences, paired_comparison
from stppcheck.comparison.formats import FORMATS
from stppcheck.comparison.scores import CONDITIONS, ENTRIES, _refusal
from stppcheck.conformance.certificate.standing import Certificates, Standing
from stppcheck.reference_impl.evaluation.summaries import summarise
from stppcheck.reference_impl.files import strict
from stppcheck.reference_impl.seeds import derive_rng
from stppcheck.spec.metric import metrics


def void(folder):
    return edit_summary(folder, lambda summary: summary.update(void="its mass is 2.6"))


def test_cells_and_differences_have_their_closed_forms(run):
    seeds = [as_seed(run("near", 1.0), 0), as_seed(run("near", 1.1, seed=1), 1)]
    repeated = as_seed(run("near", 1.0), 0)
    found = compare(run("far", 5.0), *seeds, repeated, seeds[0])
    [table] = tables(found, "nll")
    near, far = table.cells
    values = closed_form_nll(1.0), closed_form_nll(1.1)
    assert (near.preset, near.rank, near.n, far.n, far.sd) == ("near", 1, 2, 1, None)
    assert (near.mean, near.sd) == pytest.approx((np.mean(values), np.std(values, ddof=1)))
    [gap] = table.differences
    assert gap.difference == pytest.approx(closed_form_nll(5.0) - np.mean(values))
    assert (gap.a, gap.b, gap.resolved) == ("far", "near", True)
    assert any(str(repeated) in each and "as one seed" in each for each in found.notes)


@pytest.mark.parametrize(("history", "from_index", "first"), [(1, 1, 1), (5, 1, 5), (5, 20, 20)])
def test_every_target_that_all_define_is_scored(run, history, from_index, first):
    folders = run("a", 1.0), run("b", 3.0, declared={"min_history": history})
    found = compare(*folders, from_index=from_index)
    [table] = tables(found, "nll")
    assert table.cells[0].mean == pytest.approx(closed_form_nll(1.0, first))
    assert (table.targets.n, table.targets.share) == (10 * (32 - first), (32 - first) / 32)
    assert f"{(32 - first) / 32:.1%} of the events" in FORMATS["text"](found)


def test_a_long_history_has_a_table_of_its_own(run):
    folders = run("a", 1.0), run("b", 3.0)
    found = compare(*folders, run("long", 2.0, declared={"min_history": 21}))
    main, own = tables(found, "nll")
    assert [main] == tables(compare(*folders), "nll")
    assert [cell.preset for cell in own.cells] == ["a", "long", "b"]
    assert own.cells[0].mean == pytest.approx(closed_form_nll(1.0, 21))
    assert any("long needs 21 events" in each for each in found.notes)


@pytest.mark.parametrize("why", ["void", "failed", "uncertified", "other tier", "other units"])
def test_a_preset_that_is_not_ranked_changes_nothing(run, monkeypatch, why):
    kind = "framework_approx" if why == "other tier" else "exact"
    odd = run("odd", 1.0, declared={"min_history": 15, "nll_kind": kind})
    odd_model = json.loads((odd / "summary.json").read_text())["provenance"]["origin"]
    status = why if why in ("failed", "uncertified") else "certified"
    monkeypatch.setattr(
        Certificates,
        "standing",
        lambda _, origin, *more: Standing(status if origin == odd_model else "certified"),
    )
    if why == "void":
        void(odd)
    if why == "other units":
        without_hashes(odd, "nll_only")
    others, only = (run("a", 2.0), run("b", 3.0)), why == "uncertified"
    alone, together = (compare(*others, *more, certified_only=only) for more in ([], [odd]))
    table = tables(together, "nll")[0]
    assert [replace(table, cells=table.cells[:2])] == tables(alone, "nll")
    assert not any(each.get("odd") for each in ranks(together, "nll"))
    assert together.datasets[0].likelihoods[0] == alone.datasets[0].likelihoods[0]


def test_a_void_model_is_ranked_on_nothing_under_any_name_and_its_numbers_are_withheld(run):
    options = {"sections": "nll,temporal"}
    wrong = void(as_seed(run("wrong", 1.0, **options), 0))
    sibling = as_seed(run("wrong", 1.1, seed=1, **options), 1)
    renamed = shutil.copytree(wrong, wrong.with_name("renamed"))
    edit_summary(renamed, lambda summary: summary.update(void=None))
    names = {renamed: "renamed"}
    found = compare(
        run("a", 2.0, **options), run("b", 3.0, **options), wrong, sibling, renamed, names=names
    )
    for metric in ("nll", "temporal_nll", "crps_exact"):
        assert ranks(found, metric) == [{"a": 1, "b": 2, "renamed": None, "wrong": None}]
        assert np.isnan([cell.mean for cell in tables(found, metric)[0].cells[2:]]).all()
    assert [row.preset for row in found.datasets[0].likelihoods[0].rows] == ["a", "b"]
    assert [(each.what, each.reason) for each in found.left_out] == [
        (str(wrong), "it is void: its mass is 2.6")
    ]


@pytest.mark.parametrize(
    ("winner", "loser", "resolved"),
    [
        ((0, 0.4), (0, 0.4), True),
        ((0, 0.6), (0, 0.6), False),
        ((-0.5, 0.3), (0, 0.3), False),
        ((0.7, 0.2), (-0.6, 0.3), True),
        ((None, None), (0, 0), False),
        ((0, 0.2), (None, None), True),
    ],
)
def test_no_gap_within_the_audits_errors_is_resolved(run, winner, loser, resolved):
    """The audits' figures are in units of the gap."""
    folders = [with_audit(run("winner", 1.0)), with_audit(run("loser", 3.0))]
    gap = closed_form_nll(3.0) - closed_form_nll(1.0)
    for folder, (bias, error) in zip(folders, (winner, loser), strict=True):
        with_audit(folder, nll_bias=bias and bias * gap, nll_bias_error=error and error * gap)
    found = compare(*folders, baseline="loser")
    assert tables(found, "nll")[0].differences[0].resolved == resolved
    assert found.datasets[0].likelihoods[0].rows[0].gain.resolved == resolved


def test_a_flattering_bias_shifts_the_interval(run):
    folders = with_audit(run("a", 1.0), nll_bias=-0.18, nll_bias_error=0.06), run("b", 2.0)
    [gap] = tables(compare(*folders), "nll")[0].differences
    assert 0 < gap.low < 0.18 < 0.24 < gap.difference
    assert not gap.resolved


def test_a_bias_may_sit_in_the_few_targets_that_a_table_scores(run):
    folders = with_audit(run("a", 1.0), nll_bias=-0.3, nll_bias_error=0.1), run("b", 3.0)
    whole, end = (tables(compare(*folders, from_index=n), "nll")[0] for n in (1, 20))
    assert whole.differences[0].resolved
    assert (end.differences[0].low > 0.4, end.differences[0].resolved) == (True, False)


def test_a_likelihood_that_the_audit_convicts_tops_no_table(run, cli, tmp_path):
    class Flattering:
        def log_prob(self, sequences):
            return [np.full(len(each), 100.0) for each in sequences]

    evaluate(Flattering, "test.jsonl", out=tmp_path / "wrong", sections="nll")
    found = compare(tmp_path / "wrong", run("a", 1.0), run("b", 3.0))
    assert ranks(found, "nll") == [{"a": 1, "b": 2, "Flattering": None}]
    assert found.left_out[0].reason.startswith("it is void")


def test_a_part_has_its_own_audit(run):
    parts = {"temporal_nll": {"nll_bias": 0.0, "nll_bias_error": 0.0}}
    found = compare(with_audit(run("a", 1.0), nll_bias_error=9.0, parts=parts), run("b", 3.0))
    resolved = [tables(found, each)[0].differences[0].resolved for each in ("nll", "temporal_nll")]
    assert resolved == [False, True]


def test_a_likelihood_without_an_audit_is_marked_and_beats_no_audited_one(run, monkeypatch):
    folders = (
        without_hashes(run("old", 1.0)),
        with_audit(run("a", 3.0)),
        without_hashes(run("worst", 9.0)),
    )
    found = compare(*folders)
    [table] = tables(found, "nll")
    assert [cell.audited for cell in table.cells] == [False, True, False]
    assert {(each.b, each.a) for each in table.differences if each.resolved} == {
        ("old", "worst"),
        ("a", "worst"),
    }
    assert all("no audit" in FORMATS[each](found) for each in FORMATS.keys() - {"html"})
    monkeypatch.setattr(Certificates, "standing", lambda *_: Standing("certified"))
    apart = ranks(compare(*folders, certified_only=True), "nll")
    assert apart == [{"old": 1, "worst": 2}, {"a": None}]


@pytest.mark.parametrize("how", ["other numbers", "other source", "one seed twice", "Seahorse's"])
def test_two_models_with_one_name_are_not_seeds_of_each_other(run, how):
    folders = run("a", 1.0), run("a", 3.0, seed=int(how != "one seed twice"))
    for seed, folder in enumerate(folders):
        if how in ("other source", "one seed twice"):
            as_seed(folder, seed * (how == "other source"))
        if how == "Seahorse's":
            without_hashes(folder, run_dir=f"runs/{['wide', 'narrow'][seed]}_s0")
    if how == "other source":
        edit_summary(folder, lambda s: s["provenance"]["origin"].update(adapter_sha256="f" * 64))
    found = compare(*folders)
    assert ranks(found, "nll") == [{"a (0)": 1, "a (1)": 2}]
    assert any("2 different models are called a" in each for each in found.notes)


def test_names_that_are_given_make_seeds(run):
    folders = run("a", 1.0), run("b", 3.0, seed=1)
    [table] = tables(compare(*folders, names=dict.fromkeys(folders, "one")), "nll")
    assert [(cell.preset, cell.n) for cell in table.cells] == [("one", 2)]


def test_another_threshold_bars_only_the_crps(run):
    found = compare(*(run(n, c, sections="temporal", c=c) for n, c in [("a", 2.0), ("b", 3.0)]))
    assert ranks(found, "nll") == [{"a": 1, "b": 2}]
    assert ranks(found, "crps_exact") == [{"a": None}, {"b": None}]
    assert tables(found, "crps_exact")[0].cells[0].reason == "other c: 2, against 3"
    assert found


def test_tiers_are_apart_for_likelihoods_alone(run):
    approximate = run("b", 3.0, declared={"nll_kind": "framework_approx"}, sections="temporal")
    found = compare(run("a", 1.0, sections="temporal"), approximate)
    assert ranks(found, "nll") == ranks(found, "temporal_nll") == [{"b": None}, {"a": None}]
    assert ranks(found, "crps_exact") == [{"a": 1, "b": 2}]


def test_another_stride_is_another_target_set(run):
    found = compare(*(run(f"s{n}", n, sections="nll,samples", K=8, ctx_stride=n) for n in (1, 2)))
    assert ranks(found, "temporal_crps") == [{"s1": None}, {"s2": None}]
    assert "other target set" in tables(found, "temporal_crps")[0].cells[0].reason
    assert ranks(found, "nll") == [{"s1": 1, "s2": 2}]


def test_an_infinite_score_is_last_and_has_no_interval(run):
    boxed = run("box", 1.0, declared={"domain": ((-9.0, 9.0), (-9.0, 9.0))})
    rows = dict(np.load(boxed / "per_context.npz"))
    for name, sign in {"nll_v1": 1, "nll_place": 1, "log_ps": -1, "log_lambda": -1}.items():
        if name in rows:
            rows[name][-1] = sign * np.inf
    np.savez(boxed / "per_context.npz", **rows)
    edit_summary(boxed, lambda summary: summary["nll"].update(strict(summarise("nll", rows))))
    found = compare(boxed, run("b", 3.0), baseline="box")
    assert ranks(found, "nll") == [{"b": 1, "box": 2}]
    assert ranks(found, "temporal_nll") == [{"box": 1, "b": 2}]
    gain = found.datasets[0].likelihoods[0].rows[0].gain
    assert (gain.difference, gain.resolved) == (np.inf, False)


@pytest.mark.parametrize(
    ("invalid", "value", "refusal"),
    [
        (0.01, 1.0, None),
        (0.02, 1.0, "2.0% of its draws"),
        (0.0, np.nan, "1 of its 2 rows"),
        (0.0, -np.inf, "1 of its rows are −∞"),
    ],
)
def test_invalid_draws_and_lost_rows_are_refused(invalid, value, refusal):
    found = _refusal(np.array([1, value]), np.full(2, invalid))
    assert found == refusal or found.startswith(refusal)


def test_a_sampler_that_fails_on_a_tenth_of_its_draws_is_not_ranked_on_them(run, tmp_path):
    class Failing(Poisson):
        def sample_next(self, contexts, n, rng):
            waits, places = super().sample_next(contexts, n, rng)
            waits[:, 0] = np.nan
            return waits, places

    options = {"sections": "nll,samples", "K": 10, "c": 5.0}
    failing = write_result(tmp_path, Failing("failing", 1.0), **options)
    found = compare(failing, run("a", 2.0, **options), run("b", 4.0, **options))
    assert ranks(found, "temporal_crps") == [{"a": 1, "b": 2, "failing": None}]
    assert ranks(found, "nll") == [{"failing": 1, "a": 2, "b": 3}]


def test_every_condition_is_known_and_those_of_ranked_metrics_are_enforced():
    assert all(len(each.conditions()) == len(each.comparable_when) for each in metrics().values())
    for entry in ENTRIES:
        assert set(metrics()[entry["metric"]].comparable_when) <= CONDITIONS.keys()


def test_many_presets_get_the_intervals_of_single_pairs(run, monkeypatch):
    monkeypatch.setattr("stppcheck.comparison.ranking._PAIRS_AT_ONCE", 4)
    [table] = tables(compare(*(run(str(rate), rate) for rate in (1, 2, 3, 4))), "nll")
    waits = np.concatenate([np.diff(each.times) for each in load_sequences("test.jsonl")])
    assert len(table.differences) == 6
    for each in table.differences:
        a, b = (int(name) * waits - np.log(int(name)) for name in (each.a, each.b))
        alone = paired_comparison(a, b, np.arange(310) // 31, derive_rng(0, "nll"))
        assert (each.low, each.high) == pytest.approx((alone.low, alone.high))


def test_one_sequence_has_an_interval_from_blocks_of_time(run):
    rng = np.random.default_rng(0)
    times = np.cumsum(rng.exponential(size=600))
    test = [{"times": times, "locations": rng.normal(size=(600, 2))}]
    found = compare(run("a", 1.0, test=test), run("uniform", 2.0, test=test))
    [gap] = tables(found, "nll")[0].differences
    alone = paired_comparison(np.diff(times) - np.log(2), np.zeros(599), [0] * 599, rng, times[1:])
    assert (gap.low, gap.high) == pytest.approx((alone.low, alone.high))
    assert 0 < gap.low < 1 - np.log(2) < gap.high < 0.6


def test_the_table_of_log_likelihoods_has_its_closed_forms_in_every_format(run, cli):
    folders = run("mine", 1.0), run("uniform", 3.0)
    found = compare(*folders)
    [table] = found.datasets[0].likelihoods
    mine, uniform = table.rows
    waits = np.concatenate([np.diff(each.times) for each in load_sequences("test.jsonl")])
    gain = closed_form_nll(3.0) - closed_form_nll(1.0)
    assert (mine.temporal, mine.total) == pytest.approx((-waits.mean(), -closed_form_nll(1.0)))
    assert (mine.spatial, mine.mark) == (pytest.approx(mine.total - mine.temporal), None)
    assert (table.baseline, uniform.gain) == ("uniform", None)
    assert 0 < mine.gain.low < mine.gain.difference == pytest.approx(gain)
    for name in ("text", "markdown", "latex", "html"):
        assert f"{gain:+.3g} [{mine.gain.low:.3g}".replace("[", "") in "".join(
            each for each in FORMATS[name](found) if each not in "[{}\\"
        )
    assert str(mine.gain.low) in FORMATS["json"](found)
    assert any(
        str(mine.gain.low) in row and row.startswith("likelihood,")
        for row in FORMATS["csv"](found).splitlines()
    )
    assert f"{-gain:+.3g} [" in cli("compare", *folders, "--baseline=mine").output
    with pytest.raises(InputError, match="Did you mean mine"):
        compare(*folders, baseline="mien")


def test_no_result_is_dropped_without_a_word(run, cli, tmp_path):
    folders = run("a", 1.0, sections="temporal"), run("b", 2.0)
    assert "b has no crps_exact" in cli("compare", *folders, "--metric=crps_exact").output
    late = compare(*folders, from_index=32)
    assert [Path(each.what) for each in late.left_out] == list(folders)
    (folders[1] / "summary.json").unlink()
    assert [Path(each.what) for each in compare(tmp_path).left_out] == [folders[1]]
