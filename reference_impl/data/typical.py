"""Data for an adapter that declares none."""

import numpy as np

from stppcheck.spec.contract import Box, EventSequence


def unit_examples(domain: Box | None = None) -> list[EventSequence]:
    """The default typical data: unit rate, uniform on the domain or else on the unit square."""
    rng = np.random.default_rng(0)
    low, high = np.transpose(domain or ((0.0, 1.0), (0.0, 1.0)))
    return [
        EventSequence(np.cumsum(rng.exponential(size=n)), rng.uniform(low, high, (n, len(low))))
        for n in (30, 45, 60, 80, 130, 160)
    ]
