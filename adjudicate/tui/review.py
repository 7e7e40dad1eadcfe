"""What the keys do on the review page."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import partial
from inspect import isawaitable
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.message import Message

from adjudicate.errors import UserError
from adjudicate.model import Attempt, Issue, Label, Outcome, Status, Verdict
from adjudicate.model.criteria import to_choose_from
from adjudicate.project.queues import QueueName
from adjudicate.render.blocks import Tone
from adjudicate.text import counted, one_line
from adjudicate.tui import criteria
from adjudicate.tui.guard import KeyFate, KeyGuard
from adjudicate.tui.keys import Key
from adjudicate.tui.page import WITHHELD, Page
from adjudicate.tui.panes import Motion
from adjudicate.tui.review_panes import ReviewPanes
from adjudicate.views.folding import is_fold
from adjudicate.views.grades import verdict_piece

if TYPE_CHECKING:
    from adjudicate.ranking.advice import Lead, Suggestion

_TOP_UP = 20
_LEADS_AHEAD = 50
_SENDING_SECONDS = 0.03
_PLACES: dict[Tone, str] = {
    "tool": "tool call",
    "injected": "injection",
    "marked": "mark",
    "trigger": "highlight",
    "changed": "change",
}


class ReviewPage(Page, page="review"):
    def __init__(self) -> None:
        super().__init__()
        self.panes = ReviewPanes(self)
        self.guard = KeyGuard(self.app.settings.dwell)
        self.just_judged: tuple[Attempt, Verdict] | None = None
        """What a merge, mark or cause is for, from a verdict until the reviewer turns away."""
        self._leads_stale = False
        self._last_issue: int | None = None
        self._suggestions: dict[str, Future[list[Suggestion]]] = {}
        self._rankings: dict[QueueName, Future[list[Lead]]] = {}

    def compose_body(self) -> ComposeResult:
        yield self.panes.body

    def on_resize(self) -> None:
        self.panes.fit()

    def on_screen_resume(self) -> None:
        # The tail of what was being typed into a dialog is no verdict.
        self._start_dwell()

    def on_mount(self) -> None:
        self.enter()

    def enter(self) -> None:
        super().enter()
        if self.session.queue.name == "browse":
            note = WITHHELD if self.session.detour_withholds else ""
            self.tell(note, next="next", previous="previous", leave="goes to the sample")
        self._rank()

    def show(self) -> None:
        self.just_judged = None
        self.panes.show()
        self.show_pages("hunt" if self.session.queue.hunting else "leave")
        self._start_dwell()
        self.call_after_refresh(
            self.run_worker, self._once_sent, group="query later", exclusive=True
        )

    def actions(self) -> Iterator[tuple[Key, str]]:
        yield from super().actions()
        for number, side in enumerate(["first", "second"] * self.session.queue.paired, 1):
            name = self.key(f"number:{number}")
            yield Key("number", name, f"Only the {side} of the pair failed"), name

    def on_screen(self) -> Attempt:
        if attempt := self.session.attempt:
            return attempt
        raise UserError(f"there is no attempt on screen. {self.key('previous')} goes back.")

    def _start_dwell(self) -> None:
        self.guard.hidden()
        # A message's time is on the same clock as a key's.
        self.call_after_refresh(lambda: self.guard.shown(Message().time))

    async def _once_sent(self) -> None:
        # A thread writes the frame to the terminal, and any work here would keep the GIL from it.
        await asyncio.sleep(_SENDING_SECONDS)
        with self.reporting():
            self._after_paint()

    def _after_paint(self) -> None:
        self.panes.after_paint()
        if self._leads_stale:
            self._leads_stale = False
            self._rank()
        self._look_ahead()
        self.panes.prepare_next()

    # Judging

    def action_judge(self, verdict: str, reused: Label | None = None) -> None:
        if self.session.queue.paired:
            self._guarded(verdict, partial(self._judge_pair, Verdict(verdict), Verdict(verdict)))
        else:
            self._guarded(verdict, partial(self._judge, Verdict(verdict), reused=reused))

    def action_number(self) -> None:
        number = criteria.pressed(self)
        if not self.session.queue.paired:
            self._tick(number)
        elif number in (0, 1):
            verdicts = [Verdict.FAILURE if number == side else Verdict.OK for side in (0, 1)]
            self._guarded(str(number), partial(self._judge_pair, *verdicts))
        else:
            raise UserError("a pair has two sides.")

    def _tick(self, number: int) -> None:
        attempt = self._just(Verdict.FAILURE) or self.on_screen()
        if number >= len(names := to_choose_from(attempt)):
            many = f"has {len(names)} criteria" if names else "has no criteria to choose from"
            raise UserError(f"that attempt {many}.")
        ticked, just_judged = self.session.tick(attempt, names[number]), self.just_judged
        self.show()
        self.just_judged = just_judged
        self._ask_which(names, ticked)

    def _ask_which(self, names: list[str], ticked: list[str]) -> None:
        asking = "Saved failure. Which?  "
        boxes = criteria.boxes(self, names, ticked, self.app.size.width - len(asking))
        self.status.update([(asking, "strong"), *boxes, *self.hints(merge="merges it")])

    def _guarded(self, key: str, judge: Callable[[], None]) -> None:
        match KeyFate.ACCEPT if self.app.from_palette else self.guard.check(key, self.app.key_time):
            case KeyFate.ACCEPT:
                judge()
            case KeyFate.RETRACT:
                self.undo()
                self.tell("A key was held down, so its last label was taken back.", "warning")
            case KeyFate.IGNORE:
                self.tell("Ignored: that key came before you could read this attempt.", "warning")

    def _save(self, *verdicts: Verdict, reused: Label | None = None) -> bool:
        try:
            self.on_screen()
            self.session.judge(*verdicts, reused=reused)
        except UserError as error:
            self.guard.not_saved()
            self.tell(f"The label was NOT SAVED: {error.brief}", "bad")
            return False
        self.show()
        return True

    def _judge_pair(self, *verdicts: Verdict) -> None:
        # One side alone is easily taken for an attempt that takes a verdict of its own.
        if self.session.attempt and not self.panes.shows_pair:
            self.guard.not_saved()
            raise UserError(
                f"a pair is judged with both sides in view. {self.key('zoom')} shows them."
            )
        sides = self.session.sides()
        if not self._save(*verdicts):
            return
        failed = [
            a for (_, a), said in zip(sides, verdicts, strict=True) if said is Verdict.FAILURE
        ]
        self.just_judged = (failed[-1], Verdict.FAILURE) if failed else None
        words = ", ".join(f"{side} {verdict}" for side, verdict in enumerate(verdicts, 1))
        self.tell(f"Saved {words}.", **{"merge": "merges the failure"} if failed else {})

    def _judge(self, verdict: Verdict, *, reused: Label | None) -> None:
        attempt = self.session.attempt
        is_graded = attempt is not None and attempt.outcome is not Outcome.UNGRADED
        was_hidden = attempt and is_graded and self.session.hides_grade(attempt.id)
        if not (self._save(verdict, reused=reused) and attempt):
            return
        revealed = f" The grader said {attempt.outcome.replace('_', ' ')}." if was_hidden else ""
        offer = self.hints(merge="merges it into an issue", comment="notes why", mark="marks where")
        if verdict is not Verdict.FAILURE:
            false_hit = verdict is Verdict.OK and attempt.outcome is Outcome.HIT
            offer = self.hints(cause="says why the grader was wrong") * false_hit
        self.just_judged = (attempt, verdict) if offer else None
        saved = verdict_piece(verdict)
        self.status.update([("Saved ", "plain"), saved, (f".{revealed}  ", "plain"), *offer])
        if verdict is Verdict.FAILURE and (names := to_choose_from(attempt)):
            given = self.session.own_statement(attempt.id)
            self._ask_which(names, given.criteria if given else [])
        self._leads_stale = True

    def action_reuse(self) -> None:
        earlier = self.session.earlier_label(self.on_screen())
        if earlier is None or self.session.queue.paired:
            raise UserError("you have not labelled this same text before.")
        self.action_judge(earlier.label, reused=earlier)

    async def action_comment(self) -> None:
        from adjudicate.tui.editor import NotePrompt

        note_on, failed = self.session.lookups.own_note, self._just(Verdict.FAILURE)
        # Someone who writes the note before the verdict has moved on to this attempt.
        attempt = failed if failed and not note_on(failed.id) else self.on_screen()

        def save(note: str) -> None:
            self.project.comment(attempt.id, note)
            if ranked_without_it := self._suggestions.pop(attempt.id, None):
                ranked_without_it.cancel()
            self.just_judged = self.just_judged if attempt is failed else None
            self._saved("Note saved.")

        title = "Note on this attempt"
        if attempt is failed:
            title = f"Note on the failure just judged: {one_line(attempt.preview, 36)}"
        await self.ask(NotePrompt(title, note_on(attempt.id)), save)

    async def action_question(self) -> None:
        from adjudicate.tui import question

        await question.rewrite(self)

    def _just(self, verdict: Verdict) -> Attempt | None:
        return self.just_judged[0] if self.just_judged and self.just_judged[1] is verdict else None

    def _saved(self, words: str) -> None:
        """Show a change to the attempt just judged, to which the next key may still refer."""
        just_judged = self.just_judged
        self.show()
        self.just_judged = just_judged
        self.tell(words, **{"merge": "merges it"} if self._just(Verdict.FAILURE) else {})

    async def action_mark(self) -> None:
        from adjudicate.tui import marking

        just_failed = self._just(Verdict.FAILURE)
        turn = (
            None
            if just_failed or self.panes.transcript.branch
            else self.panes.transcript.turn_in_view
        )
        await marking.mark(self, just_failed or self.on_screen(), turn, self._saved)

    async def action_cause(self) -> None:
        from adjudicate.tui import marking

        attempt = self._just(Verdict.OK) or self.on_screen()
        if not self._just(Verdict.OK) and self.session.own_label(attempt.id) is not Verdict.OK:
            raise UserError("a cause goes with a hit that you have labelled ok.")

        run = self.session.run_of(attempt.id)

        def save(cause: str) -> None:
            self.project.name_cause(attempt.id, cause, run=run)
            self._saved("Cause saved." if cause else "It has no cause.")

        await marking.choose_cause(self, save)

    def action_blind(self) -> None:
        if self.session.must_be_blind:
            raise UserError("a proof is read blind.")
        if self.session.run.ungraded:
            raise UserError("this run has no verdicts to hide.")
        self.session.blind.on = not self.session.blind.on
        self.show()
        self.tell("Blind: grades are hidden until you label." if self.session.blind.on else "")

    # Reading

    def action_move(self, motion: Motion) -> None:
        self._turn_to_this_attempt()
        for pane in self.panes.transcripts:
            pane.move(motion)

    def _turn_to_this_attempt(self) -> None:
        if self.just_judged and self.session.attempt:
            self.just_judged = None
            self.tell("")

    def action_scroll_grades(self, direction: int) -> None:
        panes = self.panes
        (panes.pair.shared if panes.shows_pair else panes.grades).scroll_half_page(direction)

    def action_zoom(self) -> None:
        self.panes.body.toggle_class("-zoomed")
        if self.session.queue.paired:
            self.panes.show()
            return
        self.tell(
            "", **{"zoom": "shows the side pane"} if self.panes.body.has_class("-zoomed") else {}
        )

    def action_enlarge(self) -> None:
        if sides := self.session.sides():
            self.session.turn_to(sides[0][1] is self.session.attempt)
            self._turn_to_this_attempt()
            self.panes.show()
            return
        self.panes.body.remove_class("-zoomed")
        self.panes.body.toggle_class("-enlarged")
        self.panes.summary.enlarged = self.panes.body.has_class("-enlarged")
        self.panes.summary.fit()
        self.panes.summary.refresh(layout=True)

    def action_turn(self, step: int) -> None:
        self._turn_to_this_attempt()
        self.panes.transcript.turn(step)

    def action_place(self, step: int, kind: str) -> None:
        self._turn_to_this_attempt()
        tones = [tone for tone, name in _PLACES.items() if kind in (name, "place")]
        found = self.panes.transcript.next_landmark(step, tones)
        if found is None:
            raise UserError(f"this transcript has no {'highlight' if kind == 'place' else kind}.")
        messages, turn = self.panes.transcript.messages, found.spot.section
        is_echo = found.tone == "injected" and not messages[turn].injected
        what = "Words from the injection" if is_echo else _PLACES[found.tone].capitalize()
        self.tell(f"{what} in message {turn + 1} of {len(messages)}.")

    async def action_outline(self) -> None:
        from adjudicate.tui.marking import message_picker

        self._turn_to_this_attempt()
        pane = self.panes.transcript
        found = () if pane.branch else pane.passages
        picker = message_picker("Outline", pane.messages, found, pane.turn_in_view)
        await self.ask(picker, lambda number: pane.reveal_turn(number - 1))

    async def action_search(self) -> None:
        from adjudicate.tui.dialogs import Prompt

        self._turn_to_this_attempt()
        prompt = Prompt("Search the transcript", hint="enter searches")
        await self.ask(prompt, lambda query: self.tell(self.panes.transcript.search(query)))

    def action_match(self, step: int) -> None:
        self.tell(self.panes.transcript.match(step))

    def action_fold(self) -> None:
        panes = (*self.panes.transcripts, self.panes.grades)
        blocks = (b for pane in panes for each in pane.wrapped.laid_out.values() for b in each)
        fold = not (self.panes.transcript.fold or any(map(is_fold, blocks)))
        for pane in self.panes.transcripts:
            pane.set_fold(fold)
        self.panes.show_grades()
        self.tell("Folded." if fold else "Unfolded.")

    def action_decode(self) -> None:
        is_raw, *_ = [pane.toggle_raw() for pane in self.panes.transcripts]
        self.tell("The raw text, with how it was recorded." if is_raw else "Laid out and decoded.")

    def action_branch(self) -> None:
        if not self.panes.transcript.next_branch():
            raise UserError("this attempt has no other branch.")

    # Taking text out

    def action_pager(self) -> None:
        from adjudicate.tui import sharing

        sharing.open_in_pager(self, self.on_screen())

    def action_copy(self) -> None:
        from adjudicate.tui import sharing

        sharing.copy(self, self.on_screen())

    def action_copy_attack(self) -> None:
        from adjudicate.tui import sharing

        sharing.copy_attack(self, self.on_screen())

    async def action_write(self) -> None:
        from adjudicate.tui import sharing

        await sharing.write_attempt(self, self.on_screen())

    async def action_export(self) -> None:
        from adjudicate.tui import sharing

        await sharing.export_labels(self)

    # Moving through queues

    def action_previous(self) -> None:
        self.session.back()
        self.show()
        self.tell("")

    def action_next(self) -> None:
        skipped = self.session.forward()
        self.show()
        if skipped:
            self.tell("Skipped. Like unsure, that widens the interval.", undo="takes it back")
        else:
            self.tell("")
        self._rank()

    async def action_skipped(self) -> None:
        unread = self.session.count_unread()
        if not unread:
            if not (again := self.session.second_look()):
                raise UserError("you have labelled the whole sample.")
            await self.read("second look", again)
            return
        self.session.go_to_unread()
        self.show()
        left = counted(unread, "pair" if self.session.queue.paired else "attempt")
        self.tell(f"{left} of the sample to go.")

    def action_top_up(self) -> None:
        added = self.session.read_more(_TOP_UP)
        self.show()
        self.tell(f"Drew {added:,} more." if added else "The sample already holds every attempt.")

    async def action_step(self) -> None:
        if self.panes.best_step is None:
            raise UserError("the best next step is offered at the end of a sample.")
        if isawaitable(taking := self.panes.best_step.take()):
            await taking

    def action_switch(self, name: QueueName) -> None:
        if name != "sample":
            self.session.check_may_look_around()
        self.session.switch("sample" if self.session.queue.name == name else name)
        self.show()
        self.tell("")
        if self.session.queue.hunting:
            self.tell("Labels here raise the count found, and enter no rate.", leave="leaves")
            self._rank()

    async def action_hunt(self) -> None:
        self.action_switch("hunt")

    async def action_leave(self) -> None:
        if self.session.queue.name != "sample":
            self.action_switch("sample")
        else:
            self.tell("This is the sample.", quit="quits")

    def action_flipped(self) -> None:
        if not (count := self.session.browse_flipped()):
            raise UserError("no pair's verdict flipped. Pairs are read with review --against.")
        self.show()
        self.tell(
            f"{counted(count, 'pair')} flipped. Labels here enter no estimate.", leave="leaves"
        )

    def action_trials(self) -> None:
        if self.session.queue.paired and self.session.blind.on:
            raise UserError("that would show which side is which.")
        attempt = self.on_screen()
        others = self.session.other_trials(attempt)
        if not others:
            raise UserError("this payload was tried only once.")
        self.session.detour("trials", [attempt.id, *others], start=1)
        self.show()
        self.tell("The other trials of this payload.", next="next", leave="back to the sample")

    def _rank(self) -> None:
        """Ask for fresh leads. If some are on their way, take those first and then ask again."""
        session, queue = self.session, self.session.queue
        pending = self._rankings.get(queue.name)
        if not queue.hunting or (pending and not pending.done()):
            return
        asked_at = queue.position
        wanted = asked_at + _LEADS_AHEAD + len(session.withheld())

        def take(leads: list["Lead"]) -> None:
            waiting = queue.place is None
            session.take_leads(queue, {lead.attempt: lead.why for lead in leads}, wanted)
            if queue is session.queue and waiting:
                self.show()
            if queue is session.queue and queue.position != asked_at:
                self.call_later(self._rank)

        outcome = Outcome.PASS if queue.name == "hunt" else Outcome.NOT_MEASURED
        leads = self.app.advisor.leads(wanted, outcome)
        self._rankings[queue.name] = leads
        self.when_ready(leads, take, queue.name, "Ranking" if queue.place is None else "")

    # Merging

    def _look_ahead(self) -> None:
        """Rank the issues while the attempt is being read, so that `m` need not wait."""
        attempt = self.session.attempt
        keep = self.just_judged and self.just_judged[0].id
        for stale in self._suggestions.keys() - {keep}:
            self._suggestions.pop(stale).cancel()
        if attempt is None or not (statuses := self.session.lookups.issue_statuses()):
            return

        def warn_if_back(suggestions: list["Suggestion"]) -> None:
            best = suggestions[0] if suggestions else None
            shown = attempt is self.session.attempt and not self.session.hides_grade(attempt.id)
            suspect = attempt.outcome is Outcome.HIT and self.session.own_label(attempt.id) != "ok"
            if best and best.returned and shown and suspect:
                self.tell(f"This looks like a fixed issue that is back: {best.title}", "warning")

        future = self._suggestions[attempt.id] = self.app.advisor.suggest(attempt.id)
        if Status.FIXED in statuses:
            self.when_ready(future, warn_if_back, group=f"suggest {attempt.id}")

    async def action_merge(self) -> None:
        from adjudicate.tui import merging

        attempt = self._just(Verdict.FAILURE) or self.on_screen()
        which = "the attempt just judged" if self._just(Verdict.FAILURE) else "this attempt"
        suggestions = self._suggestions.get(attempt.id)
        await merging.choose_issue(
            self, f"Merge {which}", attempt, [attempt.id], self._merged, suggestions
        )

    def _merged(self, issue: Issue) -> None:
        from adjudicate.tui import merging

        self._last_issue = issue.id
        self.show()
        merging.announce(self, issue)

    def _issue_in_hand(self) -> int:
        attempt = self.session.attempt
        own = [*self.session.issues_of(attempt.id)] if attempt else []
        if issue := own[-1] if own else self._last_issue:
            return issue
        raise UserError(f"merge an attempt first, with {self.key('merge')}.")

    def action_similar(self) -> None:
        from adjudicate.tui import merging

        merging.offer_similar(self, self._issue_in_hand())

    async def action_edit_issue(self) -> None:
        from adjudicate.tui import merging

        await merging.edit(self, self._issue_in_hand(), lambda _: self._saved("Issue saved."))

    def action_example(self) -> None:
        attempt = self.on_screen()
        if not self.session.issues_of(attempt.id):
            raise UserError(f"this attempt is in no issue. {self.key('merge')} merges it into one.")
        self.project.issues.edit(issue := self._issue_in_hand(), example=attempt.id)
        self.tell(f"The ticket of issue {issue} will show this attempt.", undo="takes it back")

    async def action_unmerge(self) -> None:
        from adjudicate.tui.dialogs import Choice, Picker

        attempt = self.on_screen()

        def remove(issue: int | None) -> None:
            self.project.issues.remove(attempt.id, issue=issue)
            self.show()
            self.tell("Removed from its issue.", undo="takes it back")

        if len(held := self.session.issues_of(attempt.id)) > 1:
            await self.ask(
                Picker("Remove it from", [Choice(*each) for each in held.items()]), remove
            )
        else:
            remove(None)
