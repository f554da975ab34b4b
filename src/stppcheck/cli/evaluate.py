"""`stppcheck evaluate`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from stppcheck.cli._progress import shown
from stppcheck.cli._reading import reading_options
from stppcheck.reference_impl.text import bias_text, named_numbers
from stppcheck.spec.errors import InputError

if TYPE_CHECKING:
    from stppcheck.reference_impl.evaluation.result import Evaluation


@click.command(short_help="Score a model on test data.")
@click.option("--adapter", metavar="NAME", help="The model, named as for pytest conformance.")
@click.option(
    "--run",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    help="A Seahorse run: short for --adapter seahorse:DIR.",
)
@click.option("--test", metavar="FILE", required=True, help="The events to score.")
@click.option("--train", metavar="FILE", help="Sets c, and fits an adapter that has fit.")
@click.option("--out", metavar="DIR", required=True, help="The folder for the result.")
@click.option("--force", is_flag=True, help="Replace an earlier result in that folder.")
@click.option(
    "--profile",
    "--metric-profile",
    metavar="NAME",
    help="Report core, nll, predictive, generative, autoregressive, surface or full.",
)
@click.option("--metrics", metavar="A,B", multiple=True, help="Only these metrics of the profile.")
@click.option(
    "--sections",
    metavar="A,B",
    multiple=True,
    help="Of nll, window, marks, temporal, samples, intensity, rollout and calibration.",
)
@click.option("--truth", metavar="NAME", help="An adapter for the process behind the data.")
@click.option("--gt-params", metavar="FILE", help="The truth, as travelling-wave parameters.")
@click.option("--seed", type=int, help="For every draw, and for fit. By default 0.")
@click.option("--c", "--threshold", "c", type=float, help="The wait at which the CRPS is censored.")
@click.option("--K", "K", type=int, help="Draws for each context.")
@click.option("--K-flow", "K_flow", type=int, help="The same, if the model is a flow.")
@click.option("--ctx-stride", type=int, help="Draw for every N-th context only.")
@click.option("--ctx-stride-flow", type=int, help="The same, if the model is a flow.")
@click.option("--tau-grid-n", type=int, help="Take the CRPS on a fixed grid of this many nodes.")
@click.option("--roll-M", "roll_M", type=int, help="Paths from each rollout start.")
@click.option("--roll-H", "roll_H", type=int, help="Events in each path.")
@click.option("--roll-stride", type=int, help="Events between rollout starts.")
@click.option("--max-seqs", type=int, help="Score only the first N test sequences.")
@click.option("--device", help="The torch device for a Seahorse model.")
@click.argument("more", nargs=-1, metavar="")
@reading_options
def command(
    adapter: str | None, run: str | None, out: str, more: tuple[str, ...], **options: Any
) -> None:
    """Score a model on test data: likelihood, calibration, proper scores and rollouts.

    Whatever the adapter cannot give is listed with the reason. `stppcheck explain` defines each
    metric.
    """
    if (adapter is None) == (run is None):
        raise InputError("name the model with one of --adapter and --run")
    if more and not options["sections"]:
        raise InputError(f"unexpected argument {more[0]!r}")
    options["sections"] += more  # as in `--sections nll temporal`
    from stppcheck.api.evaluate import evaluate

    options |= {name: options[name] or None for name in ("sections", "metrics")}
    with shown() as progress:
        result = evaluate(adapter or f"seahorse:{run}", out=out, progress=progress, **options)
    _print(result, Path(out))
    if reason := result.summary.get("void"):
        click.secho(f"\nVOID: {reason}", fg="red", bold=True)
        click.echo("These scores are not those of a likelihood, and are never ranked.")
        raise SystemExit(1)


def _print(result: "Evaluation", out: Path) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from stppcheck.reference_impl.evaluation.headlines import headlines

    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 200
    numbers = (Column(name, justify="right", no_wrap=True) for name in ("value", "n"))
    name = result.summary["provenance"]["preset"]
    table = Table(Column(name, overflow="fold"), *numbers, "", box=None)
    beside = _beside_the_score(result.summary)
    for label, value, n, remark in headlines(result):
        text = "-" if value is None or math.isnan(value) else f"{value:.6g}"
        table.add_row(label, text, "" if n is None else f"{n:,}", "\n".join([remark, *beside]))
        beside = []
    console.print(table)
    if parameters := result.summary["parameters"]:
        console.print(f"Parameters: {named_numbers(parameters)}", soft_wrap=True)
    reasons: dict[str, list[str]] = {}
    for name, reason in result.summary["sections"]["unavailable"].items():
        reasons.setdefault(reason, []).append(name)
    for reason, names in reasons.items():
        listed = ", ".join(names if len(names) < 6 else [*names[:4], f"and {len(names) - 4} more"])
        console.print(f"Not computed: {listed} ({reason}).", soft_wrap=True)
    for note in (*result.summary["notes"], *result.slow_methods, f"Written to {out}"):
        console.print(note, soft_wrap=True)


def _beside_the_score(summary: dict[str, Any]) -> list[str]:
    """What must be read with the first score, which is the NLL if there is one."""
    from stppcheck.api.evaluate import NOT_FITTED

    remarks = ["VOID: see below" if summary.get("void") else None]
    if (audit := summary.get("audit")) and audit["nll_bias"] is not None:
        remarks.append(f"NLL bias {bias_text(audit['nll_bias'], audit['nll_bias_error'])}")
    return list(filter(None, [*remarks, NOT_FITTED.get(summary["fitted_on"])]))
