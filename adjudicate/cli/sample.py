import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any, get_args

import click

from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_project, run_argument
from adjudicate.model import Stratifier
from adjudicate.model.sample import DEFAULT_READS, Request
from adjudicate.views.sample import sample_view

_OPTIONS = (
    *(
        click.option(
            f"--{side}",
            type=lambda text: int(text) if text.isdecimal() else text.lower(),
            metavar="N|all",
            help=f"How many {side} to read in all.  [default: {DEFAULT_READS}]",
        )
        for side in ("hits", "passes")
    ),
    click.option(
        "--seed",
        type=int,
        metavar="N",
        help="The same seed gives the same sample.  [default: 1, then the next unused]",
    ),
    click.option(
        "--focus",
        metavar="GLOB",
        multiple=True,
        help="Give two thirds of the reads to matching categories or severities. Repeatable.",
    ),
    click.option("--equal", is_flag=True, help="Give every category as many reads as the next."),
    click.option(
        "--by",
        type=click.Choice(get_args(Stratifier)),
        help="The field that --focus or --equal goes by. Alone, it implies --equal.",
    ),
    click.option("--new", is_flag=True, help="Draw another sample. Labels are kept."),
)


def sample_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of `sample` to a command, which gets them as one `request`."""

    @functools.wraps(command)
    def with_request(**options: Any) -> None:
        request = Request(**{field.name: options.pop(field.name) for field in fields(Request)})
        command(request=request, **options)

    return functools.reduce(lambda inner, option: option(inner), reversed(_OPTIONS), with_request)


@click.command("sample")
@run_argument
@sample_options
@json_option
def command(run_name: str | None, request: Request, as_json: bool) -> None:
    """Draw or top up a sample of hits and passes.

    A run keeps its sample: asking for more extends the same reading order, and only --new draws
    another. --focus and --equal are weighted for, at the cost of wider intervals.

    \b
    Examples:
      adjudicate sample
      adjudicate sample nightly --hits all --passes 100
      adjudicate sample --new --focus 'pii*' --focus critical
    """
    output.show(open_project().sample(run_name, **vars(request)), sample_view, as_json)
