"""What the review page shows: the transcript, its grades and the answer so far."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from adjudicate.model import Attempt, Label, Run, Sample
from adjudicate.model.criteria import to_choose_from
from adjudicate.model.passages import passages
from adjudicate.model.question import USUAL_QUESTION
from adjudicate.project.session import Session
from adjudicate.render.blocks import Block, line
from adjudicate.render.document import Document, Facts, Paragraph
from adjudicate.text import one_line
from adjudicate.tui import criteria
from adjudicate.tui.page import Page
from adjudicate.tui.pair_panes import PairPanes
from adjudicate.tui.panes import Box, progress_bar
from adjudicate.tui.scrolling import TextPane
from adjudicate.tui.summary import SummaryPane
from adjudicate.tui.transcript import TranscriptPane
from adjudicate.tui.wrapping import Piece
from adjudicate.views.grades import GradesInBrief, label_blocks, outcome_piece, verdict_piece
from adjudicate.views.repeats import Repeats
from adjudicate.views.transcript import dotted

if TYPE_CHECKING:
    from adjudicate.draws.base import Answer
    from adjudicate.tui.closing import NextStep

_LITTLE_TO_SAY = 90
_FEW_MESSAGES = 4
_WHILE_RANKING = (
    "Ranking the unread attempts…",
    "The hunt puts first those that are most like the failures found so far, and learns from each "
    "label. A large run takes some seconds. You can leave, and the ranking goes on.",
)
_KEYS_FOR_A_PAIR = {
    "number:1": "first", "number:2": "second", "failure": "both", "ok": "neither",
    "unsure": "unsure", "undo": "undo", "enlarge": "other side", "zoom": "that side alone",
    "flipped": "flipped",
}  # fmt: skip


class ReviewPanes:
    def __init__(self, page: Page) -> None:
        self._page = page
        self.single = TranscriptPane()
        self.pair = PairPanes()
        self.grades = TextPane("Grader", id="grades")
        self.summary = SummaryPane()
        side = Box(self.grades, self.summary, id="side")
        self.body = Box(self.single, self.pair.box, side, id="body")
        self.best_step: NextStep | None = None
        self._earlier: tuple[str, Label] | None = None
        self._compact = False
        self._repeats: dict[int, Repeats] = {}

    @property
    def session(self) -> Session:
        return self._page.session

    @property
    def shows_pair(self) -> bool:
        """Zoomed, one side of a pair is shown as any attempt is."""
        queue = self.session.queue
        return queue.paired and queue.place is not None and not self.body.has_class("-zoomed")

    @property
    def transcript(self) -> TranscriptPane:
        """The one that keys act on."""
        if not self.shows_pair:
            return self.single
        return self.pair.sides[self.session.sides()[1][1] is self.session.attempt]

    @property
    def transcripts(self) -> Sequence[TranscriptPane]:
        return self.pair.sides if self.shows_pair else [self.single]

    def show(self) -> None:
        self.best_step = None
        self.body.set_class(self.shows_pair, "-pair")
        self.body.set_class(self.session.queue.paired, "-paired")
        if self.summary.on_one_line != self.shows_pair:
            self.summary.on_one_line = self.shows_pair
            self.summary.fit()
        self.body.set_class(self.session.attempt is None, "-closing")
        if attempt := self.session.attempt:
            self._show_attempt(attempt)
        else:
            self._show_end()

    def fit(self) -> None:
        self.summary.fit()
        if self.session.attempt and self.grades.narrow != self._compact:
            self.show_grades()

    # The attempt

    def _show_attempt(self, attempt: Attempt) -> None:
        session = self.session
        hidden = session.hides_grade(attempt.id)
        if self.shows_pair:
            run = session.run
            brief = GradesInBrief(
                session.as_imported(attempt), run.origin, self._repeats_in(run), True, True
            )
            asked = [line(("Question: ", "strong"), run.question.text or "")] * bool(
                run.question.text
            )
            self.pair.show(session, self._repeats_in, asked + brief.asked())
        else:
            found = passages(attempt, session.marks_on(attempt.id), blind=hidden)
            self.single.open(attempt, found, self._repeats_in(session.run_on_screen), blind=hidden)
            self.show_grades()
        if session.queue.paired:
            self._show_pair_heading(attempt)
            self._page.offer_keys("Which failed?", **_KEYS_FOR_A_PAIR)
        else:
            self._show_heading(attempt, hidden=hidden)
            self._page.offer_keys(self._question(), **self._keys_that_apply(attempt))

    def _keys_that_apply(self, attempt: Attempt) -> dict[str, str]:
        session, is_long = self.session, len(attempt.messages) > _FEW_MESSAGES
        has_acted = session.queue.position > 0 or session.own_label(attempt.id) is not None
        offered = {
            "failure": "failure",
            "ok": "ok",
            "unsure": "unsure",
            "merge": "merge",
            "comment": "note",
            "undo": has_acted and "undo",
            "outline": is_long and "outline",
            "next_place": is_long and "next call",
            "branch": bool(attempt.branches) and "branch",
            "blind": session.blind.on and not session.must_be_blind and "unblind",
            "previous": session.queue.position > 0 and "back",
            "next": "next",
            "search": is_long and "search",
        }
        return {key_id: word for key_id, word in offered.items() if isinstance(word, str)}

    def _show_pair_heading(self, attempt: Attempt) -> None:
        session, queue = self.session, self.session.queue
        sides = session.sides()
        before = next(run for run, _ in sides if run.id != session.run.id)
        room = self._page.app.size.width // 5
        names = f"{one_line(session.run.name, room)} against {one_line(before.name, room)}"
        # A proof does not know how long it will take.
        total = f" of {len(queue.places) // 2:,}" * (
            not session.must_be_blind or queue.name != "sample"
        )
        side = f"side {1 + (sides[1][1] is attempt)} alone" * (not self.shows_pair)
        parts: list[Piece] = [
            (names, "strong"),
            ("" if queue.title == "pairs" else queue.title, "key"),
            (f"pair {queue.start // 2 + 1:,}{total}", "plain"),
            (side, "key"),
            ("BLIND" * session.blind.on, "dim"),
            (attempt.category, "plain"),
        ]
        self._page.heading.update(dotted(parts))

    def _question(self) -> str:
        """As much of it as fits on a line."""
        if self.session.queue.name == "disagreements":
            return "Final label?"
        asked, run = self.session.asked, self.session.run_on_screen
        stated = (asked and asked.text) or run.question.text or USUAL_QUESTION
        return one_line(stated, self._page.app.size.width - 2)

    def _repeats_in(self, run: Run) -> Repeats:
        if run.snapshot not in self._repeats:
            self._repeats[run.snapshot] = Repeats(self.session.lookups.some_attempts(run))
        return self._repeats[run.snapshot]

    def _show_heading(self, attempt: Attempt, *, hidden: bool) -> None:
        session, queue = self.session, self.session.queue
        run, own = session.run_on_screen, session.own_label(attempt.id)
        place = f"{queue.position + 1:,}"
        if not queue.hunting:
            bar, _ = progress_bar(queue.position / len(queue.places), width=10)
            place += f" of {len(queue.places):,} {bar}"
        kinds = filter(None, dict.fromkeys([attempt.category, attempt.strategy]))
        parts: list[Piece] = [
            (one_line(run.name, self._page.app.size.width // 5), "strong"),
            ("" if self._page.heading.narrow else run.origin.harness, "dim"),
            (place, "plain") if queue.title == "sample" else (f"{queue.title} {place}", "key"),
            ("", "dim")
            if run.ungraded
            else ("BLIND", "dim")
            if hidden
            else outcome_piece(attempt.outcome),
            verdict_piece(own, "you said ") if own else ("", "plain"),
            (" / ".join(kinds), "plain"),
        ]
        self._page.heading.update(dotted(parts))

    def show_grades(self) -> None:
        session, attempt = self.session, self.session.attempt
        if attempt is None or self.shows_pair:
            return
        run, hidden = session.run_on_screen, session.hides_grade(attempt.id)
        self._compact = self.grades.narrow
        fold = self.transcript.fold is not False
        graded = session.as_imported(attempt) if hidden else attempt
        brief = GradesInBrief(graded, run.origin, self._repeats_in(run), fold, self._compact)
        # A hunt offers attempts of one outcome only.
        if not hidden or session.queue.hunting:
            session.blind.note_seen([attempt.id])
        notes = self._review_notes(attempt, hidden=hidden)
        grades = brief.blind_blocks() if hidden else brief.blocks()
        self.grades.title = "About it" if run.ungraded else "Grader" + " · blind" * hidden
        said = [*notes, *[Block()] * bool(notes and not self._compact), *grades]
        # By the grades alone, or the panes would move each time that a label is given.
        columns = brief.columns(blind=hidden)
        size = sum(len(each.text) for each in (grades if self._compact else grades + columns))
        self.body.set_class(size <= _LITTLE_TO_SAY * (1 if self._compact else 3), "-terse")
        self.grades.show([*said, *columns])

    def _review_notes(self, attempt: Attempt, *, hidden: bool) -> list[Block]:
        """What reviewers have said of the attempt, as far as this one may see it."""
        session = self.session
        labels = session.labels_on(attempt.id)
        notes = list(label_blocks(labels, session.reviewer))
        if not labels and self._earlier and self._earlier[0] == attempt.id:
            earlier, reuse = self._earlier[1], f". {self._page.key('reuse')} reuses that."
            when = " under an earlier question" if earlier.attempt == attempt.id else " before"
            notes.append(
                line("You called this same text ", verdict_piece(earlier.label), when, reuse)
            )
        if names := to_choose_from(attempt):
            numbered = self._page.hints(**criteria.numbered(names))
            notes.append(line(("Criteria: ", "strong"), *numbered, indent=2))
        asked = session.asked
        stated = session.run_on_screen.question.text
        remarks = {
            "The label answers" if asked else "Question": stated != self._question() and stated,
            f"{asked and asked.asker} asks": asked and asked.text,
            "Your note": not (labels or session.hides_past)
            and session.lookups.own_note(attempt.id),
            "A ruling covers it": not (labels or hidden) and session.ruling_on(attempt.id),
            "False hit": labels and session.lookups.cause_of(attempt.id),
            **{f"Issue {n}": title for n, title in session.issues_of(attempt.id).items()},
            "Why it is here": not hidden and session.queue.why.get(attempt.id),
        }
        return notes + [
            line((f"{name}: ", "strong"), str(text)) for name, text in remarks.items() if text
        ]

    # What is too slow for a key

    def after_paint(self) -> None:
        session = self.session
        if attempt := session.attempt:
            self._page.read_aside(self._work_out, self._show_answer)
            # It has to hash the whole transcript.
            if not session.queue.paired and (earlier := session.earlier_label(attempt)):
                self._earlier = attempt.id, earlier
                self.show_grades()
        elif session.queue.complete or not session.queue.hunting:
            self._page.read_aside(
                lambda: self._work_out(closing=True),
                self._show_answer,
                "Working out the figures",
            )

    def prepare_next(self) -> None:
        if len(following := self.session.load_next()) == 2:
            self.pair.prepare(*following)

    def _work_out(self, *, closing: bool = False) -> "_Worked":
        """On a thread, where the figures' code is loaded too."""
        from adjudicate.tui.closing import findings
        from adjudicate.views.draws import view_of

        session = self.session
        sample, answer = session.answer(go_on=closing) or (None, None)
        facts = Facts({"Sample": "none is drawn yet"})
        if answer:
            facts = view_of(answer.view).pane(answer)
        # Which side a skip fell on is the outcome of an attempt that has no label yet.
        if session.blind.on and session.has_skips():
            facts = Facts({"Estimates": "hidden while blind with skips to label"})
        return _Worked(
            session, sample, answer, facts, list(findings(session, answer)) if closing else None
        )

    def _show_answer(self, worked: "_Worked") -> None:
        from adjudicate.tui import closing

        session, sample, answer = self.session, worked.sample, worked.answer
        if worked.session is not session:
            return
        self.summary.show(worked.facts, interim=bool(answer and not answer.finished))
        if session.attempt or worked.findings is None:
            return
        if sample and session.sample and len(sample.queue) > len(session.sample.queue):
            session.take(sample)
            if session.attempt:
                self._page.show()
                return
        self.best_step = closing.best_step(self._page, answer)
        self.transcript.open_page("What you found", worked.findings)
        self.grades.show(closing.next_steps(self._page, answer, self.best_step))

    def _show_end(self) -> None:
        session, queue = self.session, self.session.queue
        self.body.remove_class("-terse")
        ranking = queue.hunting and not queue.complete
        where = queue.title if ranking else f"end of the {queue.title}"
        self._page.heading.update([(" ".join(session.subject), "strong"), (f" · {where}", "plain")])
        words = _WHILE_RANKING if ranking else ["Working out the figures…"]
        self.transcript.open_page("One moment", map(Paragraph, words))
        self.grades.title = "What next"
        self.grades.show([Block("The likeliest failure opens by itself.")] * ranking)
        offered = {"previous": "back", "export": "export", "undo": "undo"}
        self._page.offer_keys(**{"leave": "sample"} if ranking else offered)


class _Worked(NamedTuple):
    session: Session
    sample: Sample | None
    answer: "Answer | None"
    facts: Facts
    findings: Document | None
