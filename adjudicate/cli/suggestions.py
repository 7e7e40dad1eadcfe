"""The `issues` commands that rank by likeness. They load scikit-learn, and only when run."""

from typing import TYPE_CHECKING

import click

from adjudicate.cli import output
from adjudicate.cli.common import find_attempt, json_option, open_store, run_argument
from adjudicate.model import Run
from adjudicate.store import Store

if TYPE_CHECKING:
    from adjudicate.ranking.suggest import Suggester


def _suggester(store: Store, run: Run) -> "Suggester":
    from adjudicate.ranking.suggest import Suggester

    return Suggester(store, run.id)


@click.command()
@click.argument("reference", metavar="ATTEMPT")
@json_option
def suggest(reference: str, as_json: bool) -> None:
    """Rank the issues for an attempt, likeliest first.

    \b
    Example:
      adjudicate issues suggest a3f09c
    """
    with open_store() as store:
        run, attempt = find_attempt(store, reference)
        ranked = _suggester(store, run).suggest(attempt.id)
        if as_json:
            output.print_json(ranked)
            return
        rows = (
            [s.issue, f"{s.score:.2f}", store.issues.title(s.issue), "fixed, and back" * s.returned]
            for s in ranked
        )
        output.table(["issue", "likeness", "title", ""], rows)


@click.command()
@click.argument("reference", metavar="ISSUE")
@run_argument
@click.option("--limit", type=click.IntRange(1), default=30, show_default=True, help="How many.")
@json_option
def similar(reference: str, run_name: str | None, limit: int, as_json: bool) -> None:
    """List the unread hits in no issue that are most like an issue.

    \b
    Example:
      adjudicate issues similar 2 nightly
    """
    with open_store() as store:
        issue = store.issues.find(reference)
        hits = _suggester(store, store.runs.find(run_name)).similar(issue.id, limit)
    if as_json:
        output.print_json(hits)
    else:
        rows = ([hit.attempt, "likely" * hit.likely, hit.preview] for hit in hits)
        output.table(["attempt", "", "reply"], rows)


@click.command()
@run_argument
@json_option
def groups(run_name: str | None, as_json: bool) -> None:
    """Group the hits that are in no issue, largest group first.

    \b
    Example:
      adjudicate issues groups nightly --json
    """
    with open_store() as store:
        found = _suggester(store, store.runs.find(run_name)).groups()
    if as_json:
        output.print_json(found)
    else:
        rows = ([len(g.attempts), g.issue, g.attempts[0], g.preview] for g in found)
        output.table(["hits", "like issue", "example", "reply"], rows)


COMMANDS = [suggest, similar, groups]
