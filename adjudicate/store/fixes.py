"""What was known of an issue when it was marked fixed."""

from adjudicate.store.connection import Area


class Fixes(Area):
    def last_run_before(self, issue_id: int) -> str | None:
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
