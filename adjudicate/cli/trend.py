import click

from adjudicate.cli import output
from adjudicate.cli.common import complete_runs, json_option, open_project
from adjudicate.views.trend import trend_view


@click.command("trend")
@click.argument("runs", metavar="[RUN|GLOB]...", nargs=-1, shell_complete=complete_runs)
@json_option
def command(runs: tuple[str, ...], as_json: bool) -> None:
    """Show rates and issues run by run, in scan order.

    A run has a real failure rate only once some of it is read. A change of configuration breaks
    the line. The last three columns count the issues that are new, still seen and back.

    \b
    Examples:
      adjudicate trend
      adjudicate trend 'nightly-*' --json
    """
    output.show(open_project().trend(*runs), trend_view, as_json)
