"""The end of a queue: what was found, and what to do next."""

from collections.abc import Callable

from adjudicate.project.session import Session
from adjudicate.render.blocks import Block, line
from adjudicate.render.document import Document, Paragraph
from adjudicate.text import counted
from adjudicate.views.summary import summary_view


def findings(session: Session) -> Document:
    queue = session.queue
    if queue.hunting:
        yield Paragraph(
            "There is nothing more to hunt through."
            if queue.complete
            else "Ranking the unread attempts…"
        )
    if queue.complete or not queue.hunting:
        yield from summary_view(session.summary())


def next_steps(session: Session, key: Callable[[str], str]) -> list[Block]:
    unread = len(session.unread())
    unplaced = len(session.failures_without_issue())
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
