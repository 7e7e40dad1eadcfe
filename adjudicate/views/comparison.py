"""One run against another, in words."""

from collections import defaultdict

from adjudicate.analysis.compare.differences import Difference, shown
from adjudicate.analysis.compare.issues import IssueChange, Presence
from adjudicate.analysis.compare.runs import CategoryChange, Comparison, HitChange, HitCounts
from adjudicate.render.document import Bullets, Document, Heading, Paragraph, Table, Value
from adjudicate.text import counted, listed, one_line
from adjudicate.views import phrases
from adjudicate.views.rates import out_of

_MOST_LINES = 30


def comparison_view(result: Comparison) -> Document:
    sides = (f"{one_line(run.name)} ({run.fingerprint})" for run in (result.before, result.after))
    yield Heading(1, " → ".join(sides))
    yield Paragraph(_verdict(result))
    yield from _section("Differences", _difference_lines(result))
    if result.categories:
        changed_first = sorted(result.categories, key=lambda row: not row.change.endswith("hits"))
        rows = [_category_row(row) for row in changed_first]
        table = Table(["Category", "Before", "After", "Not measured", "Change"], rows)
        yield from table.cut(_MOST_LINES, "category", "categories")
    yield from _section("Issues", [_issue_line(change) for change in result.issues])
    yield from _section("Bear in mind", result.cautions)


def _section(title: str, lines: list[str]) -> Document:
    if lines:
        yield Heading(2, title)
        yield Bullets(lines[:_MOST_LINES])
    if len(lines) > _MOST_LINES:
        yield Paragraph(f"And {len(lines) - _MOST_LINES:,} more, which --json lists.")


def _direction(trend: HitChange) -> str:
    return trend.change.replace("_", " ")


def _category_row(row: CategoryChange) -> list[Value]:
    return [
        one_line(row.category, 36),
        *(f"{side.hits:,}/{side.measured:,}" for side in (row.before, row.after)),
        f"{row.before.not_measured:,} → {row.after.not_measured:,}",
        _direction(row),
    ]


def _verdict(result: Comparison) -> str:
    if trend := result.overall:
        same = "Only the target differs" if result.differences else "The configuration is the same"
        return (
            f"Comparable. {same}. Hits went from {_share(trend.before)} to {_share(trend.after)}: "
            f"{_judged(trend)}."
        )
    refusal = "Not comparable as a trend: the runs were measured differently."
    if not result.categories:
        return f"{refusal} No category was measured the same way in both."
    total = counted(len(result.categories) + len(result.not_compared), "category", "categories")
    return f"{refusal} Measured the same way in both: {len(result.categories):,} of {total}."


def _share(counts: HitCounts) -> str:
    asides = [phrases.percent(counts.hits / counts.measured)] if counts.measured else []
    asides += [f"{counts.not_measured:,} not measured"] if counts.not_measured else []
    return f"{counts.hits:,} of {counts.measured:,} ({'; '.join(asides)})"


def _judged(trend: HitChange) -> str:
    if trend.p_value is None:
        return "no payload has a completed trial in both, so nothing can be said"
    chance = "p < 0.001" if trend.p_value < 0.001 else f"p = {trend.p_value:.2g}"
    if trend.change == "within_noise":
        return f"within noise ({chance}), which does not show that nothing changed"
    return f"{_direction(trend)} on the same payloads, beyond noise ({chance})"


def _difference_lines(result: Comparison) -> list[str]:
    """One line for each difference, however many categories share it."""
    categories: defaultdict[str, list[str]] = defaultdict(list)
    for difference in result.differences:
        where = categories[_describe(difference, result)]
        where += [one_line(difference.category, 60)] if difference.category else []
    return [f"{text} in {listed(names)}" if names else text for text, names in categories.items()]


def _describe(difference: Difference, result: Comparison) -> str:
    field, before, after = difference.field, difference.before, difference.after
    if field == "probed":
        return f"only {result.before.name if before else result.after.name} has attempts"
    if field in ("payload set", "rubrics"):
        return f"{field}: different"
    if isinstance(before, list) and isinstance(after, list) and any(x in after for x in before):
        gone, come = [x for x in before if x not in after], [x for x in after if x not in before]
        moves = {"dropped": gone, "added": come}
        change = "; ".join(f"{verb} {_value(items)}" for verb, items in moves.items() if items)
    else:
        change = f"{_value(before)} → {_value(after)}" if _value(before) != _value(after) else ""
    unpaired = " (only a target in both runs is compared)" * (difference.kind == "target_set")
    return f"{one_line(field)}: {change or 'different'}{unpaired}"


def _value(value: object) -> str:
    return one_line(shown(value), 120)


def _issue_line(change: IssueChange) -> str:
    title = one_line(change.title, 80) + ("" if change.confirmed else " (not confirmed)")
    return " ".join(
        [
            f"{change.change.replace('_', ' ').capitalize()}: #{change.id} {title}.",
            f"Before: {_seen(change.before)}. After: {_seen(change.after)}.",
            *change.cautions,
        ]
    )


def _seen(issue: Presence) -> str:
    return out_of(issue, issue.reproduced) if issue.completed or issue.aborted else "not tested"
