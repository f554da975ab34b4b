"""The summary of a next-event benchmark, and its `scores/`."""

import numpy as np

from stppcheck.conformance.validation.checks.metrics import per_event
from stppcheck.conformance.validation.folder import File, Folder, Outcomes
from stppcheck.reference_impl.evaluation.summaries import average, root_mean_square
from stppcheck.spec.contract import Floats


def by_sequence(report: File, folder: Folder) -> Outcomes:
    summary, index = folder["next-event-summary"], folder["context-index"].content
    stored = {each.path.stem: each for each in folder.sound("next-event-scores")}
    starts = np.flatnonzero(np.diff(index["sequence_index"], prepend=-1))
    for name, file in per_event(folder).items():
        rows = file.content["values"]
        if name not in summary.at("metrics") or len(rows) != len(index["sequence_index"]):
            continue
        means = np.array([average(each) for each in np.split(rows, starts[1:])])
        last = rows[index["is_last_context"]]
        arrays = {
            "per_context": rows,
            "per_sequence_mean": means,
            "last_context_per_sequence": last,
        }
        for kind, expected in arrays.items():
            yield from folder.require("next-event-scores", f"scores/{name}_{kind}.npy")
            if scores := stored.get(f"{name}_{kind}"):
                message = f"does not follow from {file.path.name}"
                yield from scores.expect_rows("values", expected, message, involves=[name])
        spreads = {
            **_spread("all_context", "all_context_count", rows),
            **_spread("per_sequence_mean", "per_sequence_count", means),
            **_spread("last_context", "last_context_sequence_count", last),
            "all_context_missing_count": int((~np.isfinite(rows)).sum()),
        }
        message = "is not what the rows give"
        yield from summary.expect(("metrics", name), spreads, message, "summary-mismatch", [name])


def _spread(stem: str, count: str, rows: Floats) -> dict[str, float]:
    centre = average(rows)
    deviation = root_mean_square(rows - centre)
    return {f"{stem}_mean": centre, f"{stem}_std": deviation, count: int(np.isfinite(rows).sum())}
