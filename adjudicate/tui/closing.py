"""The end of a queue: what was found, and what to do next."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from adjudicate.project.session import Session
from adjudicate.render.blocks import Block, line
from adjudicate.render.document import Document, Paragraph
from adjudicate.text import counted, one_line
from adjudicate.tui.page import Page
from adjudicate.views import sample as words
from adjudicate.views.comparison import way_to_compare
from adjudicate.views.draws import view_of

if TYPE_CHECKING:
    from adjudicate.draws.base import Answer


class NextStep(NamedTuple):
    words: str
    take: Callable[[], object]
    """It may return something to await."""


def findings(session: Session, answer: "Answer | None") -> Document:
    if session.queue.hunting:
        yield Paragraph("There is nothing more to hunt through.")
    if answer:
        yield from view_of(answer.view).conclusion(answer)
    else:
        yield Paragraph("This run has no sample yet, and so no figures.")
    if (
        answer
        and answer.view == "own"
        and not session.options.glob
        and (earlier := session.lookups.resemblance())
    ):
        yield Paragraph(f"This run tries the same attacks as {one_line(earlier.run)}.")
        if differing := session.run.measured - earlier.unchanged:
            names = earlier.run, session.run.name
            yield from way_to_compare(*names, differing, can_prove=earlier.can_prove)


def best_step(page: Page, answer: "Answer | None") -> NextStep | None:
    if answer is None or (step := answer.step) is None:
        return None

    def take() -> object:
        if step.issue and step.status:
            page.project.issues.edit(step.issue, status=step.status)
            page.show()
            page.tell(f"Issue {step.issue} is now {step.status.words}.", undo="takes it back")
            return None
        if step.kind == "rule":
            return page.app.run_action("page('replies')")
        if step.options:
            page.open_draw(page.session.run.name, step.options)
            return None
        return page.read("undecided", step.attempts)

    return NextStep(words.step(step), take)


def next_steps(page: Page, answer: "Answer | None", best: NextStep | None) -> list[Block]:
    session, command = page.session, page.project.connections.command
    unread, unplaced = session.count_unread(), len(session.lookups.failures_without_issue())
    again, is_graded = 0 if unread else len(session.second_look()), not session.run.ungraded
    steps = {
        "step": best and best.words,
        "leave": session.queue.name != "sample" and "Go to the sample",
        "skipped": (unread and f"Read the {unread:,} that you have not labelled")
        or (again and f"Look again at {again:,} that you labelled under an earlier question"),
    }
    more = answer is not None and answer.more
    commands, run = [], session.run.name
    if not session.asked:
        steps |= {
            "flipped": session.queue.paired and "Browse the pairs whose verdict flipped",
            "export": "Export the labels to a file",
            "groups": "Sort the other hits into issues"
            if is_graded
            else unplaced and "Group the failures into issues, by your notes",
            "hunt": not session.queue.hunting and f"Hunt for more {'missed ' * is_graded}failures",
            "top_up": more and not best and "Read 20 more, to narrow the intervals",
            "issues": "See the issues"
            + f", and {counted(unplaced, 'failure')} in none" * bool(unplaced),
        }
        commands = [
            session.command_for_figures(),
            command("audit", run) if is_graded else command("graders", "draft", run),
            command("report", *session.subject, "-o", "report.html"),
        ]
        if session.options.glob:  # These would be about its latest run alone.
            del commands[1], steps["groups"], steps["hunt"]
    blocks = [
        line(
            (f"{page.key(name)} ", "key"), (step, "strong" if name == "step" else "plain"), indent=2
        )
        for name, step in steps.items()
        if isinstance(step, str)
    ]
    return [*blocks, Block(), *(Block(each, "dim", indent=2) for each in commands)]
