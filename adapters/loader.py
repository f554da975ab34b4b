"""Turns a name given to `--adapter` or `--scorer` into the object that it names."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import partial, reduce
from importlib import import_module
from importlib.metadata import entry_points
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from stppcheck.adapters.importing import import_source
from stppcheck.reference_impl.data import fingerprint
from stppcheck.reference_impl.overlap import shared_event
from stppcheck.reference_impl.preset import Origin, Preset, declared_examples, declared_space
from stppcheck.reference_impl.seeds import (
    derive_rng,
    derive_seed,
    global_streams_kept,
    seed_global_streams,
)
from stppcheck.reference_impl.user_code import attribute, call_adapter
from stppcheck.spec.contract import METHODS, EventSequence
from stppcheck.spec.errors import AdapterError, InputError, unknown

BUILT_IN = {
    name: f"stppcheck.adapters.presets.{name}:{name.title()}"
    for name in (
        *("poisson", "hawkes", "rmtpp", "wave", "etas", "uniform", "multivariate"),
        *("windowed", "quadrature", "sampler", "flow", "ode"),
    )
}
BUILT_IN |= {
    f"toy-{name}": f"stppcheck.adapters.presets.toys:{name.title()}"
    for name in (
        *("temporal", "typed", "magnitudes", "marked", "covariate"),
        *("polygon", "line", "volume", "window"),
    )
}
# Each needs the extra of its own name.
LIBRARIES = {
    name: f"stppcheck.adapters.libraries.{name}:{name.title()}" for name in ("tick", "hawkesbook")
}
# `PREFIX:TARGET` is `open_adapter(target, device)` of that module, and needs the extra `PREFIX`.
PREFIXES = {"seahorse": "stppcheck.adapters.seahorse", "easytpp": "stppcheck.adapters.easytpp"}
EXTRAS = {"torch": "torch", "torchdiffeq": "torch", "seahorse": "seahorse"}


def load_preset(
    adapter: Any,
    data: Sequence[EventSequence] | None = None,
    seed: int = 0,
    device: str | None = None,
    scored: Sequence[EventSequence] = (),
) -> Preset:
    """The adapter, named or given, ready to use. `identity.identify` completes its origin.

    One that has `fit` is fitted on `data`, or else on the `examples` that it declares, and is
    refused if those hold any event that will be `scored`.
    """
    model = open_adapter(adapter, device, seed)
    name = str(adapter) if isinstance(adapter, str | PathLike) else type(model).__name__
    fits, declares = (callable(attribute(model, each)) for each in ("fit", "declare"))
    train = data or (declared_examples(model, name) if fits else None)
    if fits and train and scored:
        _refuse_training_on(scored, train, model, name, "--train" if data else "its `examples`")
    if declares and (typical := train or scored or declared_examples(model, name)):
        _run_import(f"{name}.declare", lambda: model.declare([each.copy() for each in typical]))
    origin = Origin(name)
    if fits and train and _fit(model, train, seed):
        origin = Origin(name, fit_seed=seed, fit_data_sha256=fingerprint(train))
    # Without training data, labels are numbered as the examples' are, or else as the scored ones.
    has_examples = data or attribute(model, "examples") is not None
    return Preset(model, data if has_examples else scored or None, origin)


def open_adapter(adapter: Any, device: str | None = None, seed: int = 0) -> Any:
    """The adapter object, named or given, before any `fit`, whose starting point follows `seed`."""
    if isinstance(adapter, str | PathLike):
        name = str(adapter)
        prefix, colon, target = name.partition(":")
        if colon and prefix in PREFIXES:
            library = _run_import(name, lambda: import_module(PREFIXES[prefix]))
            adapter = library.open_adapter(target, device)
        else:
            adapter = resolve(name, "adapter", BUILT_IN | LIBRARIES, METHODS)
    if not (inspect.isclass(adapter) and hasattr(adapter, "fit")):
        return instance(adapter)
    with global_streams_kept():
        seed_global_streams(derive_seed(seed, "start"))
        return instance(adapter)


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
    if len(local) > 1:
        raise InputError(f"{name!r} may be {local[0]} or {local[1]}. Say which file.")
    target = known.get(name) or (str(local[0]) if local else name)
    source, _, member = (target, "", "") if target.endswith(".py") else target.rpartition(":")
    if not source and name not in known:
        nearby = [path.stem for folder in (".", f"{kind}s") for path in Path(folder).glob("*.py")]
        raise unknown(kind, name, {*known, *nearby})
    module = _run_import(name, lambda: import_source(source.rstrip(":") or target))
    if not (source and member):
        return _only(module, kind, methods)
    try:
        return reduce(getattr, member.split("."), module)
    except AttributeError:
        public = [each for each in vars(module) if not each.startswith("_")]
        raise unknown(f"name in {source}", member, public) from None


def instance(found: Any) -> Any:
    """A class or function is called with no arguments; anything else is used as it is."""
    if inspect.isroutine(found) or isinstance(found, type | partial):
        name = getattr(found, "__name__", type(found).__name__)
        return _run_import(f"{name}()", found)
    return found


def _fit(adapter: Any, data: Sequence[EventSequence], seed: int) -> bool:
    """False if its `fit` raises `NotImplementedError`."""
    space = declared_space(adapter, data)
    train = [each.copy() for each in space.unpack(space.pack(data))]
    try:
        with global_streams_kept():
            seed_global_streams(derive_seed(seed, "fit", "global"))
            call_adapter("fit", adapter.fit, train, derive_rng(seed, "fit"))
    except AdapterError as error:
        if isinstance(error.__cause__, InputError):
            raise error.__cause__ from None
        if not isinstance(error.__cause__, NotImplementedError):
            raise
        return False
    return True


def _refuse_training_on(
    scored: Sequence[EventSequence],
    train: Sequence[EventSequence],
    adapter: Any,
    name: str,
    source: str,
) -> None:
    if not (shared := shared_event(train, scored)):
        return
    # A `fit` that only raises NotImplementedError trains on nothing, and says so at once.
    with suppress(AdapterError, InputError):
        if not _fit(copy(adapter), [], 0):
            return
    sequence, event = shared
    raise InputError(
        f"{name} would be fitted on events that it is scored on: event {event + 1} (time "
        f"{sequence.times[event]:.10g}) of {sequence.source.name or 'the test data'} is also in "
        f"{source}. Give --train other events than --test. To score the later part of one "
        "catalogue, run `stppcheck convert CATALOGUE --split-at DATE --out DIR`: its test file "
        "keeps the earlier events as history, before `t0`, where they are not scored."
    )


def _has_any(candidate: Any, methods: Sequence[str]) -> bool:
    return any(callable(getattr(candidate, each, None)) for each in methods)


def _only(module: ModuleType, kind: str, methods: Sequence[str]) -> Any:
    """The module's `adapter` (or `scorer`), or else its single class with a contract method."""
    if hasattr(module, kind):
        return getattr(module, kind)
    defined = [
        each
        for each in dict.fromkeys(filter(inspect.isclass, vars(module).values()))
        if each.__module__ == module.__name__ and not inspect.isabstract(each)
    ]
    classes = [each for each in defined if _has_any(each, methods)]
    if not classes and _has_any(module, methods):
        return module
    # A lone class with no such method goes on to the wiring check, which looks for misspelt ones.
    candidates = [each for each in classes if each.__name__[0] != "_"] or classes or defined
    if len(candidates) == 1:
        return candidates[0]
    names = ", ".join(each.__name__ for each in classes)
    found = f"several {kind}s: {names}" if classes else f"no class with any of {', '.join(methods)}"
    raise InputError(
        f"{module.__file__} holds {found}. Set `{kind} = ...` in it, or name one as FILE.py:Name."
    )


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
        prefix = name.partition(":")[0]
        extra = prefix if prefix in (*PREFIXES, *LIBRARIES) else EXTRAS.get(missing)
        advice = f" In stppcheck's clone, run: pip install '.[{extra}]'" if extra else ""
        message = f"{name} needs the module {cause.name}, which is not installed.{advice}"
        raise InputError(message) from None
