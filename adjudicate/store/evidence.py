"""What the hunt and the suggestions need to know beyond one attempt."""

from adjudicate.store.connection import Queries


class Evidence(Queries):
    def trials_with_hits(self, snapshot: int) -> dict[str, tuple[int, int]]:
        """Hits and measured trials, for each payload that has both a hit and something else."""
        rows = self._sql.execute(
            """
            SELECT payload, sum(outcome = 'hit') AS hits, sum(outcome != 'not_measured')
            FROM members m JOIN cells c ON c.id = m.cell WHERE m.snapshot = ?
            GROUP BY payload HAVING hits BETWEEN 1 AND count(*) - 1
            """,
            [snapshot],
        )
        return {payload: (hits, measured) for payload, hits, measured in rows}

    def last_run_before_fix(self, issue_id: int) -> str | None:
        """The import time of the newest run that showed the issue before it was set to fixed."""
        imported_at = self._sql.value(
            """
            WITH edits AS (
                SELECT action, status FROM issue_edits
                WHERE issue = :issue AND action IN (SELECT id FROM standing_actions)
            ), fix AS (
                SELECT min(action) AS action FROM edits
                WHERE action > (SELECT coalesce(max(action), 0) FROM edits WHERE status != 'fixed')
            )
            SELECT max(r.imported_at) FROM current_merges g
            CROSS JOIN runs r
            CROSS JOIN members m ON m.snapshot = r.snapshot AND m.attempt = g.attempt
            WHERE g.issue = :issue AND g.action <= (SELECT action FROM fix)
            """,
            {"issue": issue_id},
        )
        return None if imported_at is None else str(imported_at)
