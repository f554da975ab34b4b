"""stppcheck new"""

from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

import click

from stppcheck.spec.errors import InputError


@click.command()
@click.argument("name")
def command(name: str) -> None:
    """Write NAME.py, a working adapter to edit."""
    from stppcheck.adapters.loader import BUILT_IN

    name = name.removesuffix(".py")
    if not name.replace("-", "_").isidentifier():
        raise InputError(f"{name!r} is not a name: use letters, digits and underscores")
    if name in BUILT_IN:
        raise InputError(f"{name!r} is a built-in preset: choose another name")
    path = Path(f"{name}.py")
    if path.exists():
        raise InputError(f"{path} already exists, and was left as it is")
    if find_spec(name):
        raise InputError(f"{path} would hide the module {name}: choose another name")
    template = files("stppcheck.adapters").joinpath("template.py").read_text(encoding="utf-8")
    path.write_text(template.replace("--adapter NAME", f"--adapter {name}"), encoding="utf-8")
    click.echo(f"Wrote {path}. Check it with: pytest conformance --adapter {name}")
