"""The files that a model is made of: the code that it imports, and whatever else it opens."""

import ast
import hashlib
import inspect
import os
import sys
import sysconfig
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, lru_cache
from importlib.util import find_spec
from math import inf
from pathlib import Path
from typing import Any

from stppcheck.reference_impl.user_code import KIT_FOLDERS, attribute
from stppcheck.spec.contract import METHODS

_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr/share", "/usr/lib")
_INSTALLED = {"site-packages", "dist-packages"}
_TEXT = {".py", ".json", ".yaml", ".yml", ".toml", ".txt", ".csv", ".tsv", ".ini", ".cfg"}
_watchers: list["Opened"] = []
_is_heard = ContextVar("is_heard", default=True)


class Opened:
    """What Python has imported and opened since this was made. `read` has each first reading."""

    def __init__(self) -> None:
        self.read: dict[str, float] = {}
        self.written: set[str] = set()
        self._since, self._modules = time.time(), set(sys.modules)

    def paths(self) -> set[Path]:
        """The local files that the run took in, and did not make."""
        modules = [each for name, each in list(sys.modules.items()) if name not in self._modules]
        imported = (getattr(each, "__dict__", {}).get("__file__") for each in modules)
        names = {*self.read, *filter(None, imported)}
        paths = (Path(each).absolute() for each in names if _INSTALLED.isdisjoint(Path(each).parts))
        return {each for each in paths if _is_local(each.resolve()) and not self.made(each)}

    def made(self, path: Path) -> bool:
        """Compiled code writes unseen, as `torch.save` does; the file's clock shows that."""
        was_written = self._is_new(path) and not self.edited(path)
        return was_written or str(path.absolute()) in self.written

    def edited(self, path: Path) -> bool:
        """Whether the file may have changed since the run took it in."""
        taken = self._since if path.suffix == ".py" else self.read.get(str(path.absolute()), inf)
        return self._is_new(path) and path.stat().st_mtime > taken

    def _is_new(self, path: Path) -> bool:
        return self._since < path.stat().st_mtime <= time.time()


@contextmanager
def unwatched() -> Iterator[None]:
    """For what the kit reads for its own ends."""
    token = _is_heard.set(False)
    try:
        yield
    finally:
        _is_heard.reset(token)


@contextmanager
def watching() -> Iterator[Opened]:
    _listen()
    _watchers.append(opened := Opened())
    try:
        yield opened
    finally:
        _watchers.remove(opened)


def own_code(adapter: Any) -> set[Path]:
    """The files that define the adapter, and the local ones that their `import` statements name.

    An import inside a function counts, whether or not it has run. The adapter's own package
    counts even if it is installed.
    """
    methods = filter(None, (attribute(adapter, name) for name in (*METHODS, "fit", "declare")))
    modules = list(map(inspect.getmodule, [adapter, *type(adapter).__mro__, *methods]))
    home = adapter.__name__ if inspect.ismodule(adapter) else type(adapter).__module__
    pending = [
        (each.__name__, Path(each.__file__))
        for each in modules
        if each and getattr(each, "__file__", None) and each.__file__
    ]
    found: set[Path] = set()
    while pending:
        name, path = pending.pop()
        if path.resolve() not in found and _is_own(name, path, home):
            found.add(path.resolve())
            for level, target in _imports(path.read_bytes() if path.suffix == ".py" else b""):
                pending += _modules(name, path, level, target)
    return found


def sha256(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in filter(None, parts):
        digest.update(len(part).to_bytes(8, "little"))
        digest.update(part)
    return digest.hexdigest()


def text_sha256(paths: Iterable[Path]) -> str:
    """One hash for text files, whatever their names, their order and their line endings."""
    return sha256(sorted(b"\n".join(path.read_bytes().splitlines()) for path in paths))


@unwatched()
def file_sha256(path: Path) -> str:
    """Of text, whatever its line endings, since git changes them."""
    if path.suffix in _TEXT:
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def _listen() -> None:
    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _watchers and _is_heard.get() and not isinstance(arguments[0], int):
            path, _, flags = arguments
            name = os.path.abspath(os.fsdecode(path))  # noqa: PTH100
            for each in _watchers:
                if flags & (os.O_WRONLY | os.O_RDWR):
                    each.written.add(name)
                else:
                    each.read.setdefault(name, time.time())

    sys.addaudithook(hear)


def _is_local(path: Path) -> bool:
    """Whether a file is the user's: no part of Python, a library, the system or their caches."""
    if not (_INSTALLED | {"__pycache__"}).isdisjoint(path.parts):
        return False
    if any(map(path.is_relative_to, _not_local())) or not path.is_file():
        return False
    in_home = path.relative_to(Path.home()).parts if path.is_relative_to(Path.home()) else ("",)
    return not in_home[0].startswith(".") or path.is_relative_to(Path.cwd())


@cache
def _not_local() -> list[Path]:
    folders = [*KIT_FOLDERS, *map(Path, (sysconfig.get_path("stdlib"), *_SYSTEM))]
    return [each.resolve() for each in folders if each.is_dir()]


def _is_own(name: str, path: Path, home: str) -> bool:
    package = name.partition(".")[0]
    if package == "stppcheck":
        return name.startswith("stppcheck.adapters.")
    if package == home.partition(".")[0] and package not in sys.stdlib_module_names:
        return path.is_file()
    return _is_local(path.resolve())


@lru_cache(maxsize=256)
def _imports(source: bytes) -> list[tuple[int, str]]:
    """Each name that may be a module, with the number of dots before it."""
    found = []
    with suppress(SyntaxError, ValueError):  # Python cannot import that file either.
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                found += [(0, each.name) for each in node.names]
            elif isinstance(node, ast.ImportFrom):
                names = (f"{node.module or ''}.{each.name}".strip(".") for each in node.names)
                found += [(node.level, name) for name in names]
    return found


def _modules(importer: str, path: Path, level: int, target: str) -> Iterator[tuple[str, Path]]:
    """The name and file of each package and module on the way to `target`. Nothing is run."""
    parts = target.split(".")
    if level:
        name, folders = importer, list(path.parents)[level - 1 : level]
    else:
        name, folders = parts.pop(0), []
        with suppress(ImportError, ValueError):
            if spec := find_spec(name):
                folders = list(map(Path, spec.submodule_search_locations or ()))
                yield from [(name, Path(spec.origin))] if spec.has_location and spec.origin else []
    for part in parts:
        name, folders = f"{name}.{part}", [each / part for each in folders]
        files = (x for each in folders for x in (each / "__init__.py", each.with_suffix(".py")))
        yield from ((name, each) for each in files if each.is_file())
