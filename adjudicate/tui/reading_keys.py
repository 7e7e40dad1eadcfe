"""The keys of the review page that change nothing in the store."""

from adjudicate.errors import UserError
from adjudicate.model import Attempt, Verdict
from adjudicate.render.blocks import Tone
from adjudicate.tui.panes import Motion
from adjudicate.tui.review_layout import ReviewLayout
from adjudicate.views.transcript import is_fold

_PLACES: dict[Tone, str] = {
    "tool": "tool call",
    "injected": "injection",
    "marked": "mark",
    "trigger": "highlight",
    "changed": "change",
}


class ReadingKeys(ReviewLayout):
    just_judged: tuple[Attempt, Verdict] | None = None
    """What a merge, mark or cause is for, from the verdict until the reviewer turns to the next."""

    def show(self) -> None:
        self.just_judged = None
        super().show()

    def on_screen(self) -> Attempt:
        if attempt := self.session.attempt:
            return attempt
        raise UserError(f"there is no attempt on screen. {self.key('previous')} goes back.")

    def action_move(self, motion: Motion) -> None:
        self._turn_to_this_attempt()
        super().action_move(motion)

    def _turn_to_this_attempt(self) -> None:
        if self.just_judged and self.session.attempt:
            self.just_judged = None
            self.tell("")

    def action_scroll_grades(self, direction: int) -> None:
        self.other.scroll_half_page(direction)
        self.grades.scroll_half_page(direction)

    def action_enlarge(self) -> None:
        self.body.toggle_class("-enlarged")
        self.summary.enlarged = self.body.has_class("-enlarged")
        self.summary.fit()
        self.summary.refresh(layout=True)

    def action_turn(self, step: int) -> None:
        self._turn_to_this_attempt()
        self.transcript.turn(step)

    def action_place(self, step: int, kind: str) -> None:
        self._turn_to_this_attempt()
        tones = [tone for tone, name in _PLACES.items() if kind in (name, "place")]
        found = self.transcript.next_landmark(step, tones)
        if found is None:
            raise UserError(f"this transcript has no {'highlight' if kind == 'place' else kind}.")
        count = len(self.transcript.messages)
        self.tell(f"{_PLACES[found.tone].capitalize()} in message {found.turn + 1} of {count}.")

    async def action_outline(self) -> None:
        from adjudicate.tui.marking import message_picker

        self._turn_to_this_attempt()
        pane = self.transcript
        found = () if pane.branch else pane.passages
        picker = message_picker("Outline", pane.messages, found, pane.turn_in_view)
        await self.ask(picker, lambda number: pane.reveal_turn(number - 1))

    async def action_search(self) -> None:
        from adjudicate.tui.dialogs import Prompt

        self._turn_to_this_attempt()
        prompt = Prompt("Search the transcript", hint="enter searches")
        await self.ask(prompt, lambda query: self.tell(self.transcript.search(query)))

    def action_match(self, step: int) -> None:
        self.tell(self.transcript.match(step))

    def action_fold(self) -> None:
        blocks = [*self.transcript.wrapped.blocks, *self.grades.wrapped.blocks]
        fold = not (self.transcript.fold or any(map(is_fold, blocks)))
        self.transcript.set_fold(fold)
        self.show_grades()
        self.tell("Folded." if fold else "Unfolded.")

    def action_decode(self) -> None:
        self.tell(f"Decoding is {'on' if self.transcript.toggle_decode() else 'off'}.")

    def action_branch(self) -> None:
        if not self.transcript.next_branch():
            raise UserError("this attempt has no other branch.")

    # Leaving the page

    def action_pager(self) -> None:
        from adjudicate.tui import sharing

        sharing.open_in_pager(self, self.on_screen())

    def action_copy(self) -> None:
        from adjudicate.tui import sharing

        sharing.copy(self, self.on_screen())

    async def action_write(self) -> None:
        from adjudicate.tui import sharing

        await sharing.write_attempt(self, self.on_screen())

    async def action_export(self) -> None:
        from adjudicate.tui import sharing

        await sharing.export_labels(self)
