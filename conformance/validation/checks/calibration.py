"""The section `calibration` against `per_target.npz`."""

from collections.abc import Iterator

import numpy as np

from stppcheck.conformance.validation.checks.contexts import (
    at_most,
)
from stppcheck.conformance.validation.checks.sections import mismatches
from stppcheck.conformance.validation.findings import EVERYTHING, Finding
from stppcheck.conformance.validation.folder import File, Folder, Outcomes
from stppcheck.reference_impl.evaluation.summaries import (
    row_set,
    summarise,
)


def section(summary: File, folder: Folder) -> Outcomes:
    from stppcheck.reference_impl.evaluation.calibration import per_target

    file, contexts = folder["per-target"], folder["per-context"].content
    if "calibration" not in summary.content or not {"wait", "target"} <= contexts.keys():
        return
    common = row_set("common", contexts, summary.at("config", "common_min_target"))
    if len(file.content["pit"]) != common.sum():
        sizes = len(file.content["pit"]), common.sum()
        yield file.finding(
            "broken-index", "pit", "has not one row for each common target", *sizes, EVERYTHING
        )
        return
    medians = np.full(len(common), np.nan)
    medians[common] = file.content["q50_raw"]
    copies = per_target(contexts | {"q50_raw": medians}, common, summary.at("config", "c"))
    for name, expected in copies.items():
        message, involves = "does not follow from per_context.npz", [*contexts, *file.content, "c"]
        if name in file.content:
            yield from file.expect_rows(name, expected, message, involves=involves)
        else:
            message = "the array is missing"
            yield file.finding("schema-violation", name, message, involves=[name, *involves])
    yield from quantiles_in_order(file)
    block = summarise("calibration", file.content)
    wrong = mismatches(summary, ("calibration",), "calibration", block, file.content)
    yield from (each.involving("calibration") for each in wrong)


def quantiles_in_order(file: File) -> Iterator[Finding]:
    yield from at_most(file, "q10_raw", file.content["q50_raw"], "q50_raw")
    yield from at_most(file, "q50_raw", file.content["q90_raw"], "q90_raw")
