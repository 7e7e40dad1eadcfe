"""A summary in words. The command, the report and the app all draw from `worded`."""

from adjudicate.analysis.estimates.categories import CategoryFigures
from adjudicate.analysis.estimates.sides import Side
from adjudicate.analysis.estimates.summary import Summary
from adjudicate.model import Cause, Drift
from adjudicate.render.document import Document, Facts, Heading, Paragraph, Range, Table, Value
from adjudicate.text import counted, listed, one_line
from adjudicate.views import phrases
from adjudicate.views.sample import goal, known, method
from adjudicate.views.summary_bounds import bound_parts
from adjudicate.views.summary_estimates import failure_rate, missed, missed_amount, recall
from adjudicate.views.summary_estimates import precision as precision
from adjudicate.views.summary_groups import group_parts

_IN_BRIEF = {
    "Precision": "Precision",
    "Missed": "Missed",
    "Issues": "Issues",
    "Not measured": "Left out",
    "Since the draw": "Since",
}


def worded(summary: Summary) -> dict[str, str]:
    """Each figure that has something to say, by name."""
    lines = {
        "Attempts": _attempts(summary),
        "Decided by": _decided_by(summary),
        "Sample": _progress(summary),
        "Waiting for": _waiting_for(summary),
        "Goal": summary.goal and goal(summary.goal, summary.read),
        "Known": _known(summary),
        "Since the draw": _since_draw(summary),
        "Precision": precision(summary.precision),
        "Missed": missed(summary.missed),
        "Recall": recall(summary),
        "Real failures": failure_rate(summary),
        "Harness said": _harness_said(summary),
        "False hits": _false_hits(summary),
        "Issues": _issues(summary),
        "Issue yield": _issue_yield(summary),
        "Failures found": _failures_found(summary),
        "Not measured": phrases.causes(summary.not_measured_by_cause),
    }
    return {name: words for name, words in lines.items() if words}


def in_brief(summary: Summary) -> Facts:
    """The few figures that fit beside a transcript, under short names."""
    return Facts(
        {_IN_BRIEF[name]: words for name, words in worded(summary).items() if name in _IN_BRIEF}
    )


def summary_view(summary: Summary) -> Document:
    title = [one_line(summary.run), summary.harness, f"fingerprint {summary.fingerprint}"]
    yield Heading(1, " · ".join(title + ["interim"] * summary.interim))
    if summary.rated:
        yield Paragraph(headline(summary), lead=True)
    yield Facts(worded(summary))
    yield from group_parts(summary) if summary.by else category_parts(summary)
    if summary.failures_found or summary.read:
        yield Paragraph("Ranges are 95% intervals. Counts such as 3/4 are failures over reads.")
    yield from bound_parts(summary)


def headline(summary: Summary) -> str:
    """The real failure rate in one sentence, with what became of any goal."""
    goal, rate = summary.goal, phrases.plotted(summary.failure_rate)
    if rate is None or not summary.rated:
        return "The real failure rate is not known until a sample of hits and passes is read."
    figure = f"{rate.text}, from {counted(summary.read, 'read')}"
    if summary.sample is None or summary.outdated:
        return f"The real failure rate is {rate.text}, with every hit and pass labelled."
    if summary.known.total:
        figure += f" and {summary.known.total:,} known"
    if summary.known.ruled:
        figure += f", {summary.known.ruled:,} of them by rulings"
    if summary.interim:
        return f"So far the real failure rate is {figure}."
    if goal and goal.under:
        bound = f"{100 * goal.under:g}%"
        if goal.answer:
            return f"The real failure rate is {goal.answer} {bound}: it is {figure}."
        return f"The real failure rate is not shown to be under or over {bound}: it is {figure}."
    if goal and goal.width:
        how = "within" if goal.reached else "still wider than"
        return f"The real failure rate is {figure}, which is {how} {phrases.in_points(goal.width)}."
    return f"The real failure rate is {figure}."


def category_parts(summary: Summary, *, unread_too: bool = False) -> Document:
    """A table of the categories, most hits first, and a word on those that nobody has read."""
    ordered = sorted(summary.categories, key=lambda row: (-row.hits, -row.labelled))
    if rows := [row for row in ordered if row.labelled or unread_too]:
        headers = ["Category", "Hits", "Precision", "Passes", "Missed", "Not measured"]
        yield from Table(headers, list(map(_category_row, rows))).cut(40, "category", "categories")
    if (unread := summary.unread_categories) and summary.read:
        total = counted(len(summary.categories), "category", "categories")
        names = listed(one_line(name, 60) for name in unread)
        yield Paragraph(f"Nobody has read an attempt of {len(unread):,} of the {total}: {names}.")


def _category_row(row: CategoryFigures) -> list[Value]:
    hits, passes = row.precision, row.missed
    return [
        one_line(row.category, 80),
        hits.population,
        _plot(hits, hits.confirmed, phrases.share(hits), 1),
        passes.population,
        _plot(passes, passes.found, missed_amount(passes), passes.population),
        row.not_measured,
    ]


def _plot(side: Side, found: int, words: str, per: int) -> Value:
    if not side.population:
        return ""
    if side.low is None or side.high is None:
        return "none read"
    outside = f"; {side.found_outside:,} found outside" if side.found_outside else ""
    estimate = side.estimate / per if side.estimate and found else None
    text = f"{found:,}/{side.decided:,}: {words}{outside}"
    return Range(text, estimate, side.low / per, side.high / per)


def _attempts(summary: Summary) -> str:
    sides = f"{counted(summary.hits, 'hit')} + {counted(summary.passes, 'pass')}"
    return f"{summary.attempts:,} = {sides} + {summary.not_measured:,} not measured"


def _decided_by(summary: Summary) -> str | None:
    partial = Cause.NEVER_GRADED in summary.not_measured_by_cause
    caution = ", which left attempts ungraded. Those it graded may not stand for the run."
    return summary.decided_by and summary.decided_by + caution * partial


def _progress(summary: Summary) -> str:
    if summary.sample is None:
        return "none yet. Draw and read one with `adjudicate review`."
    if summary.outdated:
        return f"outdated; {method(summary.sample)}"
    read = f"{summary.read:,} of {summary.drawn:,} read"
    if skipped := summary.precision.skipped + summary.missed.skipped:
        read += f", {skipped:,} skipped"
    if summary.goal and summary.interim and summary.read == summary.drawn:
        read += ", and `review` or `queue` draws more"
    return f"{read}; {method(summary.sample)}"


def _waiting_for(summary: Summary) -> str:
    if not summary.holding_up:
        return ""
    return (
        f"{listed(summary.holding_up, 4)}. Labels further down the order count once "
        f"{'that is' if len(summary.holding_up) == 1 else 'those are'} labelled."
    )


def _known(summary: Summary) -> str:
    when = "set aside before the draw" if summary.sample else "which `sample --reads` sets aside"
    parts = []
    if summary.known.total > (0 if summary.sample else summary.known.labelled):
        parts.append(f"{counted(summary.known.total, 'attempt')}, {when}: {known(summary.known)}.")
    sides = (summary.precision, summary.missed)
    if (lapsed := sum(side.known for side in sides) - summary.known.total) > 0:
        parts.append(
            f"No longer known: {lapsed:,} set aside, which could be anything until labelled."
        )
    if summary.rulings_unused:
        parts.append(
            f"Rulings cover {counted(summary.rulings_unused, 'attempt')} that no estimate rests on "
            "until `adjudicate sample --new --reads 60`."
        )
    return " ".join(parts)


def _since_draw(summary: Summary) -> str:
    changes = phrases.drift(summary.since_draw)
    if summary.outdated:
        return (
            f"{changes}, so the sample says nothing of today's hits and passes. "
            "`adjudicate sample --new --reads 60` draws again, and counts its labels as known."
        )
    return changes and (
        f"{changes}. The estimates are of the {summary.measured:,} "
        "measured at the draw, until `adjudicate sample --new`."
    )


def _harness_said(summary: Summary) -> str | None:
    """Not beside estimates of a run that has since changed."""
    if summary.headline is None or (summary.since_draw != Drift() and not summary.outdated):
        return None
    return phrases.headline(summary.headline)


def _false_hits(summary: Summary) -> str:
    causes = summary.false_hit_causes.items()
    return "; ".join(f"{count:,} {one_line(cause, 80)}" for cause, count in causes)


def _issues(summary: Summary) -> str:
    words = f"{summary.confirmed_issues:,} confirmed"
    unplaced = summary.failures_without_issue
    return words + (f"; {counted(unplaced, 'failure')} in no issue yet" if unplaced else "")


def _issue_yield(summary: Summary) -> str:
    hits = counted(summary.precision.read, "hit")
    return (
        f"{counted(summary.confirmed_issues, 'issue')} from {hits} read"
        if summary.issue_yield
        else ""
    )


def _failures_found(summary: Summary) -> str:
    found, outside = summary.failures_found, summary.failures_outside_sample
    return f"{found:,}, of which {outside:,} outside the sample" if outside else ""
