"""A model that can only be sampled, as diffusion and score-based models are."""

from dataclasses import dataclass, field

from numpy.random import Generator

from stppcheck.adapters.presets.recurrent import Recurrent
from stppcheck.spec.contract import Contexts, EventSequence, Floats


@dataclass
class Sampler:
    """The draws of a recurrent model whose densities stay hidden."""

    hidden: Recurrent = field(default_factory=lambda: Recurrent(45.0, (2e3, 3e3), (300.0, 150.0)))

    nll_kind = "framework_approx"

    @property
    def examples(self) -> list[EventSequence]:
        return self.hidden.examples

    def sample_next(self, contexts: Contexts, n: int, rng: Generator) -> tuple[Floats, Floats]:
        return self.hidden.sample_next(contexts, n, rng)
