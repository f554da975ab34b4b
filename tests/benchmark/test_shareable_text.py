from pathlib import Path

import pytest

from stppcheck.reference_impl.text import shareable


@pytest.mark.parametrize(
    ("current", "text", "shown"),
    [
        ("/home/ada/work", "/home/ada/work/data/test.csv", "data/test.csv"),
        ("/home/ada/work", "seahorse:/home/ada/runs/s0", "seahorse:~/runs/s0"),
        ("/home", "at /home/ada/m.py, line 3", "at ~/m.py, line 3"),
        ("/", "'/scratch/ada/quake/test.csv'", "'.../quake/test.csv'"),
        ("/work", "/work/a and /net/x/work/b", "a and .../work/b"),
        ("/work", "/home/adam/a/b", ".../a/b"),
        ("/work", "runs/a/b/c/d at 1 / 2, https://example.org/a/b/c", None),
    ],
)
def test_a_path_keeps_only_what_a_reader_needs(monkeypatch, current, text, shown):
    monkeypatch.setattr(Path, "home", lambda: Path("/home/ada"))
    monkeypatch.setattr(Path, "cwd", lambda: Path(current))
    assert shareable({"notes": [text, 1]}) == {"notes": [shown or text, 1]}
