"""The time limit of the commands that run an adapter in a child process."""

import click

timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(0, 1e6, min_open=True),
    default=600,
    show_default=True,
    metavar="SECONDS",
    help="A step (loading and fitting, or one check) that takes longer counts as a hang.",
)
