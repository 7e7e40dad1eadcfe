"""A pair on screen: what its two transcripts share, above what each has of its own."""

from collections.abc import Callable
from itertools import islice

from textual.geometry import Size

from adjudicate.model import Attempt, Message, Run
from adjudicate.model.passages import passages
from adjudicate.project.session import Session
from adjudicate.render.blocks import Block, line
from adjudicate.tui.panes import Box
from adjudicate.tui.scrolling import TextPane, View
from adjudicate.tui.transcript import TranscriptPane
from adjudicate.tui.wrapping import Spot
from adjudicate.views.grades import outcome_piece
from adjudicate.views.repeats import Repeats
from adjudicate.views.transcript import Transcript

_MOST_SHARED = 40


class SharedPane(TextPane):
    """It takes the rows that it needs from its opening on, up to a quarter of the window."""

    def open(self, blocks: list[Block], start: int) -> None:
        self.show(blocks, View(Spot(0, start), lead=Spot(0, start)))
        if self.size and self._height(self.size.width) != self.size.height:
            self.refresh(layout=True)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._height(width)

    def _height(self, width: int) -> int:
        columns, rows = self.margins
        self.wrapped.width = width - columns
        most = max(self.app.size.height // 4 - rows, 1)
        return rows + len(list(islice(self.wrapped.rows_from(self.spot), most)))


class PairPanes:
    def __init__(self) -> None:
        self.shared = SharedPane("Both", id="shared")
        self.sides = TranscriptPane("left"), TranscriptPane("right")
        self.box = Box(self.shared, Box(*self.sides, id="sides"), id="pair")
        self._shown: list[str] = []

    def show(self, session: Session, repeats: Callable[[Run], Repeats], brief: list[Block]) -> None:
        """`brief` says what counts as a failure."""
        from adjudicate.views.changes import changes, shared_turns

        sides = session.sides()
        (_, left), (_, right) = sides
        shared, marks = shared_turns(left.messages, right.messages), changes(left, right)
        for number, (run, attempt) in enumerate(sides):
            blind, own = session.blind.on, session.own_label(attempt.id)
            name = ["after" if run.id == session.run.id else "before"] * (not blind)
            name += [outcome_piece(attempt.outcome)[0]] * (not (blind or run.ungraded))
            pointer = "› " * (attempt is session.attempt)
            pane = self.sides[number]
            pane.own_title = pointer + " · ".join(
                [str(number + 1), *name, *[f"you said {own}"] * bool(own)]
            )
            found = passages(attempt, session.marks_on(attempt.id), blind=blind) + marks[number]
            pane.open(attempt, found, repeats(run), blind=blind, hidden=shared[number])
            if not blind:
                session.blind.note_seen([attempt.id])
        if self._shown != (ids := sorted([left.id, right.id])):
            self._shown = ids
            self._show_shared(left.messages, shared[0], brief)

    def prepare(self, one: Attempt, other: Attempt) -> None:
        """Compare a pair's words before it is shown. The result is remembered."""
        from adjudicate.views.changes import changes

        changes(one, other)

    def _show_shared(self, messages: list[Message], turns: list[int], brief: list[Block]) -> None:
        """It opens on the last thing that the user said to both."""
        transcript = Transcript(
            messages, numbered=False, blind=True, decode=True, shorten=("tool",)
        )
        blocks, start = list[Block](), None
        for turn in turns[-_MOST_SHARED:]:
            start = len(blocks) if messages[turn].role == "user" else start
            blocks += transcript.message(turn)
        if start is None:
            start = len(blocks)
            brief = brief or [line(("The user begins differently in the two.", "dim"))]
        self.shared.open([*blocks, *brief], start)
