"""The log of what reviewers did. Every label, note, mark, ruling and merge belongs to an action."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from adjudicate.model import Action, now
from adjudicate.store.connection import Connection, Queries


def withdrawn(action: str) -> str:
    """SQL for: this action was done here, or in a sheet, and undone. No export may restore it."""
    return f"""EXISTS (
        SELECT 1 FROM actions undo JOIN actions done ON done.id = undo.undoes
        WHERE undo.undoes = {action} AND NOT done.from_copy
    )"""


def stands(action: str) -> str:
    return f"NOT EXISTS (SELECT 1 FROM actions undo WHERE undo.undoes = {action})"


class Actions(Queries):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.sitting = os.urandom(8).hex()
        """Tells the actions recorded here from those of the same reviewer in another window."""

    @contextmanager
    def record(
        self,
        reviewer: str,
        description: str,
        attempt: str | None = None,
        *,
        from_copy: bool = False,
    ) -> Iterator[int]:
        """Yield the id for one action's events. They are saved, and undone, together."""
        with self._sql.transaction():
            yield self._add(reviewer, description, attempt=attempt, from_copy=from_copy)

    def last(self, reviewer: str | None = None, *, this_sitting: bool = False) -> Action | None:
        """The reviewer's last standing action, or anyone's."""
        row = self._sql.execute(
            """
            SELECT * FROM standing_actions
            WHERE reviewer = coalesce(?, reviewer) AND (NOT ? OR sitting = ?) ORDER BY id DESC
            """,
            [reviewer, this_sitting, self.sitting],
        ).fetchone()
        return row and Action(**row)

    def reviewers(self) -> set[str]:
        """Everybody who has done anything here."""
        return set(self._sql.column("SELECT DISTINCT reviewer FROM actions"))

    def undo(
        self, reviewer: str, *, this_sitting: bool = False, only: int | None = None
    ) -> Action | None:
        """Take back the reviewer's last standing action: with `only`, if it has that id."""
        with self._sql.transaction():
            action = self.last(reviewer, this_sitting=this_sitting)
            if action is None or only not in (None, action.id):
                return None
            self._add(reviewer, "undo", undoes=action.id)
        return action

    def _add(self, reviewer: str, description: str, **more: str | int | None) -> int:
        row = {"reviewer": reviewer, "at": now(), "description": description, **more}
        return self._sql.insert("actions", sitting=self.sitting, **row)
