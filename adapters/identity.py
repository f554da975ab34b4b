"""Hashes that tell whether two runs used the same adapter and the same model.

Both come from one walk over everything that the loaded adapter refers to. Paths play no part, so
an adapter keeps its hashes when it is copied elsewhere.
"""

import dis
import hashlib
import os
import sys
from argparse import Namespace
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from numbers import Number
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from stppcheck.spec.errors import AdapterError

# A file of these kinds that the adapter names may be read only when it is first needed.
WEIGHT_SUFFIXES = (
    *(".npy", ".npz", ".pt", ".pth", ".ckpt", ".safetensors", ".h5", ".onnx"),
    *(".pkl", ".pickle", ".joblib", ".json", ".yaml", ".yml", ".toml"),
)


class Identity:
    def __init__(self, adapter: Any) -> None:
        self._listed = getattr(adapter, "model_files", None)
        self._home = type(adapter).__module__.partition(".")[0]
        self._sources: set[Path] = set()
        self._definitions: list[str] = []
        self._values = list(self._walk([adapter]))

    @cached_property
    def source(self) -> str | None:
        """The hash of the adapter's own code, or None if it is in no file, as in a notebook."""
        # One file may hold several adapters, so it counts which of its definitions are in use.
        parts = [text_sha256(self._sources), *self._definitions]
        return sha256(each.encode() for each in parts) if self._sources else None

    @cached_property
    def files(self) -> str:
        """The hash of its `model_files`, or else of the weight files that it names."""
        paths = self._named_files() if self._listed is None else _listed_files(self._listed)
        return sha256(sorted(file_sha256(path).encode() for path in paths))

    @cached_property
    def state(self) -> str:
        """The hash of the parameters that it holds. An adapter's `model_files` stand for them."""
        return sha256(map(_spelling, self._values if self._listed is None else ()))

    def model(self, *fit: object) -> str:
        """The hash of the model; `fit` is what it was fitted on and with which seed."""
        return sha256(str(each).encode() for each in (self.files, self.state, *fit))

    def _named_files(self) -> set[Path]:
        names = {os.fspath(each) for each in self._values if isinstance(each, str | Path)}
        folders = {Path.cwd(), *(path.parent for path in self._sources)}
        paths = (folder / n for n in names if n.endswith(WEIGHT_SUFFIXES) for folder in folders)
        return {path.resolve() for path in paths if os.path.isfile(path)}  # noqa: PTH113

    def _walk(self, stack: list[Any]) -> Iterator[Any]:
        """Each number, text, path and array within reach, in a fixed order."""
        seen: dict[int, Any] = {}
        while stack:
            value = stack.pop()
            if isinstance(value, float | int | str | Path | Number):
                yield value
            elif id(value) not in seen:
                seen[id(value)] = value
                if not isinstance(value, type) and hasattr(type(value), "__array__"):
                    yield value
                else:
                    stack.extend(self._parts(value))

    def _parts(self, value: Any) -> Iterable[Any]:
        if isinstance(value, list | tuple | deque):
            return value
        if isinstance(value, dict):
            return value.values()
        if isinstance(value, ModuleType):
            return _attributes(vars(value)) if self._claim(value.__name__) else ()
        if isinstance(value, type):
            if not self._claim(value.__module__):
                return [value.__name__]
            self._definitions.append(value.__qualname__)
            return [*value.__bases__, *_attributes(vars(value))]
        if isinstance(value, FunctionType):
            if not self._claim(value.__module__ or ""):
                return [value.__name__, getattr(value, "__wrapped__", None)]
            self._definitions.append(f"{value.__qualname__}:{value.__code__.co_firstlineno}")
            return self._used_by(value)
        if isinstance(value, BuiltinFunctionType | np.ufunc):
            return [value.__name__]
        return _state(value)

    def _claim(self, module_name: str) -> bool:
        """Whether a module is the adapter's own code and no library; notes its file if so."""
        package = module_name.partition(".")[0]
        file = getattr(sys.modules.get(module_name), "__file__", None)
        if package == "stppcheck":
            own = module_name.startswith("stppcheck.adapters.")
        elif package in sys.stdlib_module_names:
            own = False
        else:
            own = package == self._home or not (file and _is_installed(file))
        if own and file and Path(file).is_file():
            self._sources.add(Path(file).resolve())
        return own

    def _used_by(self, function: FunctionType) -> list[Any]:
        used: list[Any] = [function.__defaults__, function.__kwdefaults__, function.__closure__]
        codes = [function.__code__]
        for code in codes:
            codes += [each for each in code.co_consts if isinstance(each, CodeType)]
            used += [function.__globals__.get(name) for name in code.co_names]
            used += [
                n for n in code.co_consts if isinstance(n, str) and n.endswith(WEIGHT_SUFFIXES)
            ]
            # A neighbour that is imported inside a function has not been loaded yet.
            folder = Path(code.co_filename).parent
            imports = (i.argval for i in dis.get_instructions(code) if i.opname == "IMPORT_NAME")
            neighbours = (folder / f"{name.replace('.', '/')}.py" for name in imports)
            self._sources.update(path.resolve() for path in neighbours if path.is_file())
        return used


def sha256(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in filter(None, parts):
        digest.update(len(part).to_bytes(8, "little"))
        digest.update(part)
    return digest.hexdigest()


def text_sha256(paths: Iterable[Path]) -> str:
    """One hash for text files, whatever their names, their order and their line endings."""
    return sha256(sorted(b"\n".join(path.read_bytes().splitlines()) for path in paths))


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_installed(file: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


def _attributes(namespace: Any) -> list[Any]:
    """A namespace's values, less Python's own notes and the `examples`, which are data."""
    return [
        value
        for name, value in namespace.items()
        if name != "examples" and (not str(name).startswith("__") or callable(value))
    ]


def _state(value: Any) -> list[Any]:
    """What an object holds. Loggers, locks, open files and the like hold nothing of a model."""
    kind = type(value)
    if "__wrapped__" in getattr(value, "__dict__", ()):
        return [value.__wrapped__]
    if kind.__module__.partition(".")[0] in sys.stdlib_module_names and not isinstance(
        value, SimpleNamespace | Namespace
    ):
        held = []
        for name in ("__self__", "__func__", "fget", "func", "args", "keywords", "cell_contents"):
            with suppress(AttributeError, ValueError):
                held.append(getattr(value, name))
        return held
    state = object.__getstate__(value)
    namespaces = state if isinstance(state, tuple) else [state]
    return [kind, *(each for space in namespaces if space for each in _attributes(space))]


def _spelling(value: Any) -> bytes:
    """Numbers go in as float32, so that the last bits of a derived constant do not count."""
    if isinstance(value, str | Path):
        is_path = isinstance(value, Path) or os.sep in value
        return b"" if is_path else str(value).encode(errors="replace")
    try:
        with np.errstate(all="ignore"):
            array = value.detach().cpu().float() if hasattr(value, "detach") else value
            return np.asarray(array).astype("<f4").tobytes()
    except (TypeError, ValueError, RuntimeError, OverflowError):
        return b""


def _listed_files(listed: Any) -> list[Path]:
    paths = [Path(each) for each in ([listed] if isinstance(listed, str | Path) else listed)]
    for path in paths:
        if not path.exists():
            raise AdapterError(f"model_files lists {path}, which does not exist")
    return [each for path in paths for each in (path, *path.rglob("*")) if each.is_file()]
