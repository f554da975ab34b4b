"""A forecast depends on its own history, and on nothing else."""

from dataclasses import replace
from functools import lru_cache, partial
from itertools import product

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.inputs import forecasts
from stppcheck.conformance.inputs.cases import Case
from stppcheck.conformance.inputs.forecasts import Forecast
from stppcheck.conformance.inputs.properties import for_all_cases
from stppcheck.conformance.judges import statistics
from stppcheck.conformance.judges.agreement import Route, assert_agree, assert_unchanged
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Trial
from stppcheck.reference_impl.law import likelihood
from stppcheck.reference_impl.law.law import OWN_LIKELIHOODS
from stppcheck.spec.contract import Contexts, Floats


def _scores(model: Model, case: Case) -> Floats:
    """Those of each history's own events. Totals are never given the later ones."""
    method = next(filter(model.preset.has, OWN_LIKELIHOODS))
    return forecasts.DENSITIES[method](model.preset, case)


def with_future(model: Model, case: Case, which: int) -> Case:
    """The case with five more events: soon and near for future 0, scattered for the others."""
    return case.with_sequences(
        model.scales.continued(case.contexts, 5, case.rng(which), which == 0)
    )


@requirement("future-is-ignored")
def test_the_future_changes_no_forecast(trial: Trial[Model]) -> None:
    model, preset = trial.subject, trial.subject.preset
    cause = "a leak: the forecast reads events after `last`, or statistics of the whole sequence"
    # An adaptive solver lets later events perturb a draw within its tolerance, and one changed
    # acceptance changes all that follow. Such a sampler is left to the statistical checks.
    offered = model.forecasts(draws=preset.nll_kind != "exact_ode")

    continued = lru_cache(maxsize=2)(partial(with_future, model))

    def given(forecast: Forecast, which: int, case: Case) -> Floats:
        return forecast(preset, continued(case, which))

    def check(case: Case) -> None:
        for method, forecast in offered.items():
            # A sampler may use its rng differently on a shorter sequence, so it only sees edits.
            both: dict[str, Route] = {
                "with later events": partial(given, forecast, case.variant % 2)
            }
            if method in forecasts.DENSITIES:
                both["with them deleted"] = partial(forecast, preset)
            else:
                both["with other later events"] = partial(given, forecast, 2)
            assert_unchanged(trial, case, method, both, cause)

    for_all_cases(trial, lambda case: check(case.columns(2)))


@requirement("approximate-nll-ignores-the-future")
def test_approximate_log_prob_is_blind_to_later_events(trial: Trial[Model]) -> None:
    model, repeats = trial.subject, trial.budget("repeats", 20)
    case, tests = model.small_case, []
    # Noise from a fixed seed may depend on the length, so the futures all have the same length.
    first, *others = (
        np.array([_scores(model, each) for _ in range(repeats)])
        for each in (with_future(model, case, which) for which in range(3))
    )
    for other, (name, events) in product(others, {"last": slice(1), "mean": slice(None)}.items()):
        for a, b in zip(
            first[..., events].mean(axis=2).T, other[..., events].mean(axis=2).T, strict=True
        ):
            moved = abs(a.mean() - b.mean())
            beyond = moved > model.tolerance("routes").at(b.mean())
            p = statistics.same_law(a, b).p if beyond else 1.0
            tests.append(
                statistics.Evidence(p, f"the {name} score before the edit moves by {moved:.3g}")
            )
    smallest = statistics.detectable_difference(trial.alpha / len(tests), repeats, repeats)
    trial.detectable = f"{smallest:.1f} times its noise"
    cause = "a leak: an event's score reads later events"
    statistics.judge(trial, {"log_prob": statistics.strongest(tests)}, {"log_prob": cause})


@requirement("unscored-marks-are-not-read")
def test_a_score_ignores_the_unscored_marks_of_its_own_event(trial: Trial[Model]) -> None:
    model, unscored = trial.subject, trial.subject.scales.unscored
    cause = "a leak: the score of an event reads that event's own unscored mark"

    def given(which: int, case: Case) -> Floats:
        """Each candidate's score, with unscored marks from elsewhere in the data."""
        rng, sequences = case.rng(which), []
        for history, wait, point in zip(*case.pairs(), strict=True):
            marks = {
                name: np.append(history.marks[name], rng.choice(each))
                for name, each in unscored.items()
            }
            sequences.append(replace(history.then(wait, point[0]), marks=marks))
        ends = Contexts.of(sequences)
        return likelihood.own_scores(model, replace(ends, last=ends.last - 1)).reshape(
            case.waits.shape
        )

    both = {"with one value": partial(given, 0), "with another": partial(given, 1)}
    for_all_cases(trial, partial(assert_agree, trial, routes=both, cause=cause), light=True)
