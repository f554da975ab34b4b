"""A bench's `results.json` against its settings, index and tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from stppcheck.conformance.validation.agreement import FLOAT64, agree
from stppcheck.conformance.validation.engine import check_identities
from stppcheck.conformance.validation.findings import EVERYTHING, Finding
from stppcheck.conformance.validation.folder import File, Folder, Outcomes
from stppcheck.conformance.validation.loading import conforming
from stppcheck.reference_impl.evaluation.summaries import average, kept
from stppcheck.spec.file_format import file_formats

_CELL = re.compile(r"(-?[0-9]+\.?[0-9]*|-?inf|nan)(?:\s*±\s*([0-9]+\.?[0-9]*))?")


def _cell(run: dict[str, Any]) -> tuple[str, str, int]:
    return run["preset"], run["dataset_id"], run["seed"]


def cells(results: File, folder: Folder) -> Outcomes:
    counts = Counter(map(_cell, results.content))
    [(cell, most)] = counts.most_common(1)
    if most > 1:
        message = f"the run {cell} is listed {most} times"
        yield results.finding("broken-index", (), message, involves=EVERYTHING)
    if meta := folder.get("bench-meta"):
        # Counted, not named: the bench records an alias under its preset's own name.
        due = np.prod([len(set(meta.at(each))) for each in ("presets", "datasets", "seeds")])
        if len(counts) != due:
            code = "unfinished-run" if len(counts) < due else "records-disagree"
            message = "the runs are not one for each preset, data set and seed of bench_meta.json"
            yield results.finding(code, (), message, len(counts), due, EVERYTHING)
        seeds, asked = sorted({seed for *_, seed in counts}), sorted(set(meta.at("seeds")))
        if seeds != asked:
            message = "the seeds are not those of bench_meta.json"
            yield results.finding("records-disagree", (), message, seeds, asked, EVERYTHING)
    elif not folder.has("bench-meta"):
        yield results.unchecked("that no run is missing: bench_meta.json is not beside it")


def runs(results: File, folder: Folder) -> Outcomes:
    several = len({run["dataset_id"] for run in results.content}) > 1
    for row, content in enumerate(results.content):
        run, faults = conforming(File(results.path, file_formats()["run-result"], content, (row,)))
        outcomes = faults or check_identities(
            run, replace(folder, test=None) if several else folder
        )
        yield from (o.involving(f"run {row}") if isinstance(o, Finding) else o for o in outcomes)


def index(results: File, folder: Folder) -> Outcomes:
    file = folder["bench-cell-index"]
    if len(file.content) != len(results.content):
        message, sizes = "has not one row for each run", (len(file.content), len(results.content))
        yield file.finding("records-disagree", (), message, *sizes, EVERYTHING)
        return
    for row, (listed, run) in enumerate(zip(file.content, results.content, strict=True)):
        shared = {
            key: run[key] for key in listed if key in run and not key.endswith(("_dir", "_path"))
        }
        yield from file.expect((row,), shared, "differs from results.json", involves=[f"run {row}"])


def tables(results: File, folder: Folder, decimals: int) -> Outcomes:
    if not folder.has("bench-table"):
        yield results.unchecked("its tables, which are not beside it")
    for table in folder.sound("bench-table"):
        rows_of = defaultdict(list)
        for row, run in enumerate(results.content):
            exact = (run["nll_kind"], run["nll_report_space"]) == ("exact", "raw")
            if exact or not table.path.stem.endswith("_exact"):
                rows_of[run["preset"], run["dataset_id"]].append(row)
        yield from _table(table, results, rows_of, decimals)


def _table(
    table: File, results: File, rows_of: dict[tuple[str, str], list[int]], decimals: int
) -> Iterator[Finding]:
    header, *lines = table.content or [[]]
    if len(header) < 2 or header[0] != "preset":
        message = "the first row is not `preset` and the data sets, separated by commas"
        yield table.finding("schema-violation", "row 1", message, header)
        return
    shown = [
        ((line[0], dataset), text)
        for line in lines
        for dataset, text in zip(header[1:], line[1:], strict=False)
        if text
    ]
    within = replace(FLOAT64, absolute=0.5 * 10.0**-decimals)
    absent = [(cell, "") for cell in sorted(rows_of.keys() - dict(shown).keys())]
    for (preset, dataset), text in shown + absent:
        rows = rows_of.get((preset, dataset), [])
        nlls = kept(np.array([results.at(row, "test_nll") for row in rows], dtype=float))
        expected = [average(nlls), float(np.nan_to_num(nlls.std(ddof=1))) if len(nlls) > 1 else 0.0]
        match = _CELL.match(text)
        numbers = [float(each or 0) for each in match.groups()] if match else []
        if not (rows and numbers and all(map(agree, numbers, expected, [within] * 2))):
            place, involves = f"{preset}, {dataset}", [str(table.path), *(f"run {r}" for r in rows)]
            code = "summary-mismatch"
            message = "is not the mean and sd of its runs" if rows else "has no run in results.json"
            if not rows and table.path.stem.endswith("_exact") and _was_run(results, preset):
                code, message = "approximate-labelled-exact", "its NLL is not both exact and raw"
            yield table.finding(code, place, message, text, expected, [*involves, place])


def _was_run(results: File, preset: str) -> bool:
    return any(run["preset"] == preset for run in results.content)


def data(results: File, folder: Folder) -> Outcomes:
    manifest, meta = folder["bench-data-manifest"], folder.get("bench-meta")
    if meta and (copy := meta.at("data_manifest")):
        yield from manifest.expect((), copy, "differs from bench_meta.json", involves=["data"])
    if folder.test and folder.test.file_sha256:
        names = manifest.at("datasets") or {}
        hashes = [manifest.at("datasets", name, "files", "test", "sha256") for name in names]
        if any(hashes) and folder.test.file_sha256 not in hashes:
            message, given = "no test file has the bytes of the one given", folder.test.file_sha256
            yield manifest.finding("data-mismatch", ("datasets",), message, hashes, given, ["data"])
