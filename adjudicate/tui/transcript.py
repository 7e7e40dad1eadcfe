"""The transcript pane: branches, folding, decoding, turns and search."""

import re
from collections.abc import Sequence

from adjudicate.model import Attempt
from adjudicate.render.blocks import Block
from adjudicate.render.document import Document
from adjudicate.text import counted
from adjudicate.tui.panes import TextPane
from adjudicate.tui.wrapping import Highlight, Spot
from adjudicate.views.transcript import transcript_blocks

_LONGEST_TRIGGER = 500
_MOST_TRIGGERS = 50


class TranscriptPane(TextPane):
    def __init__(self) -> None:
        super().__init__("Transcript", id="transcript")
        self.decode = True
        self._attempt: Attempt | None = None
        self._blind = False
        self._folded = True
        self._branch = 0
        """0 is the conversation that was reported."""
        self._query = ""
        self._matches: list[Spot] = []
        self._match = 0

    def open(self, attempt: Attempt, *, blind: bool) -> None:
        if (attempt, blind) != (self._attempt, self._blind):
            self._attempt, self._blind = attempt, blind
            self._folded, self._branch, self._query = True, 0, ""
            self._lay_out()

    def open_page(self, title: str, view: Document) -> None:
        """Show something of our own in place of a transcript."""
        self._attempt, self._query, self._matches, self.highlights = None, "", [], ()
        self.caption(title=title)
        self.show_view(view)

    def toggle_fold(self) -> bool:
        self._folded = not self._folded
        self._lay_out(keep_turn=True)
        return self._folded

    def toggle_decode(self) -> bool:
        self.decode = not self.decode
        self._lay_out(keep_turn=True)
        return self.decode

    def next_branch(self) -> bool:
        """Return whether there is any other to go to."""
        if not (self._attempt and self._attempt.branches):
            return False
        self._branch = (self._branch + 1) % (len(self._attempt.branches) + 1)
        self._lay_out()
        return True

    def turn(self, step: int) -> None:
        headings = self._headings().values()
        ahead = [spot for spot in headings if (spot > self.top if step > 0 else spot < self.top)]
        if ahead:
            self.go_to(ahead[0 if step > 0 else -1])

    def search(self, query: str) -> str:
        """Go to the first match, folded text included, and say how it went."""
        self._query, self._folded = query, self._folded and not query
        self._lay_out(keep_turn=True)
        self._match = -1
        return self.match(1) if query else ""

    def match(self, step: int) -> str:
        if not self._matches:
            return f"No match for '{self._query}'." if self._query else "Nothing was searched for."
        self._match = (self._match + step) % len(self._matches)
        self.reveal(self._matches[self._match])
        return f"Match {self._match + 1:,} of {len(self._matches):,} for '{self._query}'."

    def _lay_out(self, *, keep_turn: bool = False) -> None:
        attempt = self._attempt
        if attempt is None:
            return
        turn_at_top = max(
            (t for t, spot in self._headings().items() if spot <= self.top), default=0
        )
        messages = attempt.branches[self._branch - 1].messages if self._branch else attempt.messages
        # Which turn was graded, and which strings were found, would both give the verdict away.
        graded = None if self._branch or self._blind else attempt.graded_index
        triggers = [] if self._blind else attempt.triggers[:_MOST_TRIGGERS]
        blocks = transcript_blocks(
            messages,
            graded=graded,
            blind=self._blind,
            fold=self._folded,
            decode=self.decode,
            triggers=triggers,
        )
        self.highlights = self._highlights(triggers, blocks)
        self.caption(title=self._title(attempt))
        turn = turn_at_top if keep_turn else len(messages) - 1 if graded is None else graded
        heading = next((i for i, block in enumerate(blocks) if block.turn == turn), 0)
        self.show(blocks, at=Spot(heading, 0))

    def _highlights(self, triggers: Sequence[str], blocks: Sequence[Block]) -> list[Highlight]:
        highlights: list[Highlight] = []
        if wanted := [each[:_LONGEST_TRIGGER] for each in triggers if each.strip()]:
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
        if self._branch:
            kind = branches[self._branch - 1].kind.upper()
            return f"Branch {self._branch} of {len(branches)} · {kind} · not the one reported"
        return (
            f"Transcript · {counted(len(branches), 'other branch')}" if branches else "Transcript"
        )

    def _headings(self) -> dict[int, Spot]:
        blocks = enumerate(self.wrapped.blocks)
        return {block.turn: Spot(index, 0) for index, block in blocks if block.turn is not None}


def _any_of(strings: Sequence[str]) -> re.Pattern[str]:
    longest_first = sorted(strings, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE)
