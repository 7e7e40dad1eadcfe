"""Taking a file's labels into the store: all or none, as one action, and never twice."""

from collections.abc import Mapping
from pathlib import Path

from adjudicate.errors import FileError
from adjudicate.exchange import label_rows
from adjudicate.exchange.carrying import Carrier
from adjudicate.exchange.intake import Intake
from adjudicate.exchange.issues import join_issues
from adjudicate.exchange.placing import Placer
from adjudicate.exchange.sheets import Sheet
from adjudicate.model import Run, Verdict
from adjudicate.model.exchange import Joined
from adjudicate.model.label import verdict_of
from adjudicate.store import Store
from adjudicate.text import counted


def label_from(
    store: Store,
    reviewer: str,
    path: Path,
    table: label_rows.Table,
    *,
    run: Run | None,
    final: bool,
    overwrite: bool,
    renames: Mapping[str, str],
) -> Joined:
    """`run` is the one that the file is about, and `renames` maps its reviewers to ours."""
    rows = label_rows.read(path, table)
    doubts = Placer(store, path, run).place_all(rows)
    found = [row for row in rows if row.attempt]
    exported = [(row, row.exported) for row in found if row.exported]
    named = {row.reviewer for row in found}
    for _, part in exported:
        named |= part.annotations.reviewers | {label.reviewer for label in part.labels}
    if unknown := renames.keys() - named:
        raise FileError(path, f"it has no labels by '{min(unknown)}' to rename.")
    intake = Intake(store, reviewer, path, renames)
    with store.transaction():
        Carrier(intake, exported).carry_all()
        join_issues(intake, {row.attempt: part.issues for row, part in exported if part.issues})
        intake.carrying = False
        Sheet(intake, final=final, overwrite=overwrite).take_all(found)
    intake.joined.blank = sum(row.blank for row in rows)
    intake.joined.warnings += _disagreements(intake) + doubts
    return intake.joined


def _disagreements(intake: Intake) -> list[str]:
    newest = {(label.attempt, label.reviewer): label for label in intake.taken}
    on = intake.store.labels.on
    overruled = {
        label.attempt
        for label in newest.values()
        if label.label not in (Verdict.UNSURE, verdict_of(on(label.attempt, label.question)))
    }
    if not overruled:
        return []
    return [
        f"Reviewers differ on {counted(len(overruled), 'attempt')}. Each counts as its final "
        "label or, with none, as unsure. See `adjudicate agreement`."
    ]
