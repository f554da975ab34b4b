"""Which model this is: its own code, the files that it opens, and its answers on a probe.

Paths play no part, so a model stays the same when it is copied elsewhere.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

from stppcheck.adapters.local_files import Opened, file_sha256, own_code, sha256, text_sha256
from stppcheck.adapters.probe import agree, answers
from stppcheck.reference_impl.data import Splits
from stppcheck.reference_impl.preset import Origin, Preset
from stppcheck.reference_impl.user_code import attribute
from stppcheck.spec.errors import AdapterError

Record = Mapping[str, Any]
"""An `Origin` as a result or a certificate holds it. Those of spec 1.0 have only the hashes."""


def identify(preset: Preset, splits: Splits, opened: Opened | None = None) -> Origin:
    """The preset's origin, with its answers on each split.

    Call this inside the `local_files.watching` block that loaded it, and pass that as `opened`.
    """
    adapter = preset.adapter
    probed = {
        probe_key(splits.describe(name)): answers(preset, sequences, dated=bool(splits.origin))
        for name, sequences in splits.items()
    }
    code = own_code(adapter)
    by_name = defaultdict(list)
    for path in opened.paths() if opened else ():
        if path.resolve() not in code:
            by_name[path.name].append(path)
    files = {name: _files_sha256(paths) for name, paths in sorted(by_name.items())}
    # What a fit saves differs from seed to seed, and its answers speak for it.
    if listed := [each for each in model_files(adapter) if not (opened and opened.made(each))]:
        files["model_files"] = _files_sha256(listed)
    # One file may hold several adapters, so it counts which class this is.
    source = sha256([text_sha256(code).encode(), type(adapter).__qualname__.encode()])
    origin, recipe = preset.origin, attribute(adapter, "recipe")
    steady = [
        [f"{value:.5g}" for value in each["values"]]
        for each in next(iter(probed.values()), {}).values()
        if not each["noisy"]
    ]
    model = [files.get("model_files"), origin.fit_seed, origin.fit_data_sha256, steady]
    return replace(
        origin,
        adapter_sha256=source if code else None,
        model_sha256=sha256([json.dumps(model).encode()]),
        files=files,
        answers=probed,
        recipe_sha256=None if recipe is None else sha256([str(recipe).encode()]),
    )


def probe_key(data: Mapping[str, Any]) -> str:
    """The name of a data set among the answers, from its record."""
    return str(data.get("content", {}).get("events", data["sha256"]))


def same_making(a: Record, b: Record) -> bool:
    """Whether two origins have the same code, files and fit: all but the answers."""
    if "answers" not in a or "answers" not in b:
        return all(a.get(key) == b.get(key) for key in ("adapter_sha256", "model_sha256"))
    keys = ("adapter_sha256", "fit_seed", "fit_data_sha256")
    return all(a.get(key) == b.get(key) for key in keys) and _same_files(a, b)


def same_model(a: Record, b: Record) -> bool:
    """Whether two origins are of one model. That takes a data set on which both have answered."""
    if "answers" not in a or "answers" not in b:
        return same_making(a, b)
    shared = a["answers"].keys() & b["answers"].keys()
    alike = all(agree(a["answers"][key], b["answers"][key]) for key in shared)
    return bool(shared) and alike and same_making(a, b)


def presets_among(origins: Sequence[Record]) -> list[int]:
    """A number for each result of one name. Those with equal numbers are seeds of one preset.

    Seeds are one model, or are fits of one adapter to one data set with different seeds, or have
    one `recipe`. If two fits with one seed differ, the seed is not all that sets the fits apart,
    and nothing shows which belong together: each model is then a preset of its own.
    """

    def fit(origin: Record) -> tuple[Any, ...]:
        return origin.get("adapter_sha256"), origin.get("fit_data_sha256")

    def refitted(a: Record, b: Record) -> bool:
        return a.get("fit_seed") is not None and fit(a) == fit(b) and _same_files(a, b)

    mixed = {
        fit(a)
        for a, b in combinations(origins, 2)
        if refitted(a, b) and a["fit_seed"] == b.get("fit_seed") and not same_model(a, b)
    }

    def are_seeds(a: Record, b: Record) -> bool:
        recipe = a.get("recipe_sha256")
        if recipe != b.get("recipe_sha256") or fit(a) != fit(b):
            return False
        return bool(recipe) or same_model(a, b) or (refitted(a, b) and fit(a) not in mixed)

    groups: list[list[Record]] = []
    numbers = []
    for origin in origins:
        joins = (k for k, group in enumerate(groups) if all(are_seeds(origin, x) for x in group))
        numbers.append(next(joins, len(groups)))
        if numbers[-1] == len(groups):
            groups.append([])
        groups[numbers[-1]].append(origin)
    return numbers


def model_files(adapter: Any) -> list[Path]:
    """The files that the adapter lists, and those in the folders that it lists."""
    listed = attribute(adapter, "model_files") or []
    paths = [Path(each) for each in ([listed] if isinstance(listed, str | Path) else listed)]
    for path in paths:
        if not path.exists():
            raise AdapterError(f"model_files lists {path}, which does not exist")
    return [each for path in paths for each in (path, *path.rglob("*")) if each.is_file()]


def _same_files(a: Record, b: Record) -> bool:
    """Only a file that both opened can differ: a model may have been loaded before the run."""
    first, second = a.get("files", {}), b.get("files", {})
    return all(first[name] == second[name] for name in first.keys() & second.keys())


def _files_sha256(paths: Iterable[Path]) -> str:
    return sha256(sorted({file_sha256(path).encode() for path in paths}))
