"""Each sound preset passes the whole suite. `benchmarks/power.py` does so over many seeds."""

import pytest

from stppcheck.adapters.faults.parts import Scaled, only
from stppcheck.adapters.loader import BUILT_IN, load_preset
from stppcheck.conformance.engine import run_suite

# These take the longest, and so get the quick effort here.
SLOW = {"wave", "etas", "quadrature", "flow", "ode", "log_prob+sample_next"}
# The sets of methods that the faults are planted on. A fault means nothing if its base fails.
PARTS = "log_prob", "log_prob+sample_next", "sample_next"
SOUND = {name: name for name in BUILT_IN} | {name: only(*name.split("+"))(Scaled) for name in PARTS}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_preset_passes(name):
    report = run_suite(load_preset(SOUND[name]), effort="quick" if name in SLOW else "standard")
    assert report.passed, report
