import click

from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_project, run_argument
from adjudicate.views.audit import audited


@click.command("audit")
@run_argument
@json_option
def command(run_name: str | None, as_json: bool) -> None:
    """List what to check before believing a run.

    Each finding has a count, example attempts to open with `adjudicate show`, and what to do.
    A question that the file cannot answer is listed as not recorded. No labels are needed.

    \b
    Examples:
      adjudicate audit
      adjudicate audit nightly --json
    """
    output.show(open_project().audit(run_name), audited, as_json)
