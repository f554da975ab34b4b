"""The verdict is about Seahorse's code: it changes when that is broken, and finds its faults."""

from pkgutil import resolve_name

import pytest

import stppcheck
from stppcheck.adapters.loader import load_preset
from stppcheck.conformance.engine import Run
from stppcheck.spec.contract import EventSequence


def longer_waits(draw):
    def broken(*arguments):
        waits, other = draw(*arguments)
        return None if waits is None else 1.3 * waits, other

    return broken


def flattered(log_density):
    return lambda *arguments: log_density(*arguments) + 0.05


BREAKS = {
    "run_eval's waits": (
        "rmtpp_gmm",
        "evaluation.v1.scoring.sample_from_cumhazard_grid",
        longer_waits,
        "waits-follow-the-density",
    ),
    "predict_next's waits": (
        "hawkes_gmm",
        "experiments.factorized_sampling._sample_temporal_wait",
        longer_waits,
        "waits-follow-the-density",
    ),
    "the likelihood": (
        "rmtpp_gmm",
        "models.spatial_models.gaussian_mixture.GaussianMixtureSpatialModel.logprob",
        flattered,
        "nll-matches-intensity",
    ),
}


def test_a_sound_preset_passes(run_of):
    report = stppcheck.check(f"seahorse:{run_of('rmtpp_gmm')}", effort="quick")
    assert report.passed, [str(each) for each in report.results if each.blocks]
    assert {report[each[-1]].outcome for each in BREAKS.values()} == {"pass"}


@pytest.mark.parametrize(("name", "code", "change", "requirement"), BREAKS.values(), ids=BREAKS)
def test_breaking_seahorse_changes_the_verdict(
    fitted, monkeypatch, name, code, change, requirement
):
    preset = fitted(name)
    monkeypatch.setattr(f"seahorse.{code}", change(resolve_name(f"seahorse.{code}")))
    assert Run(preset, effort="quick").check(requirement).outcome == "fail"


@pytest.mark.parametrize(
    ("name", "requirement"),
    [
        ("deep_stpp", "compensator-starts-at-zero"),
        ("auto_stpp", "zero-outside-the-domain"),
        ("auto_stpp", "intensity-is-ground-times-spatial"),
    ],
)
def test_a_known_fault_is_found(fitted, name, requirement):
    assert Run(fitted(name)).check(requirement).outcome == "fail"


def test_a_float32_clock_fails_on_unix_seconds(fitted):
    data = [EventSequence(1.7e9 + 600 * x.times, x.locations) for x in fitted("rmtpp_gmm").examples]
    preset = load_preset("seahorse:rmtpp_gmm", data)
    assert Run(preset).check("clock-resolves-gaps").outcome == "fail"
