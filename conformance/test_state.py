"""A call leaves no trace: in later calls, in its inputs, or across save and load."""

from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.inputs import draws
from stppcheck.conformance.inputs.cases import Case
from stppcheck.conformance.inputs.forecasts import Forecast
from stppcheck.conformance.inputs.properties import for_all_cases
from stppcheck.conformance.judges.agreement import assert_unchanged
from stppcheck.conformance.model import Model, fresh_twin
from stppcheck.conformance.trial import Trial
from stppcheck.reference_impl.preset import own_copy
from stppcheck.spec.contract import Contexts, EventSequence, Floats


@requirement("calls-are-repeatable")
def test_repeated_calls_agree(trial: Trial[Model]) -> None:
    model, preset = trial.subject, trial.subject.preset
    densities = model.forecasts(draws=False)
    cause = (
        "dropout left on, a random estimate under an exact nll_kind, or state kept between calls"
    )

    def check(case: Case) -> None:
        for method, forecast in densities.items():
            both = dict.fromkeys(("first call", "second call"), partial(forecast, preset))
            assert_unchanged(trial, case.columns(3), method, both, cause, rounding=False)

    def after_drawing(n: int, forecast: Forecast, case: Case) -> Floats:
        for sampler in draws.samplers(model):
            draws.draw(model, sampler, trial.shared(draws.panel).take([0]), n, trial.rng)
        return forecast(preset, case)

    for_all_cases(trial, check, light=True)
    for method, forecast in list(densities.items())[: 1 if model.expensive else None]:
        both = {
            "after a few draws": partial(after_drawing, 2, forecast),
            "after many draws": partial(after_drawing, trial.budget("draws"), forecast),
        }
        cause = "a sampler leaves the model in another mode"
        assert_unchanged(trial, model.small_case, method, both, cause, rounding=False)


@requirement("history-is-not-stale")
def test_an_edited_history_gets_a_fresh_forecast(trial: Trial[Model]) -> None:
    model, twin = trial.subject, trial.shared(fresh_twin)
    sharing, least = model.preset.lending(lambda argument: argument), model.preset.min_history
    cause = "a cache whose key is not the whole history, or state kept between calls"
    other = model.small_case.rows([0]).columns(1)
    other = replace(other, contexts=Contexts.of([other.contexts.sequences[0][-least - 1 :]]))

    def edited(case: Case) -> Case:
        """One kind of edit in all rows, so that a key made of the other parts stays the same."""
        rng, sequences = case.rng(), [each.copy() for each in case.contexts.sequences]
        events = [slice(-1, None), slice(-1), slice(-4), None][case.variant % 4]
        for each in sequences:
            if events and model.space.width:
                each.locations[events] = model.scales.near(each.locations, rng, -0.5, 0)[events]
            else:
                each.times[1:-1] += np.diff(each.times)[1:] / 2
        return case.with_sequences(sequences)

    def after_the_original(forecast: Forecast, case: Case) -> Floats:
        mine = Case(own_copy(case.contexts), case.waits.copy(), case.points.copy(), case.variant)
        forecast(sharing, mine)
        for old, new in zip(mine.contexts.sequences, edited(case).contexts.sequences, strict=True):
            old.times[:], old.locations[:] = new.times, new.locations
        mine.waits[:], mine.points[:] = case.waits, case.points
        return forecast(sharing, mine)

    def afresh(forecast: Forecast, case: Case) -> Floats:
        forecast(twin, other)  # So that a cache of the latest call holds another.
        return forecast(twin, edited(case))

    def check(case: Case) -> None:
        for (method, forecast), edit in product(
            model.forecasts().items(), range(1 if model.expensive else 4)
        ):
            both = {
                "edited after a call": partial(after_the_original, forecast),
                "asked afresh": partial(afresh, forecast),
            }
            small = replace(case.rows(slice(3)).columns(2), variant=case.variant + edit)
            assert_unchanged(trial, small, method, both, cause, rounding=False)

    for_all_cases(trial, check, light=True, short=True)


@requirement("inputs-are-not-modified")
def test_inputs_are_left_as_they_were(trial: Trial[Model]) -> None:
    model, lent = trial.subject, []

    def watched(argument: Any) -> Any:
        lent.append((argument, own_copy(argument)))
        return lent[-1][1]

    preset, case = model.preset.lending(watched), model.small_case
    calls = {method: partial(each, preset, case) for method, each in model.forecasts().items()}
    for method in filter(preset.has, ("log_prob", "total_log_prob")):
        calls[method] = partial(getattr(preset, method), case.contexts.sequences)
    for method, call in calls.items():
        lent.clear()
        call()
        for before, after in (map(_arrays, pair) for pair in lent):
            for name in before.keys() | after.keys():
                if not np.array_equal(before.get(name, ()), after.get(name, ())):
                    seen = f"changed {name} that it was given"
                    cause = "an in-place operation, such as -= or sort. A tensor may share memory"
                    trial.fail({method: seen, "likely cause": cause})


def _arrays(argument: Any) -> dict[str, Any]:
    if isinstance(argument, Contexts):
        return _arrays(argument.sequences) | {"the rows": argument.row, "the `last`": argument.last}
    if isinstance(argument, list | tuple):
        sequences: list[EventSequence] = list(argument)
        times = {f"the times of sequence {k}": each.times for k, each in enumerate(sequences)}
        return times | {
            f"the {name} of sequence {k}": values
            for k, each in enumerate(sequences)
            for name, values in {"locations or marks": each.locations, **each.marks}.items()
        }
    return {"the waits or points": argument} if isinstance(argument, np.ndarray) else {}


@requirement("save-and-load-preserve-scores")
def test_save_and_load_preserve_every_forecast(trial: Trial[Model]) -> None:
    model, preset = trial.subject, trial.subject.preset
    cause = "save leaves out a parameter, a buffer or the normalisation, or rounds it"
    with TemporaryDirectory() as directory:
        loaded = preset.reloaded(Path(directory))
        for name in ("nll_kind", "precision", "min_history", "space", "defective"):
            if getattr(loaded, name) != getattr(preset, name):
                trial.fail(
                    {name: f"{getattr(loaded, name)} after loading, {getattr(preset, name)} before"}
                )
        for method in model.forecasts():
            if not loaded.has(method):
                trial.fail({method: "is missing after loading"})

        def check(case: Case) -> None:
            for method, forecast in model.forecasts().items():
                both = {
                    "after loading": partial(forecast, loaded),
                    "before saving": partial(forecast, preset),
                }
                assert_unchanged(trial, case.columns(3), method, both, cause, rounding=False)

        for_all_cases(trial, check, light=True)
