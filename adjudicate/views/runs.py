from collections.abc import Sequence

from adjudicate.ingest.results import ListedRun
from adjudicate.render.document import Document, Facts, Paragraph, Remark, Table


def run_table(runs: Sequence[ListedRun]) -> Document:
    if not runs:
        yield Remark("No runs yet. Add one with: adjudicate import FILE")
        return
    yield Table(
        ["id", "name", "harness", "hits", "passes", "not measured", "labelled", "imported"],
        [
            [
                r.id,
                r.name,
                r.harness,
                r.hits,
                r.passes,
                r.not_measured,
                r.labelled,
                r.imported_at[:10],
            ]
            for r in runs
        ],
    )


def renamed(run: ListedRun) -> Document:
    yield Paragraph(f"Renamed to {run.name}.")


def declared(run: ListedRun) -> Document:
    yield Paragraph(f"The fingerprint is {run.fingerprint}.")
    yield Facts(run.declared)


def removed(run: ListedRun) -> Document:
    yield Paragraph(f"Removed {run.name}.")
