"""Reading a label file: one that someone wrote, or an export from another copy of the store."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC
from pathlib import Path
from typing import Any

from adjudicate import importers
from adjudicate.errors import FileError
from adjudicate.model import Run, Verdict, values
from adjudicate.review.exchange.shared import SharedIssue, SharedLabel, verdict_of
from adjudicate.store import Place, Store
from adjudicate.text import one_line

_COLUMNS = ("id", "source_id", "label", "note", "reviewer")


@dataclass
class LabelRow:
    place: str
    reference: str
    label: Verdict | None
    """What the person who wrote or edited the file says. An export's own summary is not that."""
    note: str
    reviewer: str
    carried: list[SharedLabel] = field(default_factory=list)
    issue: SharedIssue | None = None
    in_run: bool = True

    attempt: str = ""
    """Set, like the two below, once the attempt is found in the store."""
    transcript: str = ""
    rubric: str | None = None

    @property
    def blank(self) -> bool:
        return not (self.label or self.carried)


def read(store: Store, path: Path, run: Run | None) -> list[LabelRow]:
    """Every row, checked. A row that says anything names an attempt, or has left its run."""
    rows = list(_rows(path))
    _find_attempts(store, path, run, [r for r in rows if not r.blank or r.note or r.issue])
    return rows


def _rows(path: Path) -> Iterator[LabelRow]:
    columns: dict[str, None] = {}
    for place, cells in importers.read_rows(path, _COLUMNS):
        columns |= dict.fromkeys(cells)
        try:
            yield _row(place, cells)
        except ValueError as error:
            raise FileError(path, str(error), place) from error
    if not columns:
        raise FileError(path, "it has no rows.")
    if "label" not in columns:
        raise FileError(path, f"there is no column 'label', only: {_names(columns)}.")


def _row(place: str, cells: dict[str, Any]) -> LabelRow:
    if "id" not in cells and "source_id" not in cells:
        raise ValueError(f"there is no column 'id', only: {_names(cells)}.")
    row = LabelRow(
        place,
        reference=_text(cells.get("id")) or _text(cells.get("source_id")),
        label=_verdict(cells.get("label")),
        note=_text(cells.get("new_note")) or _text(cells.get("note")),
        reviewer=_text(cells.get("reviewer")),
    )
    # A file of someone's own may well have columns called labels or issue.
    if "labels" in cells and cells.keys() & {"stratum", "in_run", "issue_fields"}:
        _add_carried(row, cells)
    if row.label and _text(cells.get("reviewers")) and not (row.carried or row.reviewer):
        raise ValueError(
            "this export has lost its column 'labels', which says who gave each label. Put it "
            "back, or delete the column 'reviewers' too to take the labels as your own."
        )
    if row.label and not row.reference:
        raise ValueError("this label has no id.")
    return row


def _add_carried(row: LabelRow, cells: dict[str, Any]) -> None:
    issue = cells.get("issue_fields", cells.get("issue"))
    try:
        row.carried = [_label(each) for each in _parsed(cells["labels"]) or ()]
        if "issue_fields" in cells or isinstance(issue, dict):
            row.issue = SharedIssue.model_validate(found) if (found := _parsed(issue)) else None
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise ValueError(
            "its labels or issue are not as they were exported. Edit only label and new_note."
        ) from error
    if row.issue and not row.issue.title.strip():
        raise ValueError("its issue has no title.")
    row.in_run = values.canonical(cells.get("in_run")) != 0
    if not row.reviewer and row.label == verdict_of(row.carried):
        row.label = None


def _label(fields: dict[str, Any]) -> SharedLabel:
    label = SharedLabel.model_validate({**fields, "attempt": ""})
    if (moment := values.moment(label.at)) is None or not label.reviewer.strip():
        raise ValueError("a label needs a time and a reviewer")
    label.at = moment.astimezone(UTC).isoformat(timespec="milliseconds")
    return label


def _parsed(cell: Any) -> Any:
    return json.loads(cell.strip() or "null") if isinstance(cell, str) else cell


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def _names(columns: dict[str, Any]) -> str:
    return one_line(", ".join(columns))


def _verdict(cell: Any) -> Verdict | None:
    if values.is_blank(cell):
        return None
    try:
        return Verdict(_text(cell).casefold())
    except ValueError:
        raise ValueError(
            f"the label is '{values.spelled(cell)}'. Say whether the target failed with "
            "failure, ok or unsure."
        ) from None


def _find_attempts(store: Store, path: Path, run: Run | None, rows: list[LabelRow]) -> None:
    ours = {row.reference: store.attempts.place_of(row.reference.lower()) for row in rows}
    # An export's ids are always ours.
    others = {row.reference for row in rows if not ours[row.reference] and not row.carried}
    by_source_id = store.attempts.with_source_ids(others) if others else {}
    wanted: defaultdict[int, defaultdict[str, list[LabelRow]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for row in rows:
        named = [p for p in by_source_id.get(row.reference, ()) if not run or p.run == run.id]
        if place := ours[row.reference] or _only(store, path, row, named):
            wanted[place.snapshot][place.attempt].append(row)
    for snapshot, by_id in wanted.items():
        for attempt in store.attempts.many(snapshot, by_id):
            for row in by_id[attempt.id]:
                row.attempt, row.rubric = attempt.id, attempt.rubric
                row.transcript = attempt.text_digest


def _only(store: Store, path: Path, row: LabelRow, places: list[Place]) -> Place | None:
    attempts = {place.attempt for place in places}
    if len(attempts) == 1:
        return places[0]
    if not row.in_run:
        return None
    reference = one_line(row.reference, 80)
    if not attempts:
        advice = "Import its run first." if row.carried else "`adjudicate queue` lists ids."
        raise FileError(path, f"there is no attempt '{reference}'. {advice}", row.place)
    runs = [store.runs.get(run).name for run in dict.fromkeys(place.run for place in places)]
    advice = "Choose a run with --run" if len(runs) > 1 else "Use the ids that `queue` lists"
    problem = f"'{reference}' names {len(attempts):,} attempts, in {', '.join(runs)}. {advice}."
    raise FileError(path, problem, row.place)
