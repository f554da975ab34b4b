import sys
from pathlib import Path
from textwrap import dedent

import pytest


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files into an empty current folder, and afterwards forgets what they imported."""
    monkeypatch.chdir(tmp_path)
    # The checkout has folders called `adapters` and `spec`, as a user's project may.
    checkout = Path(__file__).parents[2]
    monkeypatch.setattr(sys, "path", [each for each in sys.path if Path(each) != checkout])
    before = set(sys.modules)

    def write(name, *parts):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(map(dedent, parts)), encoding="utf-8")
        return path

    yield write
    added = {name: sys.modules[name] for name in set(sys.modules) - before}
    own = [
        name for name, each in added.items() if str(tmp_path) in str(getattr(each, "__spec__", ""))
    ]
    for name in own:
        del sys.modules[name]


@pytest.fixture
def sound():
    """The source of a short, right adapter: unit rate, uniform on the unit square."""
    return """
        import numpy as np

        class Mine:
            domain = ((0, 1), (0, 1))

            def sample_next(self, contexts, n, rng):
                return rng.exponential(size=(len(contexts), n)), rng.random((len(contexts), n, 2))
    """
