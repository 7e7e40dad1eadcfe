"""Joining the issues of another copy of the store to ours. Where they differ, ours stand."""

from collections import defaultdict
from collections.abc import Mapping

from adjudicate.model import Issue, IssueFields
from adjudicate.review.exchange.shared import SharedIssue
from adjudicate.store import Store
from adjudicate.text import counted


class IssueJoin:
    """Works out what is new, before anything is written."""

    def __init__(self, store: Store, issue_of: Mapping[str, SharedIssue]) -> None:
        self._store = store
        self._ours = {issue.id: issue for issue in store.issues.all()}
        self._edits: dict[int, IssueFields] = {}
        self._arrivals: list[tuple[SharedIssue, list[str]]] = []
        self.created = self.merged = 0
        self.warnings: list[str] = []

        members = defaultdict(list)
        for attempt, issue in issue_of.items():
            members[issue.uid].append(attempt)
        for attempts in members.values():
            self._plan(issue_of[attempts[0]], attempts)

    @property
    def changes_anything(self) -> bool:
        return bool(self._arrivals or self._edits)

    def save(self, action: int) -> None:
        issues = self._store.issues
        for edited, fields in self._edits.items():
            issues.edit(action, edited, fields)
        for theirs, attempts in self._arrivals:
            if (issue_id := self._match(theirs)) is None:
                issue_id = issues.create(action, theirs.uid, theirs)
                self.created += 1
            issues.place(action, attempts, issue_id)
            self.merged += len(attempts)

    def _plan(self, theirs: SharedIssue, attempts: list[str]) -> None:
        exchange, match = self._store.exchange, self._match(theirs)
        placed = {attempt for attempt in attempts if exchange.ever_merged(attempt)}
        if free := [attempt for attempt in attempts if attempt not in placed]:
            self._arrivals.append((theirs, free))
        if elsewhere := sum(not match or self._store.issues.of(id_) != match for id_ in placed):
            self.warnings.append(
                f"Did not move {counted(elsewhere, 'attempt')} to '{theirs.title}': merged "
                "otherwise in this store."
            )
        if match:
            self._fill_blanks(self._ours[match], theirs)

    def _match(self, theirs: SharedIssue) -> int | None:
        titled = (
            issue.id
            for issue in self._ours.values()
            if issue.title.casefold() == theirs.title.casefold()
        )
        return self._store.issues.with_uid(theirs.uid) or next(titled, None)

    def _fill_blanks(self, ours: Issue, theirs: SharedIssue) -> None:
        given = {
            name: value for name in IssueFields.model_fields if (value := getattr(theirs, name))
        }
        if blanks := {name: value for name, value in given.items() if not getattr(ours, name)}:
            self._edits[ours.id] = self._ours[ours.id] = ours.model_copy(update=blanks)
        kept = [
            name
            for name, value in given.items()
            if getattr(ours, name).casefold() not in ("", value.casefold())
        ]
        if kept:
            self.warnings.append(
                f"Issue {ours.id}, '{ours.title}', keeps its own {', '.join(kept)}, which the "
                "file gives otherwise."
            )
