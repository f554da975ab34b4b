"""Writes the tutorials' data: events of three types, where the last type sets the next rate."""

import json
from pathlib import Path

import numpy as np


def sequence(rng, length=30):
    types = np.cumsum(rng.random(length) < 0.3) % 3
    waits = rng.exponential(np.array([0.5, 1, 4])[np.append(0, types[:-1])])
    return {"times": waits.cumsum().round(6).tolist(), "marks": {"type": types.tolist()}}


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for split in ("train", "test"):
        lines = [json.dumps(sequence(rng)) + "\n" for _ in range(16)]
        Path(__file__).with_name(f"{split}.jsonl").write_text("".join(lines))
