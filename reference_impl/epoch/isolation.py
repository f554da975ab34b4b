"""Evaluating a model without a trace on its training.

torch is looked up and never imported: if nothing has imported it, no model uses it.
"""

import inspect
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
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
            _isolate_networks(torch.nn, holders, undo)
        for holder in holders:
            _keep_generators([holder, *_attributes(holder)], undo)
        yield


def with_gradients() -> AbstractContextManager[Any]:
    """For an adapter, which may get its intensity by differentiating its compensator."""
    return sys.modules["torch"].enable_grad() if "torch" in sys.modules else nullcontext()


def _holders(model: Any) -> list[Any]:
    """The model, and whatever a wrapper, an adapter or a function may keep its network in."""
    model = getattr(model, "__self__", model)
    adapter = getattr(model, "adapter", model)
    holders = [model, adapter, *_attributes(adapter)]
    # Most models are not functions, and a function may name a variable that is not yet set.
    with suppress(TypeError, ValueError):
        named = inspect.getclosurevars(model)
        holders += [*named.nonlocals.values(), *named.globals.values()]
    return holders


def _attributes(holder: Any) -> list[Any]:
    return list(getattr(holder, "__dict__", {}).values())


def _isolate_networks(nn: Any, holders: list[Any], undo: ExitStack) -> None:
    """Those among the holders now, and any other as the model first calls it."""
    seen: dict[int, Any] = {}
    thread = threading.get_ident()

    def isolate(network: Any, *_: Any) -> None:
        if threading.get_ident() == thread and id(network) not in seen:
            seen.update((id(each), each) for each in network.modules())
            _enter_inference(network, undo)

    for each in holders:
        if isinstance(each, nn.Module):
            isolate(each)
    # A module's own parts are all known, and torch.compile warns of a global hook.
    if not isinstance(holders[0], nn.Module):
        undo.callback(nn.modules.module.register_module_forward_pre_hook(isolate).remove)


def _enter_inference(network: Any, undo: ExitStack) -> None:
    for module in network.modules():
        _keep_generators(_attributes(module), undo)
        undo.callback(setattr, module, "training", module.training)
        # The network works on copies, so that a graph which holds the originals stays valid.
        for name, buffer in list(module._buffers.items()):
            undo.callback(setattr, module, name, buffer)
            setattr(module, name, None if buffer is None else buffer.clone())
    undo.callback(network.train, network.training)
    network.eval()


def _keep_generators(values: list[Any], undo: ExitStack) -> None:
    for each in values:
        if is_torch_generator(each):
            undo.callback(each.set_state, each.get_state())
        elif isinstance(each, np.random.Generator):
            undo.callback(setattr, each.bit_generator, "state", each.bit_generator.state)
