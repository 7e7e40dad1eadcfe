"""The log of what reviewers did. Every label, note and merge belongs to one action."""

from collections.abc import Iterator
from contextlib import contextmanager

from adjudicate.model import Action, now
from adjudicate.store.connection import Queries


class Actions(Queries):
    @contextmanager
    def record(self, reviewer: str, description: str, attempt: str | None = None) -> Iterator[int]:
        """Yield the id for one action's events. They are saved, and undone, together."""
        with self._sql.transaction():
            yield self._sql.insert(
                "actions", reviewer=reviewer, at=now(), description=description, attempt=attempt
            )

    def undo(self, reviewer: str) -> Action | None:
        """Take back the reviewer's last standing action, and return it."""
        with self._sql.transaction():
            row = self._sql.execute(
                "SELECT * FROM standing_actions WHERE reviewer = ? ORDER BY id DESC LIMIT 1",
                [reviewer],
            ).fetchone()
            if row is None:
                return None
            self._sql.insert(
                "actions", reviewer=reviewer, at=now(), description="undo", undoes=row["id"]
            )
        return Action(**row)
