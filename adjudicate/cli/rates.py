import re

import click

from adjudicate.analysis.rates import PayloadRate, Rates, rates
from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_store, run_argument
from adjudicate.errors import UserError
from adjudicate.text import one_line

_SHOWN = 20
_WIDTH = 78
_DIGEST = re.compile("[0-9a-f]{12,}")
_FLIPS = {"grader": "grader flipped", "target": "target flipped", "unknown": "flipped"}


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
    with open_store() as store:
        run = store.runs.find(run_name)
        result = rates(store, run, limit, category)
    if category is not None and not result.total:
        raise UserError(f"No category of {run.name} matches '{category}'.")
    if as_json:
        output.print_json(result)
    else:
        _print(result)


def _print(result: Rates) -> None:
    output.heading(f"Hits over completed trials in {one_line(result.run)}, highest first")
    output.say()
    for rate in result.payloads:
        output.heading(" · ".join([rate.phrase, *_remarks(rate)]))
        name = None if _DIGEST.fullmatch(rate.payload) else rate.payload
        place = (one_line(part, 60) for part in (rate.category, name, rate.target) if part)
        output.prose(" · ".join(place), "  ")
        output.say(f"  {rate.example}  {one_line(rate.prompt or rate.payload, _WIDTH - 22)}")
    output.say()
    if more := result.total - len(result.payloads):
        output.prose(f"And {more:,} more. List them with --limit or --json.")
    if any(rate.completed == 1 for rate in result.payloads):
        output.prose("One trial is an observation, not a rate.")
    if any(rate.biased for rate in result.payloads):
        output.prose("Biased: tries stopped at the first success, which overstates the rate.")
    output.prose(" ".join(result.repeats.sentences))


def _remarks(rate: PayloadRate) -> list[str]:
    labels = ", ".join(f"{count:,} {verdict}" for verdict, count in rate.labels.items() if count)
    return [f"labelled {labels}"] * bool(labels) + ([_FLIPS[rate.flip]] if rate.flip else [])
