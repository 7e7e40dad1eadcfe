"""The widgets that all text is drawn with.

They draw only the rows in view, repaint only those that changed, and take text as it is: no markup
is parsed, and every piece is made visible on its way to the terminal.
"""

from collections.abc import Sequence
from itertools import zip_longest
from textwrap import wrap
from typing import Literal, NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from adjudicate.render.blocks import Tone
from adjudicate.text import one_line
from adjudicate.tui.theme import TERMINAL, palette
from adjudicate.tui.wrapping import Piece, displayed

WIDE = 100
"""In fewer columns than this the panes stack."""

_WORTH_CUTTING = 30

Line = Sequence[Piece]
Motion = Literal["down", "up", "page_down", "page_up", "top", "bottom"]


class _Drawn(NamedTuple):
    line: Line
    strip: Strip
    used: int
    """The columns up to the end of its text."""


class Box(Widget):
    """Holds panes, which cover it, so it has nothing to draw."""

    BLANK = True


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
        self._drawn: list[_Drawn] = []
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
            self._outer, self._drawn, self._styles = self.size, [], self._tones()
            self._draw()
        strips = [row.strip for row in self._drawn[crop.y : crop.bottom]]
        return [strip.crop(crop.x, crop.right) for strip in strips]

    def _tones(self) -> dict[Tone, Style]:
        base, tones = self.rich_style, palette(self.app.theme_variables)
        # Naming the terminal's own colours would cost a dozen bytes for every piece of text.
        base = Style() if self.app.theme == TERMINAL.name else base
        sample = Strip([Segment("", base + style) for style in tones.values()])
        # Once here, and not row by row. The filters apply a theme's colours, and NO_COLOR.
        for each in self.get_line_filters():
            sample = sample.apply_filter(each, self.background_colors[1])
        return {tone: each.style or base for tone, each in zip(tones, sample, strict=True)}

    def _draw(self) -> list[Region]:
        """Bring the rows up to date, and return the part of each that has changed."""
        width, room, frame = self._outer.width, self.room, self.frame
        body = list(self.lines(room)[: room.height])
        lines = body + [()] * (room.height - len(body))
        if frame == "box":
            lines = [self._edge("╭╮", self.title, ""), *lines, self._edge("╰╯", "", self.remark)]
        elif frame:
            lines = [self._edge("──", self.title, self.remark), *lines]
        before, self._drawn, changed = self._drawn, [], []
        for y, (line, old) in enumerate(zip_longest(lines[: self._outer.height], before)):
            if old is None or old.line != line:
                edge = frame is not None and not 0 < y <= room.height
                new = self._row(line, "" if edge else "│ " if frame == "box" else " ")
                # A blank costs as many bytes as a letter, but cutting a row short costs time.
                used = max(new.used, old.used if old else 0)
                changed.append(Region(0, y, used if used < width - _WORTH_CUTTING else width, 1))
                old = new
            self._drawn.append(old)
        return changed

    def _edge(self, corners: str, title: str, remark: str) -> Line:
        remark = f" {remark} " if remark else ""
        inner = self._outer.width - 4 - len(remark)
        title = f" {one_line(title, max(inner - 2, 1))} " if title else ""
        rule = "─" * (inner - cell_len(title))
        start, end = f"{corners[0]}─", f"─{corners[1]}"
        return [(start, "dim"), (title, "strong"), (rule, "dim"), (remark, "warning"), (end, "dim")]

    def _row(self, line: Line, side: str) -> _Drawn:
        """Strips are slow to make, so the cropping is done on plain strings."""
        styles, left = self._styles, self._outer.width - 2 * len(side)
        segments = [Segment(side, styles["dim"])]
        for text, tone in line:
            text = displayed(text)
            if (size := cell_len(text)) > left:
                fitting = set_cell_size(text, max(left, 0))
                # A space at a break may hang past the edge, and so may a cursor's padding.
                whole = fitting.rstrip() == text.rstrip() or left < 1
                segments.append(
                    Segment(fitting if whole else set_cell_size(text, left - 1) + "…", styles[tone])
                )
                left = 0
                break
            segments.append(Segment(text, styles[tone]))
            left -= size
        segments += [Segment(" " * left, styles["plain"]), Segment(side[::-1], styles["dim"])]
        width = self._outer.width
        strip = Strip([segment for segment in segments if segment.text], max(width, 2 * len(side)))
        return _Drawn(line, strip, width - left - len(side))

    def move(self, motion: Motion) -> None:
        """Scroll, in a pane that can."""

    def on_mouse_scroll_down(self, _: events.MouseScrollDown) -> None:
        self.move("down")

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.move("up")


class StatusLine(Pane):
    """One row, but an error may take up to three, since its cause comes last."""

    otherwise: Line = ()
    """What it shows while there is nothing to tell."""
    _height = 1

    def update(self, *lines: Line) -> None:
        super().update(*lines)
        self.on_resize()

    def on_resize(self) -> None:
        if (height := len(self.lines(self.room))) != self._height:
            self._height = self.styles.height = height

    def lines(self, size: Size) -> Sequence[Line]:
        if not any(text for line in self.given for text, _ in line):
            return [self.otherwise]
        (text, tone), *hints = self.given[0]
        if tone != "bad":
            return self.given
        *rows, last = wrap(text, max(self.app.size.width - 4, 20), max_lines=3, placeholder="…")
        return [*([(row, tone)] for row in rows), [(f"{last}  ", tone), *hints]]


class KeyLine(Pane):
    """Joins its lines into one, leaving out those before the last that do not fit.

    When it is tall, the first has a row to itself.
    """

    def lines(self, size: Size) -> Sequence[Line]:
        parts = list(self.given)
        above = [parts.pop(0)] if parts and self.has_class("-tall") else []
        while (
            len(parts) > 1 and sum(len(text) for part in parts for text, _ in part) > size.width + 2
        ):
            del parts[-2]
        return [*above, [piece for part in parts for piece in part]]


def column(text: str, width: int, tone: Tone = "plain") -> Piece:
    """Text cut or padded to a width, with a gap after it."""
    return set_cell_size(one_line(text, width), width) + "  ", tone


def progress_bar(share: float | None, ticks: int = 0, width: int = 12) -> Piece:
    """How much is done or, where that is not known, a mark that moves with each tick."""
    done = range(round(share * width)) if share is not None else [ticks % width]
    return "".join("■" if cell in done else "·" for cell in range(width)), "dim"
