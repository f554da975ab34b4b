"""Random streams that depend on what is computed, never on order or workers."""

import hashlib
import json

import numpy as np


def derive_seed(base: int, *parts: object) -> int:
    """The first 32 bits of the SHA-256 of `{"base_seed": base, "parts": [each as text]}`."""
    text = json.dumps({"base_seed": int(base), "parts": [str(each) for each in parts]})
    return int(hashlib.sha256(text.encode()).hexdigest()[:8], 16)


def derive_rng(base: int, *parts: object) -> np.random.Generator:
    return np.random.default_rng(derive_seed(base, *parts))
