"""`stppcheck convert`."""

from pathlib import Path
from typing import Any

import click

from stppcheck.cli._reading import reading_options
from stppcheck.reference_impl.reading import Reading


@click.command()
@click.argument("source", type=Path)
@click.option("--out", required=True, type=Path, metavar="DIR", help="A new or empty folder.")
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
    default=(0.8, 0.1, 0.1),
    show_default=True,
    metavar="TRAIN VAL TEST",
    help="Each split's share of the sequences, earliest first.",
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
    """Cut a catalogue into windows and chronological splits.

    SOURCE is a CSV, TSV, JSONL, JSON or npz file. DIR gets train.jsonl, val.jsonl, test.jsonl
    and conversion.json, which records how they were made.
    """
    from stppcheck.reference_impl.data.conversion import Cut, convert

    for line in convert(source, out, Cut(**cut, separate_ties=reading.separate_ties), reading):
        click.echo(line)
