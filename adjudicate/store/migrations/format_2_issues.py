"""Format 2: the attempt that a reviewer chose as an issue's example."""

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
        """
    )
