"""The running summary, beside the transcript."""

from collections.abc import Sequence

from textual.geometry import Size

from adjudicate.project.session import Session
from adjudicate.render.blocks import Block
from adjudicate.render.document import Facts
from adjudicate.render.layout import to_blocks
from adjudicate.tui.panes import WIDE, Line, Pane
from adjudicate.tui.wrapping import Spot, WrappedText
from adjudicate.views.summary import in_brief


class SummaryPane(Pane):
    def __init__(self) -> None:
        super().__init__("Summary", id="summary")
        self._blocks: list[Block] = []

    def refigure(self, session: Session) -> None:
        now = session.figures()
        shown = in_brief(now)
        # Which side a skip fell on is the outcome of an attempt that has no label yet.
        if session.blind and now.precision.skipped + now.missed.skipped:
            shown = Facts({"Estimates": "hidden while blind with skips to label"})
        # Stacked, the pane has no border, and so no title to say this in.
        stacked = [Block("These figures are interim.", "dim")] * (
            now.interim and self.app.size.width < WIDE
        )
        self._blocks = to_blocks([shown]) + stacked
        self.caption(title="Summary · interim" if now.interim else "Summary")
        # A change of height repaints the whole screen, so it grows when it must and never shrinks.
        if self.size and len(self.lines(self.size)) > self.size.height:
            self.refresh(layout=True)
        self.redraw()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.lines(Size(width, 0)))

    def lines(self, size: Size) -> Sequence[Line]:
        wrapped = WrappedText(self._blocks, size.width)
        return [wrapped.pieces(row) for row in wrapped.rows_from(Spot(0, 0))]
