"""`stppcheck validate`."""

import json
from pathlib import Path

import click

from stppcheck.cli._reading import reading_options
from stppcheck.reference_impl.reading import Reading


@click.command()
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH..."
)
@click.option("--test", metavar="FILE", help="The test data that the results should rest on.")
@click.option("--strict", is_flag=True, help="Let warnings fail too.")
@click.option("--format", "output", type=click.Choice(["text", "json"]), default="text")
@reading_options
@click.pass_context
def command(
    context: click.Context,
    paths: tuple[Path, ...],
    test: str | None,
    strict: bool,
    output: str,
    reading: Reading,
) -> None:
    """Check result files, and recompute their numbers from their rows.

    Each PATH is a file, a result's folder or a tree of many. Nothing in them is run or unpickled.

    Exit status: 0 no errors, 1 errors, 2 a path is missing or holds no result.
    """
    from stppcheck.conformance.validation import validate

    validation = validate(*paths, test=test, strict=strict, reading=reading)
    click.echo(json.dumps(validation.to_json(), indent=2) if output == "json" else validation)
    context.exit(0 if validation else 1)
