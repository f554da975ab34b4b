"""A rollout is the one-step law, applied again and again."""

from typing import Any

import numpy as np

from stppcheck.conformance.engine import requirement
from stppcheck.conformance.inputs import draws
from stppcheck.conformance.judges import statistics
from stppcheck.conformance.judges.ranks import Lineup
from stppcheck.conformance.judges.statistics import STATISTICS, Evidence, strongest, uniform
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Trial
from stppcheck.reference_impl.law.queries import tiles
from stppcheck.spec.contract import Contexts, EventSequence, Floats


@requirement("rollout-follows-one-step-law")
def test_each_rollout_step_follows_the_one_step_law(trial: Trial[Model]) -> None:
    panel, paths = trial.shared(draws.panel), trial.shared(draws.paths)
    rivals = int(trial.requirement.parameters["rivals"])
    found = [
        _ranks(trial, history, own, rivals)
        for history, own in zip(panel.contexts, paths, strict=True)
    ]
    pits = {key: np.stack([each[key] for each in found]) for key in found[0]}

    def test(name: str, part: Any) -> Evidence:
        chosen = {key: each[part].ravel() for key, each in pits.items()}
        return strongest(
            uniform(u[~np.isnan(u)]).about(f"{key}, {name}") for key, u in chosen.items()
        )

    horizon = paths.shape[2]
    parts: dict[str, Any] = {f"step {step + 1}": np.s_[..., step] for step in range(horizon)}
    parts |= {f"steps from {step + 1} on": np.s_[..., step:] for step in range(1, horizon, 5)}
    parts |= {f"after {panel.name(row)}": row for row in range(len(paths))}
    evidence = strongest([test("all steps", ...), strongest(test(*each) for each in parts.items())])
    effective = np.isfinite(pits["wait"]).sum() * rivals / (rivals + STATISTICS["blur"]["equal"])
    # All steps together have half of alpha, which their orderings share.
    smallest = statistics.detectable_by_sums(trial.alpha / 2 / len(pits), effective)
    trial.detectable = f"about {smallest:.1%} in the scale of the wait"
    cause = (
        "a step does not condition on the path's own earlier steps, or waits are returned as "
        "offsets from the start"
    )
    statistics.judge(trial, {"rollout": evidence}, {"rollout": cause})


def _ranks(
    trial: Trial[Model], history: EventSequence, paths: Floats, rivals: int
) -> dict[str, Floats]:
    """Each step's rank (n, H) among one-step draws from the same past; NaN after a path's end."""
    model, rng = trial.subject, trial.rng
    happened = np.logical_and.accumulate(np.isfinite(paths).all(axis=2), axis=1)
    times = history.times[-1] + np.maximum(paths[..., -1], 2 * model.data_scales.step).cumsum(
        axis=1
    )
    sequences = [
        history.with_events(
            np.append(history.times, own[alive]), np.vstack([history.locations, path[alive, :-1]])
        )
        for path, own, alive in zip(paths, times, happened, strict=True)
    ]
    asked = np.hstack([np.ones_like(happened[:, :1]), happened[:, :-1]])
    row, step = np.nonzero(asked)
    contexts = Contexts(sequences, row, len(history) - 1 + step)
    drawn = [
        model.own_draws(contexts.take(rows), rivals, rng) for rows, _ in tiles(contexts, rivals)
    ]
    waits, places = (np.concatenate(each) for each in zip(*drawn, strict=True))
    lineup = Lineup.of_equals(model.space, np.hstack([paths[asked][:, None, :-1], places]))
    ranks = {"wait": lineup.rank(np.hstack([paths[asked][:, -1:], waits]), rng)}
    ranks |= lineup.pits(contexts.events()[1][:, None], model.scales.spread, rng)
    pits = {key: np.full(asked.shape, np.nan) for key in ranks}
    for key, each in ranks.items():
        pits[key][asked] = each
    return pits
