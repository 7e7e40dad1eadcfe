import click

from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_project, run_argument
from adjudicate.views.listing import attempt_table


@click.command("queue")
@run_argument
@click.option("--unread", is_flag=True, help="Only the attempts that you have not labelled.")
@json_option
def command(run_name: str | None, unread: bool, as_json: bool) -> None:
    """List the drawn attempts in reading order.

    Label them in this order: an estimate rests on the labels up to the first gap.

    \b
    Examples:
      adjudicate queue
      adjudicate queue nightly --unread --json
    """
    output.show(open_project().queue(run_name, unread=unread), attempt_table, as_json)
