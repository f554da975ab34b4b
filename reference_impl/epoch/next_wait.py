"""The wait until the next event, as any stppcheck adapter forecasts it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from stppcheck.reference_impl.batches import blocks
from stppcheck.reference_impl.data import as_sequences
from stppcheck.reference_impl.epoch.batch import Batch
from stppcheck.reference_impl.epoch.data import EpochPredictionData, merge_epoch_prediction_data
from stppcheck.reference_impl.epoch.isolation import with_gradients
from stppcheck.reference_impl.epoch.keys import seed_of
from stppcheck.reference_impl.epoch.law import materialise
from stppcheck.reference_impl.epoch.requirements import PredictionRequirements
from stppcheck.reference_impl.law.forecast import block_size
from stppcheck.reference_impl.law.grids import gauss_rule
from stppcheck.reference_impl.law.law import Law, checked
from stppcheck.reference_impl.law.table import CompensatorTable
from stppcheck.reference_impl.preset import Preset
from stppcheck.spec.contract import Contexts, Floats
from stppcheck.spec.documents import Needs
from stppcheck.spec.errors import AdapterError, InputError

QUANTILE_NODES = 48
SUMMARY_DRAWS = 512  # behind the mean and the intervals of an adapter that can only draw


@dataclass(frozen=True)
class NextWaitPredictor:
    """The model is an adapter, a batch is event sequences, and a unit is one wait.

    Waits and their forecasts are censored at `threshold`, the c of an evaluation. The log-density
    is that of the wait itself. A unit's coordinate is the time of its event.
    """

    threshold: float = np.inf

    def __post_init__(self) -> None:
        if not self.threshold > 0:
            raise InputError(f"threshold must be a positive wait; got {self.threshold!r}")

    @property
    def reference_samples_extractor(self) -> None:
        """There is none, so a suite refuses the metrics that need reference draws."""

    def __call__(
        self, model: Any, batch: Batch, requirements: PredictionRequirements, key: Any, /
    ) -> EpochPredictionData | None:
        if batch.sample_weight is not None:
            raise InputError("event sequences take no sample_weight; leave the padding out")
        sequences = as_sequences(batch.inputs, "the batch")
        preset = Preset(model.adapter if isinstance(model, Preset) else model, sequences)
        law = Law(preset, preset.examples)
        contexts = Contexts.before_targets(law.data, preset.min_history)
        if not len(contexts):
            return None
        with with_gradients():
            needed = ["wait_sampler"]
            if requirements.fields.log_likelihood:
                needed += ["ground", "compensator"]
            if reason := law.lacking(Needs.parse([needed])):
                raise InputError(f"for this suite, the adapter {reason}")
            return self._rows(law, contexts, requirements, key)

    def _rows(
        self, law: Law, contexts: Contexts, requirements: PredictionRequirements, key: Any
    ) -> EpochPredictionData:
        parts = []
        for rows in blocks(len(contexts), limit=block_size(law, SUMMARY_DRAWS)):
            block = contexts.take(rows)
            summary_rng, rng = np.random.default_rng(seed_of(key, rows.start)).spawn(2)
            wait = _WaitLaw(law, block, self.threshold, summary_rng)
            times = block.events(1)[0] if requirements.fields.coordinate else None
            parts.append(materialise(wait, requirements, rng, coordinate=times))
        return merge_epoch_prediction_data(parts)


@dataclass(frozen=True, eq=False)
class _WaitLaw:
    """Summaries come from the compensator where there is one, and otherwise from draws."""

    law: Law
    contexts: Contexts
    threshold: float
    rng: Generator

    @property
    def targets(self) -> Floats:
        return self._censored(self.contexts.targets()[0])

    def mean(self) -> Floats:
        waits, weights = self._points
        return waits @ weights

    def variance(self) -> Floats:
        waits, weights = self._points
        return (waits - self.mean()[:, None]) ** 2 @ weights

    def log_density(self) -> Floats:
        waits = self.contexts.targets()[0][:, None]
        ground = checked("ground_intensity", self.law.ground(self.contexts, waits).value, low=0)
        return (np.log(ground) - self._table(waits))[:, 0]

    def interval(self, tail: float) -> tuple[Floats, Floats]:
        levels = np.array([tail, 1 - tail])
        if self.law.has("compensator"):
            lower, upper = self._quantiles(levels).T
        else:
            lower, upper = np.quantile(self._points[0], levels, axis=1, method="weibull")
        return lower, upper

    def sample(self, count: int, rng: Generator) -> Floats:
        if not self.law.has("own_sampler"):
            return self._quantiles(rng.random((len(self.contexts), count)))
        waits = self.law.own_draws(self.contexts, count, rng)[0]
        if not (waits >= 0).all():
            raise AdapterError(f"the adapter drew a wait of {waits.min()}")
        return self._censored(waits)

    @cached_property
    def _table(self) -> CompensatorTable:
        ends = np.maximum(self.contexts.targets()[0], 64 * self.law.gap)
        return CompensatorTable.up_to(self.law, self.contexts, ends)

    @cached_property
    def _points(self) -> tuple[Floats, Floats]:
        """Waits (R, K) and weights (K,) whose weighted sums are expectations."""
        if not self.law.has("compensator"):
            return self.sample(SUMMARY_DRAWS, self.rng), np.full(SUMMARY_DRAWS, 1 / SUMMARY_DRAWS)
        # E g(τ) = ∫ g(Q(u)) du; the change to u = 1 − v² tames Q's pole at 1.
        v, weights = gauss_rule(QUANTILE_NODES)
        return self._quantiles(1 - v**2), 2 * v * weights

    def _quantiles(self, levels: Floats) -> Floats:
        shape = len(self.contexts), levels.shape[-1]
        return self._censored(self._table.quantile(np.broadcast_to(levels, shape)))

    def _censored(self, waits: Floats) -> Floats:
        censored = np.minimum(waits, self.threshold)
        if np.isinf(censored).any():
            raise InputError(
                "the adapter may have no further event, so its wait has no mean. "
                "Censor it, with NextWaitPredictor(threshold=c)."
            )
        return censored
