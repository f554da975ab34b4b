"""The pages' blocks run, their links resolve, and the reference pages follow the spec.

docs/architecture.md says which blocks run.
"""

import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
TAKE_MINUTES = {"reproductions", "findings", "power", "seahorse", "speed"}
KINDS = {"sh", "python", "diff", "text output"}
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
    return [(kind, code) for kind, code in blocks if kind in KINDS]


def words(printed):
    """Trained weights, and so the numbers, differ between machines."""
    return " ".join(re.findall(r"[^\W\d]{2,}", printed))


def apply(diff, folder):
    header, *lines = diff.splitlines()
    file = folder / header.removeprefix("--- ")
    old, new = ("\n".join(each[1:] for each in lines if each[0] == sign) for sign in "-+")
    assert text(file).count(old) == 1, diff
    file.write_text(text(file).replace(old, new), encoding="utf-8")


def run(kind, code, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["bash", "-euc", code] if kind == "sh" else [sys.executable, "-c", code]
    environment = os.environ | {"PATH": path, "PYTHONIOENCODING": "utf-8"}
    done = subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, encoding="utf-8"
    )
    printed = done.stdout + done.stderr
    assert done.returncode == int(code.endswith("# fails\n")), f"{code}\n{printed}"
    return printed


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
    printed = ""
    for kind, code in runnable(page):
        if file := re.match(r"# (\w+\.py)\n", code):
            (scratch / file[1]).write_text(code, encoding="utf-8")
        elif kind == "diff":
            apply(code, scratch)
        elif kind == "text output":
            missing = [x for x in re.split(r"\n|…", code) if words(x) not in words(printed)]
            assert missing == [], printed
        else:
            printed = run(kind, code, scratch)
            if folder := re.search(r"\bcd (\S+)\n\Z", code):
                scratch /= folder[1]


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


def test_the_readmes_adapter_passes_once_it_is_mended(tmp_path):
    [source] = [code for kind, code in runnable(ROOT / "README.md") if kind == "python"]
    mended = source.replace(" for each in waits]", " - np.log(each) for each in waits]")
    (tmp_path / "mended.py").write_text(mended, encoding="utf-8")
    assert "mended PASSES" in run("sh", "pytest conformance --adapter mended", tmp_path)


def test_the_citation_and_the_changelog_have_this_version():
    version = tomllib.loads(text(ROOT / "pyproject.toml"))["project"]["version"]
    assert f"\nversion: {version}\n" in text(ROOT / "CITATION.cff")
    assert f"\n## {version}\n" in text(ROOT / "CHANGELOG.md")


def test_no_page_installs_the_project_by_name():
    by_name = re.compile(r"install ['\"]?stppcheck\b")
    assert [name(page) for page in PAGES if by_name.search(text(page))] == []


@pytest.mark.parametrize("page", GENERATOR["PAGES"])
def test_a_reference_page_is_not_stale(page):
    is_current = text(ROOT / f"docs/reference/{page}.md") == GENERATOR["page"](page)
    assert is_current, "run: python docs/reference/generate.py"
