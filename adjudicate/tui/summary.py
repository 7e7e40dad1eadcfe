"""The running summary, beside the transcript."""

from collections.abc import Sequence
from functools import partial

from textual.geometry import Size

from adjudicate.analysis.estimates.figures import Figures, figures
from adjudicate.project.session import Session
from adjudicate.render.blocks import Block, named
from adjudicate.text import counted
from adjudicate.tui.document import Document, Spot
from adjudicate.tui.panes import WIDE, Line, Pane
from adjudicate.views import phrases

_NAME_WIDTH = 11


def not_measured(now: Figures) -> str:
    causes = phrases.causes(now.not_measured_by_cause)
    return f"{now.not_measured:,} not measured" + (f": {causes}" if causes else "")


class SummaryPane(Pane):
    def __init__(self) -> None:
        super().__init__("Summary", id="summary")
        self._figures: Figures | None = None
        self._drift = ""
        self._withheld = False

    def refigure(self, session: Session) -> None:
        now = figures(session.store, session.run, session.sample, viewer=session.reviewer)
        self._figures, self._drift = now, phrases.drift(session.sample.drift)
        # Which side a skip fell on is the outcome of an attempt that has no label yet.
        self._withheld = session.blind and now.precision.skipped + now.missed.skipped > 0
        self.caption(title="Summary · interim" if now.interim else "Summary")
        # A change of height repaints the whole screen, so it grows when it must and never shrinks.
        if self.size and len(self.lines(self.size)) > self.size.height:
            self.refresh(layout=True)
        self.redraw()

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.lines(Size(width, 0)))

    def lines(self, size: Size) -> Sequence[Line]:
        document = Document(self._blocks(compact=self.app.size.width < WIDE), size.width)
        return [document.pieces(row) for row in document.rows_from(Spot(0, 0))]

    def _blocks(self, *, compact: bool) -> list[Block]:
        now = self._figures
        if now is None:
            return []
        figure = partial(named, width=_NAME_WIDTH)
        issues = f"{now.confirmed_issues:,} confirmed"
        # Stacked, the pane has no border, and so no title to say it in.
        interim = " · interim" if compact and now.interim else ""
        blocks = [
            figure("Precision", phrases.precision(now.precision) + interim),
            figure("Missed", phrases.missed(now.missed)),
        ]
        if self._withheld:
            blocks = [figure("Estimates", "hidden while blind with skips to label")]
        if compact:
            blocks.append(figure("Issues", f"{issues} · {not_measured(now)}"))
        else:
            unplaced = now.failures_without_issue
            issues += f", {counted(unplaced, 'failure')} in none" if unplaced else ""
            blocks += [figure("Issues", issues), figure("Left out", not_measured(now))]
        if self._drift:
            blocks.append(figure("Since", f"{self._drift}; sample --new covers them"))
        return blocks
