import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from stppcheck.cli._timeout import timeout_option
from stppcheck.reference_impl.text import named_numbers, one_line

if TYPE_CHECKING:
    from stppcheck.campaign.cell import Cell, Outcome


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--jobs", type=click.IntRange(1), help="Cells at a time.  [default: one a core, up to 4]"
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead.")
@click.option(
    "--wait-for-workers",
    "patience",
    type=click.FloatRange(0, min_open=True),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="Give up if the cluster has no worker for this long.",
)
@timeout_option
def command(
    file: Path, out: Path, jobs: int | None, scheduler: str | None, patience: float, timeout: float
) -> None:
    """Certify, evaluate and compare presets × data sets × seeds.

    Run it again to resume: only cells that are missing, failed or out of date are done.
    This runs the code of every adapter that the file names.
    """
    from stppcheck.campaign.document import read_document
    from stppcheck.campaign.plan import plan
    from stppcheck.campaign.run import conclude, refuse_unwritable, run_here, run_on_cluster
    from stppcheck.comparison.formats import BY_SUFFIX, as_text, write_comparison
    from stppcheck.reference_impl import own_files
    from stppcheck.reference_impl.files import replacing
    from stppcheck.spec.documents import document

    if jobs and scheduler:
        raise click.UsageError("give --jobs or --scheduler, not both")
    cells, asked = plan(file, out), read_document(file)
    jobs = jobs or min(os.cpu_count() or 1, 4)
    tables = {f"comparison{suffix}": name for suffix, name in BY_SUFFIX.items()}

    def earlier(folder: Path) -> list[str]:
        return [each for name in tables for each in own_files.comparison(folder, name)]

    with replacing(out, tables, earlier, "campaign") as new:
        refuse_unwritable(cells)
        if scheduler:
            _say(f"{len(cells)} cells, on the workers of {scheduler}")
            ended = run_on_cluster(cells, timeout, scheduler, patience, _say)
        else:
            _say(f"{len(cells)} cells, {jobs} at a time")
            ended = run_here(cells, timeout, jobs, _say)
        outcomes = {}
        for cell, outcome in ended:
            outcomes[cell.folder] = outcome
            _report(f"[{len(outcomes)}/{len(cells)}]", cell, outcome)
        comparison = conclude(
            cells, outcomes, asked.get("baseline"), int(asked.get("from_index", 1))
        )
        for name, format_name in tables.items():
            write_comparison(comparison, new / name, format_name)
    click.echo(f"Every metric is in {out / 'comparison.html'}\n", err=True)
    headlines = comparison.only(document("comparison.yaml")["headlines"])
    click.echo(as_text(headlines), nl=False)
    raise SystemExit(1 if comparison.left_out else 0)


def _report(count: str, cell: "Cell", outcome: "Outcome") -> None:
    line = f"{count} {cell}: {outcome.status}" + (" (up to date)" if outcome.resumed else "")
    if outcome.status in ("error", "void"):
        where = "see" if outcome.log is None else "the earlier result is kept, unranked, in"
        line += f": {outcome.reason} ({where} {cell.folder})"
    _say(line)
    for each in [*(outcome.log or "").splitlines(), named_numbers(outcome.parameters)]:
        if each:
            _say(f"  {each}")


def _say(line: str) -> None:
    click.echo(one_line(line), err=True)
