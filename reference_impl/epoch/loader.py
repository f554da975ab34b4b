"""A suite, evaluated over any iterable of batches."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from stppcheck.reference_impl.epoch.batch import Batch, as_batch
from stppcheck.reference_impl.epoch.data import EpochPredictionData, merge_epoch_prediction_data
from stppcheck.reference_impl.epoch.isolation import isolated
from stppcheck.reference_impl.epoch.keys import derive_key, seed_of
from stppcheck.reference_impl.epoch.suite import (
    LOSS,
    BatchMetric,
    BatchMetricSpec,
    MetricSuite,
    metric_tag,
)
from stppcheck.reference_impl.scoring.arrays import numbers
from stppcheck.reference_impl.seeds import seed_global_streams
from stppcheck.spec.errors import InputError


def evaluate_loader(
    model: Any,
    loader: Iterable[Any],
    *,
    key: Any = 0,
    metrics: MetricSuite | None = None,
    loss: BatchMetric | None = None,
    stage: str | None = None,
    split: str | None = None,
) -> tuple[dict[str, float], Any]:
    """Each metric's value by its name, and the key for the next evaluation.

    With `stage` and `split` the names are `stage/split/metric`. The model's mode and buffers, and
    the global random streams, are left as they were.
    """
    suite = metrics or MetricSuite()
    specs = ([BatchMetricSpec(LOSS, loss)] if loss else []) + list(suite.batch)
    if (stage is None) != (split is None):
        raise InputError("give stage and split together")
    names = [each.name for each in specs] + [each.name for each in suite.epoch]
    if stage is not None and split is not None:
        names = [metric_tag(stage, split, each) for each in names]

    units, rows, parts = [], [], []
    with isolated(model):
        _stream(key, "loader")
        for index, batch in enumerate(map(as_batch, loader)):
            if weight := batch.weights().sum():
                units.append(weight)
                rows.append([_batch_value(each, model, batch, key, index) for each in specs])
                parts.append(_predict(suite, model, batch, key, index))
            _stream(key, "loader", index)
        if not units:
            raise InputError("there are no batches to score: the loader is empty, or all padding")
        values = [
            np.average(column, weights=units) if each.reduce is None else each.reduce(list(column))
            for each, column in zip(specs, zip(*rows, strict=True), strict=True)
        ]
        values += _epoch_values(suite, [each for each in parts if each is not None])
    named = zip(names, values, strict=True)
    return {name: _one_number(name, value) for name, value in named}, derive_key(key, "next")


def _stream(key: Any, *parts: object) -> Any:
    """A key and global streams for one use alone, so that adding a metric changes no other."""
    seed_global_streams(seed_of(key, "global", *parts))
    return derive_key(key, *parts)


def _batch_value(spec: BatchMetricSpec, model: Any, batch: Batch, key: Any, index: int) -> float:
    own_key = _stream(key, "batch metric", spec.name, index)
    value = spec.metric(model, batch.inputs, batch.targets, batch.sample_weight, own_key, False)
    return _one_number(f"{spec.name} on batch {index}", value)


def _predict(
    suite: MetricSuite, model: Any, batch: Batch, key: Any, index: int
) -> EpochPredictionData | None:
    if not suite.epoch or suite.predictor is None:
        return None
    try:
        own_key = _stream(key, "predictor", index)
        data = suite.predictor(model, batch, suite.prediction_requirements, own_key)
    except InputError as error:
        raise InputError(f"batch {index}: {error}") from None
    # A predictor of the user's own may have returned the padding too.
    scored = batch.weights() > 0
    has_padding = data is not None and not scored.all() and len(data.targets) == len(scored)
    return data.take(scored) if data is not None and has_padding else data


def _epoch_values(suite: MetricSuite, parts: list[EpochPredictionData]) -> list[float]:
    if not suite.epoch:
        return []
    if not parts:
        raise InputError("no batch holds a target to score")
    data = merge_epoch_prediction_data(parts)
    return [metric(data) for metric in suite.epoch]


def _one_number(name: str, value: Any) -> float:
    array = numbers(name, value)
    if array.size != 1 or np.isnan(array).any():
        found = "NaN" if array.size == 1 else f"an array of shape {array.shape}"
        raise InputError(f"{name} must be one number; got {found}")
    return float(array.item())
