"""`stppcheck convert`."""

from pathlib import Path
from typing import Any

import click

from stppcheck.cli._reading import reading_options
from stppcheck.reference_impl.reading import Reading


@click.command()
@click.argument("source", type=Path)
@click.option("--out", required=True, type=Path, metavar="DIR", help="A new or empty folder.")
@click.option("--from", "start", metavar="DATE", help="When the catalogue opens.")
@click.option("--to", "end", metavar="DATE", help="When it closes; events from then on are left.")
@click.option(
    "--split-at",
    multiple=True,
    metavar="DATE",
    help="The start of the test period, which keeps its past. Twice for a validation period too.",
)
@click.option(
    "--region", type=Path, metavar="FILE", help="Keep the events in this GeoJSON polygon."
)
@click.option("--min-magnitude", type=float, metavar="M", help="Keep magnitudes of M or more.")
@click.option("--project", type=click.Choice(["km"]), help="Turn degrees into km, keeping areas.")
@click.option(
    "--window",
    type=float,
    metavar="LENGTH",
    help="Cut into consecutive windows of this length, in days if the source has dates.",
)
@click.option(
    "--split",
    nargs=3,
    type=float,
    metavar="TRAIN VAL TEST",
    help="Each split's share of the sequences, earliest first.  [default: 0.8 0.1 0.1]",
)
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    show_default=True,
    help="The seed of --separate-ties.",
)
@reading_options
def command(source: Path, out: Path, reading: Reading, **cut: Any) -> None:
    """Filter a catalogue, and split it by date or into windows.

    SOURCE is any file of events. DIR gets train.jsonl, val.jsonl, test.jsonl and conversion.json,
    which records how they were made. Where the source's times are numbers, so is each DATE.
    """
    from stppcheck.reference_impl.data.conversion import convert
    from stppcheck.reference_impl.data.selection import Cut

    for line in convert(source, out, Cut(**cut), reading):
        click.echo(line)
