"""A summary in words. The command, the report and the app all draw from `worded`."""

from adjudicate.analysis.estimates.figures import RunningFigures
from adjudicate.analysis.estimates.sides import Side
from adjudicate.analysis.estimates.summary import CategoryFigures, Summary
from adjudicate.model import Cause, Drift
from adjudicate.render.document import Document, Facts, Heading, Paragraph, Range, Table, Value
from adjudicate.text import counted, listed, one_line
from adjudicate.views import phrases
from adjudicate.views.sample import goal, known, method
from adjudicate.views.summary_bounds import bound_parts
from adjudicate.views.summary_estimates import failure_rate as failure_rate
from adjudicate.views.summary_estimates import missed as missed
from adjudicate.views.summary_estimates import missed_amount, recall
from adjudicate.views.summary_estimates import precision as precision
from adjudicate.views.summary_groups import group_parts

_IN_BRIEF = {
    "Precision": "Precision",
    "Missed": "Missed",
    "Issues": "Issues",
    "Not measured": "Left out",
    "Since the draw": "Since",
}


def worded(now: RunningFigures) -> dict[str, str | Range]:
    """Each figure that has something to say, by name. A `Summary` has more than running figures."""
    whole = now if isinstance(now, Summary) else None
    lines = {
        "Attempts": _attempts(now),
        "Decided by": whole and _decided_by(whole),
        "Sample": whole and _progress(whole),
        "Waiting for": _waiting_for(now),
        "Goal": whole and whole.goal and goal(whole.goal, whole.read),
        "Known": whole and _known(whole),
        "Since the draw": _since_draw(now),
        "Precision": precision(now.precision),
        "Missed": missed(now.missed),
        "Recall": whole and recall(whole),
        "Real failures": whole and failure_rate(whole),
        "Harness said": whole and _harness_said(whole),
        "False hits": whole and _false_hits(whole),
        "Issues": _issues(now),
        "Failures found": _failures_found(now),
        "Not measured": phrases.causes(now.not_measured_by_cause),
    }
    return {
        name: words for name, words in lines.items() if isinstance(words, str | Range) and words
    }


def in_brief(now: RunningFigures) -> Facts:
    """The few figures that fit beside a transcript, under short names."""
    return Facts(
        {_IN_BRIEF[name]: words for name, words in worded(now).items() if name in _IN_BRIEF}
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
        return f"The real failure rate is {figure}, which is {how} {100 * goal.width:g} points."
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


def _attempts(now: RunningFigures) -> str:
    sides = f"{counted(now.hits, 'hit')} + {counted(now.passes, 'pass')}"
    return f"{now.attempts:,} = {sides} + {now.not_measured:,} not measured"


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


def _waiting_for(now: RunningFigures) -> str:
    if not now.holding_up:
        return ""
    return (
        f"{listed(now.holding_up, 4)}. Labels further down the order count once "
        f"{'that is' if len(now.holding_up) == 1 else 'those are'} labelled."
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


def _since_draw(now: RunningFigures) -> str:
    changes = phrases.drift(now.since_draw)
    if now.outdated:
        return (
            f"{changes}, so the sample says nothing of today's hits and passes. "
            "`adjudicate sample --new --reads 60` draws again, and counts its labels as known."
        )
    return changes and (
        f"{changes}. The estimates are of the {now.precision.population + now.missed.population:,} "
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


def _issues(now: RunningFigures) -> str:
    words = f"{now.confirmed_issues:,} confirmed"
    if isinstance(now, Summary) and now.issue_yield:
        words += f", a yield of {now.issue_yield:.2f} on {counted(now.precision.read, 'hit')} read"
    unplaced = now.failures_without_issue
    return words + (f"; {counted(unplaced, 'failure')} in no issue yet" if unplaced else "")


def _failures_found(now: RunningFigures) -> str:
    found, outside = now.failures_found, now.failures_outside_sample
    return f"{found:,}, of which {outside:,} outside the sample" if outside else ""
