import pytest

from stppcheck.reference_impl.evaluation import audit


@pytest.fixture
def unaudited(monkeypatch):
    """For tests of the scores alone: their toys need be no laws, and their calls can be counted."""
    record = {"nll_bias": None, "nll_bias_error": None, "weights": 0, "parts": {}}
    monkeypatch.setattr(audit, "audited", lambda *_: {"void": None, "audit": record})
