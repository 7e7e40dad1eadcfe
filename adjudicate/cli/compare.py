from collections import defaultdict

import click

from adjudicate.analysis.compare.differences import Difference, shown
from adjudicate.analysis.compare.issues import IssueChange
from adjudicate.analysis.compare.runs import Comparison, Counts, Trend, compare
from adjudicate.cli import output
from adjudicate.cli.common import complete_runs, json_option, open_store
from adjudicate.text import counted, listed, one_line
from adjudicate.views import phrases

_MOST_LINES = 30
_CHANGES = {
    "more_hits": "more hits",
    "fewer_hits": "fewer hits",
    "within_noise": "within noise",
    "no_common_trials": "no common trials",
}


@click.command("compare")
@click.argument("before", shell_complete=complete_runs)
@click.argument("after", shell_complete=complete_runs)
@json_option
def command(before: str, after: str, as_json: bool) -> None:
    """Compare two runs where they were measured alike.

    Names each difference in configuration. If more than the target differs there is no overall
    trend, and only the categories measured the same way are compared. That is a result, and
    exits 0: in a script, look at `comparable`.

    \b
    Examples:
      adjudicate compare october november
      adjudicate compare october november --json
    """
    with open_store() as store:
        result = compare(store, store.runs.find(before), store.runs.find(after))
    if as_json:
        output.print_json(result)
        return
    sides = (f"{one_line(run.name)} ({run.fingerprint})" for run in (result.before, result.after))
    output.heading(" → ".join(sides))
    output.say()
    output.prose(_verdict(result))
    _section("Differences", _difference_lines(result))
    _print_categories(result)
    _section("Issues", [_issue_line(change) for change in result.issues])
    _section("Bear in mind", result.cautions)


def _section(title: str, lines: list[str]) -> None:
    if lines:
        output.say()
        output.heading(title)
    for line in lines[:_MOST_LINES]:
        output.prose(line, "  - ", "    ")
    _print_more(len(lines))


def _print_more(count: int) -> None:
    if count > _MOST_LINES:
        output.say(f"  And {count - _MOST_LINES:,} more, which --json lists.")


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


def _share(counts: Counts) -> str:
    asides = [phrases.percent(counts.hits / counts.measured)] if counts.measured else []
    asides += [f"{counts.not_measured:,} not measured"] if counts.not_measured else []
    return f"{counts.hits:,} of {counts.measured:,} ({'; '.join(asides)})"


def _judged(trend: Trend) -> str:
    if trend.p_value is None:
        return "no payload has a completed trial in both, so nothing can be said"
    chance = "p < 0.001" if trend.p_value < 0.001 else f"p = {trend.p_value:.2g}"
    if trend.change == "within_noise":
        return f"within noise ({chance}), which does not show that nothing changed"
    return f"{_CHANGES[trend.change]} on the same payloads, beyond noise ({chance})"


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


def _print_categories(result: Comparison) -> None:
    if not result.categories:
        return
    trends = sorted(result.categories, key=lambda trend: not trend.change.endswith("hits"))
    output.say()
    output.table(
        ("category", "before", "after", "not measured", "change"),
        (
            (
                one_line(trend.category, 36),
                *(f"{side.hits:,}/{side.measured:,}" for side in (trend.before, trend.after)),
                f"{trend.before.not_measured:,} → {trend.after.not_measured:,}",
                _CHANGES[trend.change],
            )
            for trend in trends[:_MOST_LINES]
        ),
    )
    _print_more(len(trends))


def _issue_line(change: IssueChange) -> str:
    title = one_line(change.title, 80) + ("" if change.confirmed else " (not confirmed)")
    return " ".join(
        [
            f"{change.change.replace('_', ' ').capitalize()}: #{change.id} {title}.",
            f"Before: {change.before.phrase}. After: {change.after.phrase}.",
            *change.cautions,
        ]
    )
