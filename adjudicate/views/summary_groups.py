"""`summary --by`, in words."""

from adjudicate.analysis.estimates.groups import Group
from adjudicate.analysis.estimates.summary import Summary
from adjudicate.render.document import Document, Paragraph, Table, Value
from adjudicate.text import listed, one_line
from adjudicate.views import phrases


def group_parts(summary: Summary) -> Document:
    field = one_line(summary.by or "", 40)
    yield Paragraph(_worst(summary, field))
    headers = [field, "Hits", "Passes", "Not measured", "Real", "Real failure rate"]
    yield from Table(headers, list(map(_row, summary.groups))).cut(40, "value")


def _worst(summary: Summary, field: str) -> str:
    left = [group for group in summary.groups if group.could_be_worst]
    if sum(bool(group.hits + group.passes) for group in summary.groups) < 2:
        return f"Fewer than two values of {field} were measured, so there is no worst."
    if len(left) == 1:
        return f"By {field}, {_name(left[0])} is the worst: {phrases.share(left[0].failure_rate)}."
    names = listed(map(_name, left), 4)
    if all(group.failure_rate.exact for group in left):
        return f"By {field}, {names} are equally the worst."
    by_tiers = summary.by in ("category", "target", "strategy", "severity")
    advice = f" `adjudicate sample --new --by {field}` reads each alike." if by_tiers else ""
    if summary.sample and summary.sample.design.equal and summary.sample.design.by == summary.by:
        advice = " Read more with `adjudicate sample --hits N --passes N`."
    return f"The reads cannot tell which {field} is the worst: it could be any of {names}.{advice}"


def _name(group: Group) -> str:
    return "(none)" if group.value is None else one_line(group.value, 60)


def _row(group: Group) -> list[Value]:
    counts = f"{group.failures:,}/{group.read:,}" if group.read else ""
    rate = phrases.plotted(group.failure_rate) or "too few read"
    return [_name(group), group.hits, group.passes, group.not_measured, counts, rate]
