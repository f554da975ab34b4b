"""A batch, and which of its targets are scored."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from stppcheck.reference_impl.epoch.fields import float64
from stppcheck.reference_impl.scoring.arrays import numbers
from stppcheck.spec.contract import Floats
from stppcheck.spec.errors import InputError


@dataclass(frozen=True, eq=False)
class Batch:
    """The model is called on `inputs`. Each scalar of `targets` is one scoring unit.

    `sample_weight` has the shape of the targets, or of their leading axes. A unit whose weight is
    0, or whose target is masked, is padding: it may hold anything, and is not scored.
    """

    inputs: Any
    targets: Any = None
    sample_weight: Any = None
    metadata: Mapping[str, Any] = field(default_factory=dict)

    def weights(self) -> Floats:
        """The weight of each unit, flat. Without targets, each item of the inputs is a unit."""
        shape = (len(self.inputs),) if self.targets is None else tuple(np.shape(self.targets))
        weights = np.ones(shape)
        if self.sample_weight is not None:
            weights *= _spread(numbers("sample_weight", self.sample_weight), shape)
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise InputError("sample_weight must be finite and not negative")
        return np.where(np.ma.getmask(self.targets), 0.0, weights).ravel()

    def target_values(self) -> Floats:
        if self.targets is None:
            raise InputError("the batch has no targets to score")
        return float64("targets", self.targets)


def as_batch(item: Any) -> Batch:
    """From a loader's item: a Batch, its fields in order or by name, or event sequences."""
    if isinstance(item, Batch):
        return item
    listed = isinstance(item, list | tuple) and len(item) > 0
    if _is_sequence(item) or (listed and all(map(_is_sequence, item))):
        return Batch(item if listed else [item])
    if isinstance(item, Mapping) and "inputs" in item:
        metadata = item.get("metadata", item)
        return Batch(item["inputs"], item.get("targets"), item.get("sample_weight"), metadata)
    if hasattr(item, "inputs"):
        names = [each.name for each in fields(Batch) if hasattr(item, each.name)]
        return Batch(**{name: getattr(item, name) for name in names})
    if listed and len(item) == 2:
        return Batch(*item)
    raise InputError(
        "expected each batch to be a Batch, a pair (inputs, targets), a mapping with those keys "
        f"or event sequences; got a {type(item).__name__}. For weights, use a Batch."
    )


def _is_sequence(item: Any) -> bool:
    keys = item if isinstance(item, Mapping) else getattr(item, "__dict__", ())
    return "times" in keys and "inputs" not in keys


def _spread(weights: Any, shape: tuple[int, ...]) -> Any:
    """The weights on the targets' shape, matched from the first axis, which is the batch's."""
    extra = (1,) * (len(shape) - weights.ndim)
    try:
        return np.broadcast_to(weights.reshape(weights.shape[: len(shape)] + extra), shape)
    except ValueError:
        raise InputError(f"sample_weight has the shape {weights.shape}; targets {shape}") from None
