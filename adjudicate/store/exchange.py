"""What it takes to carry labels from one copy of a store to another."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from adjudicate.model import Run
from adjudicate.model.question import SecondOpinion
from adjudicate.store.actions import stands, withdrawn
from adjudicate.store.connection import Queries
from adjudicate.store.labels import in_snapshot


class PastLabel(NamedTuple):
    """A label as it was once given. It may have been replaced or undone since."""

    reviewer: str
    at: str
    label: str
    final: bool
    route: str
    criteria: str | None
    """As JSON."""
    undone: bool
    known: bool
    """False once its joining from another copy is undone, so that it may be joined again."""
    replaces: list[str]
    """The times of the labels that it replaced in the copy that it came from."""

    @property
    def times(self) -> set[str]:
        return {self.at, *self.replaces}


class Correction(NamedTuple):
    old_question: str | None
    attempt: str
    question: str | None


def _known(action: str) -> str:
    return f"({stands(action)} OR {withdrawn(action)})"


class Exchange(Queries):
    @contextmanager
    def one_view(self) -> Iterator[None]:
        """Read the store as it is now, whatever reviewers write meanwhile."""
        if self._sql.sqlite.in_transaction:
            yield
            return
        self._sql.execute("BEGIN")
        try:
            yield
        finally:
            self._sql.sqlite.rollback()

    def snapshots(self, run: Run) -> list[int]:
        """The run's own snapshot, then the earlier ones that it keeps, newest first."""
        query = "SELECT id FROM snapshots WHERE run = ? ORDER BY id = ? DESC, id DESC"
        return self._sql.column(query, [run.id, run.snapshot])

    def correction(self, attempt_id: str) -> Correction | None:
        """What a later import made of an attempt that had been misread."""
        query = "SELECT old_question, attempt, question FROM corrections WHERE old = ?"
        row = self._sql.execute(query, [attempt_id]).fetchone()
        return row and Correction(*row)

    def annotated(self, snapshot: int) -> list[str]:
        """The attempts that have, or had, a note, a mark or a cause."""
        query = f"""
            SELECT attempt FROM (
                SELECT attempt FROM current_notes UNION SELECT attempt FROM current_marks
                UNION SELECT attempt FROM current_causes
            ) said WHERE {in_snapshot("said.attempt")}
        """
        return self._sql.column(query, {"snapshot": snapshot})

    def history(self, attempt_id: str, question: str | None) -> list[PastLabel]:
        rows = self._sql.execute(
            f"""
            SELECT reviewer, at, label, final, route, criteria,
                NOT {stands("l.action")}, {_known("l.action")}, coalesce(replaces, '[]')
            FROM labels l WHERE attempt = ? AND question IS ? ORDER BY id
            """,
            [attempt_id, question],
        )
        return [PastLabel._make([*row, json.loads(replaces)]) for *row, replaces in rows]

    def notes(self, attempt_id: str, reviewer: str) -> list[str]:
        """Every wording that the reviewer's note has had."""
        query = (
            f"SELECT note FROM notes n WHERE attempt = ? AND reviewer = ? AND {_known('n.action')}"
        )
        return self._sql.column(query, [attempt_id, reviewer])

    def ever_in(self, attempt_id: str) -> set[int]:
        """The issues that the attempt is in, or was taken out of."""
        query = """
            SELECT issue FROM merges m JOIN standing_actions a ON a.id = m.action
            WHERE m.attempt = ? AND issue NOT NULL
        """
        return set(self._sql.column(query, [attempt_id]))

    def merge_withdrawn(self, attempt_id: str, issue_uid: str) -> bool:
        query = f"""
            SELECT 1 FROM merges m JOIN issues i ON i.id = m.issue
            WHERE m.attempt = ? AND i.uid = ? AND {withdrawn("m.action")}
        """
        return bool(self._sql.value(query, [attempt_id, issue_uid]))

    def hand_out(self, digest: str) -> None:
        with self._sql.transaction():
            self._sql.execute("INSERT OR IGNORE INTO handed_out VALUES (?)", [digest])

    def was_handed_out(self, digest: str) -> bool:
        return bool(self._sql.value("SELECT 1 FROM handed_out WHERE digest = ?", [digest]))

    def reviewers(self) -> set[str]:
        query = "SELECT reviewer FROM current_labels UNION SELECT reviewer FROM current_rulings"
        return set(self._sql.column(query))

    def second_opinion(self, run: Run) -> SecondOpinion | None:
        """What a colleague asks, if this run came from `ask`."""
        query = "SELECT asker, text FROM requests WHERE run = ?"
        row = self._sql.execute(query, [run.id]).fetchone()
        return row and SecondOpinion(row["asker"], row["text"])

    def add_second_opinion(self, run_id: int, wanted: SecondOpinion) -> None:
        self._sql.insert("requests", run=run_id, **wanted._asdict())
