"""Random keys. A key is a whole number, a NumPy generator or a torch generator.

A key is read and never advanced, so the same key always gives the same result.
"""

import sys
from typing import Any

import numpy as np

from stppcheck.reference_impl.seeds import derive_seed


def seed_of(key: Any, *parts: object) -> int:
    if isinstance(key, int | np.integer):
        return derive_seed(int(key), *parts)
    if isinstance(key, np.random.Generator):
        return derive_seed(0, key.bit_generator.state, *parts)
    if is_torch_generator(key):
        return derive_seed(0, key.get_state().numpy().tobytes().hex(), *parts)
    raise TypeError(f"key must be an int or a NumPy or torch Generator; got {type(key).__name__}")


def derive_key(key: Any, *parts: object) -> Any:
    """An independent key of the same kind."""
    seed = seed_of(key, *parts)
    if is_torch_generator(key):
        return sys.modules["torch"].Generator(key.device).manual_seed(seed)
    return np.random.default_rng(seed) if isinstance(key, np.random.Generator) else seed


def is_torch_generator(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Generator)
