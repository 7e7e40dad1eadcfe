import click

from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_project
from adjudicate.views.labels import undone


@click.command("undo")
@json_option
def command(as_json: bool) -> None:
    """Take back your last label, comment or merge.

    Run it again to go further back. Other reviewers' actions are never touched.

    \b
    Example:
      adjudicate undo
    """
    output.show(open_project().undo(), undone, as_json)
