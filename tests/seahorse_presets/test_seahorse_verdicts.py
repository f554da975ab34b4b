"""The suite on real presets: the sound ones pass, and the known faults are found unaided."""

import pytest

from stppcheck.adapters.loader import load_preset
from stppcheck.conformance.engine import Run, run_suite
from stppcheck.spec.contract import EventSequence


@pytest.mark.parametrize("name", ["rmtpp_gmm", "hawkes_gmm", "seasonal_poisson"])
def test_a_sound_preset_passes(fitted, name):
    report = run_suite(fitted(name))
    assert report, [str(each) for each in report.results if each.blocks]
    assert report["nll-matches-intensity"].outcome == "pass"


@pytest.mark.parametrize(
    ("name", "requirement"),
    [
        ("deep_stpp", "compensator-starts-at-zero"),
        ("auto_stpp", "compensator-starts-at-zero"),
        ("auto_stpp", "zero-outside-the-domain"),
        ("nsmpp", "zero-outside-the-domain"),
        ("auto_stpp", "intensity-is-ground-times-spatial"),
    ],
)
def test_a_known_fault_is_found(fitted, name, requirement):
    assert Run(fitted(name)).result(requirement).outcome == "fail"


def test_a_float32_clock_fails_on_unix_seconds(fitted):
    data = [EventSequence(1.7e9 + 600 * x.times, x.locations) for x in fitted("rmtpp_gmm").examples]
    preset = load_preset("seahorse:rmtpp_gmm", data)
    assert Run(preset).result("clock-resolves-gaps").outcome == "fail"
