from contextlib import ExitStack
from functools import partial
from pathlib import Path

import click


@click.command()
@click.argument("folders", nargs=-1, required=True, metavar="DIR...", type=click.Path())
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["text", "json", "csv", "markdown", "latex", "html"]),
    help="[default: by the suffix of --out, or else text]",
)
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Write to this file.")
@click.option(
    "--certificates", multiple=True, metavar="DIR", help="Look for certificates here as well."
)
@click.option("--certified-only", is_flag=True, help="Rank only presets whose certificate counts.")
@click.option("--metric", "metric_ids", multiple=True, metavar="ID", help="Show only this metric.")
@click.option(
    "--from-index",
    type=click.IntRange(0),
    default=1,
    metavar="N",
    help="Score each sequence from its event N on, counted from 0. Seahorse's protocol is 20.",
)
@click.option("--baseline", metavar="PRESET", help="Give gains over this.  [default: uniform]")
def command(
    folders: tuple[str, ...],
    format_name: str | None,
    out: Path | None,
    certificates: tuple[str, ...],
    certified_only: bool,
    metric_ids: tuple[str, ...],
    from_index: int,
    baseline: str | None,
) -> None:
    """Validate evaluations, ours or Seahorse's, and rank what is comparable.

    Exit status 1 means that nothing could be compared. No submitted code is run.
    """
    from stppcheck.comparison.formats import BY_SUFFIX, FORMATS, write_comparison
    from stppcheck.comparison.run import compare
    from stppcheck.reference_impl import own_files
    from stppcheck.reference_impl.files import replacing
    from stppcheck.spec.documents import document
    from stppcheck.spec.errors import unknown

    known = {each["metric"] for each in document("comparison.yaml")["scores"]}
    for each in set(metric_ids) - known:
        raise unknown("ranked metric", each, known)
    format_name = format_name or BY_SUFFIX.get(out.suffix.lower() if out else "", "text")
    with ExitStack() as stack:
        if out:
            out = out.resolve() if out.exists() else out
            earlier = partial(own_files.comparison, name=out.name)
            new = stack.enter_context(replacing(out.parent, [out.name], earlier, out.name))
        comparison = compare(
            *folders,
            certificates=certificates,
            certified_only=certified_only,
            from_index=from_index,
            baseline=baseline,
        )
        if metric_ids:
            comparison = comparison.only(metric_ids)
        if out:
            write_comparison(comparison, new / out.name, format_name)
        else:
            text = FORMATS[format_name](comparison)
            # Text is for a terminal, in its encoding. The other formats are UTF-8.
            click.echo(text if format_name == "text" else text.encode(), nl=False)
    if not comparison:
        click.echo("Nothing could be compared.", err=True)
        raise SystemExit(1)
