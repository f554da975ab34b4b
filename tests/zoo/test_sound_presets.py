"""Each sound preset passes the whole suite at the standard effort. This takes minutes."""

import pytest

from stppcheck.adapters.faults.parts import Scaled, only
from stppcheck.adapters.loader import BUILT_IN, load_preset
from stppcheck.conformance.engine import run_suite

# The sets of methods that the faults are planted on. A fault means nothing if its base fails.
PARTS = ("log_prob",), ("log_prob", "sample_next"), ("sample_next",)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_sound_preset_passes(name):
    report = run_suite(load_preset(name))
    assert report.passed, report


@pytest.mark.parametrize("methods", PARTS, ids="+".join)
def test_a_sound_preset_passes_with_few_methods(methods):
    report = run_suite(load_preset(only(*methods)(Scaled)))
    assert report.passed, report
