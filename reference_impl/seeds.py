"""Random streams that depend on what is computed, never on order or workers."""

import hashlib
import json
import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np


def derive_seed(base: int, *parts: object) -> int:
    """The first 32 bits of the SHA-256 of `{"base_seed": base, "parts": [each as text]}`."""
    text = json.dumps({"base_seed": int(base), "parts": [str(each) for each in parts]})
    return int(hashlib.sha256(text.encode()).hexdigest()[:8], 16)


def derive_rng(base: int, *parts: object) -> np.random.Generator:
    return np.random.default_rng(derive_seed(base, *parts))


@contextmanager
def global_streams_kept() -> Iterator[None]:
    """Puts back the global streams of Python, NumPy and, if it has been imported, torch."""
    with ExitStack() as undo:
        undo.callback(random.setstate, random.getstate())
        undo.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            gpus = torch.cuda.device_count() if torch.cuda.is_initialized() else 0
            undo.enter_context(torch.random.fork_rng(devices=range(gpus)))
        yield


def seed_global_streams(seed: int) -> None:
    """For use within `global_streams_kept`, so that a model which draws from them is repeatable."""
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)
        if torch.cuda.is_initialized():
            torch.cuda.manual_seed_all(seed)
