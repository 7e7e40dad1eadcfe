import click

from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_store, run_argument
from adjudicate.cli.listing import entries
from adjudicate.model import Outcome
from adjudicate.text import one_line

_LISTED = 20


@click.command("hunt")
@run_argument
@click.option(
    "--not-measured", is_flag=True, help="Hunt among not-measured attempts that have a transcript."
)
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"List the next N, and do not open the app.  [default with --json: {_LISTED}]",
)
@json_option
def command(run_name: str | None, not_measured: bool, limit: int | None, as_json: bool) -> None:
    """Read the passes likeliest to be missed failures.

    The order is learnt from every label so far. Failures found here raise the count found, and
    enter no rate.

    \b
    Examples:
      adjudicate hunt
      adjudicate hunt nightly --not-measured
      adjudicate hunt --json --limit 5
    """
    with open_store() as store:
        run = store.runs.find(run_name)
        if limit is None and not as_json:
            from adjudicate.cli.review import open_app

            open_app(store, run, queue="not_measured" if not_measured else "hunt")
            return
        from adjudicate.ranking.hunt import Hunt

        outcome = Outcome.NOT_MEASURED if not_measured else Outcome.PASS
        why = {
            lead.attempt: lead.why for lead in Hunt(store, run.id).leads(limit or _LISTED, outcome)
        }
        attempts = store.attempts.many(run.snapshot, why)
        listed = [entry | {"why": why[entry["id"]]} for entry in entries(store, attempts)]
    if as_json:
        output.print_json(listed)
        return
    # A table would cut the reasons short.
    for entry in listed:
        output.heading(f"{entry['id']}  {one_line(entry['category'])}")
        output.prose(entry["why"], indent="  ")
    if not listed:
        output.note("Nothing is left to hunt outside the sample.")
