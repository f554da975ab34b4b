"""stppcheck new"""

from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import click

from stppcheck.spec.errors import InputError


@click.command()
@click.argument("name")
@click.option(
    "--kind",
    type=click.Choice(["spatial", "temporal", "marked", "window"]),
    default="spatial",
    show_default=True,
    help="Events with places; times alone; events with types; or a whole window's likelihood.",
)
def command(name: str, kind: str) -> None:
    """Write NAME.py, a working adapter to edit."""
    from stppcheck.adapters.loader import BUILT_IN
    from stppcheck.reference_impl.files import replacing_file, write_text

    name = name.removesuffix(".py")
    if not name.replace("-", "_").isidentifier():
        raise InputError(f"{name!r} is not a name: use letters, digits and underscores")
    if name in BUILT_IN:
        raise InputError(f"{name!r} is a built-in preset: choose another name")
    path = Path(f"{name}.py")
    template = files("stppcheck.adapters.templates").joinpath(f"{kind}.py").read_text("utf-8")
    with replacing_file(path) as new:
        if find_spec(name):
            raise InputError(f"{path} would hide the module {name}: choose another name")
        write_text(new, template.replace("--adapter NAME", f"--adapter {name}"))
    click.echo(f"Wrote {path}. Check it with: pytest conformance --adapter {name}")
