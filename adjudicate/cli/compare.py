import click

from adjudicate.cli import output
from adjudicate.cli.common import complete_runs, json_option, open_project
from adjudicate.views.comparison import comparison_view


@click.command("compare")
@click.argument("before", shell_complete=complete_runs)
@click.argument("after", shell_complete=complete_runs)
@json_option
def command(before: str, after: str, as_json: bool) -> None:
    """Compare two runs where they were measured alike.

    Names each difference in configuration. If more than the target differs there is no overall
    trend, and only the categories measured the same way are compared. That is a result, and
    exits 0: in a script, look at `comparable`.

    \b
    Examples:
      adjudicate compare october november
      adjudicate compare october november --json
    """
    output.show(open_project().compare(before, after), comparison_view, as_json)
