"""Faster plumbing for one loaded model, where Seahorse's own loops in Python or repeats itself.

No formula is replaced, and no number changes. Seahorse's classes and modules are left alone.
"""

from collections.abc import Callable
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
import torch
from torch import Tensor

from stppcheck.adapters.seahorse.run import INPUTS


def pad_at_once(events: Any) -> None:
    """The windowed models copy their scores into a padded matrix one event at a time."""

    def pad(values: Tensor, _: Tensor, counts: Tensor, batch: int) -> tuple[Tensor, Tensor]:
        mask = torch.arange(int(counts.max()), device=counts.device) < counts[:, None]
        padded = values.new_zeros(*mask.shape, *values.shape[1:])
        padded[mask] = values
        return padded, mask.to(values.dtype)

    events._pad_by_sequence = pad


def encode_copies_once(process: Any) -> None:
    """`intensity` gives a neural temporal process a copy of the history for each point."""

    def encode(times: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        count = 1 if times.stride(0) == 0 and (lengths == lengths[0]).all() else len(times)
        outputs = type(process)._encode(process, times[:count], lengths[:count])
        return tuple(each.expand(len(times), *each.shape[1:]) for each in outputs)

    process._encode = encode


def run_distinct_inputs_once(network: Any) -> None:
    """AutoSTPP gives its one-dimensional networks the same input for many windows and points."""

    def once(inputs: Tensor) -> tuple[Tensor, ...]:
        distinct, index = np.unique(inputs.cpu().numpy().ravel(), return_inverse=True)
        outputs = in_pieces(network, torch.from_numpy(distinct).to(inputs.device))
        return tuple(each[torch.from_numpy(index), None] for each in outputs)

    network.forward_with_grad = once


def in_pieces(network: Any, inputs: Tensor) -> Tensor:
    """One of AutoSTPP's networks: inputs (n,) → values and slopes (2, n)."""
    pieces = (type(network).forward_with_grad(network, x) for x in torch.split(inputs, INPUTS))
    return torch.cat([torch.stack(each) for each in pieces], dim=1)[:, :, 0]


def inspect_layers_once(model: torch.nn.Module) -> None:
    """The ODE's wrappers inspect a layer's signature at every call, which costs more than it."""

    def timeless(layer: Callable[[Tensor], Tensor], _: Tensor, state: Tensor) -> Tensor:
        return layer(state)

    for wrapper in model.modules():
        if type(wrapper).__name__.endswith("DiffEqWrapper"):
            layer = wrapper.get_submodule("module").forward
            timed = len(signature(layer).parameters) == 2
            wrapper.forward = layer if timed else partial(timeless, layer)


def tabulate_distances_at_once(model: Any) -> None:
    """The statistical Hawkes models measure one pair at a time, at 4 ms for each past event."""
    from scipy.spatial.distance import cdist
    from seahorse.models.statistical._hawkes_source.hawkes_package.inference import _geometry

    source, likelihood_of = model._source_model(), model._likelihood
    rule = _geometry.quadrature_for(source.components)

    def geometry(history: Any) -> Any:
        places = history.points.T
        tables = (cdist(each, places)[:, :, None] for each in (rule.nodes, places))
        return _geometry.GeometryCache(rule.nodes, rule.weights, *tables, history.times, places.T)

    def likelihood(source: Any) -> Any:
        built = likelihood_of(source)
        built.geometry_for = geometry
        return built

    model._source_model, model._likelihood = lambda: source, likelihood
