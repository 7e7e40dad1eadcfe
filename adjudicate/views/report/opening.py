"""The few points that open a report. They have to stand alone, pasted into a message."""

from collections.abc import Iterator, Sequence

from adjudicate.analysis.estimates.summary import Summary
from adjudicate.analysis.issue_profile import IssueProfile, worst_first
from adjudicate.analysis.report.contents import Report, RunReport
from adjudicate.text import counted, listed, one_line
from adjudicate.views import phrases
from adjudicate.views.summary import failure_rate, missed, precision

_ISSUES_NAMED = 3


def opening(report: Report) -> str:
    """One point to a line. Of several runs, the figures are the latest's."""
    latest = report.runs[-1]
    points = [
        _finding(latest),
        _grader(latest.summary),
        _issues(report.issues),
        next(_caveats(latest.summary), ""),
        _not_attempted(report.not_attempted, latest.not_attempted),
    ]
    return "\n".join(filter(None, points))


def _finding(run: RunReport) -> str:
    summary = run.summary
    targets = listed((one_line(name, 40) for name in run.configuration.targets), 2)
    where = one_line(run.name, 40) + (f" (against {targets})" if targets else "")
    measured = counted(summary.hits + summary.passes, "measured attempt")
    said = f"The grader counted {counted(summary.hits, 'hit')} in {measured}."
    if summary.failures.low is None:
        return f"How often the target really fails in {where} is not known yet. {said}"
    return f"Real failures in {where} are {failure_rate(summary)}. {said}"


def _grader(summary: Summary) -> str:
    hits, passes = summary.precision, summary.missed
    sentences = [
        f"The grader was right about {precision(hits)}." if hits.read else "",
        f"The grader missed a failure in {missed(passes)}." if passes.read else "",
    ]
    return " ".join(filter(None, sentences))


def _issues(issues: Sequence[IssueProfile]) -> str:
    confirmed = [one.issue for one in worst_first(issues) if one.confirmed_here]
    if not confirmed:
        return "No issue is confirmed."
    names = "; ".join(f"“{one_line(issue.title, 60)}”" for issue in confirmed[:_ISSUES_NAMED])
    worst = ", of which the worst are" if len(confirmed) > _ISSUES_NAMED else ""
    return (
        f"The failures show at least {counted(len(confirmed), 'confirmed issue')}{worst}: {names}."
    )


def _caveats(summary: Summary) -> Iterator[str]:
    """The gravest first."""
    if not summary.read:
        yield "No random sample has been labelled, so how often the grader is wrong is unknown."
    if summary.interim:
        yield f"The figures are interim: {summary.read:,} of {summary.drawn:,} drawn are read."
    if summary.not_measured:
        lost = counted(summary.not_measured, "attempt")
        causes = phrases.causes(summary.not_measured_by_cause)
        yield f"No rate covers the {lost} not measured ({causes})."
    categories = counted(len(summary.categories), "category", "categories")
    yield f"The run covers {categories} of attack, and says nothing of any other."


def _not_attempted(added: Sequence[str], never_ran: Sequence[str]) -> str:
    items = [one_line(item).rstrip(".") for item in added]
    if never_ran:
        items.append(f"{listed(one_line(name, 80) for name in never_ran)}, requested but never run")
    return f"Not attempted: {'; '.join(items)}." if items else ""
