"""A summary's tables: by issue, category, criterion or any other field."""

from collections.abc import Sequence

from adjudicate.analysis.estimates.groups import Group
from adjudicate.analysis.estimates.shares import IssueShare
from adjudicate.analysis.estimates.sides import Missed, Precision, Side
from adjudicate.analysis.estimates.summary import CategoryFigures, Summary
from adjudicate.model import Status
from adjudicate.render.document import (
    Document,
    Paragraph,
    Range,
    Table,
    Value,
    scale_for,
)
from adjudicate.text import counted, listed, one_line
from adjudicate.views import phrases
from adjudicate.views.sides import missed_amount

_FEW_READS = 10
"""Fewer give an interval so wide that it only looks like a finding."""


def issue_parts(summary: Summary) -> Document:
    """A bar for each issue's share of the run, the largest first."""
    if not (summary.issues and summary.rated):
        return
    rows: list[list[Value]] = [
        [issue_name(each), each.failures, phrases.plotted(each.sure_share)]
        for each in summary.issues
    ]
    headers = ["Issue", "Found", "Share of all attempts"]
    yield Table(headers, rows, scale=scale_for(each.share.high or 0 for each in summary.issues))
    if unplaced := summary.issues[0].waiting:
        yield Paragraph(
            f"{counted(unplaced, 'failure')} in the sample could still go into any issue, so "
            "there are only limits."
        )


def issue_name(issue: IssueShare) -> str:
    state = "" if issue.status is Status.OPEN else f" ({issue.status.words})"
    return f"{issue.id} {issue.title}{state}"


def criterion_parts(criteria: Sequence[Group]) -> Document:
    rows: list[list[Value]] = []
    unsure = 0
    for each in criteria:
        if (hits := each.precision) and (passes := each.missed):
            rate = phrases.plotted(each.failure_rate) or "too few read"
            rows.append([_name(each), each.hits, _precision(hits), _missed(passes), rate])
            unsure += hits.unsure + passes.unsure
    headers = ["Criterion", "Hits", "Precision", "Missed", "Real failure rate"]
    yield from Table(headers, rows).cut(40, "criterion", "criteria")
    if unsure:
        yield Paragraph("A criterion is unsure where a failure names none, or reviewers differ.")


def _precision(hits: Precision) -> Value:
    return _plot(hits, hits.confirmed, phrases.share(hits), 1)


def _missed(passes: Missed) -> Value:
    return _plot(passes, passes.found, missed_amount(passes), passes.population)


def category_parts(summary: Summary, *, unread_too: bool = False) -> Document:
    """A table of the categories, most hits first, and a word on those that nobody has read."""
    ordered = sorted(summary.categories, key=lambda row: (-row.hits, -row.labelled))
    if rows := [row for row in ordered if row.labelled or unread_too]:
        headers = ["Category", "Hits", "Precision", "Passes", "Missed", "Not measured"]
        table = Table(headers, list(map(_category_row, rows)))
        if summary.ungraded:
            headers = ["Category", "Attempts", "Failures", "Not measured"]
            table = Table(headers, [[name, *rest] for name, _, _, *rest in table.rows])
        table = table if summary.not_measured else table.without("Not measured")
        yield from table.cut(40, "category", "categories")
    if (unread := summary.unread_categories) and summary.read:
        total = counted(len(summary.categories), "category", "categories")
        names = listed(one_line(name, 60) for name in unread)
        yield Paragraph(f"Nobody has read an attempt of {len(unread):,} of the {total}: {names}.")


def _category_row(row: CategoryFigures) -> list[Value]:
    hits, passes = row.precision, row.missed
    return [
        one_line(row.category, 80),
        hits.population,
        _precision(hits),
        passes.population,
        _missed(passes),
        row.not_measured,
    ]


def _plot(side: Side, found: int, words: str, per: int) -> Value:
    if not side.population:
        return ""
    if side.low is None or side.high is None or not (side.decided or side.settled):
        return "none read"
    counts = f"{found:,}/{side.decided:,}"
    if side.decided < _FEW_READS and not side.settled:
        return counts
    estimate = side.estimate / per if side.estimate and found else None
    text = f"{counts}: {words}" if side.decided else words
    return Range(text, estimate, side.low / per, side.high / per)


def group_parts(summary: Summary) -> Document:
    if any(group.precision for group in summary.groups):
        yield from criterion_parts(summary.groups)
        return
    field = one_line(summary.by or "", 40)
    yield Paragraph(_worst(summary, field))
    headers = [field, "Hits", "Passes", "Not measured", "Real", "Real failure rate"]
    rows = list(map(_row, summary.groups))
    if summary.ungraded:
        headers[1:3] = ["Attempts"]
        for row, group in zip(rows, summary.groups, strict=True):
            row[1:3] = [group.ungraded]
    yield from Table(headers, rows).cut(40, "value")


def _worst(summary: Summary, field: str) -> str:
    left = [group for group in summary.groups if group.could_be_worst]
    if sum(bool(group.hits + group.passes + group.ungraded) for group in summary.groups) < 2:
        return f"Fewer than two values of {field} were measured, so none stands out."
    if len(left) == 1 or all(group.failure_rate.settled for group in left):
        # Groups that are just alike differ in any one run, so none is called the worst.
        top = f"{listed(map(_name, left), 4)} had the most failures in this run"
        return f"By {field}, {top}: {phrases.share(left[0].failure_rate)}."
    names = listed(map(_name, left), 4)
    by_tiers = summary.by in ("category", "target", "strategy", "severity")
    advice = f" `adjudicate sample --new --by {field}` reads each alike." if by_tiers else ""
    if summary.sample and summary.sample.design.equal and summary.sample.design.by == summary.by:
        sizes = "--reads N" if summary.ungraded else "--hits N --passes N"
        advice = f" Read more with `adjudicate sample {sizes}`."
    return f"The reads cannot tell which {field} failed most: it could be any of {names}.{advice}"


def _name(group: Group) -> str:
    return "(none)" if group.value is None else one_line(group.value, 60)


def _row(group: Group) -> list[Value]:
    counts = f"{group.failures:,}/{group.read:,}" if group.read else ""
    rate = phrases.plotted(group.failure_rate) or "too few read"
    return [_name(group), group.hits, group.passes, group.not_measured, counts, rate]
