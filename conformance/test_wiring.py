"""The adapter is plugged in properly."""

from difflib import get_close_matches

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.models.model import Model, fresh_twin
from stppcheck.conformance.trial import Trial
from stppcheck.spec.contract import METHODS
from stppcheck.spec.errors import AdapterError


@requirement("wiring")
def test_methods_answer_with_the_shapes_of_the_contract(trial: Trial[Model]) -> None:
    model, rng = trial.subject, trial.rng
    preset, case = model.preset, model.small_case
    # R = 3 and every other axis has a size of its own, so that swapped axes show.
    contexts, tau = case.contexts, case.waits[:, 0]
    arguments = {
        "log_prob": (contexts.sequences,),
        "total_log_prob": (contexts.sequences,),
        "ground_intensity": (contexts, case.waits),
        "cumulative_hazard": (contexts, case.waits),
        "spatial_log_density": (contexts, tau, case.places),
        "intensity_grid": (contexts, tau, case.places),
        "sample_next": (contexts, 5, rng),
        "sample_space": (contexts, tau, 5, rng),
        "rollout": (contexts, 5, 1 if model.expensive else 4, rng),
    }
    problems = {}
    for method in filter(preset.has, arguments):
        try:
            getattr(preset, method)(*arguments[method])
        except AdapterError as error:
            problems[method] = str(error)
    if problems and hasattr(preset.adapter, "fit") and preset.origin.fit_seed is None:
        problems["likely cause"] = "the adapter has `fit` but no data: give --data FILE"
    if problems:
        trial.fail(problems)
    if not (model.has("forecast") or model.has("approximate_log_prob")):
        trial.fail(
            {"nothing to check": f"it has none of {', '.join(arguments)}"} | _misspelt(model)
        )
    trial.shared(fresh_twin)


def _misspelt(model: Model) -> dict[str, str]:
    own = [name for name in dir(model.preset.adapter) if name not in METHODS]
    near = [
        f"{name} for {meant}" for meant in METHODS for name in get_close_matches(meant, own, 1, 0.8)
    ]
    return {"likely cause": f"a misspelt name: {', '.join(near)}"} if near else {}
