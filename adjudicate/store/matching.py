"""A snapshot's attempts as bare columns, to group them or to set them against another's."""

import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import compress

from adjudicate.store.connection import Queries

_BLANK = "2be9173e11a85512b360"
"""The digest of an empty prompt with an empty reply."""
# Attempts with no text would all share one digest, so each has its id in place of one.
_TRANSCRIPT = f"""
iif(m.reply IS NULL OR m.transcript = '{_BLANK}', m.attempt, m.transcript)
|| ':' || coalesce(m.question, '')
"""


def _measured(snapshot: str) -> str:
    return f"""
        FROM members m WHERE m.snapshot = {snapshot} AND +m.cell NOT IN (
            SELECT id FROM cell_sizes JOIN cells ON id = cell
            WHERE snapshot = {snapshot} AND outcome = 'not_measured'
        )
    """


@dataclass
class Measured:
    """Hits and passes, in no particular order. A large run takes far longer to load as rows."""

    attempts: list[str]
    cells: list[int]
    payloads: list[str]
    transcripts: list[str]
    """Each is a digest of the transcript, a colon, and a digest of the rubric."""

    def __len__(self) -> int:
        return len(self.attempts)

    def where(self, wanted: Iterable[object]) -> "Measured":
        mask = list(wanted)
        return Measured(*(list(compress(column, mask)) for column in vars(self).values()))

    @property
    def members(self) -> list[tuple[str, int]]:
        """Each attempt with its cell."""
        return list(zip(self.attempts, self.cells, strict=True))


class Matching(Queries):
    def measured(self, snapshot: int) -> Measured:
        attempts, cells, payloads, transcripts = self._sql.execute(
            f"""
            SELECT group_concat(m.attempt), json_group_array(m.cell), json_group_array(m.payload),
                group_concat({_TRANSCRIPT})
            {_measured("?1")}
            """,
            [snapshot],
        ).fetchone()
        if not attempts:
            return Measured([], [], [], [])
        return Measured(
            attempts.split(","), json.loads(cells), json.loads(payloads), transcripts.split(",")
        )

    def unchanged(self, before: int, after: int) -> int:
        """How many measured attempts match one to one, at any payload. It takes little memory."""
        count = self._sql.value(
            f"""
            SELECT sum(pairs) FROM (
                SELECT min(sum(later), sum(NOT later)) AS pairs FROM (
                    SELECT {_TRANSCRIPT} AS transcript, 0 AS later {_measured("?1")}
                    UNION ALL SELECT {_TRANSCRIPT}, 1 {_measured("?2")}
                ) GROUP BY transcript
            )
            """,
            [before, after],
        )
        return int(count or 0)

    def cells(self, snapshot: int) -> list[tuple[str, int]]:
        """Each measured attempt with its cell, in order of id."""
        query = f"SELECT m.attempt, m.cell {_measured('?1')} ORDER BY m.attempt"
        return [tuple(row) for row in self._sql.execute(query, [snapshot])]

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

    def files(self, snapshot: int) -> list[tuple[str, int, str | None]]:
        """Each attempt with its cell and, in a run of several files, its file."""
        query = "SELECT attempt, cell, file FROM members WHERE snapshot = ?"
        return [tuple(row) for row in self._sql.execute(query, [snapshot])]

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
