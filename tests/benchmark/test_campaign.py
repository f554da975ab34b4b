import json
import os
import re
import shutil
import time
from pathlib import Path

import numpy as np
import pytest

from stppcheck import InputError, compare
from stppcheck.adapters.loader import open_adapter
from stppcheck.adapters.local_files import watching
from stppcheck.campaign.document import read_document
from stppcheck.campaign.plan import plan
from stppcheck.campaign.resuming import basis, still_holds
from stppcheck.comparison.formats import as_text
from stppcheck.conformance.certificate.run import Request, prepare

DATA = "datasets: {toy: {train: train.jsonl, test: test.jsonl}}\nevaluate: {sections: [temporal]}\n"
LOCAL = {
    "processes": False,
    "protocol": "tcp",
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
}
WEIGHTS = """
import numpy as np
from models import Right
class Trained(Right):
    rate = float(np.loadtxt("rate.txt"))
"""


def campaign(cli, text, out, *options):
    Path("campaign.yaml").write_text(text)
    result = cli("campaign", "campaign.yaml", "--out", out, *options)
    return result, json.loads(Path(out, "comparison.json").read_text())


@pytest.fixture(scope="module")
def mixed(cli):
    Path("trained.py").write_text(WEIGHTS)
    Path("rate.txt").write_text("4")
    Path("crash.py").write_text("import os; os._exit(3)")
    presets = (
        "{crash: crash.py, wrong: models.py:Wrong, fitted: models.py:Fitted, trained: trained.py}"
    )
    return campaign(cli, f"presets: {presets}\n{DATA}", "mixed", "--jobs=2")


def test_failed_cells_are_listed_and_the_rest_are_ranked(mixed):
    result, comparison = mixed
    assert result.exit_code == 1
    crash, wrong = (each["reason"] for each in comparison["left_out"])
    assert "status 3" in crash
    assert wrong.startswith("not certified: compensator-integrates-intensity")
    [dataset] = comparison["datasets"]
    assert [each["certificate"] for each in dataset["presets"]] == ["certified"] * 2
    assert [cell["preset"] for cell in dataset["rankings"][0]["cells"]] == ["fitted", "trained"]
    assert result.stdout.splitlines()[-1].split()[:2] == ["2", "trained"]
    assert "Log-likelihood per event" in result.stdout


def test_resuming_redoes_only_what_has_changed(cli, mixed):
    text = f"presets: {{fitted: models.py:Fitted, trained: trained.py}}\n{DATA}"
    shutil.copytree("mixed", "resumed")
    Path("rate.txt").write_text("5")
    result, comparison = campaign(cli, text, "resumed")
    Path("rate.txt").write_text("4")
    assert result.exit_code == 0
    assert "fitted on toy, seed 0: evaluated (up to date)" in result.stderr
    assert "trained on toy, seed 0: evaluated\n" in result.stderr
    before, after = (each["datasets"][0]["rankings"][0]["cells"] for each in (mixed[1], comparison))
    assert before[0] == after[0]
    assert before[1]["mean"] < after[1]["mean"]


def test_a_cell_is_out_of_date_after_any_change_to_the_campaign(project, monkeypatch, tmp_path):
    monkeypatch.chdir(shutil.copytree(project, tmp_path / "copy"))

    def key(text=DATA):
        Path("campaign.yaml").write_text(f"presets: [models.py:Fitted]\n{text}")
        [cell] = plan(Path("campaign.yaml"), tmp_path)
        return cell.key

    assert key() == key()
    keys = [key(), key(DATA + "effort: thorough"), key(DATA.replace("sections", "K: 9, sections"))]
    for name, old, new in (
        ("train.jsonl", "1.3", "1.30001"),
        ("test.jsonl", "1.3", "1.30001"),
        ("test.jsonl", '{"times"', '{"t0": 2, "times"'),
    ):
        Path(name).write_text(Path(name).read_text().replace(old, new, 1))
        keys.append(key())
    assert len(set(keys)) == len(keys)


FITTED_WITH_HELPERS = """
import os
import numpy as np
from models import Right
class Model(Right):
    def fit(self, train, rng):
        import net
        self.rate = net.RATE * float(np.loadtxt("prior.txt")) * float(os.getenv("SCALE", 1))
"""


def test_a_fitted_cell_holds_until_something_that_its_run_read_changes(project, tmp_path):
    home = shutil.copytree(project, tmp_path / "home")
    texts = {"helped.py": FITTED_WITH_HELPERS, "net.py": "from core import RATE", "prior.txt": "1"}
    for name, text in (texts | {"core.py": "RATE = 1.0"}).items():
        (home / name).write_text(text)
    request = Request("helped.py", "test.jsonl", "train.jsonl")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)
        splits = request.splits()
        with watching() as opened:
            made_from = basis(request, prepare(request, splits, opened), opened)

        def holds():
            with watching() as opened:
                return still_holds(made_from, request, splits, open_adapter("helped.py"), opened)

        Path("unused.py").write_text("")
        assert holds()
        for name in "core.py", "prior.txt":
            before = Path(name).read_text()
            Path(name).write_text(before + "1")
            assert not holds()
            Path(name).write_text(before)
        assert holds()
        patch.setenv("SCALE", "2")
        assert not holds()
        patch.delenv("SCALE")
        made_from["libraries"]["numpy"] = "1.0"
        assert not holds()

        for name in "core.py", "prior.txt":  # edited while the cell runs
            with watching() as opened:
                preset = prepare(request, splits, opened)
                os.utime(name, (now := time.time(), now))
                made_from = basis(request, preset, opened)
            assert not holds()


LEAKS_LATER = """
import sys
from models import Right
class Model:
    def log_prob(self, sequences):
        import numpy as np
        bonus = 1.0 * ("stppcheck.report.diagnostics" in sys.modules)  # once the checks are over
        places = Right().spatial_log_density
        return [bonus - np.diff(s.times, prepend=0) + places(0, 0, s.locations) for s in sequences]
"""


def test_a_void_cell_is_reported_and_stops_no_other(cli):
    Path("later.py").write_text(LEAKS_LATER)
    text = f"presets: {{later: later.py, fitted: models.py:Fitted}}\n{DATA}"
    result, comparison = campaign(cli, text.replace("[temporal]", "[nll]"), "void")
    [left_out] = comparison["left_out"]
    assert (result.exit_code, left_out["reason"].split(":")[0]) == (1, "void")
    assert [each["preset"] for each in comparison["datasets"][0]["presets"]] == ["fitted"]
    assert json.loads(Path("void/cells/toy/later/seed-0/summary.json").read_text())["void"]

    Path("now.py").write_text(LEAKS_LATER.replace(".report.diagnostics", ""))
    shown = cli("evaluate", "--adapter=now.py", "--test=test.jsonl", "--sections=nll", "--out=v")
    bias = float(re.search(r"NLL bias (\S+) ±", shown.stdout)[1])
    assert (shown.exit_code, bias) == (1, pytest.approx(-1, abs=0.1))
    assert "\nVOID: " in shown.stdout


def test_a_crash_costs_no_finished_result(cli, mixed):
    shutil.copytree("mixed", "crashed")
    summary = Path("crashed/cells/toy/fitted/seed-0/summary.json")
    before = summary.read_bytes()
    result, comparison = campaign(cli, f"presets: {{fitted: crash.py}}\n{DATA}", "crashed")
    assert (result.exit_code, comparison["datasets"]) == (1, [])
    assert "the earlier result is kept" in result.stderr
    assert summary.read_bytes() == before


def test_a_result_that_outlived_a_crash_is_ranked_only_by_name_or_once_it_holds_again(cli, mixed):
    def ranked(folder):
        found = compare(folder, certified_only=True)
        return [x.preset for each in found.datasets for x in each.presets], as_text(found)

    shutil.copytree("mixed/cells/toy/fitted", "stale/cells/toy/fitted")
    Path("raises.py").write_text("raise ValueError('oops')")
    result, _ = campaign(cli, f"presets: {{fitted: raises.py}}\n{DATA}", "stale")
    presets, text = ranked("stale")
    assert presets == []
    for each in result.stderr, result.stdout, text:
        assert "ValueError: oops; at " in each
    assert "\\n" not in Path("stale/comparison.csv").read_text()
    presets, text = ranked("stale/cells/toy/fitted/seed-0")
    assert (presets, "it is an earlier result" in text) == (["fitted"], True)
    result, _ = campaign(cli, f"presets: {{fitted: models.py:Fitted}}\n{DATA}", "stale")
    assert "(up to date)" in result.stderr
    assert ranked("stale")[0] == ["fitted"]


def test_a_campaign_takes_marks_windows_a_region_and_reading_options(cli):
    rng = np.random.default_rng(0)
    times = rng.exponential(0.5, 400).cumsum()
    x, y = rng.dirichlet([1, 1, 1], len(times)).T[:2]
    rows = zip(times, x, y, 3 + rng.exponential(0.4, len(times)), strict=True)
    lines = ["t,x,y,size", *(",".join(map(str, row)) for row in rows)]
    triangle = {"type": "Polygon", "coordinates": [[[0, 0], [1, 0], [0, 1], [0, 0]]]}
    Path("region.geojson").write_text(json.dumps(triangle))
    for name, part in ("all", lines), ("a", lines[:301]), ("b", [lines[0], *lines[301:], "999,,,"]):
        Path(f"{name}.csv").write_text("\n".join(part))
    options = "--mark=magnitude=size", "--min-magnitude=3", "--region=region.geojson"
    assert cli("convert", "all.csv", *options, "--split-at=150", "--out=cut").exit_code == 0
    text = """
presets: [uniform]
datasets:
  cut: {train: cut/train.jsonl, test: cut/test.jsonl}
evaluate: {sections: [nll]}
"""
    result, comparison = campaign(cli, text, "kinds")
    assert result.exit_code == 0, result.output
    assert [each["n_targets"] for each in comparison["datasets"]] == [(times >= 150).sum()]
    cell = Path("kinds/cells/cut/uniform/seed-0")
    space = json.loads((cell / "certificate.json").read_text())["adapter"]["space"]
    assert (space["domain"]["type"], list(space["marks"])) == ("Polygon", ["magnitude"])
    rate = json.loads((cell / "summary.json").read_text())["parameters"]["rate"]
    assert rate == pytest.approx((times < 150).sum() / 150, rel=0.01)
    assert f"rate = {rate:.6g}" in result.stderr
    assert cli("verify", cell).exit_code == 0

    reading = "{mark: {magnitude: size}, skip_incomplete: true}"
    raw = (
        f"presets: [uniform]\ndatasets: {{raw: {{train: a.csv, test: b.csv, reading: {reading}}}}}"
    )
    Path("raw.yaml").write_text(raw)
    [test] = plan(Path("raw.yaml"), Path("out"))[0].request.splits()["data"]
    assert (len(test), list(test.marks)) == (100, ["magnitude"])


def test_a_scheduler_without_workers_is_given_up(cli):
    distributed = pytest.importorskip("distributed")
    Path("campaign.yaml").write_text(f"presets: [poisson]\n{DATA}")
    with distributed.LocalCluster(n_workers=0, **LOCAL) as cluster:
        options = "--scheduler", cluster.scheduler_address, "--wait-for-workers", 0.2
        result = cli("campaign", "campaign.yaml", "--out", "idle", *options)
    assert (result.exit_code, "has no workers. Start one" in result.stderr) == (2, True)
    assert not Path("idle").exists()


def test_a_dask_cluster_gives_the_same_numbers(cli, mixed):
    distributed = pytest.importorskip("distributed")
    text = f"presets: {{fitted: models.py:Fitted, trained: trained.py}}\n{DATA}"
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **LOCAL) as cluster:
        _, comparison = campaign(cli, text, "dask", "--scheduler", cluster.scheduler_address)
    assert comparison["datasets"] == mixed[1]["datasets"]


def test_names_become_safe_and_distinct_folders(project):
    names = ["../up", "_up", "A", "a", "x" * 300]
    Path("names.yaml").write_text(
        f"presets: {json.dumps(dict.fromkeys(names, 'm_{seed}'))}\n{DATA}"
    )
    cells = plan(Path("names.yaml"), Path("out"))
    assert len({str(cell.folder).lower() for cell in cells}) == len(names)
    assert {cell.folder.resolve().parents[1] for cell in cells} == {Path("out/cells/toy").resolve()}
    assert cells[0].request.adapter == "m_0"


def test_yaml_is_read_as_people_mean_it(tmp_path):
    text = """
presets: [no]
datasets:
  2014: &base {train: a.csv, test: b.csv, c: 1e-1, reading: {origin: 2014-01-01}}
  on: {<<: *base, test: c.csv}
seeds: [010]
"""
    (tmp_path / "c.yaml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    base = {"train": "a.csv", "test": "b.csv", "c": 0.1, "reading": {"origin": "2014-01-01"}}
    assert read_document(tmp_path / "c.yaml") == {
        "presets": ["no"],
        "datasets": {"2014": base, "on": base | {"test": "c.csv"}},
        "seeds": [10],
    }


MERGE_BOMB = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40)
)
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "'presets' is a required property"),
        (f"presets: [a]\nseed: [1]\n{DATA}", "'seed' was unexpected"),
        (f"presets: [a]\npresets: [b]\n{DATA}", "line 2: .*'presets' is given twice"),
        (f"presets: [a]\n{DATA}".replace("temporal", "temporl"), "Did you mean temporal"),
        (f"presets: [a]\n{DATA}".replace("test.jsonl", "gone.jsonl"), "'toy'.*gone.jsonl"),
        ("presets: [a\ndatasets: {}", "line 2"),
        ("presets:\n  a:\xa0b\n  c: d", "non-breaking spaces"),
        ("!!python/object/apply:os.getcwd []", "could not determine a constructor"),
        ("a: !!bool x", "'x'"),
        (MERGE_BOMB, "once aliases are written out|required property"),
        (BOMB, "once aliases are written out"),
        ("presets: &loop [*loop]", "nested more than"),
        ("[" * 5000, "nested more than"),
        ("#" * 300_000, "larger than the limit"),
    ],
    ids=lambda each: each[:20],
)
def test_a_bad_file_is_refused_with_its_cause(project, text, message):
    Path("bad.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        plan(Path("bad.yaml"), Path("out"))


def test_the_example_is_a_campaign_of_twelve_cells(tmp_path):
    assert len(plan(Path(__file__).parents[2] / "examples/campaign/campaign.yaml", tmp_path)) == 12
