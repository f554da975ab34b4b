"""The next wait of an adapter, against the exponential law."""

from dataclasses import replace

import numpy as np
import pytest

import stppcheck
from stppcheck import epoch as e
from stppcheck.adapters.loader import load_preset
from stppcheck.reference_impl.data import unit_examples

RATE = 0.7
SEQUENCES = unit_examples()
WAITS = np.concatenate([np.diff(each.times) for each in SEQUENCES])


class Intensity:
    def ground_intensity(self, contexts, tau):
        return np.full(tau.shape, RATE)


class Draws:
    def sample_next(self, contexts, n, rng):
        return rng.exponential(1 / RATE, (len(contexts), n)), np.zeros((len(contexts), n, 2))


class Defective:
    def cumulative_hazard(self, contexts, tau):
        return -np.expm1(-tau)


def evaluate(adapter, *metrics, batches=(SEQUENCES[:2], SEQUENCES[2:]), **settings):
    predictor = e.NextWaitPredictor(**settings)
    suite = e.MetricSuite(epoch=metrics, predictor=predictor, predictive_sample_count=400)
    return e.evaluate_loader(adapter, batches, metrics=suite)[0]


@pytest.mark.parametrize(("adapter", "tolerance"), [(Intensity(), 1e-4), (Draws(), 0.03)])
@pytest.mark.parametrize("c", [np.inf, 1.5])
def test_the_metrics_match_the_censored_exponential(adapter, tolerance, c):
    metrics = e.RootMeanSquaredError(), e.SampleContinuousRankedProbabilityScore()
    found = evaluate(adapter, *metrics, e.IntervalCoverage(0.2), threshold=c)
    y, mean = np.minimum(WAITS, c), -np.expm1(-RATE * c) / RATE
    crps = y + (2 * np.exp(-RATE * y) - 1.5 - np.exp(-2 * RATE * c) / 2) / RATE
    covered = np.abs(np.exp(-RATE * WAITS) - 0.5) <= 0.1
    assert found["rmse"] == pytest.approx(np.sqrt(np.mean((y - mean) ** 2)), abs=tolerance)
    assert found["coverage"] == pytest.approx(covered.mean(), abs=tolerance)
    assert found["sample_crps"] == pytest.approx(crps.mean(), abs=0.01)


def test_the_nll_is_that_of_the_wait_however_the_sequences_arrive():
    exact = pytest.approx({"nll": RATE * WAITS.mean() - np.log(RATE)})
    for batches in (SEQUENCES, [e.Batch(SEQUENCES), [SEQUENCES[0][:1]]]):
        assert evaluate(Intensity(), e.NegativeLogLikelihood(), batches=batches) == exact


def test_a_loaded_preset_is_a_model():
    found = evaluate(load_preset("poisson", SEQUENCES), e.NegativeLogLikelihood())
    assert found["nll"] == pytest.approx(1 + np.log(WAITS.mean()), abs=1e-3)


def test_a_missing_capability_is_named():
    with pytest.raises(ValueError, match="needs ground_intensity"):
        evaluate(Draws(), e.NegativeLogLikelihood())


def test_a_defective_law_needs_a_threshold():
    with pytest.raises(ValueError, match="threshold=c"):
        evaluate(Defective(), e.RootMeanSquaredError())
    assert evaluate(Defective(), e.RootMeanSquaredError(), threshold=2.0)["rmse"] < 2


@pytest.mark.parametrize("name", ["toy-temporal", "toy-marked", "toy-covariate", "toy-window"])
def test_any_kind_of_event_is_scored_on_the_waits_after_its_history(name):
    preset = load_preset(name)
    first = preset.space.unpack(preset.examples)[0][:20]
    data = [
        replace(first, window=(first.times[9], first.times[-1])),
        replace(first[:0], window=(0, 1)),
    ]
    rows = stppcheck.evaluate(preset.adapter, data, sections="nll").per_context
    found = evaluate(preset.adapter, e.NegativeLogLikelihood(), batches=[data])
    assert len(rows["nll_time"]) == 11
    assert found["nll"] == pytest.approx(rows["nll_time"].mean(), rel=1e-6)
