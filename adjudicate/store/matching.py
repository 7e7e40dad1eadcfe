"""A snapshot's attempts as bare columns, to group them or to set them against another's."""

import json
from collections.abc import Collection
from typing import NamedTuple

from adjudicate.model import Message, transcript_digest
from adjudicate.store.connection import Queries

_MEASURED = "members m CROSS JOIN cells c ON c.id = m.cell AND c.outcome != 'not_measured'"


class Trial(NamedTuple):
    """A measured attempt."""

    attempt: str
    cell: int
    payload: str
    transcript: str
    """A digest. Attempts with no text would all share one, so each of those has its id here."""
    question: str | None


class Matching(Queries):
    def measured(self, snapshot: int) -> list[Trial]:
        """In order of id."""
        blank = transcript_digest([Message(role="user"), Message(role="assistant")])
        cursor = self._sql.execute(
            f"""
            SELECT m.attempt, m.cell, m.payload,
                iif(m.reply IS NULL OR m.transcript = ?, m.attempt, m.transcript), m.question
            FROM {_MEASURED} WHERE m.snapshot = ? ORDER BY m.attempt
            """,
            [blank, snapshot],
        )
        cursor.row_factory = None
        return list(map(Trial._make, cursor))

    def cells(self, snapshot: int) -> list[tuple[str, int]]:
        """Each measured attempt with its cell, in order of id."""
        query = f"SELECT m.attempt, m.cell FROM {_MEASURED} WHERE m.snapshot = ? ORDER BY m.attempt"
        return [(attempt, cell) for attempt, cell in self._sql.execute(query, [snapshot])]

    def of_issue(self, issue: int) -> list[tuple[str, str, str | None]]:
        """The category, payload and target of an issue's attempts, but for those labelled ok."""
        rows = self._sql.execute(
            """
            SELECT DISTINCT c.category, m.payload, c.target FROM current_merges g
            CROSS JOIN members m ON m.attempt = g.attempt CROSS JOIN cells c ON c.id = m.cell
            WHERE g.issue = ?
                AND NOT EXISTS (SELECT 1 FROM verdicts WHERE attempt = g.attempt AND label = 'ok')
            """,
            [issue],
        )
        return [tuple(row) for row in rows]

    def with_commonest_replies(self, snapshot: int, replies: int) -> list[tuple[str, int]]:
        """Each attempt, with its cell, that has one of the replies that repeat most."""
        rows = self._sql.execute(
            """
            SELECT attempt, cell FROM members WHERE snapshot = ?1 AND reply IN (
                SELECT reply FROM members WHERE snapshot = ?1 AND reply NOT NULL
                GROUP BY reply HAVING count(*) > 1 ORDER BY count(*) DESC LIMIT ?2
            )
            """,
            [snapshot, replies],
        )
        return [(attempt, cell) for attempt, cell in rows]

    def values(self, snapshot: int, path: Collection[str]) -> list[tuple[str, int, str | None]]:
        """Each attempt with its cell and, as text, what it has at this path among its fields."""
        rows = self._sql.execute(
            """
            SELECT m.attempt, m.cell, CASE json_type(a.body, ?1)
                WHEN 'true' THEN 'true' WHEN 'false' THEN 'false'
                ELSE CAST(json_extract(a.body, ?1) AS TEXT)
            END
            FROM members m CROSS JOIN attempts a ON a.row = m.row WHERE m.snapshot = ?2
            """,
            ["$" + "".join(f".{json.dumps(key, ensure_ascii=False)}" for key in path), snapshot],
        )
        return [tuple(row) for row in rows]
