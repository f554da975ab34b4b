"""Every vector of the evaluation's metrics, through the code that `evaluate` runs."""

import numpy as np
import pytest
from evaluation_toys import Decay, Excited, Marked, with_waits

from stppcheck import evaluate
from stppcheck.reference_impl.evaluation import generative, intensity, rollouts, samples
from stppcheck.reference_impl.evaluation.calibration import hpd_cell_pit
from stppcheck.reference_impl.evaluation.summaries import calibration_error
from stppcheck.reference_impl.evaluation.temporal import threshold
from stppcheck.reference_impl.law.cells import Cells
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.metric import metrics

pytestmark = pytest.mark.usefixtures("unaudited")

CHAPTERS = "likelihood", "marks", "calibration", "predictive", "rollouts", "surface"
COMPUTED = [each for each in metrics().values() if each.chapter in CHAPTERS and not each.successor]


def array(value):
    return np.array(value, dtype=float)


def constant_rate(name, rate, box, min_history, sequences, train=None, true_rate=None):
    model, truth = Decay(rate, 0, box, min_history), true_rate and Decay(true_rate, 0, box)
    if name == "nll":
        return evaluate(model, sequences, sections="nll").summary["nll"]["nll_common_mean"]
    profile = metrics()[name].profiles[0]
    return evaluate(model, sequences, train, truth=truth, profile=profile).metrics[name]["value"]


def decaying_hazard(name, rate, decay, waits, c):
    result = evaluate(Decay(rate, decay), with_waits(waits), c=c, sections="calibration")
    if name == "predictive_quantiles":
        return [result.per_target[f"q{level}_raw"][0] for level in (10, 50, 90)]
    block = result.summary["temporal"]["defined"]
    return {
        "pit_exact": block["pit_ks"]["ks"],
        "crps_exact": block["crps_exact_mean"],
        "survival_at_threshold": block["surv_at_c_mean"],
    }[name]


def given_draws(name, waits, places, wait, place, c):
    class Fixed:
        def sample_next(self, contexts, n, rng):
            return array([waits]), array([places])

    result = evaluate(Fixed(), with_waits([wait], place), c=c, K=len(waits), profile="predictive")
    return result.metrics[name]["value"]


def given_places(name, places, place):
    class Fixed(Decay):
        def sample_space(self, contexts, tau, n, rng):
            return np.broadcast_to(places[:n], (len(tau), n, 2)), np.zeros((len(tau), n))

    result = evaluate(Fixed(), with_waits([1], place), c=1, K=len(places), sections="samples")
    return result.summary["samples"]["all_sampled"]["s_es_cond_mean"]


def given_paths(name, waits, places, observed):
    found = rollouts.scores(rollouts.generated_paths(array(waits), array(places)), array(observed))
    if name == "rollout_invalid_share":
        return found["frac_invalid"][0]
    return [found[f"es_{name.split('_')[1]}_h{h}"][0] for h in (1, 5)]


def given_continuations(name, generated, observed):
    return generative.DISTANCES[name](array(generated), array(observed))


def given_surfaces(name, model, true):
    key = {"slice_pearson": "slice_pearson_mean", "intensity_rmse": "rmse"}.get(name, name)
    return intensity.recovery(array(model), array(true))[key]


def given_densities(name, drawn_log_densities, observed_log_density):
    drawn, observed = array([drawn_log_densities] * 200), array([observed_log_density] * 200)
    return samples.hpd_rank_pit(drawn, observed, 0.0, np.random.default_rng(0))


def given_cells(name, box, masses, place, uniform):
    return hpd_cell_pit(Cells(box, 2, array([masses])), array([place]), array([uniform]), 0.0)[0]


def given_times(name, times):
    return threshold([EventSequence(array(each), np.zeros((len(each), 2))) for each in times])


def given_marks(name, types=None, magnitudes=None, **law):
    marks = {"type": types} if types else {"magnitude": magnitudes}
    data = [{"times": np.arange(len(types or magnitudes)), "marks": marks}]
    result = evaluate(Marked(**law), data, profile=metrics()[name].profiles[0], metrics=name)
    return result.metrics[name]["value"]


def given_confidences(name, confidences, hits):
    return calibration_error(array(confidences), array(hits))


def given_windows(name, rate, jump, windows):
    return evaluate(Excited(rate, jump), windows, metrics=name).metrics[name]["value"]


# The first of these inputs that a vector has says what kind it is.
KINDS = {
    "sequences": constant_rate,
    "decay": decaying_hazard,
    "wait": given_draws,
    "masses": given_cells,
    "place": given_places,
    "generated": given_continuations,
    "observed": given_paths,
    "true": given_surfaces,
    "drawn_log_densities": given_densities,
    "times": given_times,
    "types": given_marks,
    "magnitudes": given_marks,
    "confidences": given_confidences,
    "windows": given_windows,
}


@pytest.mark.parametrize(
    ("name", "case"),
    [
        pytest.param(metric.id, case, id=f"{metric.id}-{index}")
        for metric in COMPUTED
        for index, case in enumerate(metric.vectors())
    ],
)
def test_a_vector_gives_its_derived_answer(name, case):
    compute = next(function for key, function in KINDS.items() if key in case["input"])
    found, expected = compute(name, **case["input"]), case["expected"]
    if isinstance(expected, dict):
        assert np.all((expected["low"] <= found) & (found <= expected["high"]))
    else:
        np.testing.assert_allclose(found, array(expected), rtol=1e-7, atol=1e-15)


def test_a_deprecated_metric_names_a_successor_and_is_in_no_profile():
    for name in "legacy_protocol_mean", "rollout_coherence":
        assert metrics()[name].successor in metrics()
        assert metrics()[name].vectors()
        assert not metrics()[name].profiles
