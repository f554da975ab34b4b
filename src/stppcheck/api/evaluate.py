"""`stppcheck.evaluate`."""

import json
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import fields, replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

from stppcheck.adapters.identity import identify
from stppcheck.adapters.loader import load_preset
from stppcheck.adapters.local_files import watching
from stppcheck.reference_impl import own_files
from stppcheck.reference_impl.data import Splits, fingerprint, read_splits
from stppcheck.reference_impl.evaluation.result import Evaluation, file_names, write_files
from stppcheck.reference_impl.evaluation.run import run_evaluation
from stppcheck.reference_impl.evaluation.settings import Settings
from stppcheck.reference_impl.evaluation.watch import Progress
from stppcheck.reference_impl.files import replacing
from stppcheck.reference_impl.maps import refuse_different_maps
from stppcheck.reference_impl.preset import Preset
from stppcheck.reference_impl.reading import Reading
from stppcheck.reference_impl.text import shareable
from stppcheck.reference_impl.user_code import attribute
from stppcheck.spec.errors import InputError, unknown

FilePath = str | PathLike[str]

NOT_FITTED: dict[str | None, str] = {
    "nothing": "fixed parameters, not fitted to this data",
    "examples": "fitted on its own examples, not to this data",
}


def evaluate(
    adapter: Any,
    test: Any,
    train: Any = None,
    out: FilePath | None = None,
    *,
    truth: Any = None,
    gt_params: FilePath | Mapping[str, Any] | None = None,
    device: str | None = None,
    reading: Reading | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Evaluation:
    """Scores a model on test data, and writes the result to the folder `out` if there is one.

    `adapter` and `truth` are names or adapter objects. `test` and `train` are paths or sequences.
    An adapter that has `fit` is fitted on `train`, but the truth is not. `options` are the other
    options of `stppcheck evaluate`, such as `profile`, `sections`, `seed`, `K` and `c`.
    A result that the audit convicts is returned too, with the reason in `summary["void"]`.
    """
    known = [each.name for each in fields(Settings)]
    for name in options.keys() - known:
        raise unknown("option", name, known)
    settings = Settings(**{name: value for name, value in options.items() if value is not None})
    splits = read_splits({"test": test, "train": train}, reading)
    if "test" not in splits:
        raise InputError("there are no test data")
    refuse_different_maps(splits)
    with ExitStack() as stack:
        if out is not None:
            folder = Path(out).expanduser()
            page = "evaluation.html" if own_files.certificate(folder) else "report.html"
            earlier = own_files.evaluation if force else _no_earlier_result
            new = stack.enter_context(replacing(folder, [*file_names(settings), page], earlier))
        if progress:
            progress("loading and fitting", 0, 0)
        scored = splits["test"][: settings.max_seqs]
        true_preset = _truth(truth, gt_params)
        if true_preset is not None:
            true_preset = _ready(true_preset, splits, device=device, scored=scored)
        adapter = _ready(adapter, splits, splits.get("train"), settings.seed, device, scored)
        run_dir = adapter.name.removeprefix("seahorse:")
        sources = {
            "run_dir": run_dir if run_dir != adapter.name and Path(run_dir).is_dir() else None,
            "test_path": _path(test),
            "train_path": _path(train),
            "device": device,
        }
        result = run_evaluation(adapter, true_preset, splits, settings, sources, progress)
        result.summary["notes"][:0] = splits.notes()
        _describe_fit(result.summary, adapter, splits)
        summary, manifest = shareable(result.summary), shareable(result.manifest)
        result = replace(result, summary=summary, manifest=manifest)
        if out is not None:
            write_evaluation(result, new, page)
    return result


def write_evaluation(result: Evaluation, new: Path, page: str) -> None:
    from stppcheck.report import write_evaluation_page

    write_files(result, new)
    write_evaluation_page(result, new / page)


def _no_earlier_result(folder: Path) -> list[str]:
    if names := own_files.evaluation(folder):
        raise InputError(
            f"{folder} already holds an evaluation ({max(names)}). Name another folder, or give "
            "--force to replace the earlier result."
        )
    return []


def _ready(adapter: Any, splits: Splits, *arguments: Any, **options: Any) -> Preset:
    """The preset, loaded with these arguments if it is none yet, and with its origin."""
    with watching() as opened:
        is_loaded = isinstance(adapter, Preset)
        preset: Preset = adapter if is_loaded else load_preset(adapter, *arguments, **options)
        if preset.origin.model_sha256 is None:
            preset.origin = identify(preset, splits, opened)
    return preset


def _describe_fit(summary: dict[str, Any], preset: Preset, splits: Splits) -> None:
    fitted_on = None
    if fitted := preset.origin.fit_data_sha256:
        fitted_on = "train" if fitted == fingerprint(splits.get("train", [])) else "examples"
    elif type(preset.adapter).__module__.startswith("stppcheck.adapters.presets."):
        fitted_on = "nothing"
    summary.update(fitted_on=fitted_on, parameters=_parameters(preset))
    if fitted_on in NOT_FITTED:
        summary["notes"].insert(0, f"{preset.name}: {NOT_FITTED[fitted_on]}.")
    if not fitted and "train" not in splits and attribute(preset.adapter, "declare"):
        summary["notes"].append("With no --train, the adapter's `declare` saw the test data.")


def _parameters(preset: Preset) -> dict[str, float]:
    """A torch module has a method of this name, which is not meant."""
    declared = attribute(preset.adapter, "parameters")
    named = declared.items() if isinstance(declared, Mapping) else ()
    return {str(name): float(value) for name, value in named if isinstance(value, Real)}


def _truth(truth: Any, params: FilePath | Mapping[str, Any] | None) -> Any:
    if truth is not None and params is not None:
        raise InputError("give the true process by --truth or by --gt-params, not both")
    if params is not None:
        from stppcheck.adapters.presets.wave import Wave

        try:
            mapping = (
                params if isinstance(params, Mapping) else json.loads(Path(params).read_bytes())
            )
            truth = Wave.from_params(mapping)
        except (ValueError, OSError, RecursionError) as error:
            raise InputError(f"{_path(params) or 'gt_params'}: {error}") from None
    return truth


def _path(source: Any) -> str | None:
    return str(source) if isinstance(source, str | PathLike) else None
