"""What a draw has shown: beside the transcript as it is read, and in one sentence at the end."""

from adjudicate.analysis.answer import Answer
from adjudicate.analysis.estimates.steps import Step
from adjudicate.analysis.estimates.summary import Summary
from adjudicate.render.document import Document, Facts, Paragraph, Range
from adjudicate.text import counted
from adjudicate.views import phrases
from adjudicate.views.comparison import real_change
from adjudicate.views.recheck import rechecked, still_failing
from adjudicate.views.summary import in_brief, summary_view


def pane(answer: Answer) -> Facts:
    """Under names of at most nine letters."""
    if summary := answer.summary:
        rates: dict[str, str | Range | None] = {"Goal": _goal(summary)}
        if summary.rated:
            rates |= {"Real": phrases.plotted(summary.failure_rate), "Grader": _hit_rate(summary)}
        return Facts({**in_brief(summary).values, **{n: v for n, v in rates.items() if v}})
    lines = {"Read": f"{answer.read:,} of {answer.drawn:,}"}
    if answer.change:
        lines["Change"] = phrases.points(answer.change)
    if answer.recheck:
        lines[f"Issue {answer.recheck.issue}"] = still_failing(answer.recheck)
    return Facts(lines)


def conclusion(answer: Answer) -> Document:
    if answer.summary:
        yield from summary_view(answer.summary)
    elif answer.change:
        yield Paragraph(real_change(answer.change), lead=True)
    elif answer.recheck:
        yield Paragraph(rechecked(answer.recheck), lead=True)


def step(best: Step) -> str:
    """What to do next, to stand after its key."""
    width = f"to narrow the interval to about {100 * best.width:.2g} points"
    aside = f"with {best.covered:,} attempts set aside"
    passes = best.reads - best.hits
    sides = [counted(n, side) for n, side in ((best.hits, "more hit"), (passes, "more pass")) if n]
    return {
        "read": f"Read {' and '.join(sides)}, {width}",
        "settle": f"Decide the {best.reads:,} unsure or skipped, {width}",
        "redraw": f"Read a new sample {aside} as known, {width}",
        "rule": f"Rule on the commonest replies, then read a new sample {aside}, {width}",
    }[best.kind]


def _goal(summary: Summary) -> str:
    goal, rate = summary.goal, summary.failure_rate
    if goal is None:
        return ""
    if goal.width:
        aim = f"{phrases.in_points(goal.width)} wide"
        if summary.rated and rate.low is not None and rate.high is not None:
            aim += f", now {phrases.rounded_up(100 * (rate.high - rate.low))}"
    else:
        aim = f"under or over {100 * (goal.under or 0):g}%"
    if goal.stopped:
        return f"{aim}; {'reached' if goal.reached else 'not reached'}"
    total = f"about {goal.expected_reads:,}" if goal.expected_reads else f"at most {goal.most:,}"
    return f"{aim}; {summary.read:,} of {total} reads"


def _hit_rate(summary: Summary) -> Range:
    share = summary.precision.population / summary.measured
    return Range(phrases.percent(share), share, share, share)
