"""`stppcheck certify`: the run, and the three files that come of it."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from stppcheck.conformance.certificate.process import Send, isolated
from stppcheck.conformance.certificate.record import Record
from stppcheck.conformance.certificate.run import Request, collect, examine
from stppcheck.conformance.results import Result
from stppcheck.reference_impl import own_files
from stppcheck.reference_impl.files import replacing
from stppcheck.reference_impl.preset import Preset
from stppcheck.report.certificate import write_certificate
from stppcheck.report.plots import Plot
from stppcheck.spec.errors import AdapterError


def certify(
    request: Request, out: Path, timeout: float, on_result: Callable[[Result], None] | None = None
) -> Record:
    """An evaluation's page in the same folder gives way, and becomes `evaluation.html`."""

    def earlier(folder: Path) -> list[str]:
        return own_files.certificate(folder) + own_files.evaluation_pages(folder)

    names = [*own_files.CERTIFICATE, *["evaluation.html"] * len(own_files.evaluation_pages(out))]
    with (
        replacing(out, names, earlier) as new,
        isolated(partial(examine_and_draw, request), timeout) as messages,
    ):
        for page in own_files.evaluation_pages(out):
            shutil.copy2(out / page, new / "evaluation.html")
        return receive(request, messages, new, on_result)


def examine_and_draw(request: Request, send: Send) -> None:
    """The child's part."""
    draw(request, examine(request, send), send)


def draw(request: Request, preset: Preset, send: Send) -> None:
    from stppcheck.report.diagnostics import diagnostics

    send(diagnostics(preset, request.seed))


def receive(
    request: Request,
    messages: Iterator[Any],
    out: Path,
    on_result: Callable[[Result], None] | None = None,
) -> Record:
    """The parent's part. Pictures are no evidence, so the verdict stands without them."""
    record = collect(request, messages, on_result)
    plots: list[Plot] = []
    with suppress(AdapterError):
        plots = next(messages, [])
    write_certificate(out, record, plots)
    return record
