"""No command loses a file: its user's, or its own earlier result."""

import errno
import os
import shutil
import sys
from contextlib import contextmanager
from copy import deepcopy
from datetime import datetime
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

from stppcheck import InputError, validate
from stppcheck.comparison.formats import FORMATS, as_json
from stppcheck.reference_impl.files import replacing
from stppcheck.reference_impl.own_files import is_comparison

RELEASED = Path(__file__).with_name("released") / "0.1.0"
CHANGES = {"os.rename", "os.symlink", "os.remove", "os.rmdir", "os.mkdir"}
CAMPAIGN = """
presets: {right: "models.py:Right"}
datasets: {toy: {train: train.jsonl, test: %s}}
evaluate: {sections: [nll]}
"""
EVALUATE = "evaluate --adapter models.py:Right --test test.jsonl --sections nll --out out"
# Each command, after the one that made the earlier result.
COMMANDS = {
    "evaluate": (f"{EVALUATE} --sections temporal --c 2 --max-seqs 2", f"{EVALUATE} --force"),
    "certify": (EVALUATE, "certify --adapter models.py:Right --effort quick --out out"),
    "campaign": ("campaign before.yaml --out out", "campaign after.yaml --out out"),
    "compare": (
        f"compare {RELEASED} --out out/t.md",
        f"compare {RELEASED} --out out/t.md --metric nll",
    ),
    "convert": ("explain nll", "convert train.jsonl --out out"),
    "new": ("explain nll", "new fresh"),
}
at_each_step = []


def is_here(path):
    return not isinstance(path, int) and Path(path).absolute().is_relative_to(Path.cwd())


def hear(event, arguments):
    if not at_each_step or event not in ("open", *CHANGES):
        return
    if event == "open" and not (arguments[2] & os.O_ACCMODE and is_here(arguments[0])):
        return
    if "__pycache__" not in str(arguments[0]):
        step = at_each_step.pop()
        try:
            step()
        finally:
            at_each_step.append(step)


sys.addaudithook(hear)


@contextmanager
def before_each_change(step):
    at_each_step.append(step)
    try:
        yield
    finally:
        at_each_step.clear()


def results(root):
    """What a reader finds, by folder."""
    found = {}
    for path in root.rglob("*"):
        where = path.relative_to(root)
        if path.is_file() and not any(each.startswith((".", "__")) for each in where.parts):
            found.setdefault(where.parent, {})[path.name] = path.read_bytes()
    return found


def assert_whole(root, old, new):
    found = results(root)
    for folder in {*found, *old, *new}:
        assert found.get(folder) in (old.get(folder), new.get(folder))


@pytest.fixture
def quick(monkeypatch, tmp_path_factory):
    """Does each piece of work once, so that a command can be run for every step of its writing."""

    def once(module, name, key):
        real, kept = getattr(import_module(module), name), {}

        def remembered(*arguments, **options):
            if (k := key(*arguments)) not in kept:
                kept[k] = real(*arguments, **options)
            return deepcopy(kept[k])

        monkeypatch.setattr(import_module(module), name, remembered)

    def replay(module):
        real, kept = import_module(module).isolated, {}

        @contextmanager
        def isolated(job, *arguments, **options):
            if (key := repr(job.args[0])) not in kept:
                with real(job, *arguments, **options) as messages:
                    kept[key] = list(messages)
            yield iter(deepcopy(kept[key]))

        monkeypatch.setattr(import_module(module), "isolated", isolated)

    def draw_once(module, name, key):
        real, pages = getattr(import_module(module), name), tmp_path_factory.mktemp("pages")

        def write(content, path, *more):
            if not (drawn := pages / str(hash((key(content), path.name)))).exists():
                drawn.mkdir()
                real(content, drawn / path.name, *more)
            for each in drawn.iterdir():
                shutil.copyfile(each, path.with_name(each.name))

        monkeypatch.setattr(import_module(module), name, write)

    draw_once("stppcheck.report", "write_evaluation_page", lambda x: repr(x.summary["data"]))
    draw_once("stppcheck.comparison.formats", "write_comparison", as_json)
    replay("stppcheck.api.certify")
    replay("stppcheck.campaign.cell")
    once("stppcheck.api.evaluate", "run_evaluation", lambda *a: repr(a[3]))
    once("stppcheck.campaign.plan", "plan", lambda path, out: path)
    once("stppcheck.campaign.run", "conclude", lambda cells, *_: cells[0].key)
    once("stppcheck.comparison.run", "compare", lambda *paths: paths)
    noon = SimpleNamespace(now=lambda zone: datetime(2020, 1, 1, 12, tzinfo=zone))
    monkeypatch.setattr("stppcheck.conformance.certificate.run.datetime", noon)


@pytest.fixture
def here(project, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(project, tmp_path / "here"))
    Path("before.yaml").write_text(CAMPAIGN % "other.jsonl")
    Path("after.yaml").write_text(CAMPAIGN % "test.jsonl")
    return Path.cwd()


@pytest.mark.parametrize("command", COMMANDS)
def test_a_write_that_is_killed_or_fails_at_any_step_leaves_one_whole_result(
    cli, here, quick, tmp_path, command
):
    def restore(saved):
        for each in list(here.iterdir()):
            if each.name in ("out", "fresh.py") or each.name.startswith("."):
                shutil.rmtree(each) if each.is_dir() else each.unlink()
        shutil.copytree(saved, here, symlinks=True, dirs_exist_ok=True)

    def save():
        return shutil.copytree(here, tmp_path / f"state{len(states)}", symlinks=True)

    earlier, words = (each.split() for each in COMMANDS[command])
    assert cli(*earlier).exit_code == 0
    states = []
    states.append(save())
    status = cli(*words).exit_code
    old, new = results(states[0]), results(here)
    assert old != new

    # A kill leaves the disk as it was before the step.
    restore(states[0])
    with before_each_change(lambda: states.append(save())):
        cli(*words)
    assert len(states) > 5
    for state in states:
        assert_whole(state, old, new)
    for state in states[:: 1 + len(states) // 10]:
        restore(state)
        is_done = results(here) == new
        assert cli(*words).exit_code == status or is_done
        assert results(here) == new
        assert not [each for each in here.rglob("*") if each.is_symlink()]

    for failing in range(len(states) - 1):
        steps = iter(range(10**6))

        def fail(steps=steps, failing=failing):
            if next(steps) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")

        restore(states[0])
        with before_each_change(fail):
            ended = cli(*words)
        assert_whole(here, old, new)
        if ended.exit_code == 2 and command != "campaign":  # Its finished cells stay.
            assert results(here) == old
        elif ended.exit_code != 2:
            assert results(here) == new


def test_what_a_killed_write_leaves_is_valid(cli, here, tmp_path):
    shutil.copytree(RELEASED, "out")
    states = []

    def save():
        if any(map(Path.is_symlink, Path("out").iterdir())):
            states.append(shutil.copytree("out", tmp_path / str(len(states)), symlinks=True))

    with before_each_change(save):
        assert cli(*EVALUATE.split(), "--force").exit_code == 0
    assert len(states) > 20
    for state in states[::8]:
        assert validate(state).passed
    left = {"summary.json", "per_context.npz", "evaluation.html", "certificate.json"}
    assert {each.name for each in Path("out").iterdir() if each.suffix != ".pdf"} == left


def test_without_links_a_failure_is_undone_and_so_is_a_kill(tmp_path, monkeypatch):
    def no_links(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    def write(folder, texts):
        with replacing(folder, texts, lambda _: ["a", "b"]) as new:
            for name, text in texts.items():
                (new / name).write_text(text)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Path, "symlink_to", no_links)
    write(folder := tmp_path / "out", {"a": "old", "b": "old"})
    old, states = results(folder), []
    with before_each_change(
        lambda: states.append(shutil.copytree(folder, tmp_path / str(len(states))))
    ):
        write(folder, {"b": "new", "c": "new"})
    assert results(folder) == {Path(): {"b": b"new", "c": b"new"}}
    for state in states:
        assert len(set(results(state).get(Path(), {}).values())) <= 1  # never mixed
        write(state, {})
        assert_whole(state, old, results(folder))


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (f"{EVALUATE} --force", "report.html"),
        (f"{EVALUATE} --force", "summary.json"),
        (f"{EVALUATE} --force --profile core".replace("--sections nll", ""), "metrics.json"),
        ("certify --adapter trap.py --out out", "report.html"),
        ("certify --adapter trap.py --out out", "badge.svg"),
        ("campaign after.yaml --out out", "comparison.csv"),
        ("campaign after.yaml --out out", "cells/toy/right/seed-0/log.txt"),
        (f"compare {RELEASED} --out out/paper.tex", "paper.tex"),
    ],
)
def test_a_users_file_stops_a_command_before_its_work(cli, here, words, name):
    for adapter in "trap.py", "models.py":
        Path(adapter).write_text("open('ran', 'w')")
    (path := Path("out", name)).parent.mkdir(parents=True)
    path.write_text('{"mine": 1}')
    result = cli(*words.split())
    assert (result.exit_code, f"{name} already exists" in result.stderr) == (2, True)
    assert [each for each in Path("out").rglob("*") if each.is_file()] == [path]
    assert path.read_text() == '{"mine": 1}'
    assert not Path("ran").exists()


def test_a_users_files_beside_a_result_outlive_it(cli, here):
    shutil.copytree(RELEASED, "out", ignore=shutil.ignore_patterns("cert*"))
    mine = "metrics.json", "mine_per_event.npy", "evaluation.html", ".partial/notes"
    mine += ("evaluation-transformed-time.pdf",)
    for name in mine:
        Path("out", name).parent.mkdir(exist_ok=True)
        Path("out", name).write_text('{"mine": 1}')
    assert cli(*EVALUATE.split(), "--force").exit_code == 0
    assert {Path("out", name).read_text() for name in mine} == {'{"mine": 1}'}
    assert not Path("out/per_target.npz").exists()


def test_a_busy_or_impossible_folder_is_refused(cli, here):
    with replacing(Path("out"), ["a"], job="campaign") as new:
        (new / "a").write_text("the first run's")
        result = cli("campaign", "after.yaml", "--out", "out")
    assert (result.exit_code, "out is busy" in result.stderr) == (2, True)
    assert os.listdir("out") == ["a"]  # noqa: PTH208
    with pytest.raises(InputError, match="cannot be written to"), replacing(Path("out/a/b"), []):
        pytest.fail("the work began")


def test_a_strangers_links_move_nothing(tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/key").write_text("secret")
    (scratch := tmp_path / "out/.stppcheck-result").mkdir(parents=True)
    (scratch / "current").symlink_to(tmp_path / "private")
    (tmp_path / "out/key").symlink_to(".stppcheck-result/current/key")
    with replacing(tmp_path / "out", []):
        pass
    assert results(tmp_path) == {Path("private"): {"key": b"secret"}}


@pytest.mark.parametrize("name", FORMATS)
def test_a_table_is_known_until_its_user_writes_around_it(cli, here, name):
    assert cli("compare", RELEASED, "--format", name, "--out", "table").exit_code == 0
    table = Path("table")
    assert is_comparison(table)
    table.write_bytes(b"As we show below\n" + table.read_bytes())
    assert not is_comparison(table)
