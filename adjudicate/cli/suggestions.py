"""The `issues` commands that rank by likeness."""

import click

from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_project, run_argument
from adjudicate.views.ranking import grouped, similar_hits, suggested


@click.command()
@click.argument("reference", metavar="ATTEMPT")
@json_option
def suggest(reference: str, as_json: bool) -> None:
    """Rank the issues for an attempt, likeliest first.

    \b
    Example:
      adjudicate issues suggest a3f09c
    """
    output.show(open_project().issues.suggest(reference), suggested, as_json)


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
    output.show(
        open_project().issues.similar(reference, run_name, limit=limit), similar_hits, as_json
    )


@click.command()
@run_argument
@json_option
def groups(run_name: str | None, as_json: bool) -> None:
    """Group the hits that are in no issue, largest group first.

    \b
    Example:
      adjudicate issues groups nightly --json
    """
    output.show(open_project().issues.groups(run_name), grouped, as_json)


COMMANDS = [suggest, similar, groups]
