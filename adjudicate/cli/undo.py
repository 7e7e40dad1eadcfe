import click

from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_store, reviewer
from adjudicate.errors import UserError


@click.command("undo")
@json_option
def command(as_json: bool) -> None:
    """Take back your last label, comment or merge.

    Run it again to go further back. Other reviewers' actions are never touched.

    \b
    Example:
      adjudicate undo
    """
    with open_store() as store:
        action = store.actions.undo(reviewer())
    if action is None:
        raise UserError(f"{reviewer()} has nothing to undo.")
    subject = f" ({action.attempt})" if action.attempt else ""
    output.result(action, f"Undid the {action.description}{subject}.", as_json)
