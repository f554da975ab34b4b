"""One preset, data set and seed: certified and evaluated in one process, so on one fitted model."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Literal

from stppcheck.adapters.loader import open_adapter
from stppcheck.adapters.local_files import file_sha256, sha256, watching
from stppcheck.api.certify import draw, receive
from stppcheck.api.evaluate import evaluate, write_evaluation
from stppcheck.campaign.resuming import basis, still_holds
from stppcheck.conformance.certificate.process import Send, isolated
from stppcheck.conformance.certificate.run import Request, check, prepare
from stppcheck.reference_impl import own_files
from stppcheck.reference_impl.evaluation.result import Evaluation, file_names
from stppcheck.reference_impl.evaluation.settings import Settings
from stppcheck.reference_impl.files import replacing, replacing_file, write_json
from stppcheck.reference_impl.text import shareable
from stppcheck.spec.errors import AdapterError, InputError

_RECORD, _LOG, _PAGE = own_files.CELL, "log.txt", "evaluation.html"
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

    def __str__(self) -> str:
        return f"{self.request.name} on {self.dataset}, seed {self.request.seed}"

    @property
    def key(self) -> str:
        """Changes with anything in the campaign's file or data that the results depend on."""
        parts = [asdict(self.request), self.evaluation, self.inputs]
        return sha256([json.dumps(parts, sort_keys=True).encode()])

    def writing(self) -> AbstractContextManager[Path]:
        shown: Any = {key: self.evaluation.get(key) for key in ("profile", "sections")}
        names = [_RECORD, _LOG, _PAGE, *own_files.CERTIFICATE, *file_names(Settings(**shown))]
        return replacing(self.folder, names, _own_files)


@dataclass(frozen=True)
class Outcome:
    """`log` is the end of what a cell printed, if it met an error and its folder was kept."""

    status: Literal["evaluated", "void", "not certified", "error"]
    reason: str | None = None
    parameters: Mapping[str, float] = field(default_factory=dict)
    resumed: bool = False
    log: str | None = None


def run_cell(cell: Cell, timeout: float) -> Outcome:
    """Does the cell unless its folder is up to date. An error costs no finished result."""
    if not cell.home.is_dir():
        return Outcome("error", f"{cell.home} is missing. Every worker must see these folders.")
    with cell.writing() as new, TemporaryFile() as log:
        finished = _finished(cell.folder)
        earlier = finished.get("basis") if finished.get("key") == cell.key else None
        outcome, made_from = _attempt(cell, earlier, new, log, timeout)
        log.seek(0)
        if outcome is None:
            _record_later_error(cell.folder, finished, None)
            return Outcome(finished["status"], finished["reason"], finished["parameters"], True)
        if outcome.status == "error" and finished:
            for each in list(new.iterdir()):
                each.unlink()
            _record_later_error(cell.folder, finished, outcome.reason)
            return Outcome("error", outcome.reason, log=log.read()[-2000:].decode(errors="replace"))
        record = {
            "key": cell.key,
            **{name: getattr(outcome, name) for name in ("status", "reason", "parameters")},
            "files": {x.name: file_sha256(x) for x in new.iterdir() if x.suffix != ".pdf"},
            "basis": made_from,
        }
        write_json(new / _RECORD, record)
        with (new / _LOG).open("wb") as file:
            shutil.copyfileobj(log, file)
        return outcome


def _record_later_error(folder: Path, record: Mapping[str, Any], reason: str | None) -> None:
    """A result that outlives an error may be of another model, so `compare` must know of it."""
    if record.get("later_error") != reason:
        with replacing_file(folder / _RECORD, lambda _: True) as new:
            write_json(new, {**record, "later_error": reason})


def _attempt(
    cell: Cell, earlier: Any, new: Path, log: IO[bytes], timeout: float
) -> tuple[Outcome | None, Any]:
    """The outcome and its basis. There is none if the `earlier` basis still holds."""
    job = partial(_certify_and_evaluate, cell, earlier)
    options = {"cwd": cell.home, "env": _ONE_THREAD | dict(os.environ)}
    try:
        with isolated(job, timeout, stderr=log, **options) as sent:
            return (None, None) if next(sent) else _follow(cell, sent, new)
    except (AdapterError, InputError) as error:
        return Outcome("error", shareable(str(error))), None


def _follow(cell: Cell, messages: Iterator[Any], new: Path) -> tuple[Outcome, Any]:
    record = receive(cell.request, messages, new)
    if record["error"]:
        return Outcome("error", "; ".join(record["reasons"])), None
    result: Evaluation | None
    result, made_from = next(filter(None, messages), (None, None))
    if not record["certified"]:
        return Outcome("not certified", "; ".join(record["reasons"])), made_from
    if result is None:
        return Outcome("error", f"the evaluation did not finish; see {_LOG}"), None
    write_evaluation(result, new, _PAGE)
    void, parameters = result.summary.get("void"), result.summary["parameters"]
    return Outcome("void" if void else "evaluated", void, parameters), made_from


def _record(folder: Path) -> dict[str, Any]:
    record = own_files.json_object(folder / _RECORD)
    is_own = record.keys() >= {"key", "status", "reason"} and isinstance(record.get("files"), dict)
    return record if is_own else {}


def _own_files(folder: Path) -> list[str]:
    names = own_files.certificate(folder) + own_files.evaluation(folder)
    if record := _record(folder):
        names += [_RECORD, _LOG, *(Path(name).name for name in record["files"])]
    return list(dict.fromkeys(names))


def _finished(folder: Path) -> dict[str, Any]:
    """The record of a cell that ended without an error and whose files are unchanged, or {}."""
    record = _record(folder)
    with suppress(OSError):
        files = record.get("files", {}).items()
        if record.get("status") != "error" and all(file_sha256(folder / n) == x for n, x in files):
            return record
    return {}


def _certify_and_evaluate(cell: Cell, earlier: Any, send: Send) -> None:
    """The child's part. It writes nothing."""
    request, result = cell.request, None
    splits = request.splits()
    with watching() as opened:
        adapter = open_adapter(request.adapter, request.device, request.seed)
        send(is_current := bool(earlier) and still_holds(earlier, request, splits, adapter, opened))
        if is_current:
            return
        scored = splits["data"][: cell.evaluation.get("max_seqs")]
        preset = prepare(request, splits, opened, adapter, scored)
        passed = check(request, splits, preset, send)
        draw(request, preset, send)
        if passed:
            options = {"seed": request.seed, "reading": request.reading, **cell.evaluation}
            heartbeat = lambda *_: send(None)  # noqa: E731
            result = evaluate(
                preset,
                request.data,
                request.train,
                device=request.device,
                progress=heartbeat,
                **options,
            )
        send((result, basis(request, preset, opened)))
