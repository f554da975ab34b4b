"""Whether a finished cell's model is still the same, told without fitting it again.

A cell has a process to itself, so the files that its run imported or opened are known exactly.
"""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from pathlib import Path
from typing import Any

from stppcheck.adapters.identity import model_files, same_model
from stppcheck.adapters.local_files import Opened, file_sha256, own_code, sha256, unwatched
from stppcheck.conformance.certificate.run import Request, prepare
from stppcheck.reference_impl.data import Splits
from stppcheck.reference_impl.preset import Preset
from stppcheck.reference_impl.text import with_home, without_home
from stppcheck.spec.errors import AdapterError


def basis(request: Request, preset: Preset, opened: Opened) -> dict[str, Any]:
    """What the run depended on, beside the campaign's file and its data."""
    data = {Path(each).absolute() for each in (request.data, request.train) if each}
    made = set(filter(opened.made, _named(preset.adapter)))
    paths = {*_named(preset.adapter), *opened.paths()} - data - made
    owners = packages_distributions()
    libraries = {each for module in list(sys.modules) for each in owners.get(module, ())}
    return {
        "files": {_name(x): None if opened.edited(x) else file_sha256(x) for x in sorted(paths)},
        "made": sorted(map(_name, made)),
        "libraries": {each: version(each) for each in sorted(libraries)},
        "environment": _environment(paths),
        "origin": asdict(preset.origin),
    }


def still_holds(
    earlier: Mapping[str, Any], request: Request, splits: Splits, adapter: Any, opened: Opened
) -> bool:
    """`adapter` has been opened again. If it needs no fit, it must also answer as it did."""
    known = {*earlier["files"], *earlier["made"]}
    files = {Path(with_home(name)): digest for name, digest in earlier["files"].items()}
    try:
        unchanged = (
            known.issuperset(map(_name, {*_named(adapter), *opened.paths()}))
            and all(file_sha256(path) == digest for path, digest in files.items())
            and all(version(name) == each for name, each in earlier["libraries"].items())
            and _environment(files) == earlier["environment"]
        )
    except (OSError, PackageNotFoundError, AdapterError):
        return False
    if not unchanged or earlier["origin"]["fit_seed"] is not None:
        return unchanged
    return same_model(earlier["origin"], asdict(prepare(request, splits, opened, adapter).origin))


def _named(adapter: Any) -> list[Path]:
    return [each.absolute() for each in (*own_code(adapter), *model_files(adapter))]


def _name(path: Path) -> str:
    """From the campaign's folder, so that the whole of it may be moved."""
    here = Path.cwd()
    return str(path.relative_to(here)) if path.is_relative_to(here) else without_home(str(path))


@unwatched()
def _environment(paths: Iterable[Path]) -> str:
    """A hash of the environment variables whose names stand, in quotes, in the code."""
    code = b"\n".join(path.read_bytes() for path in paths if path.suffix == ".py")
    code = code.replace(b"'", b'"')
    named = {name: each for name, each in os.environ.items() if os.fsencode(f'"{name}"') in code}
    return sha256([json.dumps(named, sort_keys=True).encode()])
