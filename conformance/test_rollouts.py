"""A rollout is the one-step law, applied again and again."""

import numpy as np

from stppcheck.conformance import draws, ranks, statistics
from stppcheck.conformance.engine import requirement
from stppcheck.conformance.model import Model, blocks
from stppcheck.conformance.statistics import strongest
from stppcheck.conformance.trial import Trial
from stppcheck.spec.contract import Contexts, EventSequence, Floats


@requirement("rollout-follows-one-step-law")
def test_each_rollout_step_follows_the_one_step_law(trial: Trial[Model]) -> None:
    model, panel, paths = trial.subject, trial.shared(draws.panel), trial.shared(draws.paths)
    rivals = int(trial.requirement.parameters["rivals"])
    found = [
        _ranks(trial, history, own, rivals)
        for history, own in zip(panel.contexts, paths, strict=True)
    ]
    pits = {key: np.stack([each[key] for each in found]) for key in found[0]}
    parts = {"the first step": np.s_[..., 0], "the second step": np.s_[..., 1]}
    parts |= {"the last steps": np.s_[..., -3:]} | {
        f"after {panel.name(row)}": np.s_[row] for row in range(len(paths))
    }

    def test(name: str, part: object) -> statistics.Evidence:
        chosen = {key: each[part].ravel() for key, each in pits.items()}  # type: ignore[call-overload]
        return strongest(
            statistics.uniform(u[~np.isnan(u)]).about(f"{key}, {name}") for key, u in chosen.items()
        )

    evidence = strongest(
        [test("all steps", np.s_[:]), strongest(test(*each) for each in parts.items())]
    )
    n = np.isfinite(pits["wait"]).sum() * rivals / (rivals + 3)
    trial.detectable = (
        f"about {statistics.detectable_shift(trial.alpha / 300, n):.1%} in the scale of the wait"
    )
    cause = "a step does not condition on the path's own earlier steps, or waits are returned as offsets from the start"
    statistics.judge(trial, {"rollout": evidence}, {"rollout": cause})


def _ranks(
    trial: Trial[Model], history: EventSequence, paths: Floats, rivals: int
) -> dict[str, Floats]:
    """Each step's rank (n, H) among one-step draws from the same past; NaN after a path's end."""
    model, rng = trial.subject, trial.rng
    happened = np.logical_and.accumulate(np.isfinite(paths).all(axis=2), axis=1)
    gaps = np.maximum(paths[..., -1], 2 * model.data_scales.step)
    sequences = [
        EventSequence(
            np.append(history.times, history.times[-1] + np.cumsum(own_gaps[alive])),
            np.vstack([history.locations, path[alive, :-1]]),
        )
        for path, own_gaps, alive in zip(paths, gaps, happened, strict=True)
    ]
    asked = np.hstack([np.ones_like(happened[:, :1]), happened[:, :-1]])
    row, step = np.nonzero(asked)
    contexts = Contexts(sequences, row, len(history) - 1 + step)
    drawn = [
        model.next_draws(contexts.take(rows), rivals, rng) for rows, _ in blocks(contexts, rivals)
    ]
    waits, places = (np.concatenate(each) for each in zip(*drawn, strict=True))
    members = np.hstack([paths[asked][:, None, :-1], places])
    keys = {
        "wait": np.nan_to_num(np.hstack([paths[asked][:, -1:], waits]), nan=np.inf, posinf=np.inf)
    }
    keys |= ranks.place_keys(members, contexts.events()[1][:, None], model.scales.spread)
    pits = {key: np.full(asked.shape, np.nan) for key in keys}
    for key, values in keys.items():
        pits[key][asked] = ranks.weighted_rank(values, np.ones_like(values), rng)
    return pits
