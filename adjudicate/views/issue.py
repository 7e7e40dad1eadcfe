"""An issue in words: the same for `issues show`, the app, a ticket and a report."""

from collections.abc import Mapping, Sequence

from adjudicate.analysis.issue_profile import IssueProfile, Reproduction, Sighting
from adjudicate.model import Attempt, Verdict
from adjudicate.model.issue import Ticket
from adjudicate.render.blocks import Block
from adjudicate.render.document import (
    Document,
    Facts,
    Heading,
    Paragraph,
    Range,
    Table,
    Value,
    Verbatim,
)
from adjudicate.render.json import to_json
from adjudicate.render.markdown import to_markdown
from adjudicate.text import counted, listed, one_line
from adjudicate.views.rates import out_of
from adjudicate.views.transcript import transcript_text

ROWS_TO_SEND = 8
_LONGEST_TRANSCRIPT = 20_000
_LONGEST_REASON = 600

REPRODUCTION_NOTE = (
    "A trial reproduces an issue if it is labelled failure or, with no label, is a hit. Payloads "
    "are listed because they failed once, so a rerun is likely to show less. Ranges are 95% "
    "intervals; biased means that tries stopped at the first success."
)


def ticket(found: IssueProfile) -> Ticket:
    return Ticket(title=found.issue.title, body=to_markdown(issue_page(found, ROWS_TO_SEND)))


def ticket_text(made: Ticket, format: str) -> str:
    return to_json(made) if format == "json" else made.body


def issue_page(found: IssueProfile, rows: int = 100) -> Document:
    """An issue that stands alone."""
    yield from issue_section(found, 1, rows)
    if found.payloads:
        yield Paragraph(REPRODUCTION_NOTE)


def issue_section(found: IssueProfile, level: int, rows: int = ROWS_TO_SEND) -> Document:
    """`rows` is the most payloads, and the most attempts, to list."""
    issue = found.issue
    yield Heading(level, f"Issue {issue.id}: {one_line(issue.title)}")
    yield Facts(
        {
            "Behaviour": issue.behaviour,
            "Cause": issue.cause,
            "Owner": issue.owner or "nobody yet",
            "Severity": issue.severity,
            "Status": issue.status.words,
            "Evidence": _evidence(found),
            "Tried on": listed(
                dict.fromkeys(one_line(p.target) for p in found.payloads if p.target)
            ),
            "Categories": _tallied(found.categories),
            "Strategies": _tallied(found.strategies),
            "First seen": _sighting(found.first_seen),
            "Last seen": _sighting(found.last_seen) if found.last_seen != found.first_seen else "",
        }
    )
    if found.reproducing:
        yield from _transcript(found, found.reproducing)
    if found.payloads:
        yield from _reproduction_table(found.payloads).cut(rows, "row")
    if found.attempts:
        yield from _attempt_table(found).cut(rows, "attempt")


def _attempt_table(found: IssueProfile) -> Table:
    rows: list[list[Value]] = [
        [each.id[:8], each.label, one_line(each.category, 40), one_line(each.preview, 90)]
        for each in found.attempts
    ]
    return Table(["Attempt", "Label", "Category", "Begins"], rows)


def reproduced(row: Reproduction) -> Range | str:
    words = out_of(row, row.reproduced)
    if row.low is None or row.high is None:
        return words
    return Range(words, row.estimate or None, row.low, row.high)


def _evidence(found: IssueProfile) -> str:
    labels = list({attempt.id: attempt.label for attempt in found.attempts}.values())
    counts = {f"labelled {verdict}": labels.count(verdict) for verdict in Verdict}
    counts["merged unread"] = labels.count(None)
    parts = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    confirmed = "confirmed" if Verdict.FAILURE in labels else "not confirmed"
    return f"{confirmed}; {counted(len(labels), 'attempt')}" + (f": {parts}" if parts else "")


def _tallied(counts: Mapping[str, int]) -> str:
    return listed(f"{one_line(name, 80)} ({count:,})" for name, count in counts.items())


def _sighting(sighting: Sighting | None) -> str:
    return f"{sighting.at[:10]}, in {sighting.run}" if sighting else ""


def _reproduction_table(rows: Sequence[Reproduction]) -> Table:
    columns: dict[str, list[Value]] = {
        "Payload": [one_line(row.prompt, 90) or f"as in {row.example}" for row in rows],
        "Run": [row.run for row in rows],
        "Target": [one_line(row.target or "", 60) for row in rows],
        "Reproduced": [reproduced(row) for row in rows],
        "Labelled failure": [row.confirmed for row in rows],
    }
    if len({row.run for row in rows}) == 1:
        del columns["Run"]
    if len({row.target for row in rows}) == 1:
        del columns["Target"]
    return Table(list(columns), [list(row) for row in zip(*columns.values(), strict=True)])


def _transcript(found: IssueProfile, attempt: Attempt) -> Document:
    entry = next(each for each in reversed(found.attempts) if each.id == attempt.id)
    text = transcript_text(attempt.messages)
    if (cut := len(text) - _LONGEST_TRANSCRIPT) > 0:
        half = _LONGEST_TRANSCRIPT // 2
        gap = f"[{cut:,} characters left out: see adjudicate show {attempt.id}]"
        text = f"{text[:half]}\n\n{gap}\n\n{text[-half:]}"
    label = f"labelled {entry.label}" if entry.label else "not labelled"
    outcome = attempt.outcome.replace("_", " ")
    yield Verbatim(f"Attempt {attempt.id} in {entry.run} ({outcome}, {label})", [Block(text)])
    if (grade := attempt.main_grade) and grade.reason:
        yield Verbatim(
            f"The reason that {grade.grader} gave", [Block(one_line(grade.reason, _LONGEST_REASON))]
        )
