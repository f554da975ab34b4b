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
def command(
    folders: tuple[str, ...],
    format_name: str | None,
    out: Path | None,
    certificates: tuple[str, ...],
    certified_only: bool,
    metric_ids: tuple[str, ...],
) -> None:
    """Validate evaluations, ours or Seahorse's, and rank what is comparable.

    Exit status 1 means that nothing could be compared. No submitted code is run.
    """
    from stppcheck.comparison.formats import BY_SUFFIX, FORMATS
    from stppcheck.comparison.run import compare
    from stppcheck.reference_impl.files import write_text
    from stppcheck.spec.documents import document
    from stppcheck.spec.errors import unknown

    known = {each["metric"] for each in document("comparison.yaml")["scores"]}
    for each in set(metric_ids) - known:
        raise unknown("ranked metric", each, known)
    comparison = compare(*folders, certificates=certificates, certified_only=certified_only)
    comparison = comparison.only(metric_ids or known)
    text = FORMATS[format_name or BY_SUFFIX.get(out.suffix if out else "", "text")](comparison)
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_text(out, text)
    else:
        click.echo(text.encode(), nl=False)
    if not comparison:
        click.echo("Nothing could be compared.", err=True)
        raise SystemExit(1)
