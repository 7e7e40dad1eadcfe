"""Every attempt of the run, filtered."""

import asyncio
import time
from array import array
from typing import Any

from textual.worker import Worker

from adjudicate.errors import UserError
from adjudicate.model import Attempt, Flag, Outcome, Verdict
from adjudicate.project.blind import BY_GRADER, BY_ISSUE, BY_VERDICT, tells_outcome
from adjudicate.tui.dialogs import Choice, Picker, Prompt
from adjudicate.tui.list_page import ListPage
from adjudicate.tui.page import WITHHELD
from adjudicate.tui.panes import Line, column, progress_bar
from adjudicate.tui.wrapping import Piece
from adjudicate.views.grades import outcome_piece, verdict_piece

_QUEUED_EACH_WAY = 500
_REPAINT_SECONDS, _YIELD_SECONDS = 0.2, 0.001
_ORDERS = {
    "": "file order",
    BY_GRADER: "the grader's verdict, hits first",
    BY_VERDICT: "your verdict, failures first",
    BY_ISSUE: "issue",
    "category": "category",
    "-score": "the grader's score, highest first",
    "-messages": "messages, most first",
    "-calls": "tool calls, most first",
}
_BLANK: Piece = ("", "plain")


class BrowsePage(ListPage, page="browse"):
    def __init__(self) -> None:
        super().__init__("Attempts", stacked=True)
        self._filters: dict[str, Any] = {}
        self._found = array("q")
        self._search: Worker[None] | None = None
        self._return_to: int | None = None
        self._refusal = ""
        self._sort_before: str | None = None
        self._lines_by_row: dict[int, Line] = {}

    def show(self) -> None:
        self.offer_keys(
            open="read",
            filter_words="words",
            sort="sort",
            filter_outcome="outcome",
            filter_category="category",
            filter_flag="flag",
            filter_label="verdict",
            filter_issue="issue",
            **{"filter_clear": "clear"} if self._filters else {},
        )
        self._found = array("q")
        self.rows.fill(0, self._lines, empty="Searching…")
        self.show_details()
        self._lines_by_row.clear()
        self.rows.heads = self._columns(
            "id", ("grader", "plain"), ("you", "plain"), "issue", "category", "reply"
        )
        self._search = self.run_worker(self._scan, group="search", exclusive=True)

    async def _scan(self) -> None:
        """On the screen's own thread, a batch at a time, so that any key gets in between."""
        total, painted = self.session.run.attempts, 0.0
        with self.reporting():
            for rows, share in self.session.search(**self._filters):
                first = rows and not self._found
                self._found.extend(rows)
                if first or time.monotonic() - painted > _REPAINT_SECONDS:
                    painted = time.monotonic()
                    self._list(f"{len(self._found):,} so far", "Searching…")
                    self.status.update(
                        [
                            ("Searching  ", "plain"),
                            progress_bar(share),
                            ("  ", "plain"),
                            *self.hints(leave="stops"),
                        ]
                    )
                await asyncio.sleep(_YIELD_SECONDS)
            self._list(f"{len(self._found):,} of {total:,}", "No attempt matches.")
            self.tell(WITHHELD if tells_outcome(self._filters) and self.session.withheld() else "")
            if self._refusal:
                self.tell(self._refusal, "bad")
                self._refusal = ""
            if sort := self._filters.get("sort"):
                self._sort(sort)

    def _sort(self, column: str) -> None:
        found, count = self._found, f"{len(self._found):,} of {self.session.run.attempts:,}"

        def in_order() -> list[int] | UserError:
            try:
                return self.session.in_order(found, column)
            except UserError as error:
                return error

        def take(rows: list[int] | UserError) -> None:
            if found is self._found and isinstance(rows, UserError):
                self._refusal = f"Not sorted: {rows.brief}"
                sort, self._sort_before = self._sort_before, None
                self._narrow(sort=sort)
            elif found is self._found and isinstance(rows, list):
                self._found = array("q", rows)
                self._list(count, "No attempt matches.")

        self.read_aside(in_order, take, "Sorting")

    def show_details(self) -> None:
        if self.rows.count and (ids := self.session.lookups.ids([self._found[self.rows.cursor]])):
            self.details.show_attempt(self.session, self.session.lookups.load(ids[0]))
        else:
            self.details.say("The attempt under the cursor is shown here.")

    def _list(self, count: str, empty: str) -> None:
        self.rows.fill(len(self._found), self._lines, empty)
        if self._return_to is not None and self._return_to < len(self._found):
            self.rows.point_at(self._return_to)
            self._return_to = None
        self._show_heading(count)
        self.show_details()

    async def action_leave(self) -> None:
        if self._stop():
            self._list(f"{len(self._found):,} before the search was stopped", "None was found.")
            self.tell("Stopped.")
        else:
            await super().action_leave()

    def _stop(self) -> bool:
        """Return whether there was a search to stop."""
        if self._search is None or self._search.is_finished:
            return False
        self._search.cancel()
        return True

    def _show_heading(self, count: str) -> None:
        pieces: list[Piece] = [(self.session.run.name, "strong"), (f" · {count}", "plain")]
        for name, value in self._filters.items():
            pieces += [(f" · {name} ", "dim"), (str(value), "key")]
        self.heading.update(pieces)

    def _lines(self, wanted: slice) -> list[Line]:
        rows = self._found[wanted]
        missing = [row for row in rows if row not in self._lines_by_row]
        attempts = map(self.session.lookups.load, self.session.lookups.ids(missing))
        self._lines_by_row |= zip(missing, map(self._line, attempts), strict=False)
        return [self._lines_by_row.get(row, ()) for row in rows]

    def _line(self, attempt: Attempt) -> Line:
        session = self.session
        hidden = session.hides_grade(attempt.id)
        if not hidden or tells_outcome(self._filters):
            session.blind.note_seen([attempt.id])
        outcome = _BLANK if hidden else outcome_piece(attempt.outcome)
        label = session.own_label(attempt.id)
        said = verdict_piece(label) if label else _BLANK
        issue, *others = session.issues_of(attempt.id) or [None]
        held = f"#{issue}{'+' * bool(others)}" if issue else ""
        return self._columns(attempt.id[:8], outcome, said, held, attempt.category, attempt.preview)

    def _columns(
        self, id_: str, outcome: Piece, said: Piece, issue: str, category: str, reply: str
    ) -> Line:
        run = self.session.run
        width = 6 if self.rows.narrow and not run.not_measured else 12
        return [
            column(id_, 8, "dim"),
            *[column(outcome[0], width, outcome[1])] * (not run.ungraded),
            column(said[0], 7, said[1]),
            column(issue, 5, "key"),
            column(category, max(self.app.size.width // 6, 12), "dim"),
            (reply, "plain"),
        ]

    async def action_open(self) -> None:
        first = max(self.rows.cursor - _QUEUED_EACH_WAY, 0)
        ids = self.session.lookups.ids(self._found[first : self.rows.cursor + _QUEUED_EACH_WAY])
        self._stop()
        self._return_to = self.rows.cursor
        telling = tells_outcome(self._filters)
        await self.read("list", ids, start=self.rows.cursor - first, telling=telling)

    def _narrow(self, **change: Any) -> None:
        self._filters = {name: value for name, value in (self._filters | change).items() if value}
        self._return_to = 0
        self.show()

    async def action_sort(self) -> None:
        self._sort_before = self._filters.get("sort")
        hidden = (BY_GRADER, "-score") if self.session.run.ungraded else ()
        picker = Picker(
            "Sort by",
            [Choice(order, words) for order, words in _ORDERS.items() if order not in hidden],
            placeholder="Type to filter, or a column of the file: -name is largest first",
            invent=lambda typed: Choice(typed, f"The column {typed}"),
        )
        await self.ask(picker, lambda column: self._narrow(sort=column))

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
            return [(each, each) for each in self.session.lookups.categories()]
        if field == "issue":
            return [
                ("none", "none"),
                *((each.id, each.title) for each in self.project.issues.list()),
            ]
        kinds = {"outcome": [*Outcome], "flag": [*Flag], "label": [*Verdict, "none"]}
        return [(each, each.replace("_", " ")) for each in kinds[field]]

    def action_filter_clear(self) -> None:
        self._narrow(**dict.fromkeys(self._filters))
