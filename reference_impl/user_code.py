"""Runs a user's code, so that a crash is one message that points at their own line."""

import sysconfig
import traceback
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from stppcheck.spec.contract import Contexts, EventSequence
from stppcheck.spec.errors import AdapterError

# In a clone the four layers lie outside the package's folder, beside files that are not the kit's.
_LAYERS = ("spec", "reference_impl", "adapters", "conformance")
KIT_FOLDERS = [Path(str(files("stppcheck"))), *(Path(__file__).parents[1] / x for x in _LAYERS)]


def call_adapter(what: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """The function's result. Whatever it raises becomes the cause of an `AdapterError`."""
    try:
        with np.errstate(all="ignore"):
            return function(*arguments)
    except KeyboardInterrupt:
        raise
    # sys.exit(0) and pytest.skip() raise no Exception, and would end a run without a failure.
    except BaseException as error:
        lines = [f"{what} raised {type(error).__name__}: {error}".removesuffix(": ")]
        lines += [f"at {f.filename}, line {f.lineno}: {f.line}" for f in _users_frame(error)]
        raise AdapterError("\n".join([*lines, *_sizes(arguments)])) from error


def attribute(adapter: Any, name: str, default: Any = None) -> Any:
    """One of the adapter's declarations. It may be a property, and so may crash."""
    return call_adapter(name, getattr, adapter, name, default)


def _users_frame(error: BaseException) -> list[traceback.FrameSummary]:
    """The deepest frame in the user's own files, or else in an installed package, if any."""
    own, installed = [], []
    for frame in traceback.extract_tb(error.__traceback__):
        path = Path(frame.filename)
        is_ours = any(map(path.is_relative_to, KIT_FOLDERS))
        if is_ours or not frame.line or frame.filename.startswith("<frozen"):
            continue
        if {"site-packages", "dist-packages"} & set(path.parts):
            installed.append(frame)
        elif not path.is_relative_to(sysconfig.get_path("stdlib")):
            own.append(frame)
    return (own or installed)[-1:]


def _sizes(arguments: tuple[Any, ...]) -> list[str]:
    match arguments:
        case Contexts() as contexts, *_ if len(contexts):
            one, many, lengths = "history", "histories", (contexts.last + 1).tolist()
        case [EventSequence(), *_] as sequences, *_:
            one, many, lengths = "sequence", "sequences", [len(each) for each in sequences]
        case _:
            return []
    span = " to ".join(map(str, sorted({min(lengths), max(lengths)})))
    events = "event" if span == "1" else "events"
    return [f"on {len(lengths)} {one if len(lengths) == 1 else many} of {span} {events}"]
