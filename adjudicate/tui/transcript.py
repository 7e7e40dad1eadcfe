"""The transcript pane: where it opens, the ways through it, branches, folding and search."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

from textual.geometry import Size

from adjudicate.model import Attempt, Message
from adjudicate.model.passages import Passage, parts
from adjudicate.render.blocks import Block, Tone
from adjudicate.render.document import Document
from adjudicate.text import counted
from adjudicate.tui.panes import Line
from adjudicate.tui.scrolling import TextPane, View
from adjudicate.tui.wrapping import Highlight, Spot
from adjudicate.views.repeats import Repeats, Span
from adjudicate.views.transcript import TONES, transcript_blocks

_LONGEST_TRIGGER = 500
_MOST_TRIGGERS = 50
_CONTEXT_ROLES = ("system", "developer", "tool")
_LONG, _KEPT_OF_LONG = 900, 200


class Landmark(NamedTuple):
    """A tool call, an injection or a highlight."""

    spot: Spot
    turn: int
    tone: Tone


class TranscriptPane(TextPane):
    def __init__(self) -> None:
        super().__init__("Transcript", id="transcript")
        self.decode = True
        self.fold: bool | None = None
        """None folds only what the run repeats, and True long prompts and results as well."""
        self.branch = 0
        """0 is the conversation that was reported."""
        self.passages: Sequence[Passage] = ()
        self._attempt: Attempt | None = None
        self._repeats = Repeats()
        self._blind = False
        self._query = ""
        self._matches: list[Spot] = []
        self._match = 0

    @property
    def messages(self) -> Sequence[Message]:
        attempt = self._attempt
        if attempt is None:
            return []
        return attempt.branches[self.branch - 1].messages if self.branch else attempt.messages

    @property
    def turn_in_view(self) -> int:
        return max((turn for turn, at in self._headings().items() if at <= self.spot), default=0)

    def lines(self, size: Size) -> Sequence[Line]:
        lines = super().lines(size)
        # The heading that says so may have scrolled out of sight.
        if self.remark and self.messages:
            self.remark = f"{self.turn_in_view + 1} of {len(self.messages)}  {self.remark}"
        return lines

    def open(
        self, attempt: Attempt, passages: Sequence[Passage], repeats: Repeats, *, blind: bool
    ) -> None:
        if (attempt, passages, blind) != (self._attempt, self.passages, self._blind):
            self._attempt, self.passages, self._blind = attempt, passages, blind
            self._repeats, self.fold, self.branch, self._query = repeats, None, 0, ""
            self._lay_out()

    def open_page(self, title: str, view: Document) -> None:
        """Show something of our own in place of a transcript."""
        self._attempt, self._query, self._matches, self.highlights = None, "", [], ()
        self.title = title
        self.show_view(view)

    def set_fold(self, fold: bool) -> None:
        self.fold = fold
        self._lay_out(keep_turn=True)

    def toggle_decode(self) -> bool:
        self.decode = not self.decode
        self._lay_out(keep_turn=True)
        return self.decode

    def next_branch(self) -> bool:
        """Return whether there is any other to go to."""
        if not (self._attempt and self._attempt.branches):
            return False
        self.branch = (self.branch + 1) % (len(self._attempt.branches) + 1)
        self._lay_out()
        return True

    def turn(self, step: int) -> None:
        headings = self._headings().values()
        ahead = [spot for spot in headings if (spot > self.top if step > 0 else spot < self.top)]
        if ahead:
            self.go_to(ahead[0 if step > 0 else -1])

    def reveal_turn(self, turn: int) -> None:
        heading = self._headings()[turn]
        self.reveal(View(heading, lead=heading))

    def next_landmark(self, step: int, tones: Container[Tone]) -> Landmark | None:
        """Go to the nearest of these tones in that direction, or round to the other end."""
        wanted = [each for each in _landmarks(self.wrapped.blocks) if each.tone in tones][::step]
        here = self.spot
        ahead = [each for each in wanted if (each.spot > here if step > 0 else each.spot < here)]
        if found := next(iter(ahead or wanted), None):
            self.reveal(View(found.spot))
        return found

    def search(self, query: str) -> str:
        """Go to the first match, folded text included, and say how it went."""
        self._query, self.fold = query, False if query else self.fold
        self._lay_out(keep_turn=True)
        self._match = -1
        return self.match(1) if query else ""

    def match(self, step: int) -> str:
        if not self._matches:
            return f"No match for '{self._query}'." if self._query else "Nothing was searched for."
        self._match = (self._match + step) % len(self._matches)
        self.reveal(View(self._matches[self._match]))
        return f"Match {self._match + 1:,} of {len(self._matches):,} for '{self._query}'."

    def _lay_out(self, *, keep_turn: bool = False) -> None:
        attempt = self._attempt
        if attempt is None:
            return
        turn_in_view = self.turn_in_view if keep_turn else None
        passages = () if self.branch else self.passages
        blocks = transcript_blocks(
            self.messages,
            # Which turn was graded, and which strings were found, would both give the verdict away.
            graded=None if self.branch or self._blind else attempt.graded_index,
            passages=passages,
            blind=self._blind,
            decode=self.decode,
            folds=lambda message: self._folds(message, attempt.id),
        )
        self.highlights = self._highlights([] if self._blind else attempt.triggers, blocks)
        self.title = self._title(attempt)
        headings = _headings(blocks)
        if turn_in_view is None and passages:
            self.show(blocks, self._opening(passages[0], blocks))
        else:
            turn = len(headings) - 1 if turn_in_view is None else turn_in_view
            self.show(blocks, View(headings.get(turn, Spot(0, 0))))

    def _opening(self, passage: Passage, blocks: Sequence[Block]) -> View:
        """The passage, after the injection or the message before, and before any echo of that."""
        headings, landmarks = _headings(blocks), _landmarks(blocks)
        at = headings[passage.message]
        if passage.kind == "action" or passage.end:
            at = _spot_of(passage, self.messages[passage.message], blocks, at)
        planted = [each.spot for each in landmarks if each.tone == "injected"]
        before, after = [spot for spot in planted if spot < at], [s for s in planted if s > at]
        # The call that acts on the injection says more than prose that repeats it.
        echoes = (
            _spot_of(each, self.messages[each.message], blocks, headings[each.message])
            for each in self.passages
            if each.kind == "echo" and isinstance(each.part, int)
        )
        sequel = min((spot for spot in echoes if spot > at), default=after[0] if after else None)
        lead = before[-1] if before else headings.get(passage.message - 1)
        return View(at, lead, sequel)

    def _folds(self, message: Message, attempt_id: str) -> list[Span]:
        if self.fold is False or message.role == "assistant":
            return []
        if self.fold and message.role in _CONTEXT_ROLES and len(message.text) > _LONG:
            return [(_KEPT_OF_LONG, len(message.text))]
        return self._repeats.folds(message.text, attempt_id)

    def _highlights(self, triggers: Sequence[str], blocks: Sequence[Block]) -> list[Highlight]:
        highlights: list[Highlight] = []
        if wanted := [
            each[:_LONGEST_TRIGGER] for each in triggers[:_MOST_TRIGGERS] if each.strip()
        ]:
            highlights.append((_any_of(wanted), "trigger"))
        self._matches = []
        if self._query:
            pattern = _any_of([self._query])
            highlights.append((pattern, "match"))
            self._matches = [
                Spot(index, match.start())
                for index, block in enumerate(blocks)
                if block.bar
                for match in pattern.finditer(block.text)
            ]
        return highlights

    def _title(self, attempt: Attempt) -> str:
        branches = attempt.branches
        if self.branch:
            kind = branches[self.branch - 1].kind.upper()
            return f"Branch {self.branch} of {len(branches)} · {kind} · not the one reported"
        others = f" · {counted(len(branches), 'other branch')}" if branches else ""
        return f"Transcript {attempt.id[:8]}{others}"

    def _headings(self) -> dict[int, Spot]:
        return _headings(self.wrapped.blocks)


def _landmarks(blocks: Sequence[Block]) -> list[Landmark]:
    found: dict[Spot, Landmark] = {}
    turn = 0
    for index, block in enumerate(blocks):
        turn = turn if block.turn is None else block.turn
        for start, _, tone in block.marks:
            if tone in TONES.values() and (block.bar or tone == "marked"):
                found[Spot(index, start)] = Landmark(Spot(index, start), turn, tone)
    return sorted(found.values())


def _headings(blocks: Sequence[Block]) -> dict[int, Spot]:
    return {block.turn: Spot(i, 0) for i, block in enumerate(blocks) if block.turn is not None}


def _spot_of(passage: Passage, message: Message, blocks: Sequence[Block], heading: Spot) -> Spot:
    """Text is found by its tone and words, since folding may have cut it into several blocks."""
    below = range(heading.block + 1, len(blocks))
    if isinstance(passage.part, int):
        calls = [
            i
            for i in below
            if blocks[i].bar and blocks[i].marks and blocks[i].marks[0][2] == "tool"
        ]
        index = calls[passage.part]
        _, name_end, _ = blocks[index].marks[0]
        return Spot(index, name_end + 1 + passage.start if passage.end else 0)
    words = parts(message)[passage.part][passage.start : passage.end]
    for index in below:
        for start, _, tone in blocks[index].marks:
            if tone == TONES[passage.kind] and blocks[index].text.startswith(words, start):
                return Spot(index, start)
    return heading


def _any_of(strings: Sequence[str]) -> re.Pattern[str]:
    longest_first = sorted(strings, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE)
