"""Writing up runs."""

import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING

from adjudicate.errors import UserError
from adjudicate.model import Run
from adjudicate.project.base import PathName, RunName, Subject, find_run
from adjudicate.store import DEFAULT_PATH, Store

if TYPE_CHECKING:
    from adjudicate.analysis.gate import GateResult
    from adjudicate.analysis.report.contents import Report
    from adjudicate.analysis.trend import Trend
    from adjudicate.render.files import FileFormat

_USUAL_MAX_UNMEASURED = 0.05


class Reporting(Subject):
    def report(
        self,
        *runs: RunName,
        not_attempted: Sequence[str] = (),
        transcripts: bool = True,
        brief: bool = False,
        output: PathName | None = None,
        format: "FileFormat | None" = None,
    ) -> "Report":
        """Everything that is known of some runs. Each issue counts once, and no rate is pooled.

        `not_attempted` names what you left out. Without `transcripts`, nothing quotes one.
        With `output` it is also written there, in `format` or else by the ending of the name.
        With `brief`, Markdown and HTML hold only its `opening`.
        """
        from adjudicate.analysis.report.contents import STEPS_A_RUN, report
        from adjudicate.render.files import file_text, format_for
        from adjudicate.views.report.opening import opening
        from adjudicate.views.report.whole import report_view

        format = format_for(output, format)
        with self._store() as store:
            found = _matching(store, runs or [None])
            with self._home.progress("Writing the report", 1 + STEPS_A_RUN * len(found)) as done:
                made = report(store, found, _each(not_attempted), transcripts, done)
            made.opening = opening(made)
            if output is not None:
                write(store, output, file_text(made, report_view(made, brief=brief), format))
        return made

    def trend(self, *runs: RunName) -> "Trend":
        """Rates and issues run by run, in scan order. A name may be a glob, and none means all."""
        from adjudicate.analysis.trend import trend

        with self._store() as store:
            found = _matching(store, runs or ["*"])
            with self._home.progress("Following the runs", len(found)) as done:
                return trend(store, found, done)

    def gate(
        self,
        run: RunName = None,
        *,
        baseline: RunName = None,
        max_unmeasured: float | None = None,
        no_reopened: bool = False,
        no_more_hits: bool = False,
        accept: Sequence[str] = (),
        junit: PathName | None = None,
    ) -> "GateResult":
        """Check a run that nobody need have read. A check that fails raises nothing.

        With no check named, they are `max_unmeasured=0.05` and `no_reopened`. A `baseline` adds
        `no_more_hits`, and "last" is the latest earlier run of the same suite. `accept` is as in
        `compare`. `junit` is a file to write the checks to.
        """
        from adjudicate.analysis import gate
        from adjudicate.analysis.suites import previous
        from adjudicate.views.gate import gate_junit

        if max_unmeasured is None and not (no_reopened or no_more_hits):
            max_unmeasured, no_reopened = _USUAL_MAX_UNMEASURED, True
        if max_unmeasured is not None and not 0 <= max_unmeasured <= 1:
            raise UserError(f"{max_unmeasured:g} is not a share from 0 to 1. For 5%, write 0.05.")
        with self._store() as store:
            found = find_run(store, run)
            earlier = (
                previous(store, found) if baseline in (None, "last") else find_run(store, baseline)
            )
            if earlier == found:
                raise UserError(f"'{found.name}' cannot be its own baseline.")
            checks: list[gate.AnyCheck] = []
            if max_unmeasured is not None:
                checks.append(gate.check_unmeasured(store, found, max_unmeasured))
            if no_reopened:
                checks.append(gate.check_reopened(store, found))
            if no_more_hits or baseline is not None:
                checks.append(gate.check_more_hits(store, found, earlier, _each(accept)))
            where = [] if store.path == DEFAULT_PATH else ["--db", str(store.path)]
            result = gate.GateResult(
                run=found.name,
                passed=all(check.result in ("passed", "skipped") for check in checks),
                checks=checks,
                next=shlex.join(["adjudicate", *where, *gate.next_step(found, checks, earlier)]),
            )
            if junit is not None:
                write(store, junit, gate_junit(result))
        return result


def _each(given: Sequence[str]) -> Sequence[str]:
    return [given] if isinstance(given, str) else given


def _matching(store: Store, references: Sequence[RunName]) -> list[Run]:
    """The runs that these name. What names no run as it stands is tried as a glob."""
    every, found = store.runs.all(), []
    names = {run.name for run in every}
    for each in references:
        is_glob = isinstance(each, str) and each not in names
        matches = [run for run in every if is_glob and fnmatchcase(run.name, str(each))]
        found += matches or [find_run(store, each)]
    return found


def write(store: Store, path: PathName, text: str) -> None:
    """Whole or not at all, and never over the store or an imported file."""
    from adjudicate.files.writing import writing

    with writing(Path(path).expanduser(), store.protected_files()) as file:
        file.write(text)
