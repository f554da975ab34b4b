"""A finished evaluation, and its files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from stppcheck.reference_impl.evaluation.settings import reported
from stppcheck.reference_impl.evaluation.summaries import Columns
from stppcheck.reference_impl.files import atomic, evaluation_page, write_json
from stppcheck.spec.errors import InputError

# In the order in which they are written, so that a summary proves that the rest is there.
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

    def __repr__(self) -> str:
        sections = ", ".join(self.summary["sections"]["run"])
        return f"<Evaluation of {self.summary['provenance']['preset']}: {sections}>"

    def write(self, directory: Path, force: bool = False) -> None:
        """With `force`, every file of an earlier result goes, so that two runs are never mixed."""
        for path in claim(directory, force):
            path.unlink()
        for name in ARCHIVES:
            if arrays := getattr(self, name):
                with atomic(directory / f"{name}.npz") as file:
                    np.savez(file, **arrays)
        for name, values in self.per_event.items():
            with atomic(directory / per_event_file(name)) as file:
                np.save(file, values)
        for name, filename in DOCUMENTS.items():
            if content := getattr(self, name):
                write_json(directory / filename, content)


def per_event_file(metric: str) -> str:
    return f"{metric}_per_event.npy"


def claim(directory: Path, force: bool) -> list[Path]:
    """Makes the folder, and returns the earlier files that may be replaced, summary first."""
    page = evaluation_page(directory).name
    names = [*reversed(DOCUMENTS.values()), page, *(f"{name}.npz" for name in ARCHIVES)]
    paths = [directory / name for name in (*names, *map(per_event_file, reported()))]
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{directory} cannot be made a folder: {error.strerror}") from None
    earlier = [path for path in paths if path.exists()]
    if earlier and not force:
        raise InputError(
            f"{directory} already holds {earlier[0].name}. Name another folder, or give --force "
            "to replace the earlier result."
        )
    return earlier
