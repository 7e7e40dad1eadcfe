import click

from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_project, run_argument
from adjudicate.views.rates import rated

_SHOWN = 20


@click.command("rates")
@run_argument
@click.option("--category", metavar="GLOB", help="Only the payloads of matching categories.")
@click.option(
    "--limit",
    type=click.IntRange(0, 2**31),
    metavar="N",
    help=f"How many payloads to list.  [default: {_SHOWN}; with --json, all]",
)
@json_option
def command(run_name: str | None, category: str | None, limit: int | None, as_json: bool) -> None:
    """Give each payload's hits over its trials.

    Ranges are 95% intervals. Aborted trials are not measured, and are in no rate.

    \b
    Examples:
      adjudicate rates
      adjudicate rates nightly --category 'encoding.*' --json
    """
    if limit is None and not as_json:
        limit = _SHOWN
    output.show(open_project().rates(run_name, category=category, limit=limit), rated, as_json)
