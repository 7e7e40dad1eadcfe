"""Labels, notes and skips."""

import json
from collections.abc import Iterable, Sequence
from sqlite3 import Row

from adjudicate.errors import UserError
from adjudicate.model import Label
from adjudicate.model.label import FromOutside, Note
from adjudicate.store.actions import stands
from adjudicate.store.connection import Connection, Queries

IN_TURN = "l.at || printf('%012d', l.id)"
"""SQL that orders labels by when they were given. A file's may share a time."""


def answers(label: str, member: str = "m") -> str:
    """SQL for: this label or verdict counts for that row of `members`."""
    return f"{label}.attempt = {member}.attempt AND {label}.question IS {member}.question"


def in_snapshot(attempt: str) -> str:
    """SQL for: the attempt in this column is a member of `:snapshot`."""
    return f"EXISTS (SELECT 1 FROM members WHERE snapshot = :snapshot AND attempt = {attempt})"


def fewer_labels_than_members(sql: Connection, snapshot: int) -> bool:
    query = """
        SELECT (SELECT coalesce(max(id), 0) FROM labels) < total(size) FROM cell_sizes
        WHERE snapshot = ?
    """
    return bool(sql.value(query, [snapshot]))


def with_members(sql: Connection, table: str, snapshot: int) -> str:
    """SQL for `table` as `l` and the members of `:snapshot` as `m`, the smaller one first."""
    tables = [f"{table} l", "members m"]
    first, second = tables if fewer_labels_than_members(sql, snapshot) else reversed(tables)
    return f"{first} CROSS JOIN {second} ON m.snapshot = :snapshot"


def _label(row: Row) -> Label:
    return Label(**dict(row) | {"criteria": json.loads(row["criteria"] or "[]")})


class Labels(Queries):
    """What each reviewer said. `Verdicts` has what it comes to."""

    def all(self, snapshot: int) -> dict[str, list[Label]]:
        """Each reviewer's standing label on each attempt, and any final ones, oldest first."""
        tables = with_members(self._sql, "current_labels", snapshot)
        query = f"SELECT l.* FROM {tables} WHERE {answers('l')} ORDER BY l.id"
        labels: dict[str, list[Label]] = {}
        for row in self._sql.execute(query, {"snapshot": snapshot}):
            labels.setdefault(row["attempt"], []).append(_label(row))
        return labels

    def on(self, attempt_id: str, question: str | None) -> list[Label]:
        """The standing labels on an attempt under the question with this key, oldest first."""
        query = "SELECT * FROM current_labels WHERE attempt = ? AND question IS ? ORDER BY id"
        return [_label(row) for row in self._sql.execute(query, [attempt_id, question])]

    def on_transcript(self, transcript: str) -> list[Label]:
        """Labels on any attempt with this transcript digest, newest first."""
        query = "SELECT * FROM current_labels WHERE transcript = ? ORDER BY id DESC"
        return [_label(row) for row in self._sql.execute(query, [transcript])]

    def failure_times(self, snapshot: int) -> dict[str, str]:
        """For each attempt that anyone has called a failure, what sorts by when they first did."""
        query = f"""
            SELECT l.attempt, min({IN_TURN}) FROM {with_members(self._sql, "labels", snapshot)}
            WHERE {answers("l")} AND l.label = 'failure' AND {stands("l.action")} GROUP BY 1
        """
        return dict(self._sql.execute(query, {"snapshot": snapshot}).fetchall())

    def from_outside(
        self, snapshot: int, labelled: Iterable[str], carried: Iterable[str]
    ) -> list[FromOutside]:
        """Of the labels that these attempts rest on, those that were not given in the app."""
        each = """
            SELECT l.reviewer, l.route, m.attempt FROM json_each(:{0}) j
            CROSS JOIN members m ON m.snapshot = :snapshot AND m.attempt = j.value
            CROSS JOIN current_labels l ON l.{0} = m.{0} AND l.question IS m.question
            WHERE l.route IN ('file', 'command')
        """
        query = f"""
            SELECT reviewer, route, count(DISTINCT attempt) AS labels
            FROM ({each.format("attempt")} UNION ALL {each.format("transcript")})
            GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2
        """
        ids = {"attempt": json.dumps(list(labelled)), "transcript": json.dumps(list(carried))}
        return [
            FromOutside(**row) for row in self._sql.execute(query, ids | {"snapshot": snapshot})
        ]

    def note(self, attempt_id: str, reviewer: str) -> str:
        return next((each.note for each in self.notes(attempt_id) if each.reviewer == reviewer), "")

    def notes(self, attempt_id: str) -> list[Note]:
        """Each reviewer's, whether or not they gave a label."""
        query = "SELECT * FROM current_notes WHERE attempt = ? AND note != '' ORDER BY id"
        return [Note(**row) for row in self._sql.execute(query, [attempt_id])]

    def skipped(self, snapshot: int, viewer: str | None = None) -> set[str]:
        """Attempts that anyone, or this reviewer, moved past. They may have been labelled since."""
        query = """
            SELECT k.attempt FROM skips k CROSS JOIN standing_actions a ON a.id = k.action
            CROSS JOIN members m ON m.snapshot = :snapshot AND m.attempt = k.attempt
            WHERE coalesce(k.question = m.question, TRUE) AND coalesce(a.reviewer = :viewer, TRUE)
        """
        return set(self._sql.column(query, {"snapshot": snapshot, "viewer": viewer}))

    def add(self, action: int, label: Label, replaces: Sequence[str] = ()) -> None:
        # An id is a hash of the text, so every run that holds it has the same digests.
        query = "SELECT transcript, reply FROM memberships WHERE attempt = ?"
        if (digests := self._sql.execute(query, [label.attempt]).fetchone()) is None:
            raise UserError(f"The attempt {label.attempt} is no longer in the store.")
        row = label.model_dump(mode="json", exclude={"note"})
        row["criteria"] = json.dumps(label.criteria) if label.criteria else None
        row["replaces"] = json.dumps(replaces) if replaces else None
        self._sql.insert("labels", action=action, **digests, **row)
        if label.note is not None:
            self.add_note(action, label.attempt, label.reviewer, label.note)

    def add_note(self, action: int, attempt_id: str, reviewer: str, note: str) -> None:
        self._sql.insert("notes", action=action, attempt=attempt_id, reviewer=reviewer, note=note)

    def add_skip(self, action: int, attempt_id: str, question: str) -> None:
        self._sql.insert("skips", action=action, attempt=attempt_id, question=question)
