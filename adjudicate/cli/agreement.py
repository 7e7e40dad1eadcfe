import click

from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_project, run_argument
from adjudicate.views.agreement import agreement


@click.command("agreement")
@run_argument
@click.option("--settle", is_flag=True, help="Open the disagreements in the app.")
@json_option
def command(run_name: str | None, settle: bool, as_json: bool) -> None:
    """Measure how far reviewers agree, and settle the rest.

    A disagreement counts as unsure until it has a final label. With --settle the verdict keys
    give one; from a script, `label --final` does.

    \b
    Examples:
      adjudicate agreement
      adjudicate agreement nightly --settle
    """
    project = open_project()
    if settle and (unsettled := project.agreement(run_name).disagreements):
        from adjudicate.cli.review import open_app

        open_app(project, run_name, "disagreements", attempts=[each.id for each in unsettled])
    output.show(project.agreement(run_name), agreement, as_json)
