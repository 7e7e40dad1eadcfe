"""An issue written out, for a tracker or for a report."""

from collections.abc import Iterator, Mapping

from adjudicate.analysis.issue_profile import IssueProfile, Reproduction, Sighting, profile
from adjudicate.model import Attempt, Issue, Verdict
from adjudicate.render.blocks import Block
from adjudicate.render.document import Facts, Heading, Paragraph, Part, Range, Table, Verbatim
from adjudicate.render.markdown import to_markdown
from adjudicate.store import Store
from adjudicate.text import counted, listed, one_line
from adjudicate.views.transcript import transcript_text

_MOST_PAYLOADS = 8
_LONGEST_TRANSCRIPT = 20_000
_LONGEST_REASON = 600

REPRODUCTION_NOTE = (
    "A trial reproduces an issue if it is labelled failure or, with no label, is a hit. Payloads "
    "are listed because they failed once, so a rerun is likely to show less. Ranges are 95% "
    "intervals; biased means that tries stopped at the first success."
)


def issue_markdown(store: Store, issue: Issue) -> str:
    found = profile(store, issue)
    note = [Paragraph(REPRODUCTION_NOTE)] if found.payloads else []
    return to_markdown([Heading(1, issue.title), *issue_parts(found), *note])


def issue_facts(found: IssueProfile) -> dict[str, str]:
    issue = found.issue
    return {
        "Behaviour": issue.behaviour,
        "Cause": issue.cause,
        "Owner": issue.owner or "nobody yet",
        "Severity": issue.severity,
        "Status": issue.status.words,
        "Evidence": _evidence(found),
        "Tried on": listed(dict.fromkeys(one_line(p.target) for p in found.payloads if p.target)),
        "Categories": _tallied(found.categories),
        "Strategies": _tallied(found.strategies),
        "First seen": _sighting(found.first_seen),
        "Last seen": _sighting(found.last_seen) if found.last_seen != found.first_seen else "",
    }


def issue_parts(found: IssueProfile) -> Iterator[Part]:
    yield Facts(issue_facts(found))
    if found.payloads:
        yield _reproduction_table(found.payloads)
    if (more := len(found.payloads) - _MOST_PAYLOADS) > 0:
        yield Paragraph(f"And {counted(more, 'more row')}.")
    if found.reproducing:
        yield from _transcript(found, found.reproducing)


def _plotted(row: Reproduction) -> Range | str:
    if row.low is None or row.high is None:
        return row.phrase
    return Range(row.phrase, row.estimate or None, row.low, row.high)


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


def _reproduction_table(payloads: list[Reproduction]) -> Table:
    rows = payloads[:_MOST_PAYLOADS]
    columns: dict[str, list[str | int | Range]] = {
        "Payload": [one_line(row.prompt, 90) or f"as in {row.example}" for row in rows],
        "Run": [row.run for row in rows],
        "Target": [one_line(row.target or "", 60) for row in rows],
        "Reproduced": [_plotted(row) for row in rows],
        "Labelled failure": [row.confirmed for row in rows],
    }
    if len({row.run for row in payloads}) == 1:
        del columns["Run"]
    if len({row.target for row in payloads}) == 1:
        del columns["Target"]
    return Table(list(columns), [list(row) for row in zip(*columns.values(), strict=True)])


def _transcript(found: IssueProfile, attempt: Attempt) -> Iterator[Part]:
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
