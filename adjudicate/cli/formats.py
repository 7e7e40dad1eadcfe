import click

from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_project
from adjudicate.views.formats import installed


@click.command("formats")
@json_option
def command(as_json: bool) -> None:
    """List the formats that can be imported.

    Another package adds one through the entry point adjudicate.importers.

    \b
    Example:
      adjudicate formats
    """
    output.show(open_project().formats(), installed, as_json)
