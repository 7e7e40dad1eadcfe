import click

from adjudicate.cli.common import json_option, open_store, reviewer, run_argument
from adjudicate.cli.listing import entries, print_entries
from adjudicate.errors import UserError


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
    with open_store() as store:
        run = store.runs.find(run_name)
        sample = store.samples.current(run)
        if sample is None:
            raise UserError(f"{run.name} has no sample yet. Draw one with: adjudicate sample")
        read = store.labels.verdicts(sample.snapshot, reviewer()) if unread else {}
        ids = [draw.attempt for draw in sample.draws if draw.attempt not in read]
        print_entries(entries(store, store.attempts.many(sample.snapshot, ids)), as_json)
