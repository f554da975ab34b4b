"""stppcheck explain"""

import click


@click.command()
@click.argument("name", metavar="[ID]", required=False)
def command(name: str | None) -> None:
    """Show a requirement, metric, file format or finding. With no ID, list them."""
    from stppcheck.explanations import explain, index

    click.echo(index() if name is None else "\n\n".join(each.text() for each in explain(name)))
