import os
from pathlib import Path

import click

from stppcheck.cli._timeout import timeout_option


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--jobs", type=click.IntRange(1), help="Cells at a time.  [default: one a core, up to 4]"
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
@timeout_option
def command(file: Path, out: Path, jobs: int | None, scheduler: str | None, timeout: float) -> None:
    """Certify, evaluate and compare presets × data sets × seeds.

    Run it again to resume: only cells that are missing, failed or out of date are done.
    This runs the code of every adapter that the file names.
    """
    from stppcheck.campaign.plan import plan
    from stppcheck.campaign.run import conclude, run
    from stppcheck.comparison.formats import BY_SUFFIX, FORMATS, as_text
    from stppcheck.reference_impl.files import write_text
    from stppcheck.reference_impl.text import printable
    from stppcheck.spec.documents import document

    if jobs and scheduler:
        raise click.UsageError("give --jobs or --scheduler, not both")
    cells = plan(file, out)
    jobs = jobs or min(os.cpu_count() or 1, 4)
    where = f"on the workers of {scheduler}" if scheduler else f"{jobs} at a time"
    click.echo(f"{len(cells)} cells, {where}", err=True)
    outcomes = {}
    for cell, outcome in run(cells, timeout, jobs, scheduler):
        outcomes[cell.folder] = outcome
        status = outcome.status + (" (up to date)" if outcome.resumed else "")
        if outcome.status == "error":
            status += f": {outcome.reason} (see {cell.folder})"
        click.echo(printable(f"[{len(outcomes)}/{len(cells)}] {cell}: {status}"), err=True)
    comparison = conclude(cells, outcomes)
    for suffix, name in BY_SUFFIX.items():
        write_text(out / f"comparison{suffix}", FORMATS[name](comparison))
    click.echo(f"Every metric is in {out / 'comparison.html'}\n", err=True)
    headlines = comparison.only(document("comparison.yaml")["headlines"])
    click.echo(as_text(headlines).encode(), nl=False)
    raise SystemExit(1 if comparison.left_out else 0)
