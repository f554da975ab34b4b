"""SMASH, DSTPP and GLIDE: no density, only a sampler of the next event."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.seahorse.run import INPUTS, SavedRun, array, longest_first, seeded
from stppcheck.adapters.seahorse.trained import Trained
from stppcheck.reference_impl.batches import blocks
from stppcheck.spec.contract import Contexts, Floats

PRESETS = {
    "SMASHEventModel": "smash",
    "DiffusionEventModel": "diffusion_stpp",
    "GLIDEEventModel": "glide",
}


def native_preset(events: object) -> str | None:
    """Nothing but the model's own sampler is called, so a user's subclass is served too."""
    return next((PRESETS[x.__name__] for x in type(events).__mro__ if x.__name__ in PRESETS), None)


class Generative(Trained):
    """`run_eval` and `predict_next` both call the model's `sample_native`, as this does."""

    nll_kind = "framework_approx"
    expensive = True
    spatial_sampler = "native"
    sampler = "sample_native"
    slow_sampler = False

    def __init__(self, run: SavedRun) -> None:
        super().__init__(run)
        # Seahorse scales draws back by the preset's name, and exits on a registered one.
        named = SimpleNamespace(model=SimpleNamespace(preset=native_preset(self.model.event_model)))
        self._runner = SimpleNamespace(model=self.model, config=named)
        if (classes := getattr(self.model.event_model, "num_types", 1)) > 1:
            self._first_mark = 1 - self.model.state_model.mark_shift
            labels = [str(self._first_mark + k) for k in range(classes)]
            self.marks = {"type": labels if self._first_mark else classes}

    def draw_with(self, sampler: str) -> None:
        """There is only the one."""

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        """A wait of zero or less is returned as it is."""
        from seahorse.evaluation.predictive import rollout

        histories, tokens = list(contexts), np.empty((len(contexts), n, 3 + len(self.marks)))
        with seeded(self.run.device, int(rng.integers(2**63))):
            for rows in longest_first(contexts.last + 1):
                batch = self.run.batch([histories[row] for row in rows], bool(self.marks))
                if self.marks:
                    batch["marks"] += self._first_mark
                payload = self.model.state_model.encode_sampling_history(**batch).payload
                (key,) = (each for each in payload if each.endswith("_cond_last"))
                row = np.arange(len(rows)).repeat(n)
                drawn = [
                    self._native(key, payload[key][row[x]]) for x in blocks(len(row), 1, INPUTS)
                ]
                tokens[rows] = np.concatenate(drawn).reshape(len(rows), n, -1)
        flat = tokens[..., :3].reshape(-1, 3)
        waits = rollout._denormalize_time_samples(self._runner, flat).reshape(-1, n)
        places = rollout._denormalize_spatial_samples(self._runner, flat).reshape(-1, n, 2)
        return waits, np.dstack([places, tokens[..., 3:]])

    def _native(self, key: str, conditions: Any) -> Floats:
        """For each encoded history, (wait, x, y) in the model's own scale, and any category."""
        from seahorse.models import StateContext

        events, options = self.model.event_model, {}
        if hasattr(events, "score_matching"):
            steps = events.score_matching.sampling_timesteps
            options = {"step": steps, "is_last": True, "n_samples": 1}
        state = StateContext(payload={key: conditions})
        drawn = events.sample_native(
            state=state, batch_size=len(conditions), device=self.run.device, **options
        )
        tokens = array(drawn["samples"] if isinstance(drawn, dict) else drawn).reshape(-1, 3)
        return np.hstack([tokens, array(drawn["marks"]) - 1]) if self.marks else tokens
