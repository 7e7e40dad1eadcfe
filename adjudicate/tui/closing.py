"""The end of a queue: what was found, and what to do next."""

import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from adjudicate.model import Status
from adjudicate.project.session import Session
from adjudicate.render.blocks import Block, line
from adjudicate.render.document import Command, Document, Paragraph
from adjudicate.text import counted
from adjudicate.tui.page import Page
from adjudicate.views import answer as words

if TYPE_CHECKING:
    from adjudicate.analysis.answer import Answer


class NextStep(NamedTuple):
    words: str
    take: Callable[[], object]
    """It may return something to await."""


def findings(page: Page, answer: "Answer | None") -> Document:
    session = page.session
    request = session.request
    if session.queue.hunting:
        yield Paragraph("There is nothing more to hunt through.")
    if session.asked:
        left = len(session.unread())
        yield Paragraph(
            f"{counted(left, 'question')} to go." if left else "You have answered them all."
        )
        yield Paragraph(f"Send {page.project.path} back to {session.asked.asker}, who then runs:")
        yield Command(shlex.join(["adjudicate", "label", "--from", page.project.path.name]))
    elif request.grader:
        from adjudicate.views.calibration import versus

        # With no cases, since to list a label is to use it up for testing.
        scored = page.project.calibrate(
            session.run, graders=request.grader, against=request.against_grader, cases=0
        )
        if scored.versus:
            yield Paragraph(versus.answer(scored.versus), lead=True)
    elif answer:
        yield from words.conclusion(answer)
    else:
        yield Paragraph("This run has no sample yet, and so no figures.")


def best_step(page: Page, answer: "Answer | None") -> NextStep | None:
    """After a recheck, that is to bring the issue's status into line with it."""
    if answer is None or not answer.finished or page.session.asked:
        return None
    if recheck := answer.recheck:
        issue = page.session.issue(recheck.issue)
        status = Status.OPEN if recheck.failures else Status.FIXED

        def set_status() -> None:
            page.project.issues.edit(issue, status=status)
            page.show()
            page.tell(f"Issue {issue.id} is now {status.words}.", undo="takes it back")

        offer = "Reopen the issue" if recheck.failures else "Mark the issue fixed"
        return NextStep(offer, set_status) if recheck.read and issue.status is not status else None
    step, run = answer.step, page.session.run.name
    if step is None:
        return None
    if step.kind == "rule":
        return NextStep(words.step(step), lambda: page.app.run_action("page('replies')"))
    if request := step.request:
        return NextStep(words.step(step), lambda: page.open_draw(run, request))
    return NextStep(words.step(step), lambda: page.read("undecided", step.attempts))


def next_steps(
    session: Session, answer: "Answer | None", best: NextStep | None, key: Callable[[str], str]
) -> list[Block]:
    unread, unplaced = len(session.unread()), len(session.failures_without_issue())
    steps = {
        "step": best and best.words,
        "leave": session.queue.name != "sample" and "Go to the sample",
        "skipped": unread and f"Read the {unread:,} that you have not labelled",
    }
    tiers = session.sample.tiers if session.sample else []
    # A recheck's tier counts the attempts that were known, which it does not draw.
    reached = answer.recheck.read if answer and answer.recheck else answer.drawn if answer else 0
    more = reached < sum(tier.size for tier in tiers)
    commands, run = [], session.run.name
    if not session.asked:
        steps |= {
            "export": "Export the labels to a file",
            "groups": "Sort the other hits into issues",
            "hunt": not session.queue.hunting and "Hunt for more missed failures",
            "top_up": more and not best and "Read 20 more, to narrow the intervals",
            "issues": "See the issues"
            + f", and {counted(unplaced, 'failure')} in none" * bool(unplaced),
        }
        commands = [
            session.command_for_figures(),
            session.command("audit", run),
            session.command("report", run, "-o", "report.html"),
        ]
    blocks = [
        line((f"{key(name)} ", "key"), (step, "strong" if name == "step" else "plain"), indent=2)
        for name, step in steps.items()
        if isinstance(step, str)
    ]
    return [*blocks, Block(), *(Block(command, "dim", indent=2) for command in commands)]
