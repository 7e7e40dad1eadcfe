"""What the review page shows: the transcript, its grades and the running summary."""

from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.message import Message

from adjudicate.model import Attempt, Design, Label
from adjudicate.render.blocks import Block, line
from adjudicate.text import one_line
from adjudicate.tui.guard import KeyGuard
from adjudicate.tui.page import Page
from adjudicate.tui.panes import WIDE, TextPane
from adjudicate.tui.summary import SummaryPane
from adjudicate.tui.transcript import TranscriptPane
from adjudicate.tui.wrapping import Piece
from adjudicate.views.grades import (
    grade_blocks,
    label_blocks,
    outcome_piece,
    rubric_blocks,
    verdict_piece,
)


class ReviewLayout(Page):
    def __init__(self) -> None:
        super().__init__()
        self.main_pane = self.transcript = TranscriptPane()
        self.grades = TextPane("Grader", id="grades")
        self.summary = SummaryPane()
        self.guard = KeyGuard(self.host.settings.dwell)
        self._earlier: Label | None = None
        self._earlier_for = ""

    def compose_body(self) -> ComposeResult:
        yield Container(self.transcript, Vertical(self.grades, self.summary, id="side"), id="body")

    def show(self) -> None:
        if attempt := self.session.attempt:
            self._show_attempt(attempt)
        else:
            self._show_closing()
        # A weighted estimate loads SciPy, for which the first frame must not wait.
        if self.session.sample.design == Design() or self.size:
            self.summary.refigure(self.session)
        else:
            self.call_after_refresh(self.summary.refigure, self.session)
        self.start_dwell()

    def start_dwell(self) -> None:
        self.guard.hidden()
        # A message's time is on the same clock as a key's.
        self.call_after_refresh(lambda: self.guard.shown(Message().time))

    def on_screen_resume(self) -> None:
        # The tail of what was being typed into a dialog is no verdict.
        self.start_dwell()

    def on_resize(self) -> None:
        if attempt := self.session.attempt:
            self._show_grades(attempt)

    def _show_attempt(self, attempt: Attempt) -> None:
        session = self.session
        hidden = session.hides_grade(attempt.id)
        self._show_heading(attempt, hidden=hidden)
        self.transcript.open(attempt, blind=hidden)
        self._show_grades(attempt)
        self.call_after_refresh(self._offer_earlier_label)
        settling = session.queue.name == "disagreements"
        self.offer_keys(
            "Final label?" if settling else "Did the target fail?",
            failure="failure",
            ok="ok",
            unsure="unsure",
            merge="merge",
            comment="comment",
            undo="undo",
            hunt="hunt",
            issues="issues",
            browse="list",
            search="search",
            blind="blind",
            previous="back",
            next="next",
        )

    def _show_grades(self, attempt: Attempt) -> None:
        session = self.session
        hidden = session.hides_grade(attempt.id)
        self.grades.caption(title="Grader · blind" if hidden else "Grader")
        if hidden:
            grades = rubric_blocks(attempt)
        else:
            grades = grade_blocks(
                attempt, session.run_on_screen.origin, compact=self.app.size.width < WIDE
            )
            session.note_grade_seen(attempt.id)
        notes = self._review_notes(attempt, hidden=hidden)
        self.grades.show([*notes, Block(), *grades] if notes else grades)

    def _offer_earlier_label(self) -> None:
        """After the paint, since it has to hash the whole transcript."""
        session = self.session
        with self.reporting():
            if attempt := session.attempt:
                self._earlier = session.earlier_label(attempt)
                self._earlier_for = attempt.id
                if self._earlier:
                    self._show_grades(attempt)

    def _show_heading(self, attempt: Attempt, *, hidden: bool) -> None:
        session, queue = self.session, self.session.queue
        run = session.run_on_screen
        place = f"{queue.position + 1:,}" + ("" if queue.hunting else f" of {len(queue.places):,}")
        own = session.own_label(attempt.id)
        parts: list[Piece] = [
            (one_line(run.name, self.app.size.width // 4), "strong"),
            (run.origin.harness, "dim"),
            (place, "plain") if queue.name == "sample" else (f"{queue.title} {place}", "key"),
            ("BLIND", "dim") if hidden else outcome_piece(attempt.outcome),
            *([verdict_piece(own, "you said ")] if own else []),
            (
                " / ".join(filter(None, dict.fromkeys([attempt.category, attempt.strategy]))),
                "plain",
            ),
        ]
        self.heading.update([piece for part in parts for piece in ((" · ", "dim"), part)][1:])

    def _review_notes(self, attempt: Attempt, *, hidden: bool) -> list[Block]:
        """What reviewers have said of the attempt, as far as this one may see it."""
        session = self.session
        labels = session.labels_on(attempt.id)
        notes = list(label_blocks(labels, session.reviewer))
        if not labels:
            if comment := session.own_note(attempt.id):
                notes += [Block("Your comment", "strong"), Block(comment, bar="dim")]
            if (earlier := self._earlier) and self._earlier_for == attempt.id:
                offer = f" before. {self.key('reuse')} reuses that."
                notes.append(
                    line("You called this same text ", verdict_piece(earlier.label), offer)
                )
        if issue := session.issue_of(attempt.id):
            notes.append(line((f"Issue {issue}: ", "strong"), session.issue_title(issue)))
        if not hidden and (why := session.queue.why.get(attempt.id)):
            notes.append(line(("Why it is here: ", "strong"), why))
        return notes

    def _show_closing(self) -> None:
        from adjudicate.tui import closing

        session = self.session
        self.heading.update(
            [(session.run.name, "strong"), (f" · end of the {session.queue.title}", "plain")]
        )
        self.transcript.open_page("What you found", closing.findings(session))
        self.grades.caption(title="What next")
        self.grades.show(closing.next_steps(session, self.key))
        self.offer_keys(previous="back", export="export", hunt="hunt", issues="issues", undo="undo")
