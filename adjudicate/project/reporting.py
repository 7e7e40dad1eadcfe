"""Writing up runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from adjudicate.project.base import PathName, RunName, Subject, find_run
from adjudicate.store import Store

if TYPE_CHECKING:
    from adjudicate.analysis.report.contents import Report

ReportFormat: TypeAlias = Literal["md", "html", "json"]
_BY_ENDING: dict[str, ReportFormat] = {".html": "html", ".htm": "html", ".json": "json"}


class Reporting(Subject):
    def report(
        self,
        *runs: RunName,
        not_attempted: Sequence[str] = (),
        transcripts: bool = True,
        output: PathName | None = None,
        format: ReportFormat | None = None,
    ) -> "Report":
        """Everything that is known of some runs. Each issue counts once, and no rate is pooled.

        `not_attempted` names what you left out. Without `transcripts`, nothing quotes one.
        With `output` it is also written there, in `format` or else by the ending of the name.
        """
        from adjudicate.analysis.report.contents import report
        from adjudicate.views.report.opening import opening
        from adjudicate.views.report.whole import report_text

        with self._store() as store:
            found = [find_run(store, run) for run in runs or [None]]
            made = report(store, found, not_attempted, transcripts)
            made.opening = opening(made)
            if output is not None:
                format = format or _BY_ENDING.get(Path(output).suffix.lower(), "md")
                write(store, output, report_text(made, format))
        return made


def write(store: Store, path: PathName, text: str) -> None:
    """Whole or not at all, and never over the store or an imported file."""
    from adjudicate.files.writing import writing

    with writing(Path(path).expanduser(), store.protected_files()) as file:
        file.write(text)
