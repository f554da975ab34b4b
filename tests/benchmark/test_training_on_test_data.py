import json
from pathlib import Path

import numpy as np
import pytest

from stppcheck import InputError, evaluate
from stppcheck.reference_impl.data import load_sequences
from stppcheck.reference_impl.overlap import shared_event
from stppcheck.spec.contract import EventSequence


def sequence(seed, n=300, dimensions=2):
    rng = np.random.default_rng(seed)
    return EventSequence(rng.exponential(size=n).cumsum(), rng.normal(size=(n, dimensions)))


def changed(events, times=lambda t: t, places=lambda x: x, window=None):
    return EventSequence(times(events.times), places(events.locations), window=window)


def single(values):
    return values.astype(np.float32).astype(float)


COPIES = {
    "the same": lambda e: e,
    "one event": lambda e: e[199:260],
    "another clock": lambda e: changed(e[150:], lambda t: t - 17.123456),
    "rounded": lambda e: changed(e[150:], lambda t: t.round(5), lambda x: x.round(3)),
    "single precision": lambda e: changed(e[150:], single, single),
    "rounded on another clock": lambda e: changed(e[150:], lambda t: (t - 99.7).round(4)),
    "without places": lambda e: changed(e[150:], places=lambda x: x[:, :0]),
}


@pytest.mark.parametrize("dimensions", [0, 2])
@pytest.mark.parametrize("copy", COPIES)
def test_a_scored_event_is_found_in_the_training_data_however_it_got_there(copy, dimensions):
    events = sequence(0, dimensions=dimensions)
    train = [sequence(1, dimensions=dimensions), events[:201]]
    test = [COPIES[copy](sequence(2, dimensions=dimensions)), COPIES[copy](events)]
    found, index = shared_event(train, test)
    assert found is test[1]
    assert 1 <= index <= 200
    assert shared_event(train[:1], test) is None


@pytest.mark.parametrize("step", [1e-9, 1 / 1440, 1])
@pytest.mark.parametrize("clock", [lambda t: t, lambda t: t - 3.375, lambda t: 24 * t + 7])
def test_a_copy_on_another_map_or_in_another_unit_of_time_is_found(clock, step):
    def catalogue(seed):
        events = sequence(seed)
        waits = np.ceil(5 * np.diff(events.times, prepend=0) / step) * step
        return EventSequence(waits.cumsum(), events.locations)

    events, other = catalogue(0), catalogue(1)
    test = [changed(events, window=(events.times[200], 1e4))]
    train = changed(events, clock, lambda x: 111 * x + 0.05)
    assert shared_event([train[:201]], test)[1] == 200
    assert shared_event([train[:200], other], test) is None


TIMETABLES = {
    "a regular grid": lambda rng: np.arange(600) / 10,
    "opening hours": lambda rng: np.tile([0.1, 0.25, 0.05, 0.6, 0.33, 0.17, 2], 90).cumsum(),
    "whole days": lambda rng: rng.geometric(0.4, 600).cumsum(),
    "busy spells": lambda rng: np.where(
        rng.random(20).repeat(30) < 0.3, 1, rng.geometric(0.1, 600)
    ).cumsum(),
}


@pytest.mark.parametrize("times", TIMETABLES)
def test_unrelated_events_with_like_waits_are_not_shared(times):
    for rng in map(np.random.default_rng, range(5)):
        clocks = [TIMETABLES[times](rng).astype(float) for _ in "12"]
        train, test = ([EventSequence(t, rng.normal(size=(len(t), 2)))] for t in clocks)
        assert shared_event(train, test) is None


def test_history_before_a_window_is_not_scored():
    events = sequence(0)
    t0 = events.times[200]
    assert shared_event([events[:200]], [changed(events, window=(t0, 1e4))]) is None
    assert shared_event([events[:201]], [changed(events, window=(t0, 1e4))])[1] == 200


@pytest.mark.parametrize("step", [1, 1e-2, 1 / 1440, 1e-4, 1 / 86_400, 1e-6])
@pytest.mark.parametrize("dimensions", [0, 2])
def test_events_that_are_equal_by_chance_on_a_grid_are_not_shared(step, dimensions):
    def on_grid(rng):
        times = np.unique((rng.exponential(size=100).cumsum() / step).round()) * step
        sites = np.random.default_rng(0).normal(size=(5, dimensions))
        return EventSequence(times, sites[rng.integers(5, size=len(times))])

    rng = np.random.default_rng(0)
    train, test = ([on_grid(rng) for _ in range(20)] for _ in "12")
    assert shared_event(train, test) is None
    assert shared_event([*train, test[3]], test)[0] is test[3]


class Planar:
    def log_prob(self, sequences):
        return [
            -np.diff(s.times, prepend=0) - (s.locations**2).sum(1) / 2 - np.log(2 * np.pi)
            for s in sequences
        ]

    def fit(self, train, rng):
        self.parameters = {"events": sum(map(len, train))}


class OnItsExamples(Planar):
    examples = "test.jsonl"


def test_evaluate_refuses_a_fit_on_scored_events(project):
    for adapter, train in (Planar, "test.jsonl"), (OnItsExamples, None):
        with pytest.raises(InputError, match=r"test\.jsonl, line 1 is also in .*--split-at"):
            evaluate(adapter, "test.jsonl", train, "refused", sections="nll")
    assert not Path("refused").exists()


def test_training_data_that_is_not_fitted_on_may_be_the_test_data(project):
    class Trained(Planar):
        def fit(self, train, rng):
            raise NotImplementedError

    assert (
        evaluate(Trained, "test.jsonl", "test.jsonl", sections="nll").summary["fitted_on"] is None
    )


def test_the_files_of_split_at_are_accepted(cli):
    events = sequence(0)
    record = {"times": events.times.tolist(), "locations": events.locations.tolist()}
    Path("whole.jsonl").write_text(json.dumps(record))
    assert cli("convert", "whole.jsonl", "--split-at", 200, "--out", "split").exit_code == 0
    summary = evaluate(Planar, "split/test.jsonl", "split/train.jsonl", sections="nll").summary
    assert summary["parameters"] == {"events": (events.times < 200).sum()}
    with pytest.raises(InputError, match="fitted on events that it is scored on"):
        evaluate(Planar, "whole.jsonl", "split/train.jsonl", sections="nll")


def test_training_and_test_data_on_different_maps_are_refused_by_every_command(cli):
    def convert(name, seed, *options, east=0):
        events = sequence(seed, 60)
        rows = np.column_stack([events.times, events.locations / 10 + (east - 100, 30)])
        np.savetxt(f"{name}.csv", rows, delimiter=",", header="t,lon,lat", comments="")
        assert (
            cli("convert", f"{name}.csv", "--split-at=30", *options, "--out", name).exit_code == 0
        )

    box = [[-101, 29], [-98, 29], [-98, 31], [-101, 31], [-101, 29]]
    Path("box.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [box]}))
    convert("km", 0, "--project=km", "--region=box.geojson")
    convert("alike", 1, "--project=km", "--region=box.geojson")
    convert("centred", 2, "--project=km")
    convert("degrees", 3)
    convert("turned", 4, east=360)
    test = "km/test.jsonl"
    assert evaluate(Planar, test, "alike/train.jsonl", sections="nll").summary["fitted_on"]
    assert evaluate(Planar, "degrees/test.jsonl", "km.csv", sections="nll").summary["fitted_on"]
    for pair in (
        (test, "degrees/train.jsonl"),
        (test, "degrees.csv"),
        (test, load_sequences("centred/train.jsonl")),
        ("turned/test.jsonl", "degrees/train.jsonl"),
    ):
        with pytest.raises(InputError, match=r"different maps.*--split-at"):
            evaluate(Planar, *pair, sections="nll")
    train = "centred/train.jsonl"
    plan = {"presets": ["uniform"], "datasets": {"mixed": {"train": train, "test": test}}}
    Path("maps.yaml").write_text(json.dumps(plan))
    certify = "certify", "--adapter=uniform", "--data", test, "--train", train
    for words in certify, ("campaign", "maps.yaml"):
        result = cli(*words, "--out=mixed-maps")
        assert (result.exit_code, "different maps" in result.stderr) == (2, True)
    assert not Path("mixed-maps").exists()


def test_an_adapter_that_only_declares_needs_no_training_data(project):
    class Declares(Planar):
        fit, dimensions = None, 1

        def declare(self, data):
            self.dimensions = data[0].locations.shape[1]

    result = evaluate(Declares, "test.jsonl", sections="nll")
    assert np.isfinite(result.summary["nll"]["nll_defined_mean"])


def test_fixed_parameters_are_named_beside_the_score_and_fitted_ones_are_shown(cli):
    def lines(*words):
        result = cli(
            "evaluate", "--test=test.jsonl", "--sections=nll", "--out=o", "--force", *words
        )
        return result.stdout.splitlines()

    _, score, *beside = lines("--adapter=uniform")[:4]
    assert "NLL" in score
    assert "fixed parameters" in " ".join(beside)
    fitted = lines("--adapter=uniform", "--train=train.jsonl")
    assert not any("fixed parameters" in each for each in fitted)
    [rate] = [float(each.split("=")[1]) for each in fitted if each.startswith("Parameters: rate")]
    assert rate == pytest.approx(1, abs=0.2)
