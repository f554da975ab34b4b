"""SMASH, DSTPP and GLIDE: no density, only a sampler of the next event."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.random import Generator

from stppcheck.adapters.seahorse.run import INPUTS, array, seeded
from stppcheck.adapters.seahorse.trained import Trained, batches
from stppcheck.reference_impl.batches import blocks
from stppcheck.spec.contract import Contexts, Floats


class Sampler(Trained):
    nll_kind = "framework_approx"
    expensive = True
    spatial_sampler = "native"

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        """The model's own draws. A wait of zero or less is returned as it is."""
        from seahorse.evaluation.predictive import rollout

        histories, tokens = list(contexts), np.empty((len(contexts), n, 3))
        states = self.model.state_model
        encode = getattr(states, "encode_sampling_history", states.encode_history)
        with seeded(self.run.device, int(rng.integers(2**63))):
            for rows in batches(contexts.last + 1):
                payload = encode(**self.run.batch([histories[row] for row in rows])).payload
                (key,) = (each for each in payload if each.endswith("_cond_last"))
                row = np.arange(len(rows)).repeat(n)
                drawn = [self._draw(key, payload[key][row[x]]) for x in blocks(len(row), 1, INPUTS)]
                tokens[rows] = np.concatenate(drawn).reshape(len(rows), n, 3)
        flat = tokens.reshape(-1, 3)
        waits = rollout._denormalize_time_samples(self.run, flat)
        places = rollout._denormalize_spatial_samples(self.run, flat)
        return waits.reshape(-1, n), places.reshape(-1, n, 2)

    def _draw(self, key: str, conditions: Any) -> Floats:
        """One (wait, x, y) in the model's own scale for each encoded history."""
        from seahorse.models import StateContext

        events, options = self.model.event_model, {}
        if hasattr(events, "score_matching"):
            steps = events.score_matching.sampling_timesteps
            options = {"step": steps, "is_last": True, "n_samples": 1}
        state = StateContext(payload={key: conditions})
        drawn = events.sample_native(
            state=state, batch_size=len(conditions), device=self.run.device, **options
        )
        return array(drawn["samples"] if isinstance(drawn, dict) else drawn).reshape(-1, 3)
