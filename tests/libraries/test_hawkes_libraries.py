"""tick and hawkesbook against the formulas of an exponential Hawkes process."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from stppcheck.adapters.loader import load_preset, open_adapter
from stppcheck.spec.contract import Contexts, EventSequence

pytest.importorskip("tick")
pytest.importorskip("hawkesbook")

BASELINES, BRANCHING, DECAY = np.array([0.3, 0.2]), np.array([[0.1, 0.6], [0.05, 0.3]]), 2.0
HISTORY = EventSequence(
    np.array([101.0, 101.8, 102.0]), np.empty((3, 0)), {"type": np.array([1, 0, 0])}
)


def with_parameters(name):
    adapter = open_adapter(name)
    adapter.types, adapter.marks = 2, {"type": 2}
    adapter.baselines, adapter.branching, adapter.decay = BASELINES, BRANCHING, DECAY
    return adapter


def intensity(t, events):
    ages = t - events.times
    return BASELINES + (DECAY * np.exp(-DECAY * ages) * (ages > 0)) @ offspring(events)


def compensator(start, end, events):
    early, late = (np.exp(-DECAY * (t - events.times).clip(0)) for t in (start, end))
    return BASELINES.sum() * (end - start) + (early - late) @ offspring(events).sum(axis=1)


def offspring(events):
    return BRANCHING[events.marks["type"]]


@pytest.mark.parametrize("name", ["tick", "hawkesbook"])
@pytest.mark.parametrize(
    ("count", "window"),
    [(3, (100.0, 104.0)), (3, (101.0, 102.0)), (1, (0.0, 101.5)), (0, (1.0, 3.0))],
)
def test_a_window_has_the_textbook_likelihood(name, count, window):
    events = replace(HISTORY[:count], window=window)
    rates = [
        intensity(t, events)[k] for t, k in zip(events.times, events.marks["type"], strict=True)
    ]
    expected = np.log(rates).sum() - compensator(*window, events)
    assert with_parameters(name).window_log_prob([events]) == pytest.approx([expected], abs=1e-11)


def test_hawkesbook_continues_a_history():
    contexts, rng = Contexts.of([HISTORY]), np.random.default_rng(0)
    waits, points = with_parameters("hawkesbook").sample_next(contexts, 2000, rng)
    rescaled = [compensator(102, 102 + each, HISTORY) for each in waits[0]]
    assert stats.kstest(rescaled, "expon").pvalue > 1e-4
    rates = np.array([intensity(102 + each, HISTORY) for each in waits[0]])
    assert points.mean() == pytest.approx(np.mean(rates[:, 1] / rates.sum(axis=1)), abs=0.04)


def test_tick_draws_one_event_after_the_last():
    """Without excitation, where tick's fault in the first wait cannot act."""
    adapter = with_parameters("tick")
    adapter.branching = BRANCHING * 1e-9
    waits, points = adapter.sample_next(Contexts.of([HISTORY]), 2000, np.random.default_rng(0))
    assert stats.kstest(waits[0] * BASELINES.sum(), "expon").pvalue > 1e-4
    assert points.mean() == pytest.approx(BASELINES[1] / BASELINES.sum(), abs=0.04)


@pytest.mark.parametrize(
    ("marks", "declared"),
    [
        ({}, {}),
        ({"type": np.array([4, 0, 0])}, {"type": 5}),
        ({"type": np.array([*"bab"])}, {"type": ["a", "b"]}),
    ],
)
def test_the_types_come_from_the_data(marks, declared):
    preset = load_preset("tick", [replace(HISTORY, marks=marks, locations=np.zeros((3, 2)))])
    assert preset.space.describe()["marks"] == declared
    _, points = preset.sample_next(Contexts.of(preset.examples), 4, np.random.default_rng(0))
    assert preset.space.contains(points).all()
