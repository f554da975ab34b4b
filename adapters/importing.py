"""Imports a user's module or file, so that it finds its neighbours and hides nobody's."""

import hashlib
import importlib.util
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from stppcheck.spec.errors import InputError


def import_source(source: str) -> ModuleType:
    """`source` is a module's name or a path that ends in `.py`."""
    _make_importable(Path.cwd())
    if not source.endswith(".py"):
        return import_module(source)
    path = Path(source).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"{source}: no such file")
    root = _root(path)
    _make_importable(root, path.parent)
    name = _module_name(path, root)
    if package := name.rpartition(".")[0]:
        import_module(package)
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Compiled afresh: cached bytecode can miss an edit made within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _make_importable(*folders: Path) -> None:
    # They come last, so that a user's random.py or torch.py does not replace the real one.
    sys.path.extend(each for each in dict.fromkeys(map(str, folders)) if each not in sys.path)
    importlib.invalidate_caches()


def _root(path: Path) -> Path:
    """The folder that holds the file's outermost package. A plain subfolder counts as one."""
    if not path.with_name("__init__.py").is_file() and path.is_relative_to(Path.cwd()):
        return Path.cwd()
    return next(each for each in path.parents if not (each / "__init__.py").is_file())


def _module_name(path: Path, root: Path) -> str:
    """The name under which `import` finds this very file, or else one that is free.

    Relative imports and pickle both need the first.
    """
    parts = path.relative_to(root).parts
    names = [*parts[:-1], path.stem]
    if not any("." in each for each in names) and (found := importlib.util.find_spec(names[0])):
        places = found.submodule_search_locations or [found.origin or ""]
        if root / parts[0] in [Path(each).resolve() for each in places]:
            return ".".join(names)
    return f"{path.stem.replace('.', '_')}_{hashlib.sha256(bytes(path)).hexdigest()[:8]}"
