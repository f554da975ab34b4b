"""Hashes that tell whether two runs used the same adapter and the same model.

Both come from one walk over everything that the loaded adapter refers to. Paths play no part, so
an adapter keeps its hashes when it is copied elsewhere.
"""

import dis
import hashlib
import os
import re
import sys
from argparse import Namespace
from array import array
from collections import UserDict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from numbers import Number
from pathlib import Path
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    MappingProxyType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from stppcheck.spec.errors import AdapterError

# A file of these kinds that the adapter names may be read only when it is first needed.
WEIGHT_SUFFIXES = (
    *(".npy", ".npz", ".pt", ".pth", ".ckpt", ".safetensors", ".h5", ".onnx"),
    *(".bin", ".mat", ".keras", ".pkl", ".pickle", ".joblib", ".json", ".yaml", ".yml", ".toml"),
)
# So may a table, in code that reads tables. In other code it is more likely to be a log.
_TABLE_SUFFIXES = (".txt", ".csv", ".tsv", ".dat")
_TABLE_READERS = {"loadtxt", "genfromtxt", "fromfile", "read_csv"}
_CACHE = re.compile(r"cache|memo(?!ry)", re.IGNORECASE)
_DEVICE = re.compile(r"(cpu|cuda|mps)(:\d+)?")


class Identity:
    """`ready` is false before `fit`, when a cached property must not be computed yet."""

    def __init__(self, adapter: Any, ready: bool = True) -> None:
        self._listed = getattr(adapter, "model_files", None)
        home = adapter.__name__ if isinstance(adapter, ModuleType) else type(adapter).__module__
        self._home = home.partition(".")[0]
        self._literals: set[str] = set()
        self._suffixes = set(WEIGHT_SUFFIXES)
        self._sources: set[Path] = set()
        self._definitions: list[str] = []
        self._seen: dict[int, Any] = {}
        self._values = list(self._walk([adapter]))
        if ready and self._listed is None:
            self._values += self._walk(list(self._lazy_values()))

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
        return sha256(sorted({file_sha256(path).encode() for path in paths}))

    @cached_property
    def state(self) -> str:
        """The hash of the parameters that it holds. An adapter's `model_files` stand for them."""
        return sha256(map(_spelling, self._values if self._listed is None else ()))

    def model(self, *fit: object) -> str:
        """The hash of the model; `fit` is what it was fitted on and with which seed."""
        return sha256(str(each).encode() for each in (self.files, self.state, *fit))

    def _named_files(self) -> set[Path]:
        """Each name is looked for beside the code, here, and in the folders that it names."""
        names = self._literals | {str(v) for v in self._values if isinstance(v, str | Path)}
        files = {name for name in names if name.endswith(tuple(self._suffixes))}
        files = {name for name in files if not _CACHE.search(Path(name).name)}
        starts = {Path.cwd(), *(path.parent for path in self._sources)}
        folders = starts | {start / name for start in starts for name in names if files}
        paths = (folder / name for folder in filter(os.path.isdir, folders) for name in files)
        return {path.resolve() for path in paths if os.path.isfile(path)}  # noqa: PTH113

    def _walk(self, stack: list[Any]) -> Iterator[Any]:
        """Each number, text, path and array within reach, in a fixed order."""
        while stack:
            value = stack.pop()
            if isinstance(value, float | int | str | bytes | bytearray | array | Path | Number):
                yield value
            elif id(value) not in self._seen:
                self._seen[id(value)] = value
                if isinstance(value, np.ndarray) and value.dtype.kind in "OV":
                    stack.append(value.tolist())
                elif not isinstance(value, type) and hasattr(type(value), "__array__"):
                    yield value
                else:
                    stack.extend(self._parts(value))

    def _parts(self, value: Any) -> Iterable[Any]:
        if isinstance(value, list | tuple | deque):
            return value
        if isinstance(value, dict | UserDict | MappingProxyType | NpzFile):
            with suppress(Exception):  # an archive that is closed, or holds pickles
                return list(value.values())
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

    def _lazy_values(self) -> Iterator[Any]:
        """Cached properties count by their values, whether or not they have been used yet."""
        for value in self._seen.values():
            for kind, name in _cached_properties(type(value)):
                if self._claim(kind.__module__):
                    with suppress(Exception):  # if the model needs it, a check reports the crash
                        yield getattr(value, name)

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
            self._literals.update(each for each in code.co_consts if isinstance(each, str))
            if _TABLE_READERS.intersection(code.co_names):
                self._suffixes.update(_TABLE_SUFFIXES)
            steps = list(dis.get_instructions(code))
            names = (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
            used += _attributes({name: function.__globals__.get(name) for name in names})
            # A neighbour that is imported inside a function has not been loaded yet.
            folder = Path(code.co_filename).parent
            imports = (step.argval for step in steps if step.opname == "IMPORT_NAME")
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
    """A namespace's values, less Python's own notes, caches, and the `examples`, which are data."""
    return [
        value
        for name, value in namespace.items()
        if name != "examples"
        and (not str(name).startswith("__") or callable(value))
        and not (isinstance(value, dict) and _CACHE.search(str(name)))
    ]


def _cached_properties(kind: type) -> list[tuple[type, str]]:
    members = ((base, *member) for base in kind.__mro__ for member in vars(base).items())
    return [(base, name) for base, name, each in members if isinstance(each, cached_property)]


def _state(value: Any) -> list[Any]:
    """What an object holds. Loggers, locks, open files and the like hold nothing of a model."""
    kind = type(value)
    if "__wrapped__" in getattr(value, "__dict__", ()):
        return [value.__wrapped__]
    if kind.__module__.partition(".")[0] in sys.stdlib_module_names and not isinstance(
        value, SimpleNamespace | Namespace
    ):
        parts = []
        for name in ("__self__", "__func__", "fget", "func", "args", "keywords", "cell_contents"):
            with suppress(AttributeError, ValueError):
                parts.append(getattr(value, name))
        return parts
    state: Any = object.__getstate__(value)
    lazy = {name for _, name in _cached_properties(kind)}
    namespaces = filter(None, state if isinstance(state, tuple) else [state])
    held = {name: each for space in namespaces for name, each in space.items() if name not in lazy}
    return [kind, *_attributes(held)]


def _spelling(value: Any) -> bytes:
    """Numbers go in as float32, so that the last bits of a derived constant do not count."""
    if isinstance(value, str | Path):
        return b"" if _says_where(value) else str(value).encode(errors="replace")
    if isinstance(value, bytes):
        return value
    try:
        if hasattr(value, "detach"):
            value = value.detach().cpu().to_dense()
            value = value if value.is_complex() else value.float()
        numbers = np.asarray(value)
        if numbers.dtype.kind == "O" and numbers.ndim:  # a data frame with a column of names
            return b"".join(map(_spelling, numbers.ravel()))
        with np.errstate(all="ignore"):
            return numbers.astype("<c8" if numbers.dtype.kind == "c" else "<f4").tobytes()
    except (AttributeError, TypeError, ValueError, RuntimeError, OverflowError):
        return b""


def _says_where(text: str | Path) -> bool:
    """Whether it names a file or a device, which differ between two runs of one model."""
    if isinstance(text, Path) or os.sep in text or text.endswith(WEIGHT_SUFFIXES):
        return True
    return text == "." or bool(_DEVICE.fullmatch(text)) or os.path.isfile(text)  # noqa: PTH113


def _listed_files(listed: Any) -> list[Path]:
    paths = [Path(each) for each in ([listed] if isinstance(listed, str | Path) else listed)]
    for path in paths:
        if not path.exists():
            raise AdapterError(f"model_files lists {path}, which does not exist")
    return [each for path in paths for each in (path, *path.rglob("*")) if each.is_file()]
