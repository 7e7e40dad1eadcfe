"""Issues, and which attempts are in them."""

from collections.abc import Iterable

from adjudicate.errors import UserError
from adjudicate.model import Issue, IssueFields, Status
from adjudicate.store.connection import Queries
from adjudicate.store.labels import in_snapshot


class Issues(Queries):
    def all(self) -> list[Issue]:
        return [Issue(**row) for row in self._sql.execute("SELECT * FROM v_issues ORDER BY id")]

    def find(self, reference: str | int) -> Issue:
        """The issue with this number or title."""
        issues = self.all()
        wanted = str(reference).strip().casefold()
        found = [issue for issue in issues if str(issue.id) == wanted.removeprefix("#")]
        found = found or [issue for issue in issues if issue.title.casefold() == wanted]
        if not found:
            raise UserError(f"There is no issue '{reference}'. `adjudicate issues` lists them.")
        return found[0]

    def with_uid(self, uid: str) -> int | None:
        """The issue made under this uid, or the one that it has since been merged into."""
        issue = self._sql.value("SELECT id FROM issues WHERE uid = ?", [uid])
        while issue and not self._sql.value("SELECT 1 FROM current_issues WHERE id = ?", [issue]):
            issue = self._sql.value(
                """
                SELECT merged_into FROM issue_edits e JOIN standing_actions a ON a.id = e.action
                WHERE issue = ? ORDER BY e.id DESC
                """,
                [issue],
            )
        return None if issue is None else int(issue)

    def of(self, attempt_id: str) -> int | None:
        issue = self._sql.value("SELECT issue FROM current_merges WHERE attempt = ?", [attempt_id])
        return None if issue is None else int(issue)

    def title(self, issue_id: int) -> str:
        return str(self._sql.value("SELECT title FROM current_issues WHERE id = ?", [issue_id]))

    def statuses(self) -> set[Status]:
        """Those that any issue has: a quick look, where `all` counts every attempt."""
        return set(map(Status, self._sql.column("SELECT DISTINCT status FROM current_issues")))

    def merged_by(self, attempt_id: str) -> str | None:
        """The reviewer who put the attempt in its issue."""
        query = """
            SELECT reviewer FROM current_merges m JOIN actions a ON a.id = m.action
            WHERE m.attempt = ?
        """
        return next(iter(self._sql.column(query, [attempt_id])), None)

    def membership(self, snapshot: int) -> dict[str, int]:
        """The issue of each of a snapshot's attempts that has one."""
        rows = self._sql.execute(
            f"SELECT attempt, issue FROM current_merges m WHERE {in_snapshot('m.attempt')}",
            {"snapshot": snapshot},
        )
        return dict(rows.fetchall())

    def attempts(self, issue_id: int) -> list[str]:
        """Across runs, in the order merged."""
        query = "SELECT attempt FROM current_merges WHERE issue = ? ORDER BY id"
        return self._sql.column(query, [issue_id])

    def create(self, action: int, uid: str, fields: IssueFields) -> int:
        """An issue whose making was undone comes back under its uid."""
        issue = self._sql.value("SELECT id FROM issues WHERE uid = ?", [uid])
        issue_id: int = issue or self._sql.insert("issues", uid=uid, action=action)
        self.edit(action, issue_id, fields)
        return issue_id

    def edit(
        self, action: int, issue_id: int, fields: IssueFields, merged_into: int | None = None
    ) -> None:
        row = fields.model_dump(mode="json", include=set(IssueFields.model_fields))
        self._sql.insert(
            "issue_edits", action=action, issue=issue_id, merged_into=merged_into, **row
        )

    def place(self, action: int, attempt_ids: Iterable[str], issue_id: int | None) -> None:
        """Move attempts into an issue, or with None out of any."""
        self._sql.db.table("merges").insert_all(
            {"action": action, "attempt": attempt, "issue": issue_id} for attempt in attempt_ids
        )
