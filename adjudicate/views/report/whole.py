"""A report laid out as a document, which Markdown and HTML then share."""

from adjudicate.analysis.issue_profile import worst_first
from adjudicate.analysis.report.contents import Report
from adjudicate.render.document import Bullets, Document, Figure, Figures, Heading, Paragraph, Table
from adjudicate.render.json import to_json
from adjudicate.render.markdown import to_markdown
from adjudicate.text import counted, one_line
from adjudicate.views import phrases
from adjudicate.views.issue import REPRODUCTION_NOTE, issue_section, reproduced
from adjudicate.views.report.run import evidence_parts, figure_parts
from adjudicate.views.summary import missed, precision

_MOST_ISSUES_IN_FULL = 40
_HOW_TO_READ = (
    "Hits and passes are sampled apart and at random, and an estimate rests only on labels given "
    "in the order drawn. Failures found any other way raise the lower limit and enter no rate. An "
    "attempt left unsure or skipped widens the interval. Intervals are 95%: exact hypergeometric "
    "for one tier, and Clopper-Pearson on Kish's effective size for several. They cover the luck "
    "of the draw, not a reviewer's mistakes or attacks that were never tried."
)


def report_text(report: Report, format: str) -> str:
    if format == "json":
        return to_json(report)
    if format == "html":
        from adjudicate.render.html import to_html

        return to_html(list(_parts(report)))
    return to_markdown(_parts(report))


def _parts(report: Report) -> Document:
    first, *others = report.runs
    subject = f"{len(report.runs)} runs" if others else one_line(first.name)
    yield Heading(1, f"Red-team report: {subject}")
    yield Bullets(report.opening.splitlines(), lead=True)
    yield _three_numbers(report)
    if others:
        yield from _overview(report)
        yield from _issues(report)
        for run in report.runs:
            yield Heading(2, f"Run {one_line(run.name)}")
            yield from figure_parts(run, level=3)
            yield from evidence_parts(run, level=3)
    else:
        yield from figure_parts(first, level=2)
        yield from _issues(report)
        yield from evidence_parts(first, level=2)
    yield Heading(2, "How to read this")
    yield Paragraph(_HOW_TO_READ)
    withheld = "" if report.transcripts else " Transcripts are left out."
    yield Paragraph(
        f"Written on {report.written_at[:10]} by adjudicate {report.version}.{withheld}"
    )


def _three_numbers(report: Report) -> Figures:
    """They are never merged into one, such as "findings"."""
    latest = report.runs[-1]
    within = counted(len(report.runs), "run")
    share = phrases.share(latest.summary.precision)
    return Figures(
        [
            Figure("Attempts run", f"{report.attempts:,}", f"in {within}"),
            Figure("Confirmed issues", f"{report.confirmed_issues:,}", "each counted once"),
            Figure("Precision of the grader", share, f"in {one_line(latest.name, 40)}"),
        ]
    )


def _overview(report: Report) -> Document:
    yield Heading(2, "Runs")
    yield Table(
        ["Run", "Fingerprint", "Attempts", "Hits", "Confirmed issues", "Precision", "Missed"],
        [
            [
                one_line(summary.run),
                summary.fingerprint,
                summary.attempts,
                summary.hits,
                summary.confirmed_issues,
                precision(summary.precision),
                missed(summary.missed),
            ]
            for summary in (run.summary for run in report.runs)
        ],
    )
    if len({run.summary.fingerprint for run in report.runs}) > 1:
        yield Paragraph("The fingerprints differ, so these rows are not a trend.")


def _issues(report: Report) -> Document:
    yield Heading(2, "Issues")
    if not report.issues:
        yield Paragraph("No attempt has been merged into an issue.")
        return
    issues = worst_first(report.issues)
    yield Table(
        ["No.", "Issue", "Owner", "Severity", "Status", "Attempts", "Top payload, when last run"],
        [
            [
                one.issue.id,
                one_line(one.issue.title),
                one.issue.owner or "nobody yet",
                one.issue.severity,
                one.issue.status.words + ("" if one.confirmed_here else ", not confirmed"),
                sum(one.categories.values()),
                reproduced(one.payloads[0]),
            ]
            for one in issues
        ],
    )
    yield Paragraph(REPRODUCTION_NOTE)
    for one in issues[:_MOST_ISSUES_IN_FULL]:
        yield from issue_section(one, 3)
    if (more := len(report.issues) - _MOST_ISSUES_IN_FULL) > 0:
        yield Paragraph(f"The JSON report describes {counted(more, 'more issue')}.")
