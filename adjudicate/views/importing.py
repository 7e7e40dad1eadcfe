from collections.abc import Sequence

from adjudicate.ingest.results import ImportedRun
from adjudicate.render.document import Document, Paragraph, Remark
from adjudicate.text import counted
from adjudicate.views import phrases

_VERBS = {"new": "Imported", "updated": "Updated", "unchanged": "Already imported"}


def imported(runs: Sequence[ImportedRun]) -> Document:
    """What an import did, and how its counts follow from the harness's own."""
    for run in runs:
        yield Paragraph(
            f"{_VERBS[run.change]} {run.name} ({run.harness}): {counted(run.attempts, 'attempt')} "
            f"= {counted(run.hits, 'hit')} + {counted(run.passes, 'pass')} + "
            f"{run.not_measured:,} not measured."
        )
        if run.change == "updated":
            yield Paragraph(
                f"{run.drift.arrived:,} arrived, {run.drift.changed:,} changed outcome and "
                f"{run.drift.gone:,} are gone. Labels and samples are kept."
            )
        if run.not_measured:
            yield Paragraph(f"Not measured: {phrases.causes(run.not_measured_by_cause)}.")
        if run.reconciliation:
            yield Paragraph("\n".join(run.reconciliation))
        for warning in run.remarks if run.change == "unchanged" else run.warnings:
            yield Remark(warning, warning=True)
