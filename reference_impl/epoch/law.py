"""From the predictive law of some scoring units to the fields that a suite asks for."""

from typing import Any, Protocol

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.epoch.data import EpochPredictionData, PredictionInterval
from stppcheck.reference_impl.epoch.requirements import PredictionRequirements
from stppcheck.spec.contract import Floats


class Law(Protocol):
    """N scalar laws, each with its target."""

    @property
    def targets(self) -> Floats: ...

    def mean(self) -> Floats: ...

    def variance(self) -> Floats: ...

    def log_density(self) -> Floats: ...

    def interval(self, tail: float) -> tuple[Floats, Floats]:
        """The bounds that leave the probability `tail` on each side."""

    def sample(self, count: int, rng: Generator) -> Floats: ...


def materialise(
    law: Law, requirements: PredictionRequirements, rng: Generator, **extracted: Any
) -> EpochPredictionData:
    """Computes only the fields that are required."""
    wanted, count = requirements.fields, requirements.predictive_sample_count or 0
    with np.errstate(divide="ignore", over="ignore"):
        return EpochPredictionData(
            targets=law.targets,
            mean=law.mean(),
            variance=law.variance() if wanted.variance else None,
            predictive_samples=law.sample(count, rng) if wanted.predictive_samples else None,
            intervals=tuple(
                PredictionInterval(level, *law.interval((1 - level) / 2))
                for level in wanted.interval_levels
            ),
            evaluation_grid=requirements.evaluation_grid if wanted.evaluation_grid else None,
            log_likelihood=law.log_density() if wanted.log_likelihood else None,
            **extracted,
        )
