"""Turns a name given to `--adapter` or `--scorer` into the object that it names."""

import hashlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from importlib import import_module
from importlib.metadata import entry_points
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from stppcheck.adapters.identity import Identity
from stppcheck.reference_impl.data import as_sequences, fingerprint
from stppcheck.reference_impl.preset import Origin, Preset, call_adapter
from stppcheck.reference_impl.seeds import derive_rng
from stppcheck.spec.contract import METHODS, EventSequence
from stppcheck.spec.errors import AdapterError, InputError, unknown

BUILT_IN = {
    name: f"stppcheck.adapters.presets.{name}:{name.title()}"
    for name in (
        *("poisson", "hawkes", "rmtpp", "wave", "etas"),
        *("windowed", "quadrature", "sampler", "flow", "ode"),
    )
}
EXTRAS = {"torch": "torch", "torchdiffeq": "torch", "seahorse": "seahorse"}


def load_preset(
    adapter: Any,
    data: Sequence[EventSequence] | None = None,
    seed: int = 0,
    device: str | None = None,
) -> Preset:
    """The adapter, named or given, ready to use.

    One that has `fit` is fitted on `data`, or else on the `examples` that it declares.
    """
    model = open_adapter(adapter, device)
    name = str(adapter) if isinstance(adapter, str | PathLike) else type(model).__name__
    train = _fit(model, data, seed, name)
    fit = () if train is None else (seed, fingerprint(train))
    identity = Identity(model)
    return Preset(model, data, Origin(name, identity.source, identity.model(*fit), *fit))


def open_adapter(adapter: Any, device: str | None = None) -> Any:
    """The adapter object, named or given, before any `fit`."""
    if isinstance(adapter, str | PathLike):
        name = str(adapter)
        if name.startswith("seahorse:"):
            seahorse = _run_import(name, lambda: import_module("stppcheck.adapters.seahorse"))
            adapter = seahorse.open_adapter(name.removeprefix("seahorse:"), device)
        else:
            adapter = resolve(name, "adapter", BUILT_IN, METHODS)
    return instance(adapter, METHODS)


def resolve(name: str, kind: str, built_in: Mapping[str, str], methods: Sequence[str]) -> Any:
    """The class, function or object that `name` means; `kind` is "adapter" or "scorer"."""
    known = {each.name: each.value for each in entry_points(group=f"stppcheck.{kind}s")}
    known |= built_in
    local = [path for path in (Path(f"{name}.py"), Path(f"{kind}s/{name}.py")) if path.is_file()]
    if name in known and local:
        raise InputError(
            f"{name!r} is both an installed {kind} and the file {local[0]}. "
            f"Say {local[0]} for the file, or {known[name]} for the installed one."
        )
    target = known.get(name) or (str(local[0]) if local else name)
    source, _, attribute = (target, "", "") if target.endswith(".py") else target.rpartition(":")
    if not source and name not in known:
        nearby = [path.stem for folder in (".", f"{kind}s") for path in Path(folder).glob("*.py")]
        raise unknown(kind, name, {*known, *nearby})
    module = _import(source or target, name)
    if not (source and attribute):
        return _only(module, kind, methods)
    try:
        return reduce(getattr, attribute.split("."), module)
    except AttributeError:
        public = [each for each in vars(module) if not each.startswith("_")]
        raise unknown(f"name in {source}", attribute, public) from None


def instance(found: Any, methods: Sequence[str]) -> Any:
    """A class or function is called with no arguments; anything else is used as it is."""
    if inspect.isclass(found) or (callable(found) and not _has_any(found, methods)):
        name = getattr(found, "__name__", type(found).__name__)
        return _run_import(f"{name}()", found)
    return found


def _fit(
    adapter: Any, data: Sequence[EventSequence] | None, seed: int, name: str
) -> Sequence[EventSequence] | None:
    """Returns what the adapter was fitted on, if it was."""
    if not callable(getattr(adapter, "fit", None)):
        return None
    if data is None:
        if getattr(adapter, "examples", None) is None:
            return None
        data = as_sequences(adapter.examples, f"the examples of {name}")
    try:
        call_adapter("fit", adapter.fit, [each.copy() for each in data], derive_rng(seed, "fit"))
    except AdapterError as error:
        if isinstance(error.__cause__, InputError):
            raise error.__cause__ from None
        if not isinstance(error.__cause__, NotImplementedError):
            raise
        return None
    return data


def _has_any(candidate: Any, methods: Sequence[str]) -> bool:
    return any(callable(getattr(candidate, each, None)) for each in methods)


def _only(module: ModuleType, kind: str, methods: Sequence[str]) -> Any:
    """The module's `adapter` (or `scorer`), or else its single class with a contract method."""
    if hasattr(module, kind):
        return getattr(module, kind)
    classes = [
        each
        for each in dict.fromkeys(filter(inspect.isclass, vars(module).values()))
        if each.__module__ == module.__name__ and _has_any(each, methods)
    ]
    if len(classes) == 1:
        return classes[0]
    if not classes and _has_any(module, methods):
        return module
    found = f"holds {', '.join(each.__name__ for each in classes)}" if classes else "holds no class"
    raise InputError(
        f"{module.__file__} {found} with one of the methods {', '.join(methods)}. "
        f"Set `{kind} = ...` in it, or name one as FILE.py:Name."
    )


def _import(source: str, name: str) -> ModuleType:
    """A file's folder and the current one are importable, as they are for a script."""
    path = Path(source).expanduser().resolve()
    is_file = source.endswith(".py")
    if is_file and not path.is_file():
        raise InputError(f"{source}: no such file")
    for folder in (Path.cwd(), *([path.parent] if is_file else [])):
        if str(folder) not in sys.path:
            sys.path.append(str(folder))
    module: ModuleType = _run_import(
        name, lambda: _import_file(path) if is_file else import_module(source)
    )
    return module


def _import_file(path: Path) -> ModuleType:
    # The file keeps its own name where that is free, so that pickle can find its classes.
    name = path.stem.replace(".", "_")
    taken = getattr(importlib.util.find_spec(name), "origin", None)
    if taken is None or Path(taken).resolve() != path:
        name += "_" + hashlib.sha256(bytes(path)).hexdigest()[:8]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Compiled afresh: cached bytecode can miss an edit made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _run_import(name: str, load: Callable[[], Any]) -> Any:
    try:
        return call_adapter(f"loading {name}", load)
    except AdapterError as error:
        cause = error.__cause__
        if isinstance(cause, InputError):
            raise cause from None
        if not isinstance(cause, ModuleNotFoundError):
            raise
        missing = (cause.name or "").partition(".")[0]
        extra = "seahorse" if name.startswith("seahorse:") else EXTRAS.get(missing)
        advice = f" Install the extra: pip install 'stppcheck[{extra}]'" if extra else ""
        message = f"{name} needs the module {cause.name}, which is not installed.{advice}"
        raise InputError(message) from None
