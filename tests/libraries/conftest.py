from functools import cache

import pytest

from stppcheck.adapters.loader import load_preset


@pytest.fixture(scope="session")
def fitted():
    """An adapter fitted on its built-in examples, once for the session."""
    return cache(load_preset)
