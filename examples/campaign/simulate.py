"""Writes the example's data: one process with little clustering, and one with much."""

import json
from pathlib import Path

import numpy as np


def sequence(rng, offspring, length=60):
    """The first events of a Hawkes process, drawn generation by generation."""
    times = np.cumsum(rng.exponential(1 / (1 - offspring), length))
    generations = [np.column_stack([times, rng.normal(0, 5, (length, 2))])]
    while len(generations[-1]):
        parents = np.repeat(generations[-1], rng.poisson(offspring, len(generations[-1])), axis=0)
        delays, steps = rng.exponential(0.3, len(parents)), rng.normal(0, 0.5, (len(parents), 2))
        generations.append(parents + np.column_stack([delays, steps]))
    events = np.vstack(generations)
    events = events[events[:, 0].argsort()][:length]
    return {"times": events[:, 0].round(6).tolist(), "locations": events[:, 1:].round(2).tolist()}


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for name, offspring in {"calm": 0.02, "clustered": 0.6}.items():
        for split in ("train", "test"):
            lines = [json.dumps(sequence(rng, offspring)) + "\n" for _ in range(8)]
            Path(__file__).with_name(f"{name}_{split}.jsonl").write_text("".join(lines))
