"""Finds evaluations, validates them, and pairs each with its certificate."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from stppcheck.comparison.outcome import LeftOut
from stppcheck.comparison.result import RAW, Result, name_of_rows, read_contexts
from stppcheck.conformance.certificate.record import FILE
from stppcheck.conformance.certificate.standing import Certificates
from stppcheck.conformance.validation import validate
from stppcheck.conformance.validation.findings import Finding, Validation
from stppcheck.conformance.validation.readers import read_json
from stppcheck.reference_impl import own_files
from stppcheck.spec.documents import document
from stppcheck.spec.errors import InputError
from stppcheck.spec.file_format import file_formats
from stppcheck.spec.tolerance import tolerance

_RULES = document("comparison.yaml")


def read_submissions(
    paths: Sequence[Path], certificate_paths: Sequence[Path]
) -> tuple[list[Result], list[LeftOut], list[str]]:
    """The sound evaluations, those that are not, and notes for the reader."""
    validation = validate(*paths)
    summaries = {path.parent: path for path in _files(validation, "evaluation-summary")}
    sent = [*_files(validation, "certificate"), *(folder / FILE for folder in summaries)]
    sent = [
        path
        for path in sent
        if path.is_file() and path.resolve().is_relative_to(path.parent.resolve())
    ]
    certificates = Certificates([*sent, *_certificate_files(certificate_paths)])
    invalid, notes = _problems(validation)
    trainings = _trainings(validation, invalid)
    left_out = [LeftOut(str(folder), reason) for folder, reason in invalid.items()]
    submissions = []
    for folder, path in summaries.items():
        if folder in invalid:
            continue
        if error := own_files.json_object(folder / own_files.CELL).get("later_error"):
            stale = f"it is an earlier result, and the campaign's last run met an error ({error})"
            if folder not in paths:
                left_out.append(LeftOut(str(folder), f"{stale}. Name its own folder to compare it"))
                continue
            notes.append(f"{folder}: {stale}")
        has_rows = (folder / file_formats()["per-context"].file).exists()
        rows = read_contexts(folder, "seq", "target") if has_rows else {}
        if len(rows.get("target", ())):
            targets = name_of_rows(rows["seq"], rows["target"])
            submissions.append(_result(path, targets, certificates, trainings))
        else:
            left_out.append(LeftOut(str(folder), "it has no target rows to be matched by"))
    unread = (Path(each.file) for each in validation.unchecked)
    left_out += [
        LeftOut(str(path), "a link is not followed: name it as a folder of its own")
        for path in unread
        if path.is_symlink() and path.is_dir() and path not in paths
    ]
    others = Counter(validation.files.values())
    notes += [
        f"{others[each]} × {file_formats()[each].title}: no scores of single targets to compare"
        for each in ("calibration-summary", "bench-results", "metrics")
        if others[each] > (len(submissions) if each == "metrics" else 0)
    ]
    if not submissions and not left_out:
        places = ", ".join(map(str, paths))
        raise InputError(f"{places}: no evaluation (summary.json with per_context.npz) is there")
    return submissions, left_out, notes + certificates.rejected


def _files(validation: Validation, format_id: str) -> list[Path]:
    found = sorted(Path(path) for path, each in validation.files.items() if each == format_id)
    return list({path.parent.resolve() / path.name: path for path in found}.values())


def _certificate_files(paths: Sequence[Path]) -> list[Path]:
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
    return [
        file
        for path in paths
        for file in (sorted(path.rglob("*.json")) if path.is_dir() else [path])
    ]


def _problems(validation: Validation) -> tuple[dict[Path, str], list[str]]:
    """Why each folder with a fatal error is invalid, and the errors that are only noted."""
    rules = _RULES["findings"]
    invalid: dict[Path, str] = {}
    notes, lesser = [], rules["one_score"] + rules["void"] + rules["not_raw"]
    # A fatal error may be listed as a symptom of a lesser one.
    for each in (symptom for error in validation.errors for symptom in (error, *error.related)):
        path = Path(each.file)
        text = f"{each.code} at {each.place or path.name}: {each.message}"
        is_certificate = path.name == FILE or validation.files.get(each.file) == "certificate"
        if each.code in rules["noted_if_slight"] and _is_slight(each):
            notes.append(f"{path.parent}: {text}")
        elif each.code not in lesser and not is_certificate:
            invalid.setdefault(path.parent, f"it fails `stppcheck validate`: {text}")
    return invalid, notes


def _is_slight(finding: Finding) -> bool:
    limit = tolerance("nll_bias", "exact", "float64").absolute
    return finding.place.startswith("$.nll.") and abs(finding.claimed - finding.recomputed) < limit


def _trainings(validation: Validation, invalid: Mapping[Path, str]) -> list[tuple[Any, bool]]:
    """Each sound run_result.json of Seahorse's, and whether its NLL is in raw units."""
    codes = _RULES["findings"]["not_raw"]
    not_raw = {Path(each.file) for each in validation.findings if each.code in codes}
    paths = [path for path in _files(validation, "run-result") if path.parent not in invalid]
    return [(read_json(path), path not in not_raw) for path in paths]


def _nll_units(summary: Mapping[str, Any], trainings: Sequence[tuple[Any, bool]]) -> str:
    """Seahorse passes on the NLL of its `nll_only` family unconverted and unlabelled."""
    if "units" in summary:
        return str(summary["units"]["space"])
    nll = summary.get("nll", {}).get("nll_defined_mean") or 0
    for training, is_raw in trainings:
        if training["preset"] == summary["adapter"]["preset"] and math.isclose(
            training["test_nll"] or math.inf, nll, abs_tol=_RULES["same_nll"]
        ):
            return RAW if is_raw else "normalised, not raw"
    unknown = "unknown (Seahorse may have normalised it: add its run_result.json)"
    return unknown if summary["adapter"]["family"] == "nll_only" else RAW


def _result(
    path: Path, rows: str, certificates: Certificates, trainings: Sequence[tuple[Any, bool]]
) -> Result:
    summary = read_json(path)
    data = [summary.get("data", {}).get(each) for each in ("test", "train")]
    standing = certificates.standing(summary["provenance"].get("origin"), data)
    preset, units = summary["adapter"]["preset"], _nll_units(summary, trainings)
    return Result(path.parent, path.parent, preset, summary, rows, units, standing)
