"""Labelled attempts as CSV, for a person to read and edit in a spreadsheet."""

import csv
import re
from typing import TYPE_CHECKING, Any, TextIO

from adjudicate.exports.labels import as_json, record
from adjudicate.exports.selection import Entry, Selection
from adjudicate.text import visible
from adjudicate.views.transcript import transcript_text

if TYPE_CHECKING:
    from _csv import Writer

_COLUMNS = (
    *("id", "source_id", "run", "outcome", "category", "label", "new_note", "prompt", "response"),
    *("reviewers", "notes", "issue", "stratum", "weight", "split", "grader", "score", "reason"),
    *("rubric", "target", "strategy", "severity", "payload", "trial", "cause", "flags"),
    *("transcript", "in_run"),
)
# What `label --from` reads back. They are ASCII JSON, which survives any encoding.
_CARRIED = ("labels", "issue_fields")

# Excel spills a cell of more than 32,767 UTF-16 units into the rows below.
_LONGEST_CELL = 32_000
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r]")


def inert(text: str) -> str:
    """With an apostrophe in front, if a spreadsheet would take it for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def quoting_writer(file: TextIO) -> "Writer":
    """Quotes all text, so that no other delimiter or comment sign can start a cell."""
    return csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def write(selection: Selection, file: TextIO) -> None:
    file.write(",".join(_COLUMNS + _CARRIED) + "\n")
    writer = quoting_writer(file)
    for entry in selection:
        row = _row(entry)
        whole = [inert(visible(v)) if isinstance(v := row[name], str) else v for name in _COLUMNS]
        cells = [_cut(cell) if isinstance(cell, str) else cell for cell in whole]
        if cells != whole:
            selection.remarks["text cut to fit a cell, which JSON Lines holds whole"] += 1
        writer.writerow(cells + [row[name] and as_json(row[name]) for name in _CARRIED])


def _row(entry: Entry) -> dict[str, Any]:
    attempt, grade, row = entry.attempt, entry.attempt.main_grade, record(entry)
    for label in row["labels"]:
        if label["rubric"] == attempt.rubric:
            del label["rubric"]
    notes = {label.reviewer: label.note for label in entry.labels if label.note}
    return row | {
        "new_note": None,
        "prompt": attempt.prompt,
        "response": attempt.reply,
        "reviewers": ", ".join(dict.fromkeys(label.reviewer for label in entry.labels)),
        "notes": "\n".join(f"{reviewer}: {note}" for reviewer, note in notes.items()),
        "issue": entry.issue and entry.issue.title,
        "grader": grade and grade.grader,
        "score": grade and grade.score,
        "reason": grade and grade.reason,
        "rubric": attempt.rubric,
        "flags": " ".join(attempt.flags),
        "transcript": transcript_text(attempt.messages),
        "in_run": as_json(entry.in_run),
        "labels": row["labels"] or None,
        "issue_fields": row["issue"],
    }


def _cut(text: str) -> str:
    kept = text[:_LONGEST_CELL].encode("utf-16-le")[: 2 * _LONGEST_CELL]
    start = kept.decode("utf-16-le", errors="ignore")
    rest = len(text) - len(start)
    return f"{start}… [{rest:,} more characters]" if rest else text
