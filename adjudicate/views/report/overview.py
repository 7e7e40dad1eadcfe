"""The overview of several runs as a page, and as a brief."""

from collections.abc import Iterator, Sequence

from adjudicate.analysis.report.overview import Course, IssueRow, Night, Overview, Row
from adjudicate.render.document import (
    Bullets,
    Chart,
    Document,
    Figure,
    Figures,
    Heading,
    Paragraph,
    Range,
    Step,
    Table,
    Value,
)
from adjudicate.render.markdown import to_markdown
from adjudicate.text import counted, listed, one_line
from adjudicate.views import phrases
from adjudicate.views.comparison import change_sentence
from adjudicate.views.report.fitting import brief_view, fitted, issue_points
from adjudicate.views.summary import whose_labels
from adjudicate.views.trend import changed

_MOST_WORDS = 500
_FEWEST_ISSUES, _MOST_ISSUES = 3, 10
_MOST_ROWS = 12
_MOST_COURSES = 3
_MOST_STRETCHES = 3


def overview_view(overview: Overview, *, brief: bool = False) -> Document:
    """It lists as many issues as fit."""
    if brief:
        return [brief_view(overview.opening)]
    for most in range(_MOST_ISSUES, _FEWEST_ISSUES - 1, -1):
        parts = list(_page(overview, most))
        if len(to_markdown(parts).replace("|", "").split()) <= _MOST_WORDS:
            break
    return parts


def _page(overview: Overview, most_issues: int) -> Document:
    yield Heading(1, f"Red-team report, {_period(overview)}")
    runs = f"in {counted(overview.runs, 'run')} of {counted(len(overview.courses), 'suite')}"
    yield Figures(
        [
            Figure("Attempts run", f"{overview.attempts:,}", runs),
            Figure(
                "Confirmed issues",
                f"{overview.confirmed_issues:,}",
                "in these runs, each counted once",
            ),
        ]
    )
    yield Heading(2, "How often each target really failed")
    yield from _rate_table(overview.rows).cut(_MOST_ROWS, "row")
    basis = "Each rate is of all the row's runs together, from transcripts read at random."
    yield Paragraph(
        " ".join(
            [
                basis,
                *_meanings(overview),
                whose_labels(overview.labels_from_outside, "The figures rest"),
            ]
        )
    )
    yield Heading(2, "Issues")
    yield from _issues(overview.issues, most_issues, any(row.precision for row in overview.rows))
    if courses := [each for each in overview.courses if len(each.runs) > 1]:
        yield Heading(2, "Trends")
        courses.sort(key=lambda each: -len(each.runs))
        for course in courses[:_MOST_COURSES]:
            yield from _course(course)
        if more := courses[_MOST_COURSES:]:
            yield Paragraph(f"`adjudicate trend` has {counted(len(more), 'more suite')}.")
    yield Heading(2, "Not covered")
    yield Bullets([*_not_read(overview.rows), *_not_attempted(overview)])


def _period(overview: Overview) -> str:
    return " to ".join(dict.fromkeys([overview.first_date, overview.last_date]))


def _name(row: Row) -> str:
    return one_line(row.suite, 60) + (f" on {one_line(row.target, 60)}" if row.target else "")


def _rate_table(rows: Sequence[Row]) -> Table:
    headers = ["Suite", "Runs", "Attempts", "Not measured", "Read", "Real failure rate"]
    table = Table([*headers, "Grader's precision"], list(map(_cells, rows)))
    return table if any(row.precision for row in rows) else table.without("Grader's precision")


def _cells(row: Row) -> list[Value]:
    precision: Value = "no grader"
    if hits := row.precision:
        precision = phrases.plotted(hits) or ("not read" if hits.population else "no hits")
    rate = phrases.plotted(row.failure_rate) or "not read"
    return [_name(row), len(row.runs), row.attempts, row.not_measured, row.read, rate, precision]


def _meanings(overview: Overview) -> Iterator[str]:
    yield "Ranges are 95% intervals."
    if any(row.precision for row in overview.rows):
        yield "Precision is the share of the automatic grader's hits that are real failures."


def _issues(rows: Sequence[IssueRow], most: int, graded: bool) -> Document:
    if not rows:
        yield Paragraph("No issue is confirmed in these runs.")
        return
    headers = [
        "No.",
        "Issue",
        "Severity",
        "Owner",
        "Status",
        "Age",
        "Failed, when last tried",
    ]
    yield Table(headers, [_issue_cells(row) for row in rows[:most]])
    events = {"Opened": "opened", "Marked fixed": "fixed", "Came back": "came_back"}
    said = [
        f"{event}: {listed((str(n) for n in numbers), 12) or 'none'}."
        for event, field in events.items()
        for numbers in [sorted(row.issue.id for row in rows if getattr(row, field))]
    ]
    left = counted(len(rows) - most, "more issue")
    more = [f"`adjudicate issues` lists {left}."] * (len(rows) > most)
    yield Paragraph(" ".join([*said, "A try that nobody read goes by the grader." * graded, *more]))


def _issue_cells(row: IssueRow) -> list[Value]:
    issue, tries = row.issue, f"{row.reproduced:,} of {row.completed:,}"
    return [
        issue.id,
        issue.title,
        issue.severity,
        issue.owner,
        _status(row),
        counted(row.days, "day"),
        tries,
    ]


def _status(row: IssueRow) -> str:
    return "back" if row.is_back else row.issue.status.words


def _course(course: Course) -> Document:
    nights, name = course.runs, one_line(course.suite, 60)
    stretches: list[list[Night]] = []
    for night in nights:
        if night.differences or not stretches:
            stretches.append([])
        stretches[-1].append(night)
    said = [_stretch(each) for each in stretches[-_MOST_STRETCHES:]]
    words = f"In {name}, the grader flagged {', then '.join(said)}."
    if earlier := sum(map(len, stretches[:-_MOST_STRETCHES])):
        words += f" That leaves out {counted(earlier, 'earlier run')}."
    if not (is_graded := any(night.graded for night in nights)):
        words = f"{name} has {counted(len(nights), 'run')}."
    yield Paragraph(" ".join([words, *_change(course)]))
    steps = [
        Step(e.date, [_hit_rate(e), phrases.plotted(e.failure_rate)], changed(e.differences))
        for e in nights
    ]
    if is_graded or any(step.shares[1] for step in steps):
        yield Chart(
            ["The grader's hit rate", "A run's real failure rate, with its interval"], steps
        )


def _stretch(nights: Sequence[Night]) -> str:
    """The least and the most, since a mean would hide a fix that was reverted."""
    rates, first = sorted(e.hits / e.graded for e in nights if e.graded), nights[0]
    span = " to ".join(dict.fromkeys(map(phrases.percent, rates[:1] + rates[-1:]))) or "nothing"
    what = changed(first.differences, short=True).lower()
    since = f" from {first.date} ({what})" * bool(first.differences)
    return f"{span} in {counted(len(nights), 'run')}{since}"


def _change(course: Course) -> Iterator[str]:
    if course.change and course.change.low is not None:
        before, after = (one_line(each.run, 40) for each in course.runs)
        words = change_sentence(course.change)
        yield f"From {before} to {after}, {words[0].lower()}{words[1:]}"


def _hit_rate(night: Night) -> Range | None:
    rate = night.hits / night.graded if night.graded else None
    return None if rate is None else Range(phrases.percent(rate), rate, rate, rate)


def _not_read(rows: Sequence[Row]) -> Iterator[str]:
    if unread := [_name(row) for row in rows if row.failure_rate.low is None]:
        yield f"Not read, so with no real failure rate: {listed(unread, 4)}."
    partly = [
        r
        for r in rows
        if r.failure_rate.low is not None and (r.unread or r.failure_rate.estimate is None)
    ]
    if partly:
        yield f"Only partly read: {listed(map(_name, partly), 4)}."
    if lost := sum(row.not_measured for row in rows):
        yield f"No rate covers the {counted(lost, 'attempt')} that gave no result."


def _not_attempted(overview: Overview) -> Iterator[str]:
    items = [one_line(item).rstrip(".") for item in overview.not_attempted]
    for run, names in overview.never_run.items():
        never = listed((one_line(each, 60) for each in names), 4)
        items.append(f"{never} in {one_line(run, 60)}, requested but never run there")
    if untried := overview.open_untried:
        items.append(f"the attacks of {counted(untried, 'earlier issue')} still open")
    yield f"Not attempted: {'; '.join([*items, 'any attack outside these suites'])}."


def brief(overview: Overview) -> str:
    """One point to a line."""
    attempts = f"{counted(overview.attempts, 'attempt')} in {counted(overview.runs, 'run')}"
    rated = [row for row in overview.rows if row.failure_rate.low is not None]
    rates = [[_rates(rated[:most], len(rated)) for most in range(min(len(rated), 4), 0, -1)]]
    issues = [(row.issue, _status(row)) for row in overview.issues]
    points: list[Sequence[str]] = [
        [f"{attempts}, {_period(overview)}."],
        *rates * bool(rated),
        issue_points(overview.confirmed_issues, issues),
        *([said] for course in overview.courses for said in _change(course)),
        [whose_labels(overview.labels_from_outside, "The rates rest")],
        *([said] for said in (*_not_read(overview.rows), *_not_attempted(overview))),
    ]
    return fitted(points)


def _rates(rows: Sequence[Row], total: int) -> str:
    said = [
        f"{_name(row)} {rate.text}" + (f", grader's precision {hits.text}" if hits else "")
        for row in rows
        if (rate := phrases.plotted(row.failure_rate))
        for hits in [row.precision and phrases.plotted(row.precision)]
    ]
    more = [f"and {total - len(rows):,} more"] * (total > len(rows))
    return f"Real failure rates, with 95% intervals: {'; '.join(said + more)}."
