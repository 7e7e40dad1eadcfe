"""Issues, and which attempts are in them."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from adjudicate.errors import UserError
from adjudicate.model import Issue, IssueFields, Outcome, Run, Status, Stop
from adjudicate.store.actions import stands
from adjudicate.store.connection import ANY_SHARD, Queries
from adjudicate.store.labels import IN_TURN, answers

Effect = Literal["move", "add", "drop"]


class IssueMember(NamedTuple):
    """An attempt that is in an issue, as one run has it."""

    attempt: str
    issue: int
    action: int
    """The one that merged it."""
    category: str
    payload: str
    target: str | None


class IssueTrial(NamedTuple):
    id: str
    category: str
    payload: str
    target: str | None
    outcome: Outcome
    stop: Stop | None

    def ended_the_tries(self, run_stops: bool) -> bool:
        """By succeeding. `run_stops` is whether the whole run's tries end at the first hit."""
        hit = self.outcome is Outcome.HIT
        return self.stop is Stop.SCORED or (hit and (run_stops or self.stop is not None))


class Fix(NamedTuple):
    """A stretch of time for which an issue was marked fixed."""

    issue: int
    action: int
    last_run: int
    """The id of the newest run when it began."""
    last_run_at_reopening: int | None = None


class Issues(Queries):
    def all(self) -> list[Issue]:
        return [Issue(**row) for row in self._sql.execute("SELECT * FROM v_issues ORDER BY id")]

    def find(self, reference: str | int) -> Issue:
        """The issue with this number or title."""
        wanted = str(reference).strip()
        found = self._numbered(wanted.removeprefix("#")) or self.titled(wanted)
        if not found:
            raise UserError(f"There is no issue '{reference}'. `adjudicate issues` lists them.")
        return found

    def titled(self, title: str) -> Issue | None:
        """In any letter case. SQLite folds only ASCII, so it just narrows the search."""
        query = """
            SELECT DISTINCT issue FROM issue_edits
            WHERE title = ? COLLATE NOCASE OR length(title) < length(CAST(title AS BLOB)) ORDER BY 1
        """
        wanted = title.casefold()
        ever = map(self._numbered, map(str, self._sql.column(query, [wanted])))
        return next((each for each in ever if each and each.title.casefold() == wanted), None)

    def _numbered(self, number: str) -> Issue | None:
        query = "SELECT * FROM v_issues WHERE id = CAST(?1 AS INTEGER) AND CAST(id AS TEXT) = ?1"
        return next((Issue(**row) for row in self._sql.execute(query, [number])), None)

    def with_uid(self, uid: str) -> int | None:
        """The issue made under this uid, or the one that it has since been merged into."""
        issue = self._sql.value("SELECT id FROM issues WHERE uid = ?", [uid])
        while issue and not self._sql.value("SELECT 1 FROM current_issues WHERE id = ?", [issue]):
            issue = self._sql.value(
                """
                SELECT merged_into FROM issue_edits e
                CROSS JOIN standing_actions a ON a.id = e.action
                WHERE issue = ? ORDER BY e.id DESC
                """,
                [issue],
            )
        return None if issue is None else int(issue)

    def of(self, attempt_id: str) -> list[int]:
        """In the order merged."""
        query = "SELECT issue FROM current_merges WHERE attempt = ? ORDER BY id"
        return self._sql.column(query, [attempt_id])

    def titles(self, issue_ids: Iterable[int]) -> dict[int, str]:
        return {issue_id: self.title(issue_id) for issue_id in issue_ids}

    def with_status(self, status: Status) -> set[int]:
        return set(self._sql.column("SELECT id FROM current_issues WHERE status = ?", [status]))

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

    def membership(self, snapshot: int) -> dict[str, list[int]]:
        """The issues of each of a snapshot's attempts that has any."""
        query = """
            SELECT (SELECT max(id) FROM merges) < total(size) FROM cell_sizes WHERE snapshot = ?
        """
        tables = ["current_merges g", "members m"]
        smaller_first = tables if self._sql.value(query, [snapshot]) != 0 else reversed(tables)
        rows = self._sql.execute(
            f"""
            SELECT g.attempt, g.issue FROM {" CROSS JOIN ".join(smaller_first)}
            WHERE m.snapshot = ? AND m.attempt = g.attempt ORDER BY g.id
            """,
            [snapshot],
        )
        found: dict[str, list[int]] = {}
        for attempt, issue in rows:
            found.setdefault(attempt, []).append(issue)
        return found

    def attempts(self, issue_id: int) -> list[str]:
        """Across runs, in the order merged."""
        query = "SELECT attempt FROM current_merges WHERE issue = ? ORDER BY id"
        return self._sql.column(query, [issue_id])

    def members(self) -> dict[int, list[IssueMember]]:
        """By the id of their run, in the order merged."""
        rows = self._sql.execute(
            """
            SELECT r.id, g.attempt, g.issue, g.action, c.category, m.payload, c.target
            FROM current_merges g CROSS JOIN members m ON m.attempt = g.attempt
            CROSS JOIN runs r ON r.snapshot = m.snapshot CROSS JOIN cells c ON c.id = m.cell
            ORDER BY g.id
            """
        )
        found = defaultdict(list)
        for run, *member in rows:
            found[run].append(IssueMember(*member))
        return found

    def first_failures(self) -> set[str]:
        """For each issue, the attempt that was called a failure before any other in it."""
        query = f"""
            SELECT g.attempt, min({IN_TURN}) FROM current_merges g
            CROSS JOIN labels l ON l.attempt = g.attempt AND l.label = 'failure'
            WHERE {stands("l.action")} AND EXISTS (
                SELECT 1 FROM current_labels now WHERE {answers("now", "l")} AND now.label = l.label
            ) GROUP BY g.issue
        """
        return set(self._sql.column(query))

    def trials(self, run: Run, payloads: Collection[str]) -> list[IssueTrial]:
        """The attempts at some payloads, so that those of a payload on a target come together."""
        # A run that is smaller than the list is quicker to read whole.
        look_up = len(payloads) < run.attempts
        wanted = f"AND {ANY_SHARD} AND m.payload IN (SELECT value FROM json_each(:payloads))"
        rows = self._sql.execute(
            f"""
            SELECT m.attempt, c.category, m.payload, c.target, c.outcome,
                (SELECT json_extract(body, '$.stop') FROM traits WHERE id = m.traits)
            FROM members m CROSS JOIN cells c ON c.id = m.cell
            WHERE m.snapshot = :snapshot {wanted * look_up}
            ORDER BY c.category, m.payload, c.target, m.row
            """,
            {"snapshot": run.snapshot, "payloads": look_up and json.dumps(list(payloads))},
        )
        return [
            IssueTrial(id_, category, payload, target, Outcome(outcome), stop and Stop(stop))
            for id_, category, payload, target, outcome, stop in rows
            if payload in payloads
        ]

    def example(self, issue_id: int) -> str | None:
        """The attempt last chosen to stand for the issue, of those that are still in it."""
        query = """
            SELECT e.attempt FROM examples e CROSS JOIN standing_actions a ON a.id = e.action
            CROSS JOIN current_merges g ON g.attempt = e.attempt AND g.issue = e.issue
            WHERE e.issue = ? ORDER BY e.id DESC
        """
        return next(iter(self._sql.column(query, [issue_id])), None)

    def choose_example(self, action: int, issue_id: int, attempt_id: str) -> None:
        self._sql.insert("examples", action=action, issue=issue_id, attempt=attempt_id)

    def fixes(self) -> list[Fix]:
        """Oldest first."""
        rows = self._sql.execute(
            """
            SELECT issue, action, last_run, status = 'fixed' FROM issue_edits e
            CROSS JOIN standing_actions a ON a.id = e.action ORDER BY e.id
            """
        )
        ended: list[Fix] = []
        standing: dict[int, Fix] = {}
        for issue, action, last_run, fixed in rows:
            if fixed:
                standing.setdefault(issue, Fix(issue, action, last_run))
            elif issue in standing:
                ended.append(standing.pop(issue)._replace(last_run_at_reopening=last_run))
        return [*ended, *standing.values()]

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
        row["last_run"] = self._sql.value("SELECT coalesce(max(id), 0) FROM runs")
        self._sql.insert(
            "issue_edits", action=action, issue=issue_id, merged_into=merged_into, **row
        )

    def place(
        self, action: int, attempt_ids: Iterable[str], issue_id: int | None, effect: Effect = "move"
    ) -> None:
        """Move attempts into an issue, or with None out of all. Or add or drop just that issue."""
        self._sql.many(
            "INSERT INTO merges (action, attempt, issue, effect) VALUES (?, ?, ?, ?)",
            ((action, attempt, issue_id, effect) for attempt in attempt_ids),
        )
