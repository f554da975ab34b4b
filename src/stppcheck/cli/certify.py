from pathlib import Path

import click

from stppcheck.cli._reading import reading_options
from stppcheck.cli._timeout import timeout_option
from stppcheck.reference_impl.reading import Reading


@click.command()
@click.option("--adapter", required=True, metavar="NAME", help="The adapter to certify.")
@click.option("--data", metavar="FILE", help="The benchmark's training or test data, to check on.")
@click.option("--train", metavar="FILE", help="Data for the adapter's `fit`.  [default: --data]")
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path))
@click.option("--seed", default=0, show_default=True, help="Of the fit and of the checks.")
@click.option("--effort", type=click.Choice(["quick", "standard", "thorough"]), default="standard")
@click.option("--device", metavar="DEVICE", help="For a Seahorse model, such as cuda.")
@timeout_option
@reading_options
def command(
    adapter: str,
    data: str | None,
    train: str | None,
    out: Path,
    seed: int,
    effort: str,
    device: str | None,
    timeout: float,
    reading: Reading,
) -> None:
    """Check an adapter, and write certificate.json, report.html and badge.svg.

    This runs the adapter's code, with your rights.
    """
    from stppcheck.api.certify import certify
    from stppcheck.conformance.certificate.run import Request
    from stppcheck.conformance.results import Result
    from stppcheck.conformance.summary import table, time_taken
    from stppcheck.report.certificate import headline

    results: list[Result] = []

    def show(result: Result) -> None:
        results.append(result)
        click.echo(table([result])[0])

    click.echo(f"Loading and checking {adapter}", err=True)
    record = certify(
        Request(adapter, data, train, seed, effort, device, reading), out, timeout, show
    )
    for line in time_taken(results):
        click.echo(line)
    for each in results:
        if each.outcome in ("fail", "error", "inconclusive"):
            click.echo(f"\n{each}")
    click.echo("\n" + "\n  ".join(headline(record)))
    click.echo(f"Written to {out}: certificate.json, report.html, badge.svg")
    raise SystemExit(0 if record["certified"] else 1)
