"""The pages' blocks run, their links resolve, and the reference pages follow the spec.

docs/architecture.md says which blocks run.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
TAKE_MINUTES = {"reproductions", "findings", "power", "seahorse", "speed"}
BLOCK = re.compile(r"^```(.*?)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
GENERATOR = runpy.run_path(str(ROOT / "docs/reference/generate.py"))


def name(page):
    return str(page.relative_to(ROOT))


def text(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return BLOCK.sub("", text(page))


def runnable(page):
    blocks = [] if page.stem in TAKE_MINUTES else BLOCK.findall(text(page))
    return [(language, code) for language, code in blocks if language in ("sh", "python")]


def links(page):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.fixture
def scratch(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for split in ("train", "test"):
        shutil.copy(ROOT / f"examples/campaign/calm_{split}.jsonl", tmp_path / f"{split}.jsonl")
    return tmp_path


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=name)
def test_the_blocks_of_a_page_run(page, scratch):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for language, code in runnable(page):
        if file := re.match(r"# (\w+\.py)\n", code):
            (scratch / file[1]).write_text(code, encoding="utf-8")
            continue
        command = ["bash", "-euc", code] if language == "sh" else [sys.executable, "-c", code]
        run = subprocess.run(
            command, cwd=scratch, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        expected = 1 if code.endswith("# fails\n") else 0
        assert run.returncode == expected, f"{code}\n{run.stdout}\n{run.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_relative_links_resolve(page):
    for link in links(page):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    readme = ROOT / "README.md"
    assert set(map(name, PAGES)) - {name(readme)} <= set(links(readme))


def test_no_page_installs_the_project_by_name():
    by_name = re.compile(r"install ['\"]?stppcheck\b")
    assert [name(page) for page in PAGES if by_name.search(text(page))] == []


@pytest.mark.parametrize("page", GENERATOR["PAGES"])
def test_a_reference_page_is_not_stale(page):
    is_current = text(ROOT / f"docs/reference/{page}.md") == GENERATOR["page"](page)
    assert is_current, "run: python docs/reference/generate.py"
