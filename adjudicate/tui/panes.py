"""The widgets that all text is drawn with.

They draw only the rows in view, repaint only those that changed, and take text as it is: no markup
is parsed, and every piece is made visible on its way to the terminal.
"""

from collections.abc import Callable, Sequence
from itertools import islice, zip_longest
from typing import Literal

from rich.cells import set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from adjudicate.render.blocks import Block, Tone
from adjudicate.render.document import Document, Part
from adjudicate.render.layout import to_blocks
from adjudicate.text import one_line
from adjudicate.tui.theme import palette
from adjudicate.tui.wrapping import Highlight, Piece, ScreenRow, Spot, WrappedText, displayed

WIDE = 100
"""In fewer columns than this the panes stack."""

Line = Sequence[Piece]
Motion = Literal["down", "up", "page_down", "page_up", "top", "bottom"]


class Pane(Widget):
    """Shows the lines that it is given, cropped to fit."""

    ALLOW_SELECT = False

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(id=id, markup=False)
        self.given: Sequence[Line] = []
        self._lines: Sequence[Line] = []
        self._drawn_for: Size | None = None
        self._styles: dict[Tone, Style] = {}
        self._captions = ("", "")
        self.caption(title=title)

    def update(self, *lines: Line) -> None:
        self.given = lines
        self.redraw()

    def lines(self, size: Size) -> Sequence[Line]:
        return self.given

    def caption(self, *, title: str | None = None, subtitle: str | None = None) -> None:
        """Setting either repaints the whole pane, so that is done only when it has changed."""
        old_title, old_subtitle = self._captions
        if title is not None and title != old_title:
            old_title, self.border_title = title, Content(one_line(title))
        if subtitle is not None and subtitle != old_subtitle:
            old_subtitle, self.border_subtitle = subtitle, Content(subtitle)
        self._captions = old_title, old_subtitle

    def redraw(self) -> None:
        size = self.size
        if self._drawn_for is None or not size:
            return
        before, self._lines = self._lines, self.lines(size)
        pairs = enumerate(zip_longest(before, self._lines))
        if changed := [Region(0, y, size.width, 1) for y, (old, new) in pairs if old != new]:
            self.refresh(*changed)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._drawn_for = None
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._drawn_for != self.size:
            self._drawn_for = self.size
            base, tones = self.rich_style, palette(self.app.theme_variables)
            self._styles = {tone: base + style for tone, style in tones.items()}
            self._lines = self.lines(self.size)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        pieces = self._lines[y] if y < len(self._lines) else ()
        strip = Strip([Segment(displayed(text), self._styles[tone]) for text, tone in pieces])
        width = self._drawn_for.width if self._drawn_for else 0
        if strip.cell_length > width + 1 and strip.crop(width).text.strip():
            strip = strip.crop(0, width - 1) + Strip([Segment("…", self._styles[pieces[-1][1]])])
        return strip.adjust_cell_length(width, self._styles["plain"]).simplify()

    def move(self, motion: Motion) -> None:
        """Scroll, in a pane that can."""

    def on_mouse_scroll_down(self, _: events.MouseScrollDown) -> None:
        self.move("down")

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.move("up")


class KeyLine(Pane):
    """Joins its lines into one, leaving out those before the last that do not fit."""

    def lines(self, size: Size) -> Sequence[Line]:
        parts = list(self.given)
        while (
            len(parts) > 1 and sum(len(text) for part in parts for text, _ in part) > size.width + 2
        ):
            del parts[-2]
        return [[piece for part in parts for piece in part]]


class TextPane(Pane):
    """Wraps and scrolls blocks of text."""

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(title, id=id)
        self.wrapped = WrappedText([])
        self._parts: list[Part] = []
        self.highlights: Sequence[Highlight] = ()
        self.top = Spot(0, 0)
        self._revealing: Spot | None = None
        """Kept in view, through any resize, until the user scrolls."""

    def show(self, blocks: Sequence[Block], at: Spot | None = None) -> None:
        self.wrapped, self.top, self._revealing = WrappedText(blocks), Spot(0, 0), at
        self._parts = []
        self.redraw()

    def show_view(self, view: Document) -> None:
        """What a command would print, with its tables fitted to whatever the width becomes."""
        self._parts, self.wrapped.width = list(view), 0
        self.go_to(Spot(0, 0))

    def reveal(self, spot: Spot) -> None:
        """Bring a spot into view, with some of what leads up to it."""
        self._revealing = spot
        self.redraw()

    def go_to(self, spot: Spot) -> None:
        self.top, self._revealing = spot, None
        self.redraw()

    def scroll_rows(self, rows: int) -> None:
        if rows < 0:
            self.go_to(self.wrapped.up(self.top, -rows))
        elif below := self._rows(rows + 1):
            self.go_to(below[-1].spot)

    def scroll_half_page(self, direction: int) -> None:
        self.scroll_rows(direction * max(self.size.height // 2, 1))

    def move(self, motion: Motion) -> None:
        page = max(self.size.height - 1, 1)
        if motion in ("top", "bottom"):
            self.go_to(Spot(0, 0) if motion == "top" else self.wrapped.end)
        else:
            self.scroll_rows({"down": 1, "up": -1, "page_down": page, "page_up": -page}[motion])

    def lines(self, size: Size) -> Sequence[Line]:
        if self._parts and self.wrapped.width != size.width:
            self.wrapped = WrappedText(to_blocks(self._parts, size.width))
        wrapped, height = self.wrapped, max(size.height, 1)
        wrapped.width = size.width
        if self._revealing is not None:
            start = next(wrapped.rows_from(self._revealing)).spot
            self.top = wrapped.up(start, height // 3)
        rows = self._rows(height + 1)
        if len(rows) < height:
            self.top = wrapped.up(wrapped.end, height)
            rows = self._rows(height)
        self.top = rows[0].spot
        above = ["▲ more"] if self.top != Spot(0, 0) else []
        below = [f"▼ {self._percent_from(row)}% more" for row in rows[height:]]
        self.caption(subtitle="  ".join(above + below))
        return [wrapped.pieces(row, self.highlights) for row in rows[:height]]

    def _rows(self, count: int) -> list[ScreenRow]:
        return list(islice(self.wrapped.rows_from(self.top), count))

    def _percent_from(self, row: ScreenRow) -> int:
        return max(round(100 * (1 - self.wrapped.share_before(row.spot))), 1)


class ListPane(Pane):
    """A list with a cursor, of any length: it asks only for the rows in view."""

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(title, id=id)
        self.count = 0
        self.cursor = 0
        self._first = 0
        self._fetch: Callable[[slice], Sequence[Line]] = lambda _: []
        self._empty = ""

    def fill(self, count: int, fetch: Callable[[slice], Sequence[Line]], empty: str = "") -> None:
        self.count, self._fetch, self._empty = count, fetch, empty
        self.point_at(self.cursor)

    def fill_with(self, lines: Sequence[Line], empty: str = "") -> None:
        self.fill(len(lines), lambda wanted: lines[wanted], empty)

    def point_at(self, index: int) -> None:
        self.cursor = max(min(index, self.count - 1), 0)
        self.redraw()

    def move(self, motion: Motion) -> None:
        page = self.size.height
        steps = {"down": 1, "up": -1, "page_down": page, "page_up": -page}
        self.point_at(self.cursor + (steps | {"top": -self.count, "bottom": self.count})[motion])

    def lines(self, size: Size) -> Sequence[Line]:
        if not self.count:
            self.caption(subtitle="")
            return [[(self._empty, "dim")]]
        height = size.height
        self._first = max(min(self._first, self.cursor, self.count - height), 0)
        self._first = max(self._first, self.cursor - height + 1)
        last = min(self._first + height, self.count)
        whole = self.count <= height
        self.caption(subtitle="" if whole else f"{self._first + 1:,}–{last:,} of {self.count:,}")
        lines: list[Line] = []
        for index, pieces in enumerate(self._fetch(slice(self._first, last)), self._first):
            if index == self.cursor:
                lines.append(
                    [(f"› {''.join(text for text, _ in pieces)}{' ' * size.width}", "cursor")]
                )
            else:
                lines.append([("  ", "plain"), *pieces])
        return lines


def column(text: str, width: int, tone: Tone = "plain") -> Piece:
    """Text cut or padded to a width, with a gap after it."""
    return set_cell_size(one_line(text, width), width) + "  ", tone
