"""An answer does not depend on what else is asked in the same call."""

from dataclasses import replace
from functools import partial

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.inputs.cases import Case
from stppcheck.conformance.inputs.forecasts import DENSITIES, INTENSITIES, Forecast, at_candidates
from stppcheck.conformance.inputs.properties import for_all_cases
from stppcheck.conformance.judges.agreement import Routes, assert_unchanged
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Trial
from stppcheck.reference_impl.law.estimate import Estimate
from stppcheck.spec.contract import SIGNATURES, Contexts, Floats, Ints


@requirement("batch-is-irrelevant")
def test_batch_mates_and_order_change_nothing(trial: Trial[Model]) -> None:
    model, preset = trial.subject, trial.subject.preset
    cause = (
        "statistics of the batch, padding that is not masked (as when a mask lets each event see "
        "the next position), or rows or waits put in another order"
    )

    def alone(forecast: Forecast, case: Case) -> Floats:
        return np.vstack([forecast(preset, case.rows([r])) for r in range(len(case.contexts))])

    def check(case: Case) -> None:
        for method, forecast in model.forecasts(draws=False).items():
            both = {
                "in a batch": partial(_in_company, model, method, forecast),
                "alone": partial(alone, forecast),
            }
            assert_unchanged(trial, case.columns(3), method, both, cause)

    for_all_cases(trial, check, light=True)


def _in_company(model: Model, method: str, forecast: Forecast, case: Case) -> Floats:
    """The case's answers, asked in reverse order between longer and shorter mates."""
    rng, contexts, least = case.rng(), case.contexts, model.preset.min_history
    count, length = len(contexts), int(contexts.last.max()) + 1
    mates = (
        model.scales.history(length + 7, "far", rng),
        model.scales.history(least + 1, "lull", rng),
    )
    # The last row is a second context on the case's first sequence.
    row = np.array([count, *contexts.row[::-1], count + 1, 0])
    last = np.array([length + 6, *contexts.last[::-1], least, least - 1])
    batch = case.rows([0, *range(count)[::-1], 0, 0])
    batch = replace(batch, contexts=Contexts([*contexts.sequences, *mates], row, last))
    if method == "log_prob":
        return forecast(model.preset, batch)[count:0:-1, : max(length - least, 1)]
    # The waits come twice, and reversed, so that their number and order change too.
    columns = case.waits.shape[1]
    twice = np.tile(np.arange(columns)[::-1], 2)
    batch = replace(batch, waits=batch.waits[:, twice], points=batch.points[:, twice])
    return forecast(model.preset, batch)[count:0:-1, :columns][:, ::-1]


@requirement("large-queries-agree")
def test_a_large_query_gets_the_answers_of_small_ones(trial: Trial[Model]) -> None:
    model, preset, scales = trial.subject, trial.subject.preset, trial.subject.scales
    side = max(round(trial.budget("points") ** 0.5), 4)
    history = scales.history(preset.min_history + 2, "typical", trial.rng)
    mesh = scales.typical_points((1, side**2), trial.rng)
    low, high = scales.inside(history.locations[-1] + np.outer([-1, 1.5], scales.stride))
    if d := min(model.space.dimensions, 2):
        axes = np.meshgrid(*np.linspace(low, high, side ** (2 // d)).T[:d])
        mesh[0, :, :d] = np.stack(axes, axis=-1).reshape(-1, d)
    mesh = scales.inside(mesh)
    waits = np.linspace(0.1, 1, side**2)[None] * min(4 * scales.gap, model.wait_range(own=True)[1])
    case = Case(Contexts.of([history]), waits, mesh)
    some = np.union1d(trial.rng.choice(side**2, 2 * side // 3), [0, side**2 - 1])

    def answers(method: str, columns: Ints, case: Case) -> Floats:
        some = replace(case, waits=case.waits[:, columns], points=case.points[:, columns])
        if "points" not in SIGNATURES[method].arguments:
            return (
                at_candidates(method, preset, some)
                if method == "log_prob"
                else DENSITIES[method](preset, some)
            )
        values = preset.call(method, case.contexts, case.waits[:, -1], some.points)[0]
        return np.log(values) if method in INTENSITIES else values

    def among_all(method: str, case: Case) -> Estimate:
        values = answers(method, np.arange(side**2), case)[:, some]
        # A compensator may be integrated from one wait of the query to the next.
        room = model.tolerance("compensator").at(values) if method == "cumulative_hazard" else 0.0
        return Estimate(values, room)

    cause = "a large or regular query takes another path: check its chunks, and its mesh's axes"
    for method in model.forecasts(draws=False):
        both: Routes = {
            f"among {side**2:,}": partial(among_all, method),
            f"among {len(some)}": partial(answers, method, some),
        }
        assert_unchanged(trial, case, method, both, cause)
