"""A finished evaluation, and its files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from stppcheck.reference_impl.evaluation.settings import Settings, reported
from stppcheck.reference_impl.evaluation.summaries import Columns
from stppcheck.reference_impl.files import write_json
from stppcheck.reference_impl.own_files import SECTION_FILES
from stppcheck.reference_impl.spent import slow_methods

ARCHIVES = ("per_context", "per_target", "intensity_slice")
DOCUMENTS = {
    "rollout_rows": "rollout_rows.json",
    "manifest": "evaluation_manifest.json",
    "metrics": "metrics.json",
    "summary": "summary.json",
}


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Each field is the content of one file, and is empty if that file is not written.

    Here a number may be NaN or infinite; in the JSON files it is then `null`.
    """

    summary: dict[str, Any]
    per_context: Columns
    per_target: Columns = field(default_factory=dict)
    intensity_slice: Columns = field(default_factory=dict)
    rollout_rows: list[dict[str, Any]] = field(default_factory=list)
    metrics: dict[str, dict[str, Any]] = field(default_factory=dict)
    manifest: dict[str, Any] = field(default_factory=dict)
    per_event: Columns = field(default_factory=dict)

    @property
    def slow_methods(self) -> list[str]:
        """Lines that name the adapter's methods, if they took most of a long run."""
        timings = self.summary["timings_sec"]
        own = {x.partition(".")[2]: timings[x] for x in timings if x.startswith("adapter.")}
        return slow_methods([own], timings["total"])

    def __repr__(self) -> str:
        sections = ", ".join(self.summary["sections"]["run"])
        title = f"<Evaluation of {self.summary['provenance']['preset']}: {sections}>"
        return "\n".join([title, *self.slow_methods])


def write_files(result: Evaluation, new: Path) -> None:
    """Into the empty folder that `files.replacing` gives."""
    for name in ARCHIVES:
        if arrays := getattr(result, name):
            np.savez(new / f"{name}.npz", **arrays)
    for name, values in result.per_event.items():
        np.save(new / per_event_file(name), values)
    for name, filename in DOCUMENTS.items():
        if content := getattr(result, name):
            write_json(new / filename, content)


def file_names(settings: Settings) -> list[str]:
    """The files that an evaluation may write, but for its page."""
    names = ["summary.json", "per_context.npz"]
    asked = settings.named_sections() or SECTION_FILES
    if settings.profile or settings.metrics:
        asked = SECTION_FILES
        names += [DOCUMENTS["manifest"], DOCUMENTS["metrics"], *map(per_event_file, reported())]
    return names + [name for section, name in SECTION_FILES.items() if section in asked]


def per_event_file(metric: str) -> str:
    return f"{metric}_per_event.npy"
