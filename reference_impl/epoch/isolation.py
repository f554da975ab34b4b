"""Evaluating a model without a trace on its training.

torch is looked up and never imported: if nothing has imported it, no model uses it.
"""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

import numpy as np

from stppcheck.reference_impl.epoch.keys import is_torch_generator
from stppcheck.reference_impl.seeds import global_streams_kept


@contextmanager
def isolated(model: Any) -> Iterator[None]:
    """Inference mode. Modes, buffers and random streams are put back, also after an exception."""
    with ExitStack() as undo:
        undo.enter_context(global_streams_kept())
        holders = _holders(model)
        if torch := sys.modules.get("torch"):
            undo.enter_context(torch.no_grad())
            for network in [each for each in holders if isinstance(each, torch.nn.Module)]:
                _enter_inference(network, undo)
                holders += network.modules()
        for holder in holders:
            _keep_generators(holder, undo)
        yield


def with_gradients() -> AbstractContextManager[Any]:
    """For an adapter, which may get its intensity by differentiating its compensator."""
    return sys.modules["torch"].enable_grad() if "torch" in sys.modules else nullcontext()


def _holders(model: Any) -> list[Any]:
    """The model, and the attributes in which an adapter or a wrapper may keep its network."""
    model = getattr(model, "__self__", model)
    adapter = getattr(model, "adapter", model)
    return [model, adapter, *_attributes(adapter)]


def _attributes(holder: Any) -> list[Any]:
    return list(getattr(holder, "__dict__", {}).values())


def _enter_inference(network: Any, undo: ExitStack) -> None:
    for module in network.modules():
        undo.callback(setattr, module, "training", module.training)
        # The network works on copies, so that a graph which holds the originals stays valid.
        for name, buffer in list(module._buffers.items()):
            undo.callback(setattr, module, name, buffer)
            setattr(module, name, None if buffer is None else buffer.clone())
    undo.callback(network.train, network.training)
    network.eval()


def _keep_generators(holder: Any, undo: ExitStack) -> None:
    for each in _attributes(holder):
        if is_torch_generator(each):
            undo.callback(each.set_state, each.get_state())
        elif isinstance(each, np.random.Generator):
            undo.callback(setattr, each.bit_generator, "state", each.bit_generator.state)
