"""The draws that the sampler checks share, made once a run."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator

from stppcheck.conformance.inputs.cases import describe
from stppcheck.conformance.inputs.scales import INPUTS
from stppcheck.conformance.model import Model
from stppcheck.conformance.trial import Trial
from stppcheck.reference_impl.user_code import attribute
from stppcheck.spec.contract import Contexts, Floats

_CALLS = 12


@dataclass(frozen=True)
class Panel:
    """Contexts of uneven lengths, out of order, some sharing a sequence, all with later events.

    `tau` is the wait at which `sample_space` is asked.
    """

    contexts: Contexts
    tau: Floats

    def take(self, rows: Any) -> "Panel":
        return Panel(self.contexts.take(rows), self.tau[rows])

    def name(self, row: int) -> str:
        return describe(list(self.contexts)[row])


def panel(trial: Trial[Model]) -> Panel:
    model, rng = trial.subject, trial.stream("panel")
    scales, least = model.scales, model.preset.min_history
    longest = model.longest_history - least - 20
    # Each sequence's events beyond min_history, and its style.
    kinds = (3, "burst"), (5, "far"), (30, "typical"), (longest, "dense")
    histories = [scales.history(least + n, model.style(style, own=True), rng) for n, style in kinds]
    sequences = scales.continued(histories, 3, rng)
    # Each context's sequence, its events beyond min_history, and its wait in mean gaps.
    row, extra = np.array([2, 3, 0, 2, 1, 2]), np.array([0, longest, 3, 30, 5, 1])
    tau = np.maximum(scales.gap * np.array([1, 0.3, 0.01, 3, 0.1, 0.5]), scales.shortest_wait)
    whole = Panel(Contexts(sequences, row, least - 1 + extra), tau)
    return whole.take(slice(3)) if model.expensive else whole


def columns(model: Model, method: str) -> list[tuple[str, bool]]:
    """The name of each column of a method's draws, and whether it is continuous."""
    space = model.space
    point = list(zip(space.names, (space.classes == 0).tolist(), strict=True))
    return point[: space.dimensions] if method == "sample_space" else [*point, ("wait", True)]


def work(trial: Trial[Model]) -> float:
    """The share of the usual number of draws."""
    is_slow = (
        attribute(trial.subject.preset.adapter, "slow_sampler", False)
        and not trial.subject.expensive
    )
    return trial.work * (INPUTS["slow_sampler"] if is_slow else 1)


def samplers(model: Model) -> list[str]:
    return list(model.forecasts(densities=False))


def draw(
    model: Model, method: str, panel: Panel, n: int, rng: Generator, horizon: int = 1
) -> Floats:
    """Draws (R, n, H, C) of one method. The C columns are the point and, if drawn, the wait."""
    preset, contexts = model.preset, panel.contexts
    if method == "sample_space":
        return preset.sample_space(contexts, panel.tau, n, rng)[0][:, :, None]
    if method == "rollout":
        waits, points = preset.rollout(contexts, n, horizon, rng)
        return np.concatenate([points, waits[..., None]], axis=-1)
    waits, points = preset.sample_next(contexts, n, rng)
    return np.concatenate([points, waits[..., None]], axis=-1)[:, :, None]


def calls(trial: Trial[Model], method: str) -> Floats:
    """One-step draws (R, calls, n, C) from several calls on the whole panel."""
    model, rng = trial.subject, trial.stream("draws", method)
    total = INPUTS["draws" if method == next_method(model) else "other_draws"] * work(trial)
    count = max(round(_CALLS * work(trial)), 2)
    n = max(int(total / count) // 4 * 4, 64)
    made = [draw(model, method, trial.shared(panel), n, rng)[:, :, 0] for _ in range(count)]
    return np.stack(made, axis=1)


def sample(trial: Trial[Model], method: str) -> Floats:
    """The draws of `calls`, joined: (R, n, C)."""
    made = trial.shared(calls, method)
    return made.reshape(len(made), -1, made.shape[-1])


def singles(trial: Trial[Model], method: str) -> Floats:
    """Draws (n, C) for the panel's first context, one to a row, as a chained rollout asks."""
    model, rng = trial.subject, trial.stream("singles", method)
    n = INPUTS["single_draws" if method == next_method(model) else "other_single_draws"]
    rows = trial.shared(panel).take([0] * max(round(n * work(trial)), 16))
    return draw(model, method, rows, 1, rng)[:, 0, 0]


def paths(trial: Trial[Model]) -> Floats:
    """Rollouts (R, n, H, C) from the panel."""
    n = max(round(INPUTS["paths"] * work(trial)), 8)
    rng, horizon = trial.stream("paths"), INPUTS["steps"] // (4 if trial.subject.expensive else 1)
    return draw(trial.subject, "rollout", trial.shared(panel), n, rng, horizon)


def next_method(model: Model) -> str:
    return "sample_next" if model.has("sample_next") else "rollout"


def split_pilot(values: Floats) -> tuple[Floats, Floats]:
    """Draws that shape a test, and the rest, on which it is then exact."""
    return values[: len(values) // 32 + 16], values[len(values) // 32 + 16 :]
