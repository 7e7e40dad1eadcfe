"""Format 2: the attempt that a reviewer chose as an issue's example, and when edits were made."""

from sqlite_utils import Database


def m002_issues(db: Database) -> None:
    db.executescript(
        """
        CREATE TABLE examples (
            id INTEGER PRIMARY KEY,
            action INTEGER NOT NULL REFERENCES actions,
            issue INTEGER NOT NULL REFERENCES issues,
            attempt TEXT NOT NULL
        );

        -- The newest run's id at the time. A run's own import time moves when its file grows.
        ALTER TABLE issue_edits ADD COLUMN last_run INTEGER NOT NULL DEFAULT 0;
        UPDATE issue_edits SET last_run = (
            SELECT coalesce(max(r.id), 0) FROM runs r
            WHERE r.imported_at <= (SELECT at FROM actions WHERE id = issue_edits.action)
        );
        """
    )
