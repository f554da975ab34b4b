"""Predictors for models that return `torch.distributions`.

Only the parameters are taken from torch. Every field is then computed from them in float64, so
that all the metrics see the same targets and the same law.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from stppcheck.reference_impl.epoch.batch import Batch
from stppcheck.reference_impl.epoch.data import EpochPredictionData
from stppcheck.reference_impl.epoch.fields import checked_array, float64
from stppcheck.reference_impl.epoch.keys import derive_key, seed_of
from stppcheck.reference_impl.epoch.law import materialise
from stppcheck.reference_impl.epoch.requirements import PredictionRequirements
from stppcheck.spec.contract import Floats
from stppcheck.spec.errors import InputError

CoordinateExtractor = Callable[[Batch], Any]
ReferenceSamplesExtractor = Callable[[Batch, Any], Any]


@dataclass(frozen=True)
class _TorchPredictor(ABC):
    coordinate_extractor: CoordinateExtractor | None = None
    reference_samples_extractor: ReferenceSamplesExtractor | None = None

    def __call__(
        self, model: Any, batch: Batch, requirements: PredictionRequirements, key: Any, /
    ) -> EpochPredictionData:
        from stppcheck.reference_impl.epoch.mixture import GaussianMixture  # loads SciPy

        targets, scored = batch.target_values(), batch.weights() > 0
        weights, loc, scale = (
            checked_array(f"the model's {name}", each.reshape(targets.size, -1)[scored], 2)
            for name, each in self._parameters(model(batch.inputs), targets.shape).items()
        )
        if (scale <= 0).any():
            raise InputError(f"the model's scale must be positive; got {scale.min()}")
        law = GaussianMixture(
            targets.ravel()[scored], weights / weights.sum(axis=1, keepdims=True), loc, scale
        )
        extracted = {}
        if requirements.fields.coordinate:
            extracted["coordinate"] = self._coordinate(batch, targets)[scored]
        if requirements.fields.reference_samples:
            extracted["reference_samples"] = self._reference(batch, targets, key)[scored]
        return materialise(law, requirements, np.random.default_rng(seed_of(key)), **extracted)

    @abstractmethod
    def _components(self, distribution: Any) -> tuple[Any, Any, Any]:
        """The weights, means and deviations, with the components on the last axis."""

    def _parameters(self, distribution: Any, shape: tuple[int, ...]) -> dict[str, Floats]:
        if event := tuple(getattr(distribution, "event_shape", ())):
            raise InputError(f"the prediction must have a scalar event; its event shape is {event}")
        components = self._components(distribution)
        if (found := tuple(distribution.batch_shape)) != shape:
            raise InputError(f"the prediction has the shape {found}, but the targets have {shape}")
        arrays = np.broadcast_arrays(*(float64("the prediction", each) for each in components))
        return dict(zip(("weights", "mean", "scale"), arrays, strict=True))

    def _coordinate(self, batch: Batch, targets: Floats) -> Floats:
        if self.coordinate_extractor is None:
            raise InputError("a coordinate is needed: give the predictor a coordinate_extractor")
        found = float64("coordinate", self.coordinate_extractor(batch))
        if found.squeeze().shape not in (targets.squeeze().shape, (targets.size,)):
            raise InputError(f"coordinate has the shape {found.shape}; targets {targets.shape}")
        return found.ravel()

    def _reference(self, batch: Batch, targets: Floats, key: Any) -> Floats:
        if self.reference_samples_extractor is None:
            raise InputError("reference draws are needed: give a reference_samples_extractor")
        drawn = self.reference_samples_extractor(batch, derive_key(key, "reference"))
        found = float64("reference_samples", drawn)
        if found.shape[:-1] != (targets.size,):
            raise InputError(f"reference_samples must be ({targets.size}, R); got {found.shape}")
        return found

    def _wrong_family(self, expected: str, found: Any) -> TypeError:
        return TypeError(
            f"{type(self).__name__} needs a model that returns {expected}; "
            f"got a {type(found).__name__}"
        )


class GaussianPredictor(_TorchPredictor):
    """For a model that returns a `Normal` of the targets' shape."""

    def _components(self, distribution: Any) -> tuple[Any, Any, Any]:
        from torch.distributions import Normal

        if not isinstance(distribution, Normal):
            raise self._wrong_family("a torch.distributions.Normal", distribution)
        return 1.0, distribution.loc[..., None], distribution.scale[..., None]


class PosteriorPredictivePredictor(_TorchPredictor):
    """For a model that returns a `MixtureSameFamily` of normals. It scores the exact mixture."""

    def _components(self, distribution: Any) -> tuple[Any, Any, Any]:
        from torch.distributions import Normal

        normals = getattr(distribution, "component_distribution", distribution)
        if normals is distribution or not isinstance(normals, Normal):
            raise self._wrong_family("a MixtureSameFamily of Normals", normals)
        return distribution.mixture_distribution.probs, normals.loc, normals.scale
