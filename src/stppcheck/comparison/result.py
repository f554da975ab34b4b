"""A valid evaluation as a comparison reads it, whichever release or program wrote it."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from stppcheck.conformance.certificate.standing import Standing
from stppcheck.conformance.validation.arrays import declared
from stppcheck.conformance.validation.checks.sections import table
from stppcheck.conformance.validation.readers import read_json, read_npz
from stppcheck.reference_impl.evaluation.summaries import Columns, columns_of
from stppcheck.spec.contract import Ints
from stppcheck.spec.file_format import file_formats

RAW = "raw"


@dataclass(frozen=True)
class Audit:
    """An NLL may be too low by `flattery`, and off by `error` more, in nats an event."""

    flattery: float = 0.0
    error: float = 0.0
    measured: bool = True


@dataclass(frozen=True)
class Result:
    """Its rows stay on disk until they are scored, and `rows` is a name for the set of them.

    Results that repeat each other have one `run`, the first one's folder, and count as one seed.
    `bar` says why its preset is not ranked at all. The scores of a `convicted` one are not shown.
    """

    folder: Path
    run: Path
    preset: str
    summary: Mapping[str, Any]
    rows: str
    nll_units: str
    standing: Standing
    bar: str | None = None
    convicted: bool = False

    @property
    def origin(self) -> Mapping[str, Any]:
        """The hashes of the adapter and the model. Seahorse records none."""
        return self.summary["provenance"].get("origin") or {}

    @property
    def tier(self) -> str:
        """A preset without a likelihood has at most a sample-KDE NLL, whatever it declares."""
        has_nll = "nll" not in self.summary.get("sections", {}).get("unavailable", ())
        kind = self.summary["adapter"]["nll_kind"]
        is_exact = kind in ("exact", "exact_ode", "numerical_quadrature")
        return "exact" if has_nll and is_exact else "approximate"

    @property
    def dimensions(self) -> int:
        return int(self.summary.get("space", {}).get("dimensions", 2))

    @property
    def forecasts(self) -> str:
        """Equal where likelihoods are densities of the same things, on whatever support."""
        marks = [
            name if _is_interval(declaration) else f"{name} (category)"
            for name, declaration in sorted(self.summary.get("space", {}).get("marks", {}).items())
        ]
        return ", ".join([time_and_place(self.dimensions), *marks])

    def data(self, split: str) -> Mapping[str, Any]:
        """The hashes of the test or training data, if they were recorded."""
        return self.summary.get("data", {}).get(split) or {}

    def audit(self, metric_id: str) -> Audit:
        """Without an audit, all that is known is the bias that a certificate recorded."""
        if not (audit := self.summary.get("audit")):
            return Audit(0.0, self.standing.nll_bias + self.standing.nll_bias_error, False)
        figures = audit.get("parts", {}).get(metric_id, audit)
        bias, error = figures["nll_bias"], figures["nll_bias_error"]
        if bias is None or error is None:
            return Audit(flattery=math.inf, measured=False)
        return Audit(max(-bias, 0.0), error)


def time_and_place(dimensions: int) -> str:
    return {0: "time", 2: "time, place"}.get(dimensions, f"time, {dimensions}-D place")


def _is_interval(declaration: Any) -> bool:
    return isinstance(declaration, list) and not isinstance(declaration[0], str)


def name_of_rows(sequence: Ints, target: Ints) -> str:
    """A name for these targets, which others do not share."""
    keys = np.column_stack([sequence, target]).astype("<i8")
    return f"{len(keys):,} rows ({hashlib.sha256(keys.tobytes()).hexdigest()[:8]})"


def read_contexts(folder: Path, *names: str) -> Columns:
    """Those of the named arrays that a valid result has."""
    spec = file_formats()["per-context"]
    path = folder / spec.file
    columns = dict(declared(read_npz(path, set(names)), spec.arrays))
    if {"nll_time", "nll_place"} & (set(names) - columns.keys()):
        old = {"nll_time", "nll_v1", "d_lambda", "log_lambda", "log_lambda_ground", "log_ps"}
        columns |= _parts_in_version_1(declared(read_npz(path, old), spec.arrays))
    return {name: columns[name] for name in names if name in columns}


def _parts_in_version_1(rows: Columns) -> Columns:
    """Version 1 and Seahorse store the terms of the NLL, and not its parts."""
    if "nll_time" in rows or "d_lambda" not in rows:
        return {}
    blank = np.full_like(rows["d_lambda"], np.nan)
    log_place = rows.get("log_ps", blank)
    with np.errstate(invalid="ignore"):
        log_ground = rows.get("log_lambda_ground", blank)
        if np.isnan(log_ground).all():
            log_ground = rows.get("log_lambda", blank) - log_place
        return {"nll_time": rows["d_lambda"] - log_ground, "nll_place": -log_place}


def read_rollouts(result: Result) -> Columns:
    """One row a start, whose target is the first event that is drawn."""
    path = result.folder / file_formats()["rollout-rows"].file
    if "rollout" not in result.summary or not path.exists():
        return {}
    rows = table(sorted(read_json(path), key=itemgetter("seq", "k0")), "rollout", "seq")
    return {**rows, "target": rows["k0"] + 1} if "k0" in rows else {}


def read_windows(result: Result) -> Columns:
    """One row a window, scaled so that the mean of `nll` is per event."""
    windows = result.summary.get("window", {}).get("per_sequence", [])
    rows = columns_of([{key: row[key] for key in ("seq", "n_events", "nll")} for row in windows])
    if not rows or not rows["n_events"].any():
        return {}
    # JSON has no infinity: a null is a window that the model gave no chance.
    return rows | {"nll": np.nan_to_num(rows["nll"], nan=np.inf) / rows["n_events"].mean()}
