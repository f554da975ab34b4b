import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from stppcheck import compare, evaluate, validate
from stppcheck.adapters.loader import open_adapter
from stppcheck.conformance.certificate.record import conclusion
from stppcheck.spec import documents
from stppcheck.spec.requirement import requirements

BROKEN = "compensator-integrates-intensity"


@pytest.fixture(scope="module")
def records(cli):
    runs = {
        "right": cli("certify", "--adapter=models.py:Fitted", "--data=train.jsonl", "--out=right"),
        "wrong": cli("certify", "--adapter=models.py:Wrong", "--data=test.jsonl", "--out=wrong"),
    }
    assert [each.exit_code for each in runs.values()] == [0, 1]
    return {name: json.loads(Path(name, "certificate.json").read_text()) for name in runs}


def entry(record, requirement=BROKEN):
    return next(each for each in record["requirements"] if each["id"] == requirement)


def forged(record, path, edit, conclude=False):
    """Writes the edited record with a fresh digest, by the schema's own description of it."""
    record = json.loads(json.dumps(record))
    edit(record)
    record |= conclusion(record) if conclude else {}
    del record["digest"]
    text = json.dumps(record, sort_keys=True, separators=(",", ":"))
    record["digest"] = hashlib.sha256(text.encode()).hexdigest()
    path.write_text(json.dumps(record))
    return path


def test_a_right_model_earns_what_it_can_do(cli, records):
    record = records["right"]
    assert (record["verdict"], record["tier"]) == ("certified", "exact")
    assert record["profiles"] == ["core", "nll", "predictive", "surface"]
    assert "draws-are-valid" in record["not_tested"]
    assert ">certified" in Path("right/badge.svg").read_text()
    assert cli("verify", "right/certificate.json").exit_code == 0


def test_a_failed_run_is_intact_and_does_not_certify(cli, records):
    assert entry(records["wrong"])["outcome"] == "fail"
    assert (records["wrong"]["tier"], records["wrong"]["profiles"]) == (None, [])
    result = cli("verify", "wrong")
    assert result.exit_code == 1
    assert "is intact" in result.output
    assert BROKEN in result.output


def test_an_edit_breaks_the_digest_and_a_new_layout_does_not(cli, records, tmp_path):
    path = tmp_path / "certificate.json"
    path.write_text(json.dumps(records["right"], sort_keys=True, indent=7), newline="\r\n")
    assert cli("verify", path).exit_code == 0
    path.write_text(json.dumps(records["right"] | {"created_at": "earlier"}))
    result = cli("verify", path)
    assert (result.exit_code, "digest" in result.output) == (1, True)


@pytest.mark.parametrize(
    ("edit", "conclude", "message"),
    [
        (lambda r: r.update(certified=True, verdict="certified"), False, "the outcomes give"),
        (lambda r: r["requirements"].remove(entry(r)), True, f"{BROKEN} of spec"),
        (lambda r: r["requirements"].append(entry(r)), True, "listed twice"),
        (lambda r: entry(r).update(level="SHOULD"), True, "its level is MUST"),
        (lambda r: entry(r).update(outcome="not_applicable"), True, "but it applies"),
        (lambda r: entry(r).update(outcome="pass", details={}), True, "past the tolerance"),
        (lambda r: entry(r, "pit-is-uniform").update(outcome="pass"), True, "p-value"),
        (lambda r: r["adapter"]["capabilities"].append("draws"), True, "but it applies"),
        (lambda r: r.pop("adapter"), False, "'adapter' is a required property"),
    ],
)
def test_a_fresh_digest_does_not_hide_an_edit(cli, records, tmp_path, edit, conclude, message):
    result = cli("verify", forged(records["wrong"], tmp_path / "c.json", edit, conclude))
    assert result.exit_code == 1
    assert "FAILS verification" in result.output
    assert message in result.output


@pytest.fixture
def later_spec(monkeypatch):
    """A release with one requirement added, one renamed, one changed and one withdrawn."""
    known = requirements()
    later = {name: each for name, each in known.items() if name not in (BROKEN, "pit-is-uniform")}
    later["added"] = replace(known[BROKEN], id="added", since="99.0")
    later["renamed"] = replace(known[BROKEN], id="renamed", formerly=[BROKEN])
    changed = replace(known["draws-are-valid"], needs=known[BROKEN].needs, since="99.0")
    later[changed.id] = changed
    monkeypatch.setattr("stppcheck.conformance.certificate.record.requirements", lambda: later)
    monkeypatch.setattr(documents, "version", lambda: "99.0")


def test_a_certificate_is_held_to_the_spec_of_its_day(cli, records, later_spec, tmp_path):
    def verified(edit):
        return cli("verify", forged(records["right"], tmp_path / "c.json", edit, True))

    assert cli("verify", "right").exit_code == 0
    assert "renamed of spec" in verified(lambda r: r["requirements"].remove(entry(r))).output
    assert "added of spec" in verified(lambda r: r["spec"].update(version="99.0")).output
    assert (
        verified(lambda r: r.update(requirements=[], spec=r["spec"] | {"version": "0.9"})).exit_code
        == 1
    )


@pytest.mark.parametrize(
    "edit",
    [lambda r: r.update(format_version=2, run=[]), lambda r: r["spec"].update(version="99.0")],
)
def test_a_certificate_of_a_later_release_asks_for_an_upgrade(cli, records, tmp_path, edit):
    result = cli("verify", forged(records["right"], tmp_path / "c.json", edit))
    assert (result.exit_code, "Upgrade stppcheck" in result.output) == (1, True)


def test_a_result_of_a_later_release_asks_for_an_upgrade(project, tmp_path):
    result = evaluate("models.py:Right", "test.jsonl", out=tmp_path, sections="nll")
    later = {key: result.summary[key] for key in ("format", "provenance")} | {"format_version": 99}
    (tmp_path / "summary.json").write_text(json.dumps(later))
    [finding] = validate(tmp_path).findings
    assert (finding.code, "Upgrade" in finding.advice) == ("newer-format", True)
    assert "format version is 99" in compare(tmp_path).left_out[0].reason


def test_nothing_that_is_written_names_the_home(cli, project, tmp_path, monkeypatch):
    home = shutil.copytree(project, tmp_path / "ada lovelace")
    monkeypatch.setenv("HOME", str(home))
    (home / "bad.py").write_text("class A:\n def log_prob(self, s): open(__file__ + '.gone')")
    out, data = tmp_path / "out", home / "test.jsonl"
    cli("certify", f"--adapter={home / 'bad.py'}", f"--data={data}", f"--out={out / 'bad'}")
    evaluate(f"{home / 'models.py'}:Right", data, data, out / "run", profile="core")
    shutil.copytree(out / "run", home / "broken", ignore=shutil.ignore_patterns("*.npz"))
    cli("compare", out, home / "broken", "--format=html", f"--out={out / 'table.html'}")
    assert "~/bad.py.gone" in (out / "bad/certificate.json").read_text()
    assert "~/broken" in (out / "table.html").read_text()
    assert [each for each in out.rglob("*.*") if b"lovelace" in each.read_bytes()] == []
    assert "same hashes and outcomes" in cli("verify", out / "bad", "--rerun").output


def test_a_quick_run_does_not_certify(cli, records, tmp_path):
    path = forged(
        records["right"], tmp_path / "c.json", lambda r: r["run"].update(effort="quick"), True
    )
    result = cli("verify", path)
    assert (result.exit_code, "quick run does not certify" in result.output) == (1, True)


@pytest.mark.parametrize("content", ["", "[]", '{"certified": true}', "[" * 10_000])
def test_what_is_no_certificate_fails(cli, tmp_path, content):
    (tmp_path / "c.json").write_text(content)
    assert cli("verify", tmp_path / "c.json").exit_code == 1


def test_only_a_rerun_exposes_a_consistent_forgery(cli, records, tmp_path):
    def all_pass(record):
        for each in record["requirements"]:
            if each["outcome"] == "fail":
                each.update(outcome="pass", details={}, residual=0, p_values={})

    path = forged(records["wrong"], tmp_path / "c.json", all_pass, conclude=True)
    assert cli("verify", path).exit_code == 0
    result = cli("verify", path, "--rerun")
    assert result.exit_code == 1
    assert f"{BROKEN} was pass, and is now fail" in result.output


def test_a_rerun_agrees_from_another_folder(cli, records, tmp_path):
    moved = shutil.copy("models.py", tmp_path / "moved.py")
    assert cli("verify", "right", "--rerun", f"--adapter={moved}:Fitted").exit_code == 0


def test_plain_verify_runs_nothing(cli, records, tmp_path):
    (tmp_path / "trap.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    name = str(tmp_path / "trap.py")
    path = forged(records["right"], tmp_path / "c.json", lambda r: r["run"].update(adapter=name))
    assert cli("verify", path).exit_code == 0
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("raise RuntimeError('no weights')", "RuntimeError: no weights"),
        ("class A(Right):\n def fit(self, *_): os._exit(0)", "exited with status 0"),
        ("class A(Right):\n def cumulative_hazard(self, *_): os.kill(os.getpid(), 9)", "signal 9"),
        ("time.sleep(600)", "hung"),
    ],
)
def test_a_crash_or_hang_is_an_error_record(cli, records, tmp_path, code, message):
    (tmp_path / "bad.py").write_text(f"import os, time\nfrom models import Right\n{code}")
    shutil.copy("right/certificate.json", tmp_path)
    arguments = f"--adapter={tmp_path / 'bad.py'}", "--data=test.jsonl", f"--out={tmp_path}"
    result = cli("certify", *arguments, "--timeout", 1 if message == "hung" else 600)
    record = json.loads((tmp_path / "certificate.json").read_text())
    assert (result.exit_code, record["verdict"], record["certified"]) == (1, "error", False)
    assert message in record["error"]
    checked = cli("verify", tmp_path)
    assert (checked.exit_code, "is intact" in checked.output) == (1, True)


def test_a_wrong_call_writes_no_record(cli, tmp_path):
    result = cli("certify", "--adapter=hawks", f"--out={tmp_path}")
    assert (result.exit_code, "hawkes" in result.output) == (2, True)
    assert not list(tmp_path.iterdir())


def standing(out, adapter, certificates, test="test.jsonl", train="train.jsonl", seed=0):
    evaluate(f"models.py:{adapter}", test, train, out, sections="nll", seed=seed, force=True)
    [dataset] = compare(out, certificates=[certificates]).datasets
    [preset] = dataset.presets
    return f"{preset.certificate}: {preset.reason}"


def test_a_certificate_counts_only_for_its_model_and_data(records, tmp_path):
    out = tmp_path / "result"
    assert standing(out, "Fitted", "right").startswith("certified")
    assert "another model" in standing(out, "Fitted", "right", seed=1)
    assert "another model" in standing(out, "Fitted", "right", train="other.jsonl")
    assert standing(out, "Wrong", "wrong") == f"failed: {BROKEN}: fail"
    assert "other data" in standing(out, "Wrong", "wrong", test="other.jsonl")
    path = forged(records["right"], tmp_path / "certificate.json", lambda r: r.update(data=None))
    assert "own examples" in standing(out, "Fitted", path)
    path.write_text(json.dumps(records["right"] | {"created_at": "earlier"}))
    assert standing(out, "Fitted", path).startswith("uncertified")


def test_a_certificate_of_one_class_does_not_count_for_another_in_its_file(records, tmp_path):
    assert standing(tmp_path, "Right", "wrong").startswith("uncertified")


def test_a_certificate_and_an_evaluation_share_a_folder(records, tmp_path):
    folder = shutil.copytree("right", tmp_path / "both")
    evaluate("models.py:Fitted", "test.jsonl", "train.jsonl", folder, sections="nll")
    assert "is certified" in (folder / "report.html").read_text()
    assert "Evaluation of" in (folder / "evaluation.html").read_text()
    for named in (folder, folder / "summary.json"):
        assert compare(named).datasets[0].presets[0].certificate == "certified"


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_the_pages_in_a_browser(records, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")

    class Named:
        name = "<img src=x onerror=alert(1)>"

        def __getattr__(self, attribute):
            return getattr(model, attribute)

    model = open_adapter("poisson")
    evaluate(
        Named(),
        "test.jsonl",
        "train.jsonl",
        tmp_path,
        truth="poisson",
        sections="temporal,intensity",
    )
    requests = []
    with playwright.sync_playwright() as driver:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 400, "height": 800})
        page.on("request", lambda request: requests.append(request.url))

        page.goto(Path("wrong/report.html").absolute().as_uri())
        assert "NOT certified" in page.inner_text("h1")
        assert page.locator("h2").all_inner_texts()[:2] == [
            "What failed",
            "The model against itself",
        ]
        assert "smallest case" in page.locator("article").first.inner_text()
        assert "leaves the 95%" in page.inner_text(".figures")
        assert page.locator("figure img").first.evaluate("image => image.naturalWidth") > 100
        assert page.evaluate("document.documentElement.scrollWidth") <= 400

        page.goto((tmp_path / "report.html").as_uri())
        assert page.inner_text("h1") == f"Evaluation of {Named.name}"
        assert page.locator("figure h3").all_inner_texts()[-2:] == [
            "True intensity",
            "Model intensity",
        ]
    assert len(requests) == 2
