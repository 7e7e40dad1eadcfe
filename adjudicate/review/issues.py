"""Making and changing issues. Each call is one action, committed on return."""

import secrets
from collections.abc import Sequence

from adjudicate.errors import UserError
from adjudicate.model import Issue, IssueFields, Run, Verdict
from adjudicate.store import Store
from adjudicate.text import counted


def create_issue(
    store: Store, reviewer: str, fields: IssueFields, attempt_ids: Sequence[str] = ()
) -> Issue:
    with store.actions.record(
        reviewer, f"new issue '{fields.title}'", _only(attempt_ids)
    ) as action:
        _check_title(store, fields.title)
        issue_id = store.issues.create(action, secrets.token_hex(8), fields)
        store.issues.place(action, attempt_ids, issue_id)
    return store.issues.find(issue_id)


def edit_issue(
    store: Store, reviewer: str, issue: Issue, fields: IssueFields, example: str | None = None
) -> Issue:
    with store.actions.record(reviewer, f"edit of '{issue.title}'") as action:
        if fields.title.casefold() != issue.title.casefold():
            _check_title(store, fields.title)
        store.issues.edit(action, issue.id, fields)
        if example:
            store.issues.choose_example(action, issue.id, example)
    return store.issues.find(issue.id)


def add_attempts(store: Store, reviewer: str, issue: Issue, attempt_ids: Sequence[str]) -> None:
    """Merge attempts into an issue, moving them from any other. Merging is not reading."""
    description = f"merge of {counted(len(attempt_ids), 'attempt')} into '{issue.title}'"
    with store.actions.record(reviewer, description, _only(attempt_ids)) as action:
        store.issues.place(action, attempt_ids, issue.id)


def remove_attempts(store: Store, reviewer: str, attempt_ids: Sequence[str]) -> None:
    description = f"removal of {counted(len(attempt_ids), 'attempt')} from an issue"
    with store.actions.record(reviewer, description, _only(attempt_ids)) as action:
        for attempt_id in attempt_ids:
            if store.issues.of(attempt_id) is None:
                raise UserError(f"The attempt {attempt_id} is in no issue.")
        store.issues.place(action, attempt_ids, None)


def merge_issues(store: Store, reviewer: str, source: Issue, target: Issue) -> Issue:
    """Move all of one issue's attempts to another, and retire it."""
    if source.id == target.id:
        raise UserError("An issue cannot be merged into itself.")
    with store.actions.record(
        reviewer, f"merge of '{source.title}' into '{target.title}'"
    ) as action:
        store.issues.place(action, store.issues.attempts(source.id), target.id)
        store.issues.edit(action, source.id, source, merged_into=target.id)
    return store.issues.find(target.id)


def failures_without_issue(store: Store, run: Run, viewer: str | None = None) -> list[str]:
    placed = store.issues.membership(run.snapshot)
    verdicts = store.labels.verdicts(run.snapshot, viewer).items()
    return [each for each, said in verdicts if said is Verdict.FAILURE and each not in placed]


def _only(attempt_ids: Sequence[str]) -> str | None:
    return attempt_ids[0] if len(attempt_ids) == 1 else None


def _check_title(store: Store, title: str) -> None:
    if not title.strip():
        raise UserError("An issue needs a title.")
    for issue in store.issues.all():
        if issue.title.casefold() == title.casefold():
            raise UserError(f"Issue {issue.id} is already called '{issue.title}'.")
