"""Planted faults: a sound preset with one mistake, and the requirement that must catch it.

Run one as `pytest conformance --adapter stppcheck.adapters.faults.mass:JacobianMissing`.
"""

from importlib import import_module

from stppcheck.adapters.faults.parts import Fault

CHAPTERS = (
    *("wiring", "likelihood", "compensator", "mass", "conditioning", "batches", "state"),
    *("draws", "independence", "samplers", "rollouts"),
    *("waits", "categories", "intervals", "regions", "windows"),
)
TORCH_CHAPTER = "neural"


def faults(with_torch: bool = False) -> dict[str, type[Fault]]:
    """The faults by name, chapter by chapter. Those built on torch come only on request."""
    chapters = (*CHAPTERS, TORCH_CHAPTER) if with_torch else CHAPTERS
    return {
        name: value
        for chapter in chapters
        for name, value in vars(import_module(f"{__name__}.{chapter}")).items()
        if hasattr(value, "caught_by")
    }
