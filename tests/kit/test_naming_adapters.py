"""Every way of naming an adapter finds it, and a wrong name says what to do."""

import json
import pickle
import sys

import pytest

from stppcheck.adapters.loader import load_preset, open_adapter
from stppcheck.spec.errors import InputError

MINE = "class Mine:\n    def log_prob(self, sequences): ...\n"


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("mine.py", "mine"),
        ("mine.py", "mine.py"),
        ("mine.py", "mine:Mine"),
        ("mine.py", "./mine.py:Mine"),
        ("mine.py", "mine.py::Mine"),
        ("my-model.py", "my-model"),
        ("adapters/mine.py", "mine"),
        ("adapters/mine.py", "adapters.mine:Mine"),
        ("spec/mine.py", "spec.mine:Mine"),
        ("my models/v1.2/mine.py", "my models/v1.2/mine.py:Mine"),
        ("json/mine.py", "json/mine.py"),
        ("../beside/mine.py", "../beside/mine.py:Mine"),
    ],
)
def test_a_name_finds_a_class_that_pickle_can_find_again(write, monkeypatch, file, name):
    monkeypatch.chdir(write("project/README").parent)
    write(file, MINE)
    adapter = open_adapter(name)
    assert type(adapter).__name__ == "Mine"
    assert type(pickle.loads(pickle.dumps(adapter))) is type(adapter)


@pytest.mark.parametrize(
    "source",
    [
        MINE + "class Other(Mine): ...\nadapter = Mine()",
        MINE + "class Other(Mine): ...\ndef adapter(): return Mine()",
        MINE + "import functools\nadapter = functools.partial(Mine)",
        MINE + "class Helper: ...\nAlias = Mine",
        MINE.replace("Mine", "_Base") + "class Mine(_Base): ...",
        "from stppcheck.adapters.presets.rmtpp import Rmtpp\nclass Mine(Rmtpp): ...",
        "from __future__ import annotations\nimport dataclasses\n@dataclasses.dataclass\n"
        + MINE
        + "    rate: float = 1.0",
        "import torch\n" + MINE.replace("Mine", "Mine(torch.nn.Module)") + "adapter = Mine()",
    ],
    ids=["object", "factory", "partial", "helper", "base", "inherited", "dataclass", "module"],
)
def test_a_file_gives_its_one_adapter(write, source):
    write("mine.py", source)
    assert type(open_adapter("mine")).__name__ == "Mine"


def test_a_file_of_functions_is_an_adapter(write):
    write("mine.py", "def log_prob(sequences): return 7")
    assert open_adapter("mine").log_prob([]) == 7


def test_an_entry_point_names_an_adapter(write, monkeypatch):
    write("site/theirs.py", MINE)
    write("site/theirs-1.dist-info/METADATA", "Name: theirs\nVersion: 1")
    write("site/theirs-1.dist-info/entry_points.txt", "[stppcheck.adapters]\nfancy = theirs:Mine")
    monkeypatch.syspath_prepend("site")
    assert type(open_adapter("fancy")).__module__ == "theirs"


@pytest.mark.parametrize("name", ["random", "colorsys", "numpy"])
def test_a_file_named_like_a_module_does_not_replace_it(write, name):
    write(f"{name}.py", f"import {name} as real", MINE, "Mine.real = real")
    assert open_adapter(name).real is sys.modules[name]
    assert not hasattr(sys.modules[name], "Mine")


@pytest.mark.parametrize(
    ("folder", "packages", "statement"),
    [
        ("adapters", [], "from weights import RATE"),
        ("adapters", [], "from .weights import RATE"),
        ("adapters", ["adapters"], "from adapters.weights import RATE"),
        ("src/lab/nets", ["src/lab", "src/lab/nets"], "from ..nets.weights import RATE"),
        ("src/lab", ["src/lab"], "from lab.weights import RATE"),
    ],
)
def test_a_file_imports_its_neighbours(write, folder, packages, statement):
    for package in packages:
        write(f"{package}/__init__.py")
    write(f"{folder}/weights.py", "RATE = 3")
    write(f"{folder}/mine.py", statement, MINE, "Mine.rate = RATE")
    assert open_adapter(f"{folder}/mine.py").rate == 3


def test_an_edit_shows_at_once(write):
    for rate in (1, 2):
        write("mine.py", MINE, f"Mine.rate = {rate}")
        assert open_adapter("mine").rate == rate


@pytest.mark.parametrize("places", [["."], ["adapters"], [".", "adapters"]], ids="+".join)
def test_examples_lie_in_the_current_folder_or_beside_the_adapter(write, places):
    write("adapters/mine.py", MINE, "Mine.examples = 'data/train.jsonl'")
    sequence = {"times": [1, 2, 4], "locations": [[0, 0], [1, 1], [2, 0]]}
    for place in places:
        write(f"{place}/data/train.jsonl", json.dumps(sequence))
    if len(places) == 1:
        assert load_preset("mine").examples[0].times.tolist() == [1, 2, 4]
    else:
        with pytest.raises(InputError, match=r"may be .*train\.jsonl or .*train\.jsonl"):
            _ = load_preset("mine").examples


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("hawks", "Did you mean hawkes"),
        ("mnie", "Did you mean mine"),
        ("mine.py:Mien", "Did you mean Mine"),
        ("gone.py:Mine", "gone.py: no such file"),
        ("gone.away:Mine", "needs the module gone"),
        ("two", "several adapters: Mine, Other"),
        ("empty", "no class with any of log_prob"),
        ("etas", "both an installed adapter and the file etas.py"),
        ("twice", "may be twice.py or adapters"),
    ],
)
def test_a_wrong_name_says_what_to_do(write, name, message):
    for file in ("mine.py", "etas.py", "twice.py", "adapters/twice.py"):
        write(file, MINE)
    write("two.py", MINE, "class Other(Mine): ...")
    write("empty.py")
    with pytest.raises(InputError, match=message):
        open_adapter(name)


def test_a_missing_extra_says_what_to_install(write, monkeypatch):
    write("mine.py", "import torchdiffeq")
    monkeypatch.setitem(sys.modules, "torchdiffeq", None)
    with pytest.raises(InputError, match=r"pip install '\.\[torch\]'"):
        open_adapter("mine")
