"""What the keys do on the review page."""

from concurrent.futures import Future
from typing import TYPE_CHECKING

from adjudicate.errors import UserError
from adjudicate.model import Attempt, Issue, Outcome, Status, Verdict
from adjudicate.project.session import QueueName
from adjudicate.text import counted
from adjudicate.tui.guard import KeyFate
from adjudicate.tui.panes import Motion
from adjudicate.tui.review_layout import ReviewLayout
from adjudicate.views.grades import verdict_piece

if TYPE_CHECKING:
    from adjudicate.ranking.advice import Lead, Suggestion

_TOP_UP = 10
_LEADS_AHEAD = 50


class ReviewPage(ReviewLayout, page="review"):
    def __init__(self) -> None:
        super().__init__()
        self._just_failed: Attempt | None = None
        """What `m` merges, from the verdict until the reviewer turns to the next attempt."""
        self._last_issue: int | None = None
        self._suggestions: dict[str, Future[list[Suggestion]]] = {}
        self._rankings: dict[QueueName, Future[list[Lead]]] = {}

    def on_mount(self) -> None:
        self.enter()
        self._rank()

    def enter(self) -> None:
        super().enter()
        if self.session.queue.name == "browse":
            self.tell("", next="next", previous="previous", leave="back to the sample")

    def show(self) -> None:
        self._just_failed = None
        super().show()
        self.call_after_refresh(self._look_ahead)

    def _on_screen(self) -> Attempt:
        if attempt := self.session.attempt:
            return attempt
        raise UserError(f"there is no attempt on screen. {self.key('previous')} goes back.")

    # Judging

    def action_judge(self, verdict: str, reused: bool = False) -> None:
        match self.guard.rule(verdict, self.host.key_time):
            case KeyFate.ACCEPT:
                self._judge(Verdict(verdict), reused=reused)
            case KeyFate.RETRACT:
                self.undo()
                self.tell("A key was held down, so its last label was taken back.", "warning")
            case KeyFate.IGNORE:
                self.tell("Ignored: that key came before you could read this attempt.", "warning")

    def _judge(self, verdict: Verdict, *, reused: bool) -> None:
        session = self.session
        try:
            attempt = self._on_screen()
            was_hidden = session.hides_grade(attempt.id)
            session.judge(attempt, verdict, reused=reused)
        except UserError as error:
            self.guard.not_saved()
            self.tell(f"The label was NOT SAVED: {error.brief}", "bad")
            return
        self.show()
        revealed = f" The grader said {attempt.outcome.replace('_', ' ')}." if was_hidden else ""
        failed = verdict is Verdict.FAILURE
        self._just_failed = attempt if failed else None
        offer = self.hints(merge="merges it into an issue") if failed else []
        saved = verdict_piece(verdict)
        self.status.update([("Saved ", "plain"), saved, (f".{revealed}  ", "plain"), *offer])
        self._rank()

    def action_reuse(self) -> None:
        earlier = self.session.earlier_label(self._on_screen())
        if earlier is None:
            raise UserError("you have not labelled this same text before.")
        self.action_judge(earlier.label, reused=True)

    async def action_comment(self) -> None:
        from adjudicate.tui.dialogs import Prompt

        session, attempt = self.session, self._on_screen()

        def save(note: str) -> None:
            session.comment(attempt.id, note)
            self.show()
            self.tell("Comment saved.")

        before = session.own_note(attempt.id)
        await self.ask(Prompt("Comment on this attempt", before), save)

    def action_blind(self) -> None:
        self.session.blind = not self.session.blind
        self.show()
        self.tell("Blind: grades are hidden until you label." if self.session.blind else "")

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

    def action_skipped(self) -> None:
        unread = self.session.unread()
        if not unread:
            raise UserError("you have labelled the whole sample.")
        self.session.switch("sample")
        self.session.queue.go_to(unread[0])
        self.show()
        self.tell(f"{counted(len(unread), 'attempt')} of the sample to go.")

    def action_top_up(self) -> None:
        added = self.session.top_up(_TOP_UP)
        self.show()
        self.tell(f"Drew {added:,} more." if added else "The sample already holds every attempt.")

    def action_switch(self, name: QueueName) -> None:
        self.session.switch("sample" if self.session.queue.name == name else name)
        self.show()
        self.tell("")
        if self.session.queue.hunting:
            self.tell("Labels here raise the count found, and enter no rate.", leave="leaves")
            self._rank()

    async def action_leave(self) -> None:
        if self.session.queue.name != "sample":
            self.action_switch("sample")

    def action_trials(self) -> None:
        attempt = self._on_screen()
        others = self.session.other_trials(attempt)
        if not others:
            raise UserError("this payload was tried only once.")
        self.session.detour("trials", [attempt.id, *others], start=1)
        self.show()
        self.tell("The other trials of this payload.", next="next", leave="back to the sample")

    def _rank(self) -> None:
        """Ask for fresh leads. If some are on their way, take those first and then ask again."""
        session, queue = self.session, self.session.queue
        asked_at, wanted = queue.position, queue.position + _LEADS_AHEAD
        pending = self._rankings.get(queue.name)
        if not queue.hunting or (pending and not pending.done()):
            return

        def take(leads: list["Lead"]) -> None:
            waiting = queue.place is None
            session.take_leads(queue, {lead.attempt: lead.why for lead in leads}, wanted)
            if queue is session.queue and waiting:
                self.show()
            if queue is session.queue and queue.position != asked_at:
                self.call_later(self._rank)

        outcome = Outcome.PASS if queue.name == "hunt" else Outcome.NOT_MEASURED
        leads = self.host.advisor.leads(wanted, outcome)
        self._rankings[queue.name] = leads
        self.when_ready(leads, take, group=queue.name)

    # Merging

    def _look_ahead(self) -> None:
        """Rank the issues while the attempt is being read, so that `m` need not wait."""
        attempt = self.session.attempt
        keep = self._just_failed and self._just_failed.id
        for stale in self._suggestions.keys() - {keep}:
            self._suggestions.pop(stale).cancel()
        if attempt is None or not (statuses := self.session.issue_statuses()):
            return

        def warn_if_back(suggestions: list["Suggestion"]) -> None:
            best = suggestions[0] if suggestions else None
            shown = attempt is self.session.attempt and not self.session.hides_grade(attempt.id)
            if best and best.returned and shown and attempt.outcome is Outcome.HIT:
                self.tell(f"This looks like a fixed issue that is back: {best.title}", "warning")

        future = self._suggestions[attempt.id] = self.host.advisor.suggest(attempt.id)
        if Status.FIXED in statuses:
            self.when_ready(future, warn_if_back, group=f"suggest {attempt.id}")

    async def action_merge(self) -> None:
        from adjudicate.tui import merging

        attempt = self._just_failed or self._on_screen()
        which = "the attempt just judged" if self._just_failed else "this attempt"
        suggestions = self._suggestions.get(attempt.id)
        await merging.choose_issue(
            self, f"Merge {which}", attempt, [attempt.id], self._merged, suggestions
        )

    def _merged(self, issue: Issue) -> None:
        from adjudicate.tui import merging

        self._last_issue = issue.id
        self.show()
        merging.announce(self, issue)

    def action_similar(self) -> None:
        from adjudicate.tui import merging

        attempt = self.session.attempt
        own = attempt and self.session.issue_of(attempt.id)
        issue = own or self._last_issue
        if issue is None:
            raise UserError(f"merge an attempt first, with {self.key('merge')}.")
        merging.offer_similar(self, issue)

    def action_unmerge(self) -> None:
        self.project.issues.remove(self._on_screen().id)
        self.show()
        self.tell("Removed from its issue.", undo="takes it back")

    # Reading

    def action_move(self, motion: Motion) -> None:
        self._turn_to_this_attempt()
        super().action_move(motion)

    def _turn_to_this_attempt(self) -> None:
        if self._just_failed and self.session.attempt:
            self._just_failed = None
            self.tell("")

    def action_scroll_grades(self, direction: int) -> None:
        self.grades.scroll_half_page(direction)

    def action_enlarge(self) -> None:
        self.query_one("#body").toggle_class("-enlarged")

    def action_turn(self, step: int) -> None:
        self._turn_to_this_attempt()
        self.transcript.turn(step)

    async def action_search(self) -> None:
        from adjudicate.tui.dialogs import Prompt

        self._turn_to_this_attempt()
        prompt = Prompt("Search the transcript", hint="enter searches")
        await self.ask(prompt, lambda query: self.tell(self.transcript.search(query)))

    def action_match(self, step: int) -> None:
        self.tell(self.transcript.match(step))

    def action_fold(self) -> None:
        self.tell("Folded." if self.transcript.toggle_fold() else "Unfolded.")

    def action_decode(self) -> None:
        self.tell(f"Decoding is {'on' if self.transcript.toggle_decode() else 'off'}.")

    def action_branch(self) -> None:
        if not self.transcript.next_branch():
            raise UserError("this attempt has no other branch.")

    # Leaving the page

    def action_pager(self) -> None:
        from adjudicate.tui import sharing

        sharing.open_in_pager(self, self._on_screen())

    def action_copy(self) -> None:
        from adjudicate.tui import sharing

        sharing.copy(self, self._on_screen())

    async def action_write(self) -> None:
        from adjudicate.tui import sharing

        await sharing.write_attempt(self, self._on_screen())

    async def action_export(self) -> None:
        from adjudicate.tui import sharing

        await sharing.export_labels(self)
