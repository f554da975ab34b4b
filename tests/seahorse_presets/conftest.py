from functools import cache

import pytest

from stppcheck.adapters.loader import load_preset


@pytest.fixture(scope="session")
def fitted():
    """A preset fitted on its built-in examples, once for the session."""
    pytest.importorskip("seahorse")
    return cache(lambda preset: load_preset(f"seahorse:{preset}"))


@pytest.fixture(scope="session")
def run_of(fitted):
    return lambda preset: fitted(preset).adapter.model_files[0].parent
