import shutil
import textwrap

import click

from adjudicate.analysis.estimates import bounds
from adjudicate.analysis.estimates.bounds import Bound, Gate, ReadsNeeded
from adjudicate.analysis.estimates.reading import Reading
from adjudicate.analysis.estimates.summary import CategoryRow, Summary, summarise
from adjudicate.cli import output
from adjudicate.cli.common import json_option, open_store, run_argument
from adjudicate.model import Cause
from adjudicate.text import counted, listed, one_line, visible
from adjudicate.views import phrases

_LABEL_WIDTH = 16
_WIDEST = 100
_CATEGORY_WIDTH = 24


def _share(_: click.Context, __: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise click.BadParameter(f"{value:g} is not a share from 0 to 1. For 80%, write 0.8.")
    return value


@click.command("summary")
@run_argument
@click.option(
    "--min-precision",
    type=float,
    callback=_share,
    metavar="SHARE",
    help="Exit 1 unless the lower limit of precision is at least this.",
)
@click.option(
    "--max-missed",
    type=click.IntRange(0, 2**53),
    metavar="N",
    help="Exit 1 unless the upper limit of missed failures is at most this.",
)
@click.option(
    "--reach-precision",
    type=float,
    callback=_share,
    metavar="SHARE",
    help="Say how many more hits to read to show this precision.",
)
@click.option(
    "--reach-missed",
    type=click.IntRange(0, 2**53),
    metavar="N",
    help="Say how many more passes to read to show at most this many missed.",
)
@json_option
def command(
    run_name: str | None,
    min_precision: float | None,
    max_missed: int | None,
    reach_precision: float | None,
    reach_missed: int | None,
    as_json: bool,
) -> None:
    """Estimate the grader's precision and missed failures.

    Brackets hold 95% intervals. The two gates tighten with each top-up, and refuse (exit 2) a
    sample that is not wholly read or whose run has changed since the draw.

    \b
    Examples:
      adjudicate summary
      adjudicate summary --reach-missed 200
      adjudicate summary nightly --min-precision 0.7 --max-missed 500 --json
    """
    with open_store() as store:
        run = store.runs.find(run_name)
        summary = summarise(store, run)
        sample = store.samples.current(run)
        reading = Reading(store, run, sample)
    gates = [bounds.gate(sample, reading, each) for each in _bounds(min_precision, max_missed)]
    needs = [bounds.reads_needed(reading, each) for each in _bounds(reach_precision, reach_missed)]
    if as_json:
        output.print_json(dict(summary) | {"gates": gates, "reads_needed": needs})
    else:
        _print_figures(summary)
        _print_categories(summary)
        _print_bounds(needs, gates)
    if not all(gate.passed for gate in gates):
        click.get_current_context().exit(1)


def _bounds(precision: float | None, missed: int | None) -> list[Bound]:
    named: dict[bounds.Figure, float | None] = {"precision": precision, "missed": missed}
    return [Bound(figure, value) for figure, value in named.items() if value is not None]


def _line(label: str, text: str) -> None:
    wrapped = textwrap.fill(
        visible(text),
        min(max(shutil.get_terminal_size().columns, 40), _WIDEST),
        initial_indent=label.ljust(_LABEL_WIDTH),
        subsequent_indent=" " * _LABEL_WIDTH,
        break_long_words=False,
        break_on_hyphens=False,
    )
    output.say(wrapped)


def _print_figures(summary: Summary) -> None:
    title = [one_line(summary.run), summary.harness, f"fingerprint {summary.fingerprint}"]
    output.heading(" · ".join(title + ["interim"] * summary.interim))
    output.say()
    _line(
        "Attempts",
        f"{summary.attempts:,} = {counted(summary.hits, 'hit')} + "
        f"{counted(summary.passes, 'pass')} + {summary.not_measured:,} not measured",
    )
    if summary.not_measured:
        _line("Not measured", phrases.causes(summary.not_measured_by_cause))
    if summary.decided_by:
        partial = Cause.NEVER_GRADED in summary.not_measured_by_cause
        caution = ", which left attempts ungraded. Those it graded may not stand for the run."
        _line("Decided by", summary.decided_by + caution * partial)
    _line("Sample", _progress(summary))
    if drift := phrases.drift(summary.since_draw):
        advice = "No estimate covers that. Draw again with `adjudicate sample --new`."
        _line("Since the draw", f"{drift}. {advice}")
    output.say()
    _line("Precision", phrases.precision(summary.precision))
    _line("Missed", phrases.missed(summary.missed))
    _line("Recall", phrases.recall(summary))
    _line("Real failures", phrases.failure_rate(summary))
    if summary.headline:
        _line("Harness said", phrases.headline(summary.headline))
    output.say()
    issues = f"{summary.confirmed_issues:,} confirmed"
    if summary.issue_yield:
        read = counted(summary.precision.read, "hit")
        issues += f", a yield of {summary.issue_yield:.2f} on {read} read"
    _line("Issues", issues)
    if summary.failures_found:
        _line(
            "Failures found",
            f"{summary.failures_found:,}: {summary.failures_outside_sample:,} outside the sample, "
            f"{summary.failures_without_issue:,} in no issue yet",
        )


def _progress(summary: Summary) -> str:
    if summary.sample is None:
        return "none yet. Draw and read one with `adjudicate review`."
    read = f"{summary.read:,} of {summary.drawn:,} read"
    if skipped := summary.precision.skipped + summary.missed.skipped:
        read += f", {skipped:,} skipped"
    return f"{read}; {phrases.method(summary.sample)}"


def _print_categories(summary: Summary) -> None:
    if unread := summary.unread_categories:
        names = listed(one_line(name, 60) for name in unread)
        total = counted(len(summary.categories), "category", "categories")
        _line("Nobody read", f"{len(unread):,} of {total}: {names}")
    if rows := [_row(row) for row in summary.categories if row.labelled]:
        output.say()
        output.table(("category", "hits", "real", "precision", "passes", "real", "missed"), rows)
    if summary.failures_found or summary.read:
        output.say()
        output.say("Ranges are 95% intervals. `real` is failures over reads, in the sample alone.")


def _row(row: CategoryRow) -> tuple[object, ...]:
    hits, passes = row.precision, row.missed
    precision = missed = None
    if hits.low is not None and hits.high is not None:
        span = f"{phrases.percent_range(hits.low, hits.high)}%"
        precision = phrases.percent(hits.low) if hits.exact else span
    if passes.population and passes.low is not None and passes.high is not None:
        span = f"{phrases.rounded_down(passes.low)}–{phrases.rounded_up(passes.high)}"
        missed = phrases.amount(passes) if passes.exact else span
    return (
        _shortened(row.category),
        row.hits,
        f"{hits.confirmed}/{hits.decided}" if precision else None,
        precision,
        row.passes,
        f"{passes.found}/{passes.decided}" if missed else None,
        missed,
    )


def _shortened(category: str) -> str:
    """Probe names often differ only at the end, so the cut is in the middle."""
    name = one_line(category)
    if len(name) <= _CATEGORY_WIDTH:
        return name
    head = _CATEGORY_WIDTH // 3
    return f"{name[:head]}…{name[head + 1 - _CATEGORY_WIDTH :]}"


def _print_bounds(needs: list[ReadsNeeded], gates: list[Gate]) -> None:
    if needs or gates:
        output.say()
    for need in needs:
        _line("To show", f"{_claim(need.figure, need.bound)}: {_advice(need)}")
    for gate in gates:
        if gate.figure == "missed":
            limit = f"upper limit is {phrases.rounded_up(gate.limit)}"
        else:
            limit = f"lower limit is {phrases.rounded_down(100 * gate.limit, 1)}%"
        text = f"{_claim(gate.figure, gate.bound)}: the {100 - 200 * gate.tail:g}% {limit}."
        if gate.reads_needed:
            text += f" To pass: {_advice(gate.reads_needed)}"
        _line("Gate passed" if gate.passed else "Gate FAILED", text)


def _claim(figure: bounds.Figure, bound: float) -> str:
    if figure == "missed":
        return f"at most {bound:,.0f} missed"
    return f"precision of at least {100 * bound:g}%"


def _advice(need: ReadsNeeded) -> str:
    if need.at_best is None:
        return "no further reading can, given the labels and skips so far."
    if need.at_best == 0:
        return "the reads so far already do."
    noun, option, luck = {
        "missed": ("more pass", "--passes", "none is a failure"),
        "precision": ("more hit", "--hits", "all are failures"),
    }[need.figure]
    total = need.reached + need.at_best
    how = f"`adjudicate sample {option} {total}`" if total > need.drawn else "already drawn"
    advice = f"read {counted(need.at_best, noun)} ({how}), if {luck}."
    if need.reached and need.at_this_rate is None:
        return f"{advice} At the rate so far, no number would do."
    if need.at_this_rate and need.at_this_rate > need.at_best:
        return f"{advice} At the rate so far, about {need.at_this_rate:,} more."
    return advice
