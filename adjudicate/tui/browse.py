"""Every attempt of the run, filtered."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from adjudicate.model import Attempt, Flag, Outcome, Verdict
from adjudicate.tui.dialogs import Choice, Picker, Prompt
from adjudicate.tui.page import ListPage
from adjudicate.tui.panes import Line, column
from adjudicate.tui.wrapping import Piece
from adjudicate.views.grades import outcome_piece, verdict_piece

_QUEUED_EACH_WAY = 500
_BLANK: Piece = ("", "plain")


class BrowsePage(ListPage, page="browse"):
    def __init__(self) -> None:
        super().__init__("Attempts")
        self._filters: dict[str, Any] = {}
        self._found: Sequence[int] = ()
        self._lines_by_row: dict[int, Line] = {}

    def show(self) -> None:
        self._show_heading("searching…")
        self.offer_keys(
            open="read",
            filter_words="words",
            filter_outcome="outcome",
            filter_category="category",
            filter_flag="flag",
            filter_label="label",
            filter_issue="issue",
            filter_clear="clear",
        )
        self.read_aside(partial(self.session.search, **self._filters), self._fill)

    def _fill(self, found: Sequence[int]) -> None:
        self._found = found
        self._lines_by_row.clear()
        self.rows.fill(len(found), self._lines, empty="No attempt matches.")
        self._show_heading(f"{len(found):,} of {self.session.run.attempts:,}")

    def _show_heading(self, count: str) -> None:
        pieces: list[Piece] = [(self.session.run.name, "strong"), (f" · {count}", "plain")]
        for name, value in self._filters.items():
            pieces += [(f" · {name} ", "dim"), (str(value), "key")]
        self.heading.update(pieces)

    def _lines(self, wanted: slice) -> list[Line]:
        rows = self._found[wanted]
        missing = [row for row in rows if row not in self._lines_by_row]
        attempts = map(self.session.load, self.session.ids(missing))
        self._lines_by_row |= zip(missing, map(self._line, attempts), strict=False)
        return [self._lines_by_row.get(row, ()) for row in rows]

    def _line(self, attempt: Attempt) -> Line:
        session = self.session
        outcome = _BLANK if session.hides_grade(attempt.id) else outcome_piece(attempt.outcome)
        label = session.own_label(attempt.id)
        said = verdict_piece(label) if label else _BLANK
        issue = session.issue_of(attempt.id)
        return [
            column(outcome[0], 12, outcome[1]),
            column(said[0], 7, said[1]),
            column(f"#{issue}" if issue else "", 3, "key"),
            column(attempt.category, max(self.size.width // 6, 12), "dim"),
            (attempt.preview, "plain"),
        ]

    async def action_open(self) -> None:
        first = max(self.rows.cursor - _QUEUED_EACH_WAY, 0)
        ids = self.session.ids(self._found[first : self.rows.cursor + _QUEUED_EACH_WAY])
        await self.read("list", ids, start=self.rows.cursor - first)

    def _narrow(self, **change: Any) -> None:
        self._filters = {name: value for name, value in (self._filters | change).items() if value}
        self.rows.cursor = 0
        self.show()

    async def action_filter_words(self) -> None:
        prompt = Prompt("Words in the transcript", self._filters.get("words", ""), "enter filters")
        await self.ask(prompt, lambda words: self._narrow(words=words))

    async def action_filter(self, field: str) -> None:
        # Each value is wrapped, since None from a dialog means that it was cancelled.
        choices = [Choice([value], text) for value, text in [(None, "any"), *self._values(field)]]
        await self.ask(
            Picker(field.capitalize(), choices), lambda one: self._narrow(**{field: one[0]})
        )

    def _values(self, field: str) -> list[tuple[Any, str]]:
        if field == "category":
            return [(each, each) for each in self.session.categories()]
        if field == "issue":
            return [
                ("none", "none"),
                *((each.id, each.title) for each in self.project.issues.list()),
            ]
        kinds = {"outcome": [*Outcome], "flag": [*Flag], "label": [*Verdict, "none"]}
        return [(each, each.replace("_", " ")) for each in kinds[field]]

    def action_filter_clear(self) -> None:
        self._narrow(**dict.fromkeys(self._filters))
