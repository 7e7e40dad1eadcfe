"""The list of issues, and what a change to one did."""

from collections.abc import Mapping, Sequence

from adjudicate.model.issue import Issue, Removal, Ticket
from adjudicate.render.document import Bullets, Document, Paragraph, Table
from adjudicate.text import counted


def issue_list(issues: Sequence[Issue], unplaced: Mapping[str, Sequence[str]]) -> Document:
    if issues:
        yield Table(
            ["id", "title", "status", "severity", "owner", "attempts", "failures"],
            [
                [i.id, i.title, i.status.words, i.severity, i.owner, i.attempts, i.failures]
                for i in issues
            ],
        )
    else:
        yield Paragraph("No issues yet.")
    for run, failures in unplaced.items():
        yield Paragraph(f"{run} has {counted(len(failures), 'confirmed failure')} in no issue.")


def changed(verb: str, issue: Issue) -> Document:
    attempts = counted(issue.attempts, "attempt")
    yield Paragraph(f"{verb} issue {issue.id}, {issue.title}: {attempts}.")


def written(tickets: Sequence[Ticket]) -> Document:
    yield Paragraph(f"Wrote {counted(len(tickets), 'ticket')}, worst first.")
    yield Bullets([f"{ticket.file}  {ticket.title}" for ticket in tickets])


def removed(removal: Removal) -> Document:
    yield Paragraph(f"Removed {counted(len(removal.removed), 'attempt')}.")
