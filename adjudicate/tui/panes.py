"""The widgets that all text is drawn with.

They draw only the rows in view, repaint only those that changed, and take text as it is: no markup
is parsed, and every piece is made visible on its way to the terminal.
"""

from collections.abc import Sequence
from typing import Literal

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from adjudicate.render.blocks import Tone
from adjudicate.text import one_line
from adjudicate.tui.theme import palette
from adjudicate.tui.wrapping import Piece, displayed

WIDE = 100
"""In fewer columns than this the panes stack."""

Line = Sequence[Piece]
Motion = Literal["down", "up", "page_down", "page_up", "top", "bottom"]


class Pane(Widget):
    """Shows the lines that it is given, cropped to fit. With a title, it has a frame.

    The frame is drawn here, since a change to one of Textual's repaints all that is within it.
    """

    ALLOW_SELECT = False

    def __init__(self, title: str = "", *, id: str | None = None) -> None:
        super().__init__(id=id, markup=False)
        self.given: Sequence[Line] = []
        self.title = title
        self.remark = ""
        """In the frame, at the right. Like the title, it is drawn by the next `redraw`."""
        self._outer = Size(0, 0)
        self._drawn: list[Strip] = []
        self._lines: list[Line] = []
        self._styles: dict[Tone, Style] = {}

    @property
    def narrow(self) -> bool:
        return self.app.size.width < WIDE

    @property
    def frame(self) -> Literal["box", "rule", None]:
        """Stacked panes have only a rule above, which leaves more rows for text."""
        return ("rule" if self.narrow else "box") if self.title else None

    @property
    def margins(self) -> tuple[int, int]:
        """The columns and rows that the frame takes."""
        return {"box": (4, 2), "rule": (2, 1), None: (2, 0)}[self.frame]

    @property
    def room(self) -> Size:
        """The size that is left for the lines."""
        columns, rows = self.margins
        return Size(max(self._outer.width - columns, 1), max(self._outer.height - rows, 1))

    def update(self, *lines: Line) -> None:
        self.given = lines
        self.redraw()

    def lines(self, size: Size) -> Sequence[Line]:
        return self.given

    def redraw(self) -> None:
        if self._outer and (changed := self._draw()):
            self.refresh(*changed)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._outer = Size(0, 0)
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        if self._outer != self.size:
            self._outer, self._drawn, self._lines = self.size, [], []
            base, tones = self.rich_style, palette(self.app.theme_variables)
            styles = Strip([Segment("", base + style) for style in tones.values()])
            # Filtered once here, and not row by row: they apply the theme's colours and NO_COLOR.
            for each in self.get_line_filters():
                styles = styles.apply_filter(each, self.background_colors[1])
            self._styles = {tone: s.style or base for tone, s in zip(tones, styles, strict=True)}
            self._draw()
        return [row.crop(crop.x, crop.right) for row in self._drawn[crop.y : crop.bottom]]

    def _draw(self) -> list[Region]:
        """Bring the rows up to date, and return the part of each that has changed."""
        (width, height), room, frame = self._outer, self.room, self.frame
        body = list(self.lines(room)[: room.height])
        lines = body + [()] * (room.height - len(body))
        if frame == "box":
            lines = [self._edge("╭╮", self.title, ""), *lines, self._edge("╰╯", "", self.remark)]
        elif frame:
            lines = [self._edge("──", self.title, self.remark), *lines]
        drawn, changed = [], []
        for y, line in enumerate(lines[:height]):
            old = self._drawn[y] if y < len(self._drawn) else None
            if old is not None and line == self._lines[y]:
                drawn.append(old)
                continue
            edge = frame is not None and (y == 0 or y > room.height)
            drawn.append(self._strip(line, width) if edge else self._row(line, room.width, frame))
            if old is not None:
                # Only up to where the longer of the two ends: blanks cost bytes like any letter.
                stop = width if edge else 2 + room.width
                ends = (cell_len(row.crop(0, stop).text.rstrip()) for row in (old, drawn[-1]))
                changed.append(
                    Region(0, y, width if _fills(line, self._lines[y]) else max(ends), 1)
                )
        self._drawn, self._lines = drawn, lines
        return changed

    def _edge(self, corners: str, title: str, remark: str) -> Line:
        remark = f" {remark} " if remark else ""
        inner = self._outer.width - 4 - len(remark)
        title = f" {one_line(title, max(inner - 2, 1))} " if title else ""
        rule = "─" * (inner - cell_len(title))
        start, end = f"{corners[0]}─", f"─{corners[1]}"
        return [(start, "dim"), (title, "strong"), (rule, "dim"), (remark, "warning"), (end, "dim")]

    def _row(self, line: Line, width: int, frame: str | None) -> Strip:
        side = Segment("│", self._styles["dim"])
        gap = Segment(" ", self._styles["plain"])
        left, right = ([side, gap], [gap, side]) if frame == "box" else ([gap], [gap])
        return Strip([*left, *self._strip(line, width), *right]).simplify()

    def _strip(self, line: Line, width: int) -> Strip:
        strip = Strip([Segment(displayed(text), self._styles[tone]) for text, tone in line if text])
        if strip.cell_length > width + 1 and strip.crop(width).text.strip():
            strip = strip.crop(0, width - 1) + Strip([Segment("…", self._styles[line[-1][1]])])
        return strip.adjust_cell_length(width, self._styles["plain"])

    def move(self, motion: Motion) -> None:
        """Scroll, in a pane that can."""

    def on_mouse_scroll_down(self, _: events.MouseScrollDown) -> None:
        self.move("down")

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.move("up")


def _fills(*lines: Line) -> bool:
    """Whether any ends in blanks that can be seen, as the cursor's do."""
    return any(line and line[-1][1] != "plain" and line[-1][0].endswith(" ") for line in lines)


class KeyLine(Pane):
    """Joins its lines into one, leaving out those before the last that do not fit."""

    def lines(self, size: Size) -> Sequence[Line]:
        parts = list(self.given)
        while (
            len(parts) > 1 and sum(len(text) for part in parts for text, _ in part) > size.width + 2
        ):
            del parts[-2]
        return [[piece for part in parts for piece in part]]


def column(text: str, width: int, tone: Tone = "plain") -> Piece:
    """Text cut or padded to a width, with a gap after it."""
    return set_cell_size(one_line(text, width), width) + "  ", tone


def progress_bar(share: float | None, ticks: int = 0, width: int = 12) -> Piece:
    """How much is done or, where that is not known, a mark that moves with each tick."""
    done = range(round(share * width)) if share is not None else [ticks % width]
    return "".join("█" if cell in done else "░" for cell in range(width)), "dim"
