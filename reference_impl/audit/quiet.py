"""A compensator against the scored density, for stretches in which nothing happens.

A window's likelihood gives a quiet stretch of length T the chance S(T) = exp(−Λ(T)). If w is the
weight of an event drawn with the wait τ, then both

    w 1{τ ≤ T} + S(T)    and    w 1{τ > T} + 1 − S(T)

have a mean of at most 1. The first is above it if Λ is too low, and the second if it is too high.
"""

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.audit.weights import Round
from stppcheck.reference_impl.law import likelihood
from stppcheck.reference_impl.law.law import Law
from stppcheck.spec.contract import Floats

WORDS = {
    "quiet": "no event and of an event within it",
    "eventful": "some event within it and of the next one coming later",
}
FAULTS = {"quiet": "low", "eventful": "high"}


def log_weights(
    law: Law, drawn: Round, of_events: Floats, lengths: Floats, rng: Generator
) -> dict[str, Floats]:
    """Both, as (repeats, n), from log w (repeats, n). Each T is one of the `lengths`."""
    stretch = rng.choice(lengths, len(drawn.waits))
    tau = stretch[:, None]
    compensators = [likelihood.compensators(law, drawn.contexts, tau)[:, 0] for _ in of_events]
    chance = np.exp(-np.nan_to_num(compensators, nan=np.inf).clip(-100))
    weight, within = np.exp(of_events), drawn.waits <= stretch
    both = weight * within + chance, weight * ~within + (1 - chance).clip(0)
    return {name: np.log(each.clip(1e-300)) for name, each in zip(WORDS, both, strict=True)}
