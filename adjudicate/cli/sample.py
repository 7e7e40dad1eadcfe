import functools
from collections.abc import Callable
from typing import Any, get_args

import click

from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_store, run_argument
from adjudicate.model import Design, Outcome, Run, Sample, Stratifier
from adjudicate.review.sampling import ALL, DEFAULT_READS, Request, ensure_sample, population
from adjudicate.text import counted


class _Reads(click.ParamType[int]):
    name = "N|all"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        text = str(value).lower()
        if text == "all":
            return ALL
        if not text.isdecimal():
            self.fail(f"{value!r} is neither a whole number nor 'all'.", param, ctx)
        return min(int(text), ALL)


def _reads_option(side: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    text = f"How many {side} to read in all.  [default: {DEFAULT_READS}]"
    return click.option(f"--{side}", type=_Reads(), metavar="N|all", help=text)


_OPTIONS = (
    _reads_option("hits"),
    _reads_option("passes"),
    click.option(
        "--seed",
        type=click.IntRange(-(2**63), 2**63 - 1),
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
    def with_request(
        *,
        hits: int | None,
        passes: int | None,
        seed: int | None,
        focus: tuple[str, ...],
        equal: bool,
        by: Stratifier | None,
        new: bool,
        **others: Any,
    ) -> None:
        if focus and equal:
            raise click.UsageError("--focus and --equal are different designs. Choose one.")
        design = None
        if focus or equal or by:
            design = Design(focus=sorted(set(focus)), equal=not focus, by=by or "category")
        command(request=Request(hits, passes, seed, design, new), **others)

    decorated: Callable[..., None] = with_request
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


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
    from adjudicate.analysis.estimates.reading import Reading
    from adjudicate.analysis.estimates.summary import method
    from adjudicate.views import phrases

    with open_store() as store:
        run = store.runs.find(run_name)
        before = store.samples.current(run)
        sample = ensure_sample(store, run, request)
        described = method(store, run, sample, Reading(store, run, sample))
    plan = sample.plans[-1]
    change = _change(before, sample)
    if _fewer(request.hits, plan.hits) or _fewer(request.passes, plan.passes):
        output.warn("a sample never shrinks. To draw a smaller one, add --new.")
    if drift := phrases.drift(sample.drift):
        output.warn(f"since the draw, {drift}. To cover them, add --new.")
    if as_json:
        counts = {"run": run.name, "change": change, "hits": plan.hits, "passes": plan.passes}
        output.print_json(counts | dict(described))
        return
    output.prose(_sentence(run, sample, change))
    output.prose(f"Method: {phrases.method(described)}.")
    if sample.design != Design():
        rows = sorted((t.outcome, t.name, t.size, t.drawn) for t in described.tiers)
        output.table(("side", "tier", "attempts", "drawn"), rows)
    if sample.draws:
        output.note("Read it with `adjudicate review`, or list it with `adjudicate queue`.")


def _change(before: Sample | None, sample: Sample) -> str:
    if before is None or before.id != sample.id:
        return "new"
    return "topped_up" if sample.top_ups > before.top_ups else "unchanged"


def _fewer(asked: int | None, drawn: int) -> bool:
    return asked is not None and asked < drawn


def _sentence(run: Run, sample: Sample, change: str) -> str:
    verb = {"new": "Drew", "topped_up": "Topped up to", "unchanged": "Already drawn:"}[change]
    plan = sample.plans[-1]
    return (
        f"{verb} {plan.hits:,} of {counted(population(sample, Outcome.HIT), 'hit')} and "
        f"{plan.passes:,} of {counted(population(sample, Outcome.PASS), 'pass')} from {run.name}."
    )
