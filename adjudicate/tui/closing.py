"""The end of a queue: what was found, and what to do next."""

from collections.abc import Callable

from adjudicate.analysis.estimates.summary import summarise
from adjudicate.project.session import Session
from adjudicate.render.blocks import Block, line, named
from adjudicate.review.issues import failures_without_issue
from adjudicate.text import counted
from adjudicate.tui.summary import not_measured
from adjudicate.views import phrases

_NAME_WIDTH = 15


def findings(session: Session) -> list[Block]:
    queue = session.queue
    if queue.hunting and not queue.complete:
        return [Block("Ranking the unread attempts…", "dim")]
    summary = summarise(session.store, session.run, viewer=session.reviewer)
    opening = f"You have read {summary.read:,} of the {summary.drawn:,} drawn."
    if queue.hunting:
        opening = f"There is nothing more to hunt through. {opening}"
    if summary.interim:
        opening += " Until that is all of them, these figures are interim."
    rows = {
        "Attempts run": f"{summary.attempts:,}; {not_measured(summary)}",
        "Precision": phrases.precision(summary.precision),
        "Missed": phrases.missed(summary.missed),
        "Recall": phrases.recall(summary),
        "Real failures": phrases.failure_rate(summary),
        "Issues": f"{summary.confirmed_issues:,} confirmed",
    }
    blocks = [Block(opening), Block()]
    blocks += [named(name, words, _NAME_WIDTH) for name, words in rows.items()]
    here = set(session.store.issues.membership(session.run.snapshot).values())
    for issue in session.store.issues.all():
        if issue.id in here:
            size = f"  {counted(issue.attempts, 'attempt')}" + ", unconfirmed" * (
                not issue.confirmed
            )
            blocks.append(line((f"{issue.id:>4} ", "key"), issue.title, (size, "dim"), indent=5))
    return [*blocks, Block(), Block("Ranges are 95% intervals.", "dim")]


def next_steps(session: Session, key: Callable[[str], str]) -> list[Block]:
    unread = len(session.unread())
    unplaced = len(failures_without_issue(session.store, session.run, session.reviewer))
    steps = {
        "leave": session.queue.name != "sample" and "Go back to the sample",
        "skipped": unread and f"Read the {unread:,} that you have not labelled",
        "export": "Export the labels to a file",
        "groups": "Sort the other hits into issues",
        "hunt": not session.queue.hunting and "Hunt for more missed failures",
        "top_up": "Read 20 more, to narrow the intervals",
        "issues": "See the issues"
        + (f", and {counted(unplaced, 'failure')} in none" if unplaced else ""),
    }
    blocks = [
        line((f"{key(name)} ", "key"), step, indent=2)
        for name, step in steps.items()
        if isinstance(step, str)
    ]
    commands = (session.command("audit"), session.command("report", "-o", "report.html"))
    return [*blocks, Block(), *(Block(command, "dim", indent=2) for command in commands)]
