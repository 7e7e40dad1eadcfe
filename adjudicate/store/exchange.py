"""What it takes to carry labels from one copy of a store to another."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from adjudicate.model import Run
from adjudicate.store.connection import Queries


class PastLabel(NamedTuple):
    """A label as it was once given. It may have been replaced or undone since."""

    reviewer: str
    at: str
    label: str
    final: bool
    undone: bool


class Exchange(Queries):
    @contextmanager
    def one_view(self) -> Iterator[None]:
        """Read the store as it is now, whatever reviewers write meanwhile."""
        self._sql.execute("BEGIN")
        try:
            yield
        finally:
            self._sql.sqlite.rollback()

    def snapshots(self, run: Run) -> list[int]:
        """The run's own snapshot, then the earlier ones that it keeps, newest first."""
        query = "SELECT id FROM snapshots WHERE run = ? ORDER BY id = ? DESC, id DESC"
        return self._sql.column(query, [run.id, run.snapshot])

    def history(self, attempt_id: str) -> list[PastLabel]:
        rows = self._sql.execute(
            """
            SELECT reviewer, at, label, final,
                EXISTS (SELECT 1 FROM actions WHERE undoes = labels.action)
            FROM labels WHERE attempt = ? ORDER BY id
            """,
            [attempt_id],
        )
        return [PastLabel(*row) for row in rows]

    def notes(self, attempt_id: str, reviewer: str) -> list[str]:
        """Every wording that the reviewer's note has had."""
        query = """
            SELECT note FROM notes n JOIN standing_actions a ON a.id = n.action
            WHERE n.attempt = ? AND n.reviewer = ?
        """
        return self._sql.column(query, [attempt_id, reviewer])

    def ever_merged(self, attempt_id: str) -> bool:
        """Whether the attempt is in an issue, or was taken out of one."""
        query = """
            SELECT 1 FROM merges m JOIN standing_actions a ON a.id = m.action WHERE m.attempt = ?
        """
        return bool(self._sql.value(query, [attempt_id]))

    def reviewers(self) -> set[str]:
        return set(self._sql.column("SELECT DISTINCT reviewer FROM current_labels"))
