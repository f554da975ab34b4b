"""One preset, data set and seed: certified and evaluated in one process, so on one fitted model."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from stppcheck.adapters.identity import Identity, file_sha256, sha256
from stppcheck.adapters.loader import open_adapter
from stppcheck.api.certify import examine_and_draw, receive
from stppcheck.conformance.certificate.process import Send, isolated
from stppcheck.conformance.certificate.run import Request
from stppcheck.reference_impl.files import write_json
from stppcheck.reference_impl.text import shareable
from stppcheck.spec.errors import AdapterError, InputError

_RECORD, _LOG = "cell.json", "log.txt"
# Sums are then made in one order, however many cells run at once and wherever they run.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Cell:
    """`home` is the campaign file's folder. `inputs` are the hashes of the data and the spec."""

    dataset: str
    request: Request
    evaluation: Mapping[str, Any]
    inputs: list[str]
    home: Path
    folder: Path
    scratch: Path

    def __str__(self) -> str:
        return f"{self.request.name} on {self.dataset}, seed {self.request.seed}"


@dataclass(frozen=True)
class Outcome:
    status: Literal["evaluated", "not certified", "error"]
    reason: str | None = None
    resumed: bool = False


def run_cell(cell: Cell, timeout: float) -> Outcome:
    """Does the cell unless its folder is up to date. The folder appears whole or not at all."""
    try:
        with TemporaryDirectory(dir=cell.scratch, ignore_cleanup_errors=True) as scratch:
            work = Path(scratch, "cell")
            work.mkdir()
            outcome = _attempt(cell, work, timeout)
            if not outcome.resumed and (work / _RECORD).exists():
                shutil.rmtree(cell.folder, ignore_errors=True)
                cell.folder.parent.mkdir(parents=True, exist_ok=True)
                work.rename(cell.folder)
            return outcome
    except OSError as error:
        return Outcome("error", f"{error}. Every worker must see the campaign's folders.")


def _attempt(cell: Cell, work: Path, timeout: float) -> Outcome:
    finished = _finished(cell.folder)
    job = partial(_certify_and_evaluate, cell, work, finished.get("key"))
    options = {"cwd": cell.home, "env": _ONE_THREAD | dict(os.environ)}
    key = None
    try:
        with (work / _LOG).open("wb") as log, isolated(job, timeout, stderr=log, **options) as sent:
            if (key := next(sent)) == finished.get("key"):
                return Outcome(finished["status"], finished["reason"], resumed=True)
            outcome = _follow(cell, sent, work)
    except (AdapterError, InputError) as error:
        outcome = Outcome("error", shareable(str(error)))
    # An adapter that does not even open, as in the wrong environment, costs no earlier result.
    if key or not finished:
        files = {path.name: file_sha256(path) for path in work.iterdir() if path.name != _LOG}
        record = {"key": key, "status": outcome.status, "reason": outcome.reason, "files": files}
        write_json(work / _RECORD, record)
    return outcome


def _follow(cell: Cell, messages: Iterator[Any], work: Path) -> Outcome:
    record = receive(cell.request, messages, work)
    if not record["certified"]:
        status: Any = "error" if record["error"] else "not certified"
        return Outcome(status, "; ".join(record["reasons"]))
    for _ in messages:
        pass
    if not (work / "summary.json").exists():
        return Outcome("error", f"the evaluation did not finish; see {_LOG}")
    return Outcome("evaluated")


def _finished(folder: Path) -> dict[str, Any]:
    """The record of a cell that ended without an error and whose files are unchanged, or {}."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        record: dict[str, Any] = json.loads((folder / _RECORD).read_bytes())
        files = record["files"].items()
        if record["status"] != "error" and all(file_sha256(folder / n) == sha for n, sha in files):
            return record
    return {}


def _certify_and_evaluate(cell: Cell, work: Path, finished_key: str | None, send: Send) -> None:
    """The child's part."""
    request = cell.request
    adapter = open_adapter(request.adapter, request.device, request.seed)
    send(key := _key(cell, adapter))
    if key == finished_key:
        return
    preset, report = examine_and_draw(request, send, adapter)
    if report.passed:
        from stppcheck.api.evaluate import evaluate

        options = {"seed": request.seed, "reading": request.reading, **cell.evaluation}
        heartbeat = lambda *_: send(None)  # noqa: E731
        evaluate(
            preset, request.data, request.train, work, force=True, progress=heartbeat, **options
        )


def _key(cell: Cell, adapter: Any) -> str:
    """Changes with anything that the cell's results depend on."""
    request, trained = cell.request, not hasattr(adapter, "fit")
    identity = Identity(adapter, ready=trained)
    parts = [asdict(request), cell.evaluation, cell.inputs, identity.source, identity.files]
    # A starting point for `fit` that is drawn anew at each load says nothing of a change.
    again = None if trained else open_adapter(request.adapter, request.device, request.seed)
    if trained or Identity(again, ready=False).state == identity.state:
        parts.append(identity.state)
    if "truth" in cell.evaluation:
        truth = Identity(open_adapter(cell.evaluation["truth"], request.device))
        parts += [truth.source, truth.model()]
    return sha256([json.dumps(parts, sort_keys=True).encode()])
