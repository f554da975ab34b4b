"""`stppcheck evaluate`: its files, its gating, and what it says about awkward input."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from evaluation_toys import Decay, Drift, drift_data, only, with_waits

import stppcheck
from stppcheck import AdapterError, InputError, evaluate
from stppcheck.adapters.loader import load_preset
from stppcheck.cli import main
from stppcheck.reference_impl.evaluation import result as result_files

DATA = drift_data()
WAVE = {
    "background": {"type": "constant", "rate": 8.0},
    "adjacency": 9.0,
    "kernel": {
        "type": "traveling_wave",
        "v": 0.3,
        "theta_wave": 0.8,
        "sigma": 0.15,
        "temporal_scale": 0.3,
    },
}


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def read(path):
    return json.loads(path.read_text(), parse_constant=refuse)


def findings(folder):
    outcome = CliRunner().invoke(main, ["validate", "--strict", str(folder)])
    return outcome.output if outcome.exit_code else None


@pytest.fixture
def run(tmp_path):
    events = tmp_path / "events.jsonl"
    lines = [
        json.dumps({"times": each.times.tolist(), "locations": each.locations.tolist()})
        for each in load_preset("wave").examples[2:4]
    ]
    events.write_text("\n".join(lines))

    def run(*options, adapter="wave"):
        files = "--test", events, "--train", events, "--out", tmp_path / "out"
        arguments = "evaluate", "--adapter", adapter, "--K", 20, "--roll-M", 4, *files, *options
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return run


def test_the_default_run_writes_every_section_and_prints_headlines(run, tmp_path):
    (tmp_path / "truth.json").write_text(json.dumps(WAVE))
    outcome, out = run("--gt-params", tmp_path / "truth.json"), tmp_path / "out"
    summary = read(out / "summary.json")
    assert outcome.exit_code == 0
    assert f"{summary['nll']['nll_defined_mean']:.6g}" in outcome.stdout
    sections = "nll", "temporal", "samples", "intensity", "rollout", "calibration"
    assert tuple(summary["sections"]["run"]) == sections
    assert summary["complete"]
    assert summary["data"]["test"]["n_events"] == 140
    assert len(read(out / "rollout_rows.json")) == 1
    assert len(np.load(out / "per_target.npz")["pit"]) == summary["nll"]["nll_common_n"] == 100
    assert (out / "report.html").exists()
    assert findings(out) is None


@pytest.mark.parametrize("name", ["poisson", "rmtpp", "windowed", "quadrature", "sampler"])
@pytest.mark.usefixtures("unaudited")
def test_whatever_is_written_validates(tmp_path, name):
    preset = load_preset(name)
    data = [max(preset.examples, key=len)[:70], preset.examples[0][:1], preset.examples[0][:25]]
    options = {"profile": "full", "sections": "calibration", "K": 20, "roll_M": 4}
    evaluate(preset, data, data, tmp_path, truth=load_preset("poisson"), **options)
    assert findings(tmp_path) is None


@pytest.mark.parametrize(
    "methods",
    [
        "log_prob",
        "sample_next",
        "cumulative_hazard",
        "intensity_grid",
        "ground_intensity sample_space",
        "log_prob sample_next sample_space",
        "log_prob ground_intensity sample_space",
        "spatial_log_density sample_next sample_space",
    ],
)
def test_any_part_of_the_contract_gives_a_value_or_a_reason_for_every_metric(tmp_path, methods):
    data, options = drift_data([62, 1, 25]), {"K": 12, "roll_M": 3, "roll_H": 2, "ctx_stride": 3}
    adapter = only(Drift(), *methods.split())
    result = evaluate(adapter, data, data, tmp_path, truth=Drift(), profile="full", **options)
    assert all(("reason" in each) == (each["value"] is None) for each in result.metrics.values())
    assert any(each["available"] for each in result.metrics.values())
    assert findings(tmp_path) is None


def test_unusable_draws_are_counted(tmp_path):
    class Patchy:
        def sample_next(self, contexts, n, rng):
            waits, places = Drift().sample_next(contexts, n, rng)
            waits[:, :2], places[:, 2:3], waits[1:2, 2:] = -1, np.nan, np.inf
            return waits, places

    summary = evaluate(Patchy(), DATA, out=tmp_path, c=3, K=10, sections="samples").summary
    block = summary["samples"]["all_sampled"]
    assert (block["s_es_marg_n"], block["s_es_marg_n_lost"]) == (201, 1)
    assert (block["t_crps_fair_n"], block["frac_invalid_time_mean"]) == (202, pytest.approx(0.2))
    assert "9.95% of the draws have a wait but no finite place" in summary["notes"][2]
    assert findings(tmp_path) is None


@pytest.mark.usefixtures("unaudited")
def test_an_earlier_result_is_kept_unless_forced_and_is_never_mixed_with_the_new(run, tmp_path):
    out = tmp_path / "out"
    run("--profile", "full")
    (out / "mine.txt").write_text("not the kit's")
    before = (out / "summary.json").read_bytes()
    refused = run("--sections", "nll")
    assert (refused.exit_code, (out / "summary.json").read_bytes()) == (2, before)
    assert "--force" in refused.stderr
    assert run("--sections", "nll", "--force").exit_code == 0
    left = {path.name for path in out.iterdir()}
    figures = {"evaluation-transformed-time.pdf", "evaluation-residuals.pdf"}
    assert left == {"summary.json", "per_context.npz", "report.html", "mine.txt", *figures}


@pytest.mark.usefixtures("unaudited")
def test_an_interrupted_write_or_a_crash_leaves_the_earlier_result(tmp_path, monkeypatch):
    class Crashes(Drift):
        def sample_next(self, contexts, n, rng):
            raise RuntimeError("out of memory")

    def interrupt(path, value):
        raise KeyboardInterrupt

    evaluate(Drift(), DATA, out=tmp_path, sections="nll")
    with pytest.raises(AdapterError, match="sample_next raised RuntimeError"):
        evaluate(Crashes(), DATA, out=tmp_path, c=3, profile="predictive", force=True)
    assert findings(tmp_path) is None
    monkeypatch.setattr(result_files, "write_json", interrupt)
    with pytest.raises(KeyboardInterrupt):
        evaluate(Drift(), DATA, out=tmp_path, sections="rollout", force=True)
    assert findings(tmp_path) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--sections", "nll,temporl"], "Did you mean temporal"),
        (["--sections", ","], "names nothing"),
        (["--profile", "predictiv"], "Did you mean predictive"),
        (["--metrics", "test_nl"], "Did you mean test_nll"),
        (["--K", "1"], "--K must be a whole number of at least 2"),
        (["--K", "1000000000000"], "--K may be at most 262,144"),
        (["--roll-M", "1000000000"], "--roll-M may be at most"),
        (["--sections", "intensity"], "give --truth or --gt-params"),
        (["--c", "nan"], "--c must be a finite time"),
        (["--max-seqs", "0"], "--max-seqs must be"),
        (["nll"], "unexpected argument"),
        (["--run", "."], "one of --adapter and --run"),
        (["--truth", "wave", "--gt-params", "truth.json"], "not both"),
        (["--gt-params", "absent.json"], "absent.json"),
        (["--truth", "sampler"], "the truth sampler needs intensity_grid"),
    ],
)
def test_a_wrong_call_is_refused_with_its_cause(run, tmp_path, options, message):
    outcome = run(*options)
    assert outcome.exit_code == 2
    assert message in outcome.stderr
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.usefixtures("unaudited")
def test_the_folder_may_start_from_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    evaluate(Drift(), DATA, out="~/result", sections="nll")
    assert (tmp_path / "home/result/summary.json").exists()


@pytest.mark.usefixtures("unaudited")
def test_a_section_brings_its_prerequisites_and_max_seqs_cuts_the_data(run, tmp_path):
    run("--sections", "nll", "samples", "--max-seqs", 1, "--threshold", 2.5)
    summary = read(tmp_path / "out" / "summary.json")
    assert summary["sections"]["run"] == ["nll", "temporal", "samples"]
    assert (summary["nll"]["nll_defined_n"], summary["config"]["c"]) == (59, 2.5)


def reasons(adapter, **options):
    entries = evaluate(adapter, DATA, c=3, K=10, roll_M=2, **options).metrics
    assert all(each["available"] == (each["value"] is not None) for each in entries.values())
    return {name: each.get("reason") for name, each in entries.items()}


@pytest.mark.usefixtures("unaudited")
def test_an_unavailable_metric_has_one_of_the_four_reasons():
    scorer = reasons(only(Drift(), "log_prob"), profile="full")
    assert [name for name in scorer if not scorer[name]] == ["test_nll", "mean_seq_nll"]
    assert scorer["temporal_crps"] == scorer["mmd"] == "missing sampling capability"
    assert scorer["slice_pearson"] == "missing surface capability"
    assert scorer["gt_nll_gap"] == "heavy artifacts not planned"
    sampler = reasons(only(Drift(), "sample_next"), profile="full")
    assert sampler["test_nll"] == "missing NLL capability"
    assert sampler["kde_nll"] is sampler["rollout_time_energy_score"] is None
    unplanned = reasons(Drift(), profile="core", metrics=["test_nll", "temporal_crps"])
    assert unplanned == {"test_nll": None, "temporal_crps": "heavy artifacts not planned"}
    approximate = reasons(only(Drift(), "log_prob", nll_kind="framework_approx"), profile="nll")
    assert (approximate["test_nll"], approximate["gt_nll_gap"]) == (None, "missing NLL capability")


@pytest.mark.usefixtures("unaudited")
def test_a_run_says_which_inputs_would_unlock_more():
    sections = evaluate(Drift(), DATA).summary["sections"]
    assert sections["run"] == ["nll", "rollout"]
    assert "--train or --c" in sections["unavailable"]["temporal"]
    assert "--truth" in sections["unavailable"]["intensity"]
    with pytest.raises(InputError, match="--train or --c"):
        evaluate(Drift(), DATA, sections="temporal")
    with pytest.raises(AdapterError, match="nothing can be evaluated"):
        evaluate(only(Drift()), DATA, c=1)
    with pytest.raises(InputError, match="Did you mean max_seqs"):
        stppcheck.evaluate(Drift(), DATA, max_seq=1)


def test_an_event_outside_the_box_makes_the_nll_infinite_and_is_named(tmp_path):
    data = with_waits(np.ones(30))
    data[0]["locations"][25] = 5
    result = evaluate(
        Decay(), data, out=tmp_path, c=1, profile="core", sections="samples,calibration"
    )
    block = read(tmp_path / "summary.json")["nll"]
    assert (block["nll_common_mean"], block["nll_common_n"], block["nll_common_n_infinite"]) == (
        None,
        11,
        1,
    )
    assert np.load(tmp_path / "per_context.npz")["nll_v1"][24] == np.inf
    assert "event 25 of sequence 0" in result.summary["notes"][0]
    assert findings(tmp_path) is None


@pytest.mark.parametrize(
    ("min_history", "defined", "notes"), [(1, 14, []), (20, 0, ["No target is defined"])]
)
@pytest.mark.usefixtures("unaudited")
def test_short_sequences_are_scored_or_say_why_not(tmp_path, min_history, defined, notes):
    model, data = Drift(), drift_data([15])
    model.min_history = min_history
    result = evaluate(
        model, data, data, tmp_path, truth=model, profile="full", sections="calibration"
    )
    assert result.metrics["test_nll"]["n"] == defined
    assert [each.partition(":")[0] for each in result.summary["notes"][:-1]] == notes
    assert findings(tmp_path) is None


@pytest.mark.usefixtures("unaudited")
def test_log_prob_is_checked_on_the_first_sequences_that_have_a_target(tmp_path):
    result = evaluate(Drift(), drift_data([1, 1, 4, 1, 3, 9]), out=tmp_path, sections="nll")
    assert np.isfinite(result.per_context["nll_pkg"]).sum() == 3 + 2
    assert findings(tmp_path) is None


@pytest.mark.usefixtures("unaudited")
def test_a_longer_warm_up_moves_the_common_set():
    summary = evaluate(Decay(min_history=25), with_waits(np.ones(30)), sections="nll").summary
    assert (summary["config"]["common_min_target"], summary["nll"]["nll_common_n"]) == (25, 6)


@pytest.mark.usefixtures("unaudited")
def test_the_clock_may_start_anywhere():
    preset = load_preset("hawkes")
    data = [{"times": each.times, "locations": each.locations} for each in preset.examples[:2]]
    late = [each | {"times": each["times"] + 1.7e9} for each in data]
    base, moved = (evaluate(preset, each, c=2, sections="temporal") for each in (data, late))
    for name in "nll_v1", "crps_exact":
        np.testing.assert_allclose(moved.per_context[name], base.per_context[name], atol=1e-4)
    assert moved.summary["notes"] == base.summary["notes"]
    assert "no --train" in "".join(base.summary["notes"])


@pytest.mark.usefixtures("unaudited")
def test_routes_that_disagree_are_reported():
    class Unscaled(Drift):
        def log_prob(self, sequences):
            return [each + 0.1 for each in super().log_prob(sequences)]

        def sample_next(self, contexts, n, rng):
            waits, places = super().sample_next(contexts, n, rng)
            return 2 * waits, places

    first, second = evaluate(Unscaled(), DATA, c=3, sections="samples").summary["notes"]
    assert "differs from log_prob's by 0.1" in first
    assert "the sampler and the compensator disagree" in second


@pytest.mark.parametrize("method", ["log_prob", "cumulative_hazard"])
def test_a_nan_from_the_model_is_an_error_and_never_a_dropped_row(method):
    with pytest.raises(AdapterError, match=f"{method} (gives|returned) nan"):
        evaluate(only(Drift(scale=np.nan), method), DATA, c=3)
