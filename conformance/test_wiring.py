"""The adapter is plugged in properly."""

from difflib import get_close_matches

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.model import Model, fresh_twin
from stppcheck.conformance.trial import Trial
from stppcheck.spec.contract import METHODS, SIGNATURES
from stppcheck.spec.errors import AdapterError


@requirement("wiring")
def test_methods_answer_with_the_shapes_of_the_contract(trial: Trial[Model]) -> None:
    model, rng = trial.subject, trial.rng
    preset, case = model.preset, model.small_case
    # R = 3 and every other axis has a size of its own, so that swapped axes show.
    problems = {}
    for method in filter(preset.has, SIGNATURES):
        arguments = preset.arguments(method, case.contexts, case.waits, case.points, rng)
        try:
            getattr(preset, method)(*arguments)
        except AdapterError as error:
            problems[method] = str(error)
    if problems and hasattr(preset.adapter, "fit") and preset.origin.fit_seed is None:
        problems["likely cause"] = "the adapter has `fit` but no data: give --data FILE"
    if problems:
        trial.fail(problems)
    if not any(map(preset.has, SIGNATURES)):
        trial.fail(
            {"nothing to check": f"it has none of {', '.join(SIGNATURES)}"} | _misspelt(model)
        )
    trial.shared(fresh_twin)


def _misspelt(model: Model) -> dict[str, str]:
    own = [name for name in dir(model.preset.adapter) if name not in METHODS]
    near = [
        f"{name} for {meant}" for meant in METHODS for name in get_close_matches(meant, own, 1, 0.8)
    ]
    return {"likely cause": f"a misspelt name: {', '.join(near)}"} if near else {}
