"""The two estimators of the CRPS agree on the preset."""

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.inputs import draws
from stppcheck.conformance.inputs.cases import describe
from stppcheck.conformance.judges import statistics
from stppcheck.conformance.judges.wait_law import from_compensator
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Trial
from stppcheck.reference_impl.scoring import crps_fair, crps_grid
from stppcheck.spec.contract import EventSequence
from stppcheck.spec.metric import metrics


@requirement("crps-exact-matches-sampled")
def test_sample_crps_agrees_with_grid_crps(trial: Trial[Model]) -> None:
    model, size = trial.subject, int(trial.requirement.parameters["ensemble"])
    method, tests, smallest = draws.next_method(model), [], []
    contexts = trial.shared(draws.panel).contexts
    for history, made in zip(contexts, draws.sample(trial, method), strict=True):
        pilot, waits = draws.split_pilot(np.nan_to_num(made[:, -1], posinf=np.inf).clip(0))
        usual = np.append(pilot[(pilot > 0) & (pilot < np.inf)], model.scales.gap)
        observed, c = np.quantile(usual, [0.3, 0.8])
        exact, slack = grid_crps(model, history, observed, c)
        ensembles = waits[: len(waits) // size * size].reshape(-1, size)
        fair = crps_fair(ensembles, np.full(len(ensembles), observed), c)
        case = f"mean fair CRPS at wait {observed:.4g}, c = {c:.4g}, after {describe(history)}"
        tests.append(statistics.bounded_mean(fair, c, exact, slack).about(case))
        shift = statistics.detectable_mean(trial.alpha / len(contexts), fair, c)
        smallest.append((shift + slack) / exact)
    trial.detectable = f"{min(smallest):.1%} in the CRPS"
    cause = "the sampler and the compensator describe different laws"
    statistics.judge(trial, {method: statistics.strongest(tests)}, {method: cause})


def grid_crps(
    model: Model, history: EventSequence, observed: float, c: float
) -> tuple[float, float]:
    """The CRPS of the preset's compensator on the spec's grid, and a bound on its error."""
    layout = metrics()["crps_grid"].parameters
    nodes = layout["span"] * np.linspace(0, 1, layout["nodes"]) ** layout["power"]
    grid = c * nodes[: np.searchsorted(nodes, 1) + 1]
    law = from_compensator(model, history, grid[1:])
    low, high = np.append(0, law.low), np.append(0, law.high)
    value = crps_grid((low + high)[None] / 2, grid, np.array([observed]), c)[0]
    # Within a cell, F lies between its bounds at the two ends.
    return value, 2 * (high[1:] - low[:-1]) @ np.diff(grid)
