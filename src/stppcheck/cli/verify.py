from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

import click

from stppcheck.cli._timeout import timeout_option


@click.command()
@click.argument("certificate", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--rerun", is_flag=True, help="Repeat the run and compare. This runs the adapter's code."
)
@click.option("--adapter", metavar="NAME", help="For --rerun: where the adapter is now.")
@click.option("--data", metavar="FILE", help="For --rerun: where the data is now.")
@click.option("--train", metavar="FILE", help="For --rerun: where the training data is now.")
@click.option("--device", metavar="DEVICE", help="For --rerun: the device to use.")
@timeout_option
def command(certificate: Path, rerun: bool, timeout: float, **places: str | None) -> None:
    """Check that a certificate is intact and that it certifies.

    A hash shows integrity, not authorship: only --rerun shows that the outcomes are true, and it
    executes the submitter's code. Without --rerun nothing is executed.
    """
    from stppcheck.conformance.certificate.record import FILE, spec_sha256
    from stppcheck.conformance.certificate.verify import read
    from stppcheck.report.certificate import headline
    from stppcheck.spec.errors import InputError

    moved = {name: place for name, place in places.items() if place}
    if moved and not rerun:
        raise click.UsageError(f"--{next(iter(moved))} is used only with --rerun")
    if certificate.is_dir() and not (certificate := certificate / FILE).exists():
        raise InputError(f"{certificate}: no such file")
    record, found = read(certificate)
    if found:
        _refuse(f"{certificate} FAILS verification", found)
    _show(f"{certificate} is intact. That shows integrity, not who made it.", [])
    if record["spec"]["sha256"] != spec_sha256():
        _show(f"It was made under another revision of the spec, {record['spec']['version']}.", [])
    if rerun:
        _rerun(record, moved, timeout)
    verdict, *remarks = headline(record)
    _show(verdict, remarks)
    raise SystemExit(0 if record["certified"] else 1)


def _rerun(record: dict[str, Any], moved: dict[str, Any], timeout: float) -> None:
    from functools import partial

    from stppcheck.conformance.certificate.process import isolated
    from stppcheck.conformance.certificate.run import Request, collect, examine
    from stppcheck.conformance.certificate.verify import can_tell_the_model, differences

    request = replace(Request.recorded(record["run"]), **moved)
    _show(f"Running the code of {request.adapter} again.", [])
    with isolated(partial(examine, request), timeout) as messages:
        again = collect(request, messages)
    if found := differences(record, again):
        _refuse("The re-run DIFFERS", found)
    if can_tell_the_model(record):
        _show("The re-run has the same hashes and outcomes.", [])
    else:
        unknown = "The record's hashes of the adapter and the model cannot be made again."
        _show("The re-run has the same data and outcomes.", [unknown])


def _show(line: str, remarks: list[str]) -> None:
    from stppcheck.reference_impl.text import one_line

    click.echo("\n  ".join(map(one_line, [line, *remarks])))


def _refuse(line: str, reasons: list[str]) -> NoReturn:
    _show(line, reasons[:20])
    raise SystemExit(1)
