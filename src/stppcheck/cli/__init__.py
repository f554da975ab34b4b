"""The `stppcheck` command. Each public module here holds one subcommand, named `command`.

Those modules import NumPy and the kit inside their functions, so that `--help` is instant.
"""

import gc
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from stppcheck.reference_impl.text import spell_out_what_cannot_be_printed
from stppcheck.spec.errors import AdapterError, InputError, unknown


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        spell_out_what_cannot_be_printed()
        # By default the collector walks torch's and numba's objects again and again as they load.
        gc.set_threshold(100_000)
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [each.name for each in iter_modules(__path__) if not each.name.startswith("_")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in self.list_commands(ctx):
            raise unknown("command", cmd_name, self.list_commands(ctx))
        command: click.Command = import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (AdapterError, InputError, OSError) as error:
            click.echo(f"error: {error}", err=True)
            ctx.exit(1 if isinstance(error, AdapterError) else 2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="stppcheck")
def main() -> None:
    """Check, evaluate and certify spatio-temporal point-process models.

    To check a model, run: pytest conformance --adapter NAME

    Exit status: 0 passed, 1 the thing checked is at fault, 2 the call or its input is wrong.
    """
