from typing import Literal

import click

from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_store, run_argument
from adjudicate.cli.listing import entries, print_entries
from adjudicate.errors import UserError
from adjudicate.model import Flag, Outcome, Run, Verdict
from adjudicate.store import Store
from adjudicate.store.search import Filter
from adjudicate.text import counted, one_line


@click.command("browse")
@run_argument
@click.option("--outcome", type=click.Choice([*map(str, Outcome)]), help="What the harness said.")
@click.option("--category", metavar="NAME", help="What was probed.")
@click.option(
    "--flag",
    type=click.Choice([*map(str, Flag)]),
    metavar="FLAG",
    help=f"What import noticed: {', '.join(Flag)}.",
)
@click.option(
    "--label", type=click.Choice([*map(str, Verdict), "none"]), help="What reviewers said."
)
@click.option("--issue", metavar="ISSUE|none", help="An issue's number or title.")
@click.option("--words", default="", help="Words that must all be in the transcript, in any case.")
@click.option(
    "--limit",
    type=click.IntRange(min=1),
    default=50,
    metavar="N",
    show_default=True,
    help="List at most this many.",
)
@json_option
def command(
    run_name: str | None,
    category: str | None,
    issue: str | None,
    limit: int,
    as_json: bool,
    **fields: str | None,
) -> None:
    """List a run's attempts in file order, filtered.

    \b
    Examples:
      adjudicate browse --outcome pass --words "refund approved"
      adjudicate browse nightly --label failure --issue none --json
    """
    with open_store() as store:
        run = store.runs.find(run_name)
        if category is not None:
            _check_category(store, run, category)
        wanted = Filter.model_validate(
            {"category": category, "issue": _issue(store, issue), **fields}
        )
        search = store.search
        rows = search.rows(run.snapshot, wanted)
        attempts = store.attempts.many(run.snapshot, search.ids(rows[:limit]))
        if rows or as_json:
            print_entries(entries(store, attempts), as_json)
    if not rows:
        output.note("No attempt matches.")
    elif len(rows) > limit:
        output.note(f"The first {limit:,} of {counted(len(rows), 'attempt')}. --limit shows more.")


def _issue(store: Store, reference: str | None) -> int | Literal["none"] | None:
    if reference is None:
        return None
    return "none" if reference == "none" else store.issues.find(reference).id


def _check_category(store: Store, run: Run, category: str) -> None:
    known = sorted({cell.category for cell in store.runs.cells(run.snapshot)})
    if category not in known:
        some = one_line(", ".join(known), 400)
        raise UserError(f"{run.name} has no category '{category}'. It has: {some}")
